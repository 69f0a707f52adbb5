"""How often each test gives each verdict: python -m benchmarks.level_and_power [STUDY]."""

import argparse
import re
import warnings
from functools import partial

import numpy as np

import samedyn as sd
from benchmarks import cases
from benchmarks.trials import header, percent, row, trial_runner

STANDARD = cases.SAME | cases.DIFFERENT
FOR_SMALL_ALPHA = [
    *list(cases.ROUGH)[:3],
    *["independent, 2 channels", "AR(0.9)", "AR(0.99)", "resonator", "volatility"],
]
VERDICTS = ("different", "inconclusive", "not_distinguished")


def ours(name, rng, **options):
    return str(sd.compare(*cases.ALL[name](rng), rng=rng, **options).verdict)


def _verdict(pvalue):
    return "different" if pvalue <= 0.05 else "not_distinguished"


def ummd(name, rng):
    import ummd

    # A stretch of each side: the peer's full matrix makes 4,000 rows take seconds.
    x, y = (side[: len(side) // 4] if len(side) > 500 else side for side in cases.ALL[name](rng))
    found = ummd.MMD(x, y, n_permutations=199, unique=False, seed=int(rng.integers(2**31)))
    return _verdict(found["p-value"].item())


def driftdep(name, rng):
    import driftdep

    x, y = (side[:, 0] for side in cases.ALL[name](rng))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return _verdict(driftdep.drift_test(x, y, n_resamples=199, rng=rng).pvalue)


STUDIES = {
    "default": (ours, cases.OF_DISTRIBUTION),
    "alpha-0.01": (partial(ours, alpha=0.01), FOR_SMALL_ALPHA),
    "alpha-0.001": (partial(ours, alpha=0.001), FOR_SMALL_ALPHA),
    "dynamics": (partial(ours, dynamics=True), cases.EPISODES | cases.DIFFERENT_DYNAMICS),
    "thinning": (partial(ours, method="thinning"), [*STANDARD, "linear system (eq. 42)"]),
    "ummd": (ummd, STANDARD),
    "driftdep": (driftdep, STANDARD),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", nargs="?", choices=STUDIES, default="default")
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("--only", default="", help="a regular expression for the rows to run")
    options = parser.parse_args()
    test, names = STUDIES[options.study]
    header("Case", *VERDICTS)
    with trial_runner() as run:
        for name in filter(partial(re.search, options.only), names):
            found = np.array(run(test, name, options.trials))
            row(name, *(percent(found == verdict) for verdict in VERDICTS))


if __name__ == "__main__":
    main()
