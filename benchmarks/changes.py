"""False alarms, power and covering of change_points: python -m benchmarks.changes."""

import argparse
from functools import partial

import numpy as np
import pandas as pd

import samedyn as sd
from benchmarks import processes as p
from benchmarks.cases import ar
from benchmarks.trials import SHARED, has_shared_data, header, percent, row, trial_runner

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


def has_a_change(name, rng):
    rows, process = name.split(" ", 1)
    return bool(sd.change_points(STEADY[process](rng, int(rows)), rng=rng).changes)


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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    trials = parser.parse_args().trials
    with trial_runner() as run:
        header("One change", "any found", "exactly one, near", "of those, covered")
        for name in ONE:
            found = np.array(run(one_change, name, trials))
            row(name, percent(found[:, 0]), percent(found[:, 1]), percent(found[found[:, 1], 2]))
        if has_shared_data():
            names = pd.read_csv(SHARED / "segments/changes.csv").name
            header("Series", "mean covering")
            row(len(names), f"{np.mean([run(covering_of, name, 2) for name in names]):.3f}")
        header("Steady", "any change in 500 rows", "in 4,000")
        for name in STEADY:
            row(name, *(percent(run(has_a_change, f"{n} {name}", trials)) for n in (500, 4000)))


if __name__ == "__main__":
    main()
