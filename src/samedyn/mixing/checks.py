"""Checks that thinned rows can stand in for independent ones (the paper's Section 5.3)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from samedyn.arguments import Seed, generator, level, points, whole_number
from samedyn.engine.rows import take
from samedyn.errors import InputError
from samedyn.iid.hsic import joint_samples
from samedyn.iid.hsic_test import dhsic_significance
from samedyn.iid.mmd import quadratic_estimate, two_samples
from samedyn.iid.significance import Significance, warn_if_blind
from samedyn.recording.matching import match_channels
from samedyn.recording.runs import as_runs

_LEAST_STRETCHES = 20
_MOST_STRETCHES = 500
_REFERENCE_PAIRS = 999


def _kept_stretches(x: Any, lag: int, count: int) -> Any:
    """(stretches, count, channels): rows `lag` apart, from each run or, if few, all along them."""
    runs, _ = match_channels(as_runs(x, "x"))
    span = whole_number("lag", lag) * (whole_number("count", count, 2) - 1)
    starts = [
        [row for a, b in run.segments for row in range(a, b - span, span + 3 * lag)] for run in runs
    ]
    if sum(map(bool, starts)) >= _LEAST_STRETCHES:
        starts = [own[:1] for own in starts]
    if (found := sum(map(len, starts))) < _LEAST_STRETCHES:
        raise InputError(
            f"These recordings hold {found} separate stretch(es) of {count} rows {lag} apart; "
            f"{_LEAST_STRETCHES} are needed. Give more or longer runs, or a smaller count."
        )
    rows = [
        np.array(own[:_MOST_STRETCHES], dtype=int)[:, None] + lag * np.arange(count)
        for own in starts
    ]
    return np.concatenate(take(runs, rows))[:_MOST_STRETCHES]


def joint_independence_test(
    x: Any,
    lag: int,
    *,
    count: int = 4,
    kernel: object = None,
    n_resamples: int = 999,
    alpha: float = 0.05,
    rng: Seed = None,
) -> Significance:
    """Test by dHSIC whether `count` consecutive rows kept at `lag` are jointly independent.

    Each of 20 or more runs gives one observation; fewer runs are cut into separate stretches.
    """
    variables = list(_kept_stretches(x, lag, count).swapaxes(0, 1))
    arrays, kernels = joint_samples(variables, kernel, 4)
    warn_if_blind(*kernels)
    return dhsic_significance(arrays, kernels, n_resamples, alpha, rng)


@dataclass(frozen=True)
class Independence:
    """`exceedance` is the share of thinned stretches further than `kappa` from independent draws.

    Independent rows would give `epsilon`. The check `holds` unless the share is higher beyond
    chance, by a binomial test at 1% whose `pvalue` is given.
    """

    holds: bool
    exceedance: float
    epsilon: float
    kappa: float
    pvalue: float


def approximate_independence(
    x: Any,
    draws: Any,
    lag: int,
    *,
    count: int = 50,
    epsilon: float = 0.05,
    kernel: object = None,
    rng: Seed = None,
) -> Independence:
    """Check the paper's Definition 9 for `count` rows kept at `lag`.

    `draws` are independent rows from the stationary distribution, at least ten times `count`.
    """
    from scipy.special import bdtrc

    stretches, random = _kept_stretches(x, lag, count), generator(rng)
    _, reference, fitted = two_samples(stretches[:, 0], points(draws, "draws", 10 * count), kernel)

    def distance(rows: Any, others: Any) -> float:
        return float(np.sqrt(quadratic_estimate(rows, others, fitted, "biased")))

    pairs = (random.choice(reference, (2, count), replace=False) for _ in range(_REFERENCE_PAIRS))
    kappa = float(np.quantile([distance(*pair) for pair in pairs], 1 - level(epsilon, "epsilon")))
    beyond = sum(
        distance(rows, random.choice(reference, count, replace=False)) > kappa for rows in stretches
    )
    pvalue = float(bdtrc(beyond - 1, len(stretches), epsilon))
    return Independence(pvalue > 0.01, beyond / len(stretches), epsilon, kappa, pvalue)
