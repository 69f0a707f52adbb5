"""False alarms, delays and public recordings under a monitor: python -m benchmarks.monitor."""

import argparse
from functools import partial

import numpy as np

import samedyn as sd
from benchmarks import processes as p
from benchmarks.changes import STEADY
from benchmarks.trials import SHARED, has_shared_data, header, percent, row, trial_runner

ROWS, EVERY = 4000, 40_000
STATIONARY = {name: own for name, own in STEADY.items() if name not in ("random walk", "trend")} | {
    "faint slow direction": p.hidden_slow_direction,
    "rare bursts": p.bursts,
    "spikes": p.spikes,
    "period of 8 rows": partial(p.tone, period=8),
    "a modulated tone": p.modulated_tone,
}
FAULTS = {
    "AR(0.9), up by 2": (p.ar, lambda rng, rows: p.ar(rng, rows) + 2),
    "AR(0.9), twice as wide": (p.ar, lambda rng, rows: 2 * p.ar(rng, rows)),
    "AR(0.9) gains a tone of 0.3": (
        p.ar,
        lambda rng, rows: p.ar(rng, rows) + 0.3 * p.tone(rng, rows, 7.3, noise=0),
    ),
    "Lorenz, sigma 10 to 6": (p.lorenz, partial(p.lorenz, sigma=6)),
    "Lorenz, sigma 10 to 8": (p.lorenz, partial(p.lorenz, sigma=8)),
    "Lorenz under noise of 1, sigma 10 to 8": tuple(
        lambda rng, rows, s=sigma: p.lorenz(rng, rows, s) + p.white(rng, rows, 3)
        for sigma in (10, 8)
    ),
}


def false_alarm(name, rng):
    """Whether a new recording of the same process raises one, and whether none was promised."""
    monitor = sd.Monitor(STATIONARY[name](rng, ROWS), false_alarm_every=EVERY, rng=rng)
    return bool(monitor.update(STATIONARY[name](rng, ROWS)).alarms), monitor.promise.is_promised


def with_a_fault(name, rng):
    """A reference, 500 healthy rows, and 1,500 with the fault."""
    healthy, faulty = FAULTS[name]
    return healthy(rng, ROWS), healthy(rng, 500), faulty(rng, 1500)


def delay(name, rng):
    """A gap stands before the fault, so that the seam itself raises no alarm."""
    reference, before, after = with_a_fault(name, rng)
    monitor = sd.Monitor(reference, false_alarm_every=EVERY, rng=rng)
    monitor.update(np.vstack([before, np.nan * before[:1]]))
    update = monitor.update(after)
    return update.alarmed.argmax() if update.alarmed.any() else np.inf, len(update.alarms)


def tennessee_eastman():
    """For each fault: whether an alarm came before it, and the share of its rows alarmed."""
    monitor = sd.Monitor(sd.read(SHARED / "tep/d00_te.dat.gz"), false_alarm_every=10_000, rng=0)
    for fault in range(1, 22):
        monitor.reset()
        alarmed = monitor.update(sd.read(SHARED / f"tep/d{fault:02}_te.dat.gz")).alarmed
        yield alarmed[:160].any(), alarmed[160:].mean()


def pump():
    """For each experiment: the rows that are alarmed, and those that are labelled as faulty."""
    for path in sorted((SHARED / "pump").glob("*_*.csv.gz")):
        reference = sd.read(path, rows=":400", exclude="anomaly,changepoint")
        monitor = sd.Monitor(reference, false_alarm_every=4000, rng=0)
        labels = sd.read(path, rows="400:", columns="anomaly").values[:, 0] > 0
        yield monitor.update(sd.read(path, rows="400:")).alarmed, labels


def public_recordings():
    early, shares = np.transpose(list(tennessee_eastman()))
    header("Tennessee Eastman", "a tenth or more alarmed", "an alarm before the fault", "missed")
    missed = ", ".join(map(str, 1 + np.flatnonzero(shares < 0.1)))
    row("21 faults", (shares >= 0.1).sum(), int(early.sum()), missed)
    alarmed, labels = map(np.concatenate, zip(*pump(), strict=True))
    score = 2 * (alarmed & labels).sum() / (alarmed.sum() + labels.sum())
    header("Pump", "F1", "healthy rows alarmed", "faulty rows alarmed")
    row("17 experiments", f"{score:.3f}", percent(alarmed[~labels]), percent(alarmed[labels]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    trials = parser.parse_args().trials
    if has_shared_data():
        public_recordings()
    with trial_runner() as run:
        header("Fault", "median delay in rows", "found within 1,500", "more than one alarm")
        for name in FAULTS:
            delays, alarms = np.transpose(run(delay, name, trials // 2))
            row(name, f"{np.median(delays):.0f}", percent(delays < np.inf), percent(alarms > 1))
        header("Steady", "an alarm in 4,000 rows", "promised", "an alarm though promised")
        for name in STATIONARY:
            alarms, promised = np.transpose(run(false_alarm, name, trials))
            row(name, percent(alarms), percent(promised), percent(alarms & promised))


if __name__ == "__main__":
    main()
