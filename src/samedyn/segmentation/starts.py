"""A start that is unlike the rest of a series, and then settles."""

import numpy as np

from samedyn.arguments import Array
from samedyn.segmentation.step_odds import start_odds, start_shapes, step_gains

_SETTLED = np.exp(-2)


def unsettled_parts(series: Array, least_odds: float) -> Array:
    """For each of (series, parts): how many parts such a start lasts, or 0 without one."""
    centred = series - series.mean(axis=1, keepdims=True)
    shapes = start_shapes(series.shape[1])
    unit = shapes - shapes.mean(axis=1, keepdims=True)
    gains = (centred @ unit.T) ** 2 / (unit**2).sum(axis=1)
    lasting = np.zeros(len(series), int)
    # A step past the first parts is a change, however early it comes.
    tried = np.flatnonzero(gains.max(axis=1) > step_gains(centred[..., None])[:, 2:].max(axis=1))
    if tried.size:
        odds, best = start_odds(series[tried])
        lasting[tried] = (shapes[best] > _SETTLED).sum(axis=1) * (odds > least_odds)
    return lasting


def decay_of(times: Array, levels: Array) -> tuple[float, float]:
    """The height and the time constant of the exponential decay that fits best."""
    scales = np.geomspace(max(times[0], 0.5), times[-1] / 3, 60)[:, None]
    curves = np.exp(-times / scales)
    curves -= curves.mean(axis=1, keepdims=True)
    heights = curves @ levels / (curves**2).sum(axis=1)
    best = np.argmax(heights * (curves @ levels))
    return float(heights[best]), float(scales[best, 0])
