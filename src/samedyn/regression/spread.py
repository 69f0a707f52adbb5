"""How large residuals usually are at given conditions: a multiplicative model, by backfitting."""

from collections.abc import Sequence

import numpy as np

from samedyn.arguments import Array

_MOST_BINS, _ROWS_IN_A_BIN = 16, 150
_MOST_ROWS = 2**15
_ROUNDS = 3


def usual_sizes(residuals: Array, variables: Sequence[Array], groups: Array, among: Array) -> Array:
    """For each row, about 1 on average. Each group has a factor of its own, which is left out."""
    rows = np.flatnonzero(among)
    rows = rows[:: 1 + len(rows) // _MOST_ROWS]
    sizes, count = np.abs(residuals[rows]), min(_MOST_BINS, len(rows) // _ROWS_IN_A_BIN)
    if count < 2 or not sizes.any():
        return np.ones(len(residuals))
    sizes = np.minimum(sizes, np.quantile(sizes[sizes > 0], 0.99))
    sizes /= sizes.mean()
    shares = np.linspace(0, 1, count + 1)[1:-1]
    bins = [np.searchsorted(np.quantile(own[rows], shares), own[rows]) for own in variables]
    bins = [np.unique(own, return_inverse=True)[1] for own in (*bins, groups[rows])]
    factors = [np.ones(own.max() + 1) for own in bins]
    for _ in range(_ROUNDS):
        for own, factor in zip(bins, factors, strict=True):
            # A few rows at the usual size keep a factor from being 0, or far out by chance.
            change = (np.bincount(own, sizes) + 3) / (np.bincount(own) + 3)
            factor *= change
            sizes /= change[own]
    usual = np.ones(len(residuals))
    for values, own, factor in zip(variables, bins, factors, strict=False):
        usual *= np.interp(values, np.bincount(own, values[rows]) / np.bincount(own), factor)
    return usual / usual[rows].mean()
