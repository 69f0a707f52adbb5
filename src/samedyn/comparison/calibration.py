"""From statistics under common draws of the null to p-values. Entry 0 is always the observed.

Every step treats all entries alike, so the final rank is calibrated whatever came before it.
"""

from collections.abc import Sequence
from math import ceil

import numpy as np

from samedyn.arguments import Array

SMALLEST_ALPHA = 1e-4
_TAIL = 12


def draw_count(alpha: float) -> int:
    return 1000 * ceil(max(2, 0.04 / alpha)) - 1


def surprise(statistic: Array) -> Array:
    """Minus the log of each entry's tail share, which puts statistics on one scale."""
    order = np.argsort(statistic)
    ordered = statistic[order]
    below = np.searchsorted(ordered, ordered - 1e-9 * np.abs(ordered))
    values = np.log(len(ordered) / (len(ordered) - below))
    # Ranks cannot tell a narrow lead from a vast one, so the leader's tail is extrapolated.
    leaders = ordered[np.unique(below[-4 * _TAIL :])][::-1][:_TAIL]
    if len(leaders) > 3:
        gaps = -np.diff(leaders) * np.arange(1, len(leaders))
        values[below == below[-1]] += gaps[0] / gaps[1:].mean()
    surprises = np.empty(len(statistic))
    surprises[order] = values
    return surprises


def strongest(surprises: Sequence[Array]) -> Array:
    """The largest of several surprises, with their mean to break ties."""
    return np.max(surprises, axis=0) + 1e-3 * np.mean(surprises, axis=0)


def pvalue_of(statistic: Array, observed: float | None = None) -> float:
    """The share of entries at least as large as the observed. Near ties count as ties."""
    bar = statistic[0] if observed is None else observed
    return float(np.mean(statistic >= bar - 1e-9 * abs(bar)))


def adjusted(statistics: Sequence[Array] | Array) -> list[float]:
    """Each observed value judged against the largest of all, after Westfall and Young."""
    largest = np.max(statistics, axis=0)
    return [pvalue_of(largest, statistic[0]) for statistic in statistics]
