"""Tails beyond block maxima, by Hill's estimator, and Poisson odds of episodes on one side."""

from math import lgamma

import numpy as np

from samedyn.arguments import Array

PARTS = 32
_LEAST_FACTOR = 1.5  # Judgement: anything nearer looks like the other peaks in a plot
# In e-folds of the tail beyond the highest peak. Hill's estimate is the less sure the larger it is.
_MARGIN = 2  # Simulated: on steady processes with light tails
_MARGIN_OF_A_HEAVY_TAIL = 6  # Simulated: on those with heavy ones


def far_limit(peaks: Array, scale: Array | float, looks: float) -> Array:
    """The distance from the centre that is out of kind with these (parts, ...) peaks.

    The heavier their tail, and the more `looks` another group has at it, the further that is.
    """
    upper = np.maximum(_upper_half(peaks), 0)
    logs = np.log(np.maximum(upper, 1e-3 * upper[-1] + 1e-300))
    heaviness = np.minimum((logs[1:] - logs[0]).mean(axis=0), 3)  # Hill's estimate
    factor = np.exp(
        heaviness * (_MARGIN + _MARGIN_OF_A_HEAVY_TAIL * heaviness + np.log(max(looks, 1)))
    )
    return np.maximum(upper[-1] * np.maximum(factor, _LEAST_FACTOR), upper[-1] + scale)


def chance_of_reaching(values: Array, reach: Array) -> Array:
    """If the tail falls on as among these (parts, ...): exponentially, at an uncertain rate."""
    upper = _upper_half(values)
    excess = (upper[1:] - upper[0]).sum(axis=0) + 1e-150
    return (1 + np.maximum(reach - upper[-1], 0) / excess) ** (1.0 - len(upper))


def _upper_half(values: Array) -> Array:
    ordered = np.sort(values, axis=0)
    return ordered[[0, 0]] if len(values) == 1 else ordered[(len(values) - 1) // 2 :]


def chance_of_episodes(count: int, own_rows: int, other_rows: int) -> float:
    """Of that many in one group and none in the other, at the rate that makes it likeliest."""
    rates = count * np.geomspace(1e-3, 8, 200)[:, None]
    counts = np.arange(count, 10 * count + 50)
    chances = np.exp(counts * np.log(rates) - rates - [lgamma(each + 1) for each in counts])
    return float(
        min(1, 2 * (chances.sum(axis=1) * np.exp(-rates[:, 0] * other_rows / own_rows)).max())
    )
