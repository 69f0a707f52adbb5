"""How often each test says `different`: python -m benchmarks.level_and_power [TEST]."""

import argparse
import re
import warnings
from functools import partial

import numpy as np

import samedyn as sd
from benchmarks import cases
from benchmarks.trials import header, percent, row, trial_runner

STANDARD = cases.SAME | cases.DIFFERENT
FOR_DYNAMICS = ["AR(0.9)", "AR(0.99)", "resonator", "volatility", "Lorenz", "noisy limit cycle"]


def ours(name, rng, **options):
    result = sd.compare(*cases.ALL[name](rng), rng=rng, **options)
    return result.pvalue, result.verdict == "inconclusive"


def ummd(name, rng):
    import ummd

    # A stretch of each side: the peer's full matrix makes 4,000 rows take seconds.
    x, y = (side[: len(side) // 4] if len(side) > 500 else side for side in cases.ALL[name](rng))
    found = ummd.MMD(x, y, n_permutations=199, unique=False, seed=int(rng.integers(2**31)))
    return found["p-value"].item(), False


def driftdep(name, rng):
    import driftdep

    x, y = (side[:, 0] for side in cases.ALL[name](rng))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return driftdep.drift_test(x, y, n_resamples=199, rng=rng).pvalue, False


TESTS = {
    "default": (ours, cases.SAME | cases.FURTHER | cases.TRAPS | cases.EVENTS | cases.DIFFERENT),
    "dynamics": (partial(ours, dynamics=True), [*FOR_DYNAMICS, *cases.DIFFERENT_DYNAMICS]),
    "thinning": (partial(ours, method="thinning"), [*STANDARD, "linear system (eq. 42)"]),
    "ummd": (ummd, STANDARD),
    "driftdep": (driftdep, STANDARD),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("test", nargs="?", choices=TESTS, default="default")
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--only", default="", help="a regular expression for the rows to run")
    options = parser.parse_args()
    test, names = TESTS[options.test]
    header("Case", "different", "p <= 0.01", "inconclusive")
    with trial_runner() as run:
        for name in filter(partial(re.search, options.only), names):
            pvalues, declined = np.transpose(run(test, name, options.trials))
            row(name, percent(pvalues <= 0.05), percent(pvalues <= 0.01), percent(declined))


if __name__ == "__main__":
    main()
