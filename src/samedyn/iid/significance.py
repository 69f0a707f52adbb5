"""The result of a test, from draws of its null or from a fitted curve."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from samedyn.arguments import Array, level, whole_number
from samedyn.errors import InputError, NotCharacteristicWarning
from samedyn.kernels import Kernel

SMALLEST_PVALUE = float(np.finfo(float).tiny)
_MOST_RESAMPLES = 1_000_000


@dataclass(frozen=True)
class Significance:
    """The test rejects where `pvalue` <= alpha, that is, where `statistic` > `threshold`.

    `null_distribution` holds draws or quantiles of the null, and is empty for a bound.
    """

    statistic: float
    pvalue: float
    threshold: float
    null_distribution: Array = field(default_factory=lambda: np.empty(0), repr=False, compare=False)


def resample_count(n_resamples: object, alpha: float) -> int:
    count = whole_number("n_resamples", n_resamples)
    if count > _MOST_RESAMPLES:
        raise InputError(f"n_resamples is limited to {_MOST_RESAMPLES:,}.")
    if level(alpha) * (count + 1) < 1 - 1e-9:
        raise InputError(
            f"{count} resamples cannot give a p-value under {1 / (count + 1):.3g}, so the test "
            f"could never reject at alpha = {alpha:g}. Raise n_resamples."
        )
    return count


def from_draws(statistic: float, draws: Array, alpha: float) -> Significance:
    """(k + 1) / (draws + 1), with draws that tie up to rounding counted against rejection."""
    slack = 1e-5 * np.abs(draws).mean()
    pvalue = (1 + np.count_nonzero(draws >= statistic - slack)) / (1 + len(draws))
    allowed = int(alpha * (len(draws) + 1) + 1e-9)
    threshold = np.sort(draws)[-allowed] + slack if allowed else np.inf
    return Significance(float(statistic), float(pvalue), float(threshold), draws)


def from_curve(statistic: float, curve: Any, alpha: float, offset: float = 0.0) -> Significance:
    """The null is `offset` plus `curve`, which has the `sf` and `isf` of a SciPy distribution."""
    pvalue = float(np.clip(curve.sf(statistic - offset), SMALLEST_PVALUE, 1))
    quantiles = offset + curve.isf(np.append((np.arange(500) + 0.5) / 500, alpha))
    return Significance(float(statistic), pvalue, float(quantiles[-1]), quantiles[:-1])


def degenerate(statistic: float) -> Significance:
    """For data on which the kernel does not vary."""
    return Significance(float(statistic), 1.0, float(statistic), np.full(1, statistic))


def warn_if_blind(*kernels: Kernel) -> None:
    for kernel in kernels:
        if kernel.characteristic is False:
            message = f"{type(kernel).__name__} is not characteristic: it misses some differences."
            warnings.warn(message, NotCharacteristicWarning, stacklevel=3)
