"""A robust centre and scale for each channel."""

import numpy as np

from samedyn.arguments import Array

_GAUSSIAN_DECILE_RANGE = 2.5631


def robust_scale(rows: Array) -> tuple[Array, Array]:
    """The median, and the 10% to 90% range in units that make it a Gaussian's deviation."""
    low, centre, high = np.quantile(rows, [0.1, 0.5, 0.9], axis=0)
    scale = (high - low) / _GAUSSIAN_DECILE_RANGE
    # A channel that rests at one value is measured by its departures from it.
    departures = np.abs(rows - centre)
    moved = np.maximum(np.count_nonzero(departures, axis=0), 1)
    scale = np.where(scale > 0, scale, departures.sum(axis=0) / moved)
    return centre, np.where(scale > 1e-150, scale, 1.0)


def bounded(z: Array, limit: float = 3.0) -> Array:
    """Close to z within `limit` and never beyond it, so that no outlier outweighs the rest."""
    z = np.clip(z, -1e15, 1e15)
    return z / np.sqrt(1 + z * z * limit**-2)
