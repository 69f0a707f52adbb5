"""False alarms and power of change_points: python -m benchmarks.changes."""

import argparse
import json
import time
from functools import partial

import numpy as np
import pandas as pd

import samedyn as sd
from benchmarks import processes as p
from benchmarks.cases import ar
from benchmarks.trials import (
    SHARED,
    has_shared_data,
    header,
    percent,
    row,
    shared_processes,
    trial_runner,
)

STEADY = {
    "independent": p.white,
    "AR(0.9)": p.ar,
    "AR(0.99)": ar(0.99),
    "resonator": p.resonator,
    "three resonances": p.three_resonances,
    "volatility": p.volatility,
    "slow under noise": p.slow_under_noise,
    "0.15 AR(0.999) under noise": partial(p.slow_under_noise, size=0.15, coefficient=0.999),
    "long memory": p.fractional_noise,
    "Lorenz": p.lorenz,
    "linear system": p.linear_system,
    "limit cycle": p.limit_cycle,
    "Metropolis chain": p.metropolis,
    "low-pass noise": p.low_pass,
    "heavy tails": p.heavy_tailed,
    "sparse counts": p.counts,
    "rain": p.rain,
    "rare events": p.rare_events,
    "self-exciting bursts": p.self_exciting,
    "Markov chain": p.markov_chain,
    "double well": p.double_well,
    "two tones": p.two_tones,
    "a tone of wandering loudness": p.wandering_tone,
    "square wave": p.square_wave,
    "hourly": p.hourly,
    "seasonal ARMA": p.seasonal,
    "random walk": p.random_walk,
    "trend": lambda rng, rows: p.ar(rng, rows, 0.5) + np.linspace(0, 4, rows)[:, None],
}
ONE = {
    "AR(0.9), up by 1 at row 2,400 of 4,000": (
        lambda rng: p.ar(rng, 4000) + (np.arange(4000) >= 2400)[:, None],
        2400,
    ),
    "AR(0.8) becoming AR(0.6) there": (
        lambda rng: np.vstack([p.ar(rng, 2400, 0.8), p.ar(rng, 1600, 0.6)]),
        2400,
    ),
    "Lorenz sigma 10 becoming 6 at row 600 of 1,000": (
        lambda rng: np.vstack([p.lorenz(rng, 600), p.lorenz(rng, 400, sigma=6)]),
        600,
    ),
}


MORE_STEADY = {
    "AR(0.99) under equal noise": partial(p.slow_under_noise, size=1),
    "wandering cycle": p.wandering_cycle,
    "heavy-tailed walk": lambda rng, rows: np.cumsum(rng.standard_t(3, (rows, 1)), axis=0),
}
SHARED_STEADY = ("gait", "tide", "solar", "multirate")
JUMPING = ("Markov chain", "double well", "square wave")


def biased_plant(rng):
    x = shared_processes().plant(rng, 4000)
    x[2000:, 0] += 0.5
    return x


def basic(kind, size, channels):
    return lambda rng: shared_processes().basic(rng, 4000, kind, size, channels, start=2000)


IN_THE_MIDDLE = {
    "plant, bias 0.5": biased_plant,
    "correlation 0.6 among 12": basic("correlation", 0.6, 12),
    "delayed coupling 0.6": basic("lagged", 0.6, 3),
    "0.25 in all of 50": basic("dense", 0.25, 50),
    "0.2 of either sign in 24": lambda rng: (
        p.white(rng, 4000, 24) + np.outer(np.arange(4000) >= 2000, 0.2 * (-1) ** np.arange(24))
    ),
}


def steady(name, rng):
    rows, process = name.split(" ", 1)
    draw = (STEADY | MORE_STEADY).get(process) or getattr(shared_processes(), process)
    return draw(rng, int(rows))


def has_a_change(name, rng):
    return bool(sd.change_points(steady(name, rng), rng=rng).changes)


def jumps(name, rng):
    """Whether it is told as switching; the rows reported; and those within 5 of a true jump."""
    x = steady(name, rng)[:, 0]
    result = sd.change_points(x, rng=rng)
    if "double well" in name:  # a jump is a passage from one well's floor to the other's
        inside = np.flatnonzero(np.abs(x) > 0.7)
        at = np.flatnonzero(np.diff(np.sign(x[inside])))
        passages = np.column_stack([inside[at], inside[at + 1]])
    else:
        passages = np.repeat(1 + np.flatnonzero(np.abs(np.diff(x)) > 0.5)[:, None], 2, axis=1)
    true = [((passages[:, 0] - 5 <= at) & (at <= passages[:, 1] + 5)).any() for at in result.rows]
    return bool(result.switching), len(true), sum(true)


def is_found(name, rng):
    rows = sd.change_points(IN_THE_MIDDLE[name](rng), rng=rng).rows
    return any(abs(at - 2000) <= 200 for at in rows)


def holds_the_rate(rows, rng):
    """Of a trend of 6 deviations in AR(0.5). One that is told otherwise counts as a miss."""
    rate = 6 / int(rows)
    x = p.ar(rng, int(rows), 0.5)[:, 0] + rate * np.arange(int(rows))
    trends = sd.change_points(x, dynamics=False, rng=rng).trends
    return any(each.interval[0] <= rate <= each.interval[1] for each in trends)


def wears(unit, rng):
    engines = pd.read_csv(SHARED / "conditions/turbofan.csv.gz")
    own = engines[engines.unit == int(unit)].drop(columns=["unit", "cycle"])
    result = sd.change_points(own, given=["alt", "mach", "tra"], rng=rng)
    return bool(result.trends) or any(c.kind == "slope" for c in result.changes)


def one_change(name, rng):
    """Whether any is found; exactly one, within 200 rows; and its interval holds the true row."""
    draw, truth = ONE[name]
    result = sd.change_points(draw(rng), rng=rng)
    is_right = len(result.rows) == 1 and abs(result.rows[0] - truth) <= 200
    return bool(result.rows), is_right, any(a <= truth <= b for a, b in result.intervals)


def covering(true, found, rows):
    """The mean, over rows, of how well the best found segment overlaps the true one."""
    a, b = np.r_[0, true, rows], np.r_[0, found, rows]
    shared = np.maximum(np.minimum(a[1:, None], b[1:]) - np.maximum(a[:-1, None], b[:-1]), 0)
    overlap = shared / (np.diff(a)[:, None] + np.diff(b) - shared)
    return np.diff(a) @ overlap.max(axis=1) / rows


def spliced(name):
    """A series of the segmentation benchmark, and its true changes."""
    table = pd.read_csv(SHARED / "segments/changes.csv", index_col="name", dtype=str).fillna("")
    values = np.loadtxt(SHARED / f"segments/{name}.txt.gz")
    return values, [int(each) for each in table.changes[name].split()]


def covering_of(name, rng):
    values, true = spliced(name)
    return covering(true, sd.change_points(values, rng=rng).rows, len(values))


def covering_of_marks(name):
    marks = json.loads((SHARED / "steps/marks.json").read_text(encoding="utf-8"))[name]
    x = sd.read(SHARED / f"steps/{name}.csv")
    rows = sd.change_points(x, rng=0).rows
    return np.mean([covering(own, rows, len(x)) for own in marks])


def power(run, trials):
    header("One change", "any found", "exactly one, near", "of those, covered")
    for name in ONE:
        found = np.array(run(one_change, name, trials))
        row(name, percent(found[:, 0]), percent(found[:, 1]), percent(found[found[:, 1], 2]))
    header("Case", "found")
    row("the rate of a trend in 500 rows", percent(run(holds_the_rate, "500", trials)))
    for name in IN_THE_MIDDLE if has_shared_data() else ():
        row(name, percent(run(is_found, name, trials)))


def false_alarms(run, trials):
    header("Steady", "any change in 500 rows", "in 4,000")
    for name in SHARED_STEADY if has_shared_data() else ():
        row(name, "", percent(run(has_a_change, f"4000 {name}", trials)))
    for name in (each for each in STEADY | MORE_STEADY if each not in JUMPING):
        row(name, *(percent(run(has_a_change, f"{n} {name}", trials)) for n in (500, 4000)))


def switching(run, trials):
    header("Jumping", "told as switching", "rows reported", "of those, true jumps")
    for name in (f"{rows} {each}" for each in JUMPING for rows in (500, 4000)):
        is_told, reported, true = np.transpose(run(jumps, name, trials))
        row(name, percent(is_told), reported.sum(), true.sum())


def speed(run, trials):
    x, y = (p.ar(np.random.default_rng(seed), 1_000_000, channels=3) for seed in (0, 1))
    stepped = x + 3 * (np.arange(len(x)) >= 600_000)[:, None]

    def seconds(task, *recordings):
        times = []
        for _ in range(3):
            start = time.process_time()
            task(*recordings, rng=0)
            times.append(time.process_time() - start)
        return min(times)

    header("A million rows of three channels", "CPU time over that of compare")
    unit = seconds(sd.compare, x, y)
    for name, own in ("steady", x), ("with a step", stepped):
        row(name, f"{seconds(sd.change_points, own) / unit:.1f}")


def main():
    studies = {each.__name__: each for each in (power, false_alarms, switching, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--only", choices=studies, nargs="+", default=list(studies))
    options = parser.parse_args()
    with trial_runner() as run:
        for name in options.only:
            studies[name](run, options.trials)


if __name__ == "__main__":
    main()
