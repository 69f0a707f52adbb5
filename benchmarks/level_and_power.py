"""How often each test gives each verdict: python -m benchmarks.level_and_power [STUDY]."""

import argparse
import re
import warnings
from functools import partial

import numpy as np
from scipy.signal import spectrogram
from scipy.stats import ttest_ind

import samedyn as sd
from benchmarks import cases
from benchmarks.trials import header, percent, row, trial_runner

STANDARD = cases.SAME | cases.DIFFERENT
FOR_SMALL_ALPHA = [
    *list(cases.ROUGH)[:3],
    *["independent, 2 channels", "AR(0.9)", "AR(0.99)", "resonator", "volatility"],
]
OF_DYNAMICS = [
    *cases.ALIKE_IN_MOTION,
    *cases.EPISODES,
    *cases.DIFFERENT_DYNAMICS,
    *cases.DIFFERENT_CYCLES,
    *cases.DIFFERENT_SPECTRA,
]
TOO_SHORT_FOR_WELCH = r"200 rows|runs of 100|against 160|500 against"
VERDICTS = ("different", "inconclusive", "not_distinguished")


def ours(name, rng, **options):
    """The verdict, and whether any band is flagged; for a tone, whether the first one holds it."""
    result = sd.compare(*cases.ALL[name](rng), rng=rng, **options)
    return str(result.verdict), _is_flagged(name, [(band.low, band.high) for band in result.bands])


def _is_flagged(name, bands):
    if bands and name in cases.TONES:
        return bands[0][0] <= 1 / cases.TONES[name][2] <= bands[0][1]
    return bool(bands)


def welch(name, rng, window=256):
    """Welch's t on the log power of windows that do not overlap, with Bonferroni's correction."""

    def log_power(side):
        runs = side if isinstance(side, list) else [side]
        rows = np.vstack([getattr(run, "values", run) for run in runs])
        return np.log(spectrogram(rows.T, window="hann", nperseg=window, noverlap=0)[2] + 1e-300)

    pvalues = ttest_ind(*map(log_power, cases.ALL[name](rng)), axis=-1, equal_var=False).pvalue
    pvalue, best = np.nanmin(pvalues) * pvalues.size, np.nanargmin(pvalues) % pvalues.shape[1]
    bands = [((best - 1) / window, (best + 1) / window)] if pvalue <= 0.05 else []
    return _verdict(pvalue)[0], _is_flagged(name, bands)


def _verdict(pvalue):
    return "different" if pvalue <= 0.05 else "not_distinguished", False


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
    "dynamics": (partial(ours, dynamics=True), OF_DYNAMICS),
    "welch": (welch, [name for name in OF_DYNAMICS if not re.search(TOO_SHORT_FOR_WELCH, name)]),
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
    header("Case", *VERDICTS, "band")
    with trial_runner() as run:
        for name in filter(partial(re.search, options.only), names):
            found, is_flagged = map(np.array, zip(*run(test, name, options.trials), strict=True))
            row(name, *(percent(found == verdict) for verdict in VERDICTS), percent(is_flagged))


if __name__ == "__main__":
    main()
