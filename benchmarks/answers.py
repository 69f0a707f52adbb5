"""Intervals, tolerances, channels and the public recordings: python -m benchmarks.answers."""

import argparse
from collections import Counter
from itertools import combinations

import numpy as np

import samedyn as sd
from benchmarks import processes
from benchmarks.trials import SHARED, has_shared_data, header, percent, row, trial_runner


def true_distance(shift):
    """Between N(0, 1) and N(shift, 1), under a Gaussian kernel of bandwidth 1."""
    return np.sqrt(2 / np.sqrt(3) * (1 - np.exp(-(shift**2) / 6)))


def interval(name, rng):
    shift = float(name)
    x, y = processes.ar(rng, 4000), processes.ar(rng, 4000) + shift
    tolerance = true_distance(shift) or 0.2
    result = sd.compare(
        x, y, kernel=sd.kernels.Gaussian(1), standardize=False, tolerance=tolerance, rng=rng
    )
    low, high = result.interval or (np.nan, np.nan)
    return low <= true_distance(shift) <= high, high - low, result.verdict == "equivalent"


def one_of_twenty(name, rng):
    x, y = (processes.ar(rng, 4000, channels=20) for _ in "xy")
    y[:, 6] *= 1.5
    pvalues = sd.compare(x, y, rng=rng).channel_pvalues
    return next(iter(pvalues)) == "7", any(
        p <= 0.05 for channel, p in pvalues.items() if channel != "7"
    )


def public_recordings():
    normal = SHARED / "tep/d00_te.dat.gz"
    header("Tennessee Eastman", "different", "inconclusive", "not distinguished")
    for title, own, theirs in (
        ("from row 160", "160:", "160:"),
        ("all against rows before 160", ":", ":160"),
    ):
        faults = [sd.read(SHARED / f"tep/d{k:02}_te.dat.gz", rows=theirs) for k in range(1, 22)]
        found = Counter(
            sd.compare(sd.read(normal, rows=own), fault, rng=0).verdict for fault in faults
        )
        row(title, found["different"], found["inconclusive"], found["not_distinguished"])

    names = ["regular_1", "regular_2", "feedback"]
    walks = {
        n: sd.read(SHARED / f"treadmill/{n}.txt.gz", columns="Gyr_*", rows="1500:11500")
        for n in names
    }
    header("Treadmill", "distance", "interval")
    for a, b in combinations(names, 2):
        result = sd.compare(walks[a], walks[b], rng=0)
        row(
            f"{a} against {b}",
            f"{result.distance:.3f}",
            "{:.3f} to {:.3f}".format(*result.interval),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    trials = parser.parse_args().trials
    with trial_runner() as run:
        header(
            "Mean moved by",
            "true distance",
            "covered",
            "mean width",
            "widest",
            "tolerance",
            "equivalent",
        )
        for shift in (0, 0.2, 0.5, 1):
            covered, width, equivalent = np.transpose(run(interval, str(shift), trials))
            truth = true_distance(shift)
            widths = f"{np.nanmean(width):.3f}", f"{np.nanmax(width):.3f}"
            row(
                shift,
                f"{truth:.3f}",
                percent(covered),
                *widths,
                f"{truth or 0.2:.3f}",
                percent(equivalent),
            )
        header("One of 20 channels scaled by 1.5", "ranks first", "another is flagged")
        row(
            f"{trials // 2} trials",
            *map(percent, np.transpose(run(one_of_twenty, "twenty", trials // 2))),
        )
    if has_shared_data():
        public_recordings()


if __name__ == "__main__":
    main()
