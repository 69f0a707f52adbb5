"""When the tests for independent rows warn: python -m benchmarks.dependent_rows."""

import argparse
import warnings

import numpy as np

import samedyn as sd
from benchmarks import processes as p
from benchmarks.cases import ar
from benchmarks.trials import header, percent, row, trial_runner
from samedyn.iid.serial import is_serially_dependent

INDEPENDENT = {
    "normal": p.white,
    "Cauchy": lambda rng, rows: rng.standard_cauchy((rows, 2)),
    "rare ones among zeros": lambda rng, rows: 1.0 * (rng.random((rows, 1)) < 0.03),
    "a die": lambda rng, rows: 1.0 * rng.integers(6, size=(rows, 1)),
    "50 columns": lambda rng, rows: rng.normal(size=(rows, 50)),
}
SERIES = {
    "independent": p.white,
    "AR(0.2)": ar(0.2),
    "AR(0.5)": ar(0.5),
    "AR(0.9)": p.ar,
    "slow under noise": p.slow_under_noise,
}


def is_flagged(name, rng):
    rows, process = name.split(" ", 1)
    return is_serially_dependent(INDEPENDENT[process](rng, int(rows)))


def warned_and_rejected(name, rng):
    rows, process = name.split(" ", 1)
    x, y, found = *(SERIES[process](rng, int(rows)) for _ in "xy"), []
    for test in (sd.mmd_test, sd.hsic_test):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            pvalue = test(x, y, n_resamples=99, rng=rng).pvalue
        found += [bool(caught), pvalue <= 0.05]
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    trials = parser.parse_args().trials
    with trial_runner() as run:
        header("Rows a side", "`mmd_test` warns", "rejects", "`hsic_test` warns", "rejects")
        for name in (f"{rows} {name}" for name in SERIES for rows in (50, 200, 1000)):
            row(name, *map(percent, np.transpose(run(warned_and_rejected, name, trials))))
        header("Independent rows", "samples flagged", "of")
        for name in INDEPENDENT:
            found = [run(is_flagged, f"{rows} {name}", 5 * trials) for rows in (30, 200, 3000)]
            row(name, np.sum(found), np.size(found))


if __name__ == "__main__":
    main()
