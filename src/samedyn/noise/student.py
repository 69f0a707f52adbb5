"""Student's distribution. SciPy has it, but takes longer to import than a comparison takes."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from samedyn.arguments import Array

_NODES = (np.arange(128) + 0.5) / 128
_GRID = np.geomspace(1e-2, 1e7, 400)


def two_tails(t: ArrayLike, freedom: ArrayLike) -> Array:
    """The chance of a value further from 0 than `t`."""
    angle = np.arctan2(np.sqrt(freedom), np.abs(t))
    power = np.asarray(freedom, float)[..., None] - 1

    def area(end: Array) -> Array:
        # The nodes crowd towards the end, where the integrand does.
        sines = np.sin(end[..., None] * (1 - _NODES**2))
        return end * (sines**power @ _NODES)

    return area(angle) / area(np.array(np.pi / 2))


@lru_cache(maxsize=1024)
def two_tailed_quantile(chance: float, freedom: int) -> float:
    """The `t` at which `two_tails` is `chance`."""
    return float(np.interp(-np.log(chance), _neg_log_ps(freedom), _GRID))


def tail_neg_log_p(t: Array, freedom: int) -> Array:
    """Minus the log of `two_tails`, from a table, for many values of `t` that are not negative."""
    return np.interp(t, _GRID, _neg_log_ps(freedom), left=0)


@lru_cache(maxsize=256)
def _neg_log_ps(freedom: int) -> Array:
    return -np.log(two_tails(_GRID, freedom) + 1e-300)
