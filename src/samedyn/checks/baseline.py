"""Whether a group leaves the bounds of another, which is said to show all that is normal."""

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.peaks import Peaks, limit_of
from samedyn.engine.extremes import SIGNS
from samedyn.noise.extremes import PARTS, chance_of_reaching

_LEAST_PARTS = 16
_SERIES = 5
_QUIETER = np.log(3)  # Judgement: the factor that makes a spread a plain change


def beyond_baseline(normal: Peaks, new: Peaks) -> Array:
    """For each channel, the chance of its going that far if it were like the baseline.

    Parts of equal length are compared in their peaks, their levels and how quiet they are. What
    is not plainly beyond the baseline counts for nothing, however unlikely it is.
    """
    rows = min(new.summary.rows / PARTS, normal.summary.rows / _LEAST_PARTS)
    quantisation_step = normal.summary.sample.quantisation_step
    (peaks, levels, quiet), seen = (
        _by_part(normal, rows, quantisation_step),
        _by_part(new, rows, quantisation_step),
    )
    looks = _SERIES * max(1, len(seen[0]) / len(peaks))
    scale = normal.summary.sample.scale[:, None]
    limits = (
        normal.centre + limit_of(normal.summary, normal.parts, 1),
        levels.max(axis=0) + scale,
        quiet.max(axis=0) + _QUIETER,
    )
    chances = [
        np.where(own.max(axis=0) > limit, chance_of_reaching(usual, own.max(axis=0)), 1)
        for usual, own, limit in zip((peaks, levels, quiet), seen, limits, strict=True)
    ]
    return np.minimum(looks * np.hstack(chances).min(axis=1), 1)


def _by_part(peaks: Peaks, rows: float, quantisation_step: Array) -> tuple[Array, Array, Array]:
    """Each is (parts, channels, directions). A coarse sensor may rest on one of its steps."""
    totals = peaks.totals
    count = int(np.clip(round(totals.rows / rows), 1, len(totals)))
    firsts = np.arange(count) * len(totals) // count
    tops = np.maximum.reduceat(peaks.blocks, firsts)
    levels = totals.merged(firsts).means
    ranges = tops.sum(axis=2, keepdims=True)
    return (
        tops,
        levels[..., None] * SIGNS,
        -np.log(np.maximum(ranges, quantisation_step[:, None]) + 1e-100),
    )
