"""The monitor beside river and a PCA chart: python -m benchmarks.monitor_peers (needs [bench]).

Each peer runs as it comes, and then with the most sensitive setting at which it raises no more
false alarms on this very process than the monitor promises. No user could choose that setting
from one reference, so it favours the peer.
"""

import argparse
from functools import partial

import numpy as np
from scipy.stats import chi2

import samedyn as sd
from benchmarks.monitor import EVERY, FAULTS, ROWS
from benchmarks.trials import header, percent, row, trial_runner

CASES = ["AR(0.9), up by 2", "AR(0.9), twice as wide", "Lorenz, sigma 10 to 8"]
PROMISED = 1 - np.exp(-ROWS / EVERY)
FAULTY_ROWS = 1500


def ours(reference, streams):
    monitor = sd.Monitor(reference, false_alarm_every=EVERY, rng=0)
    for stream in streams:
        monitor.reset()
        yield [first(monitor.update(stream).alarmed)]


def first(alarmed):
    return alarmed.argmax() if alarmed.any() else np.inf


def pca_chart(reference, streams):
    """T-squared on the components that hold 90% of the variance, and Q on the rest."""
    centre, scale = reference.mean(axis=0), reference.std(axis=0)
    variances, axes = np.linalg.eigh(np.atleast_2d(np.corrcoef(reference.T)))
    is_main = np.cumsum(variances) > 0.1 * variances.sum()
    rest, chance = variances[~is_main], 1 / EVERY / (1 + (~is_main).any())
    limit_q = (
        (rest**2).sum() / rest.sum() * chi2.isf(chance, rest.sum() ** 2 / (rest**2).sum())
        if rest.size
        else np.inf
    )
    for stream in streams:
        squares = ((stream - centre) / scale @ axes) ** 2
        of_t = (squares / variances)[:, is_main].sum(axis=1) / chi2.isf(chance, is_main.sum())
        scores = np.maximum(of_t, squares[:, ~is_main].sum(axis=1) / limit_q)
        yield [first(scores > factor) for factor in (1, *np.geomspace(0.2, 4, 40))]


def by_river(make, settings, reference, streams):
    """A detector on each standardised channel, which has first seen the end of the reference."""
    centre, scale = reference.mean(axis=0), reference.std(axis=0)

    def first_drift(setting, past, values):
        detector = make(setting)
        for at, value in enumerate([*past.tolist(), *values.tolist()], start=-len(past)):
            detector.update(value)
            if detector.drift_detected and at >= 0:
                return at
        return np.inf

    past = (reference[-1000:] - centre) / scale
    for stream in streams:
        channels = list(zip(past.T, ((stream - centre) / scale).T, strict=True))
        yield [min(first_drift(setting, *own) for own in channels) for setting in settings]


def adwin(delta):
    from river.drift import ADWIN

    return ADWIN(delta=delta)


def page_hinkley(threshold):
    from river.drift import PageHinkley

    return PageHinkley(threshold=threshold)


METHODS = {
    "samedyn": ours,
    "PCA T-squared and Q": pca_chart,
    "river ADWIN": partial(by_river, adwin, (0.002, 1e-10, 1e-20, 1e-40, 1e-80, 1e-160)),
    "river Page-Hinkley": partial(by_river, page_hinkley, (50, 100, 200, 400, 600, 900)),
}


def first_alarms(method, name, rng):
    """At each setting: in a healthy stream, and in a faulty one."""
    healthy, faulty = FAULTS[name]
    streams = healthy(rng, ROWS), faulty(rng, FAULTY_ROWS)
    return list(METHODS[method](healthy(rng, ROWS), streams))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    trials = parser.parse_args().trials
    header("Fault", "method", "false alarms", "median delay", "tuned: false alarms", "delay")
    with trial_runner() as run:
        for name in CASES:
            for method in METHODS:
                found = np.array(run(partial(first_alarms, method), name, trials))
                rates, delays = (found[:, 0] < np.inf).mean(axis=0), np.median(found[:, 1], axis=0)
                allowed = np.flatnonzero(rates <= PROMISED)
                best = allowed[delays[allowed].argmin()] if allowed.size else rates.argmin()
                cells = [
                    (percent(rates[at]), f"{delays[at]:.0f}" if delays[at] < np.inf else "missed")
                    for at in (0, best)
                ]
                row(name, method, *cells[0], *(cells[1] if len(rates) > 1 else ("", "")))


if __name__ == "__main__":
    main()
