"""A bag of patterns: how often each of some landmark stretches of a waveform recurs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from samedyn.arguments import Array
from samedyn.embedding.delays import usual_decay_times
from samedyn.embedding.scale import robust_scale
from samedyn.engine.blocks import Reduced
from samedyn.summary.spectra import dithered

_LANDMARKS = 256
_POINTS = 16
_WINDOWS = (10, 24, 60)  # rows, for a signal that is not oversampled
_OVERSAMPLED = 12  # rows of correlation, from which on the windows grow with it
_LEAST_WINDOWS = 12
MOST_SHAPED = 6
_MOST_STRETCHES = 2**17
_FAINT = 0.1  # of the channel's scale: a flatter stretch is not blown up to full size
_BLOCKS_IN_ONE = 2
_TILE_ROWS = 512


@dataclass(frozen=True, eq=False)
class BagOfPatterns:
    """Reduces to (blocks, channels, landmarks): the stretches that are nearest to each landmark.

    A stretch is `points` means of `spacing` rows each, less its level and size.
    """

    points: int
    spacing: int
    hop: int
    scale: Array = field(repr=False)
    landmarks: Sequence[Array] = field(default=(), repr=False)

    @property
    def window(self) -> int:
        return self.points * self.spacing

    @property
    def history(self) -> int:
        return self.window - 1

    def shapes(self, channel: int, values: Array, starts: Array) -> Array:
        """(stretches, points), of one channel's consecutive `values`."""
        totals = np.append(0, np.cumsum((values - values[0]) / self.scale[channel]))
        means = (totals[self.spacing :] - totals[: -self.spacing]) / self.spacing
        windows = sliding_window_view(means, self.window - self.spacing + 1)
        shapes = windows[:, :: self.spacing][starts]
        shapes -= (shapes @ np.full(self.points, 1 / self.points))[:, None]
        sizes = np.sqrt(np.einsum("sp,sp->s", shapes, shapes) + self.points * _FAINT**2)
        return (shapes / sizes[:, None]).astype(np.float32)

    def reduce(self, columns: Array, lead: int, size: int) -> Reduced:
        first = max(0, lead - self.history)
        starts = first + dithered(max(0, columns.shape[1] - self.history - first), self.hop)
        together = max(1, _BLOCKS_IN_ONE * size // self.hop)
        firsts, blocks = np.arange(0, len(starts), together), np.arange(len(starts)) // together
        counts = np.zeros((len(firsts), len(columns), len(self.landmarks[0])), np.float32)
        for channel, values in enumerate(columns if len(starts) else ()):
            nearest = _nearest(self.shapes(channel, values, starts), self.landmarks[channel])
            np.add.at(counts[:, channel], (blocks, nearest), np.float32(1))
        return starts[firsts] + self.window // 2, np.diff(firsts, append=len(starts)), counts


def _nearest(shapes: Array, landmarks: Array) -> Array:
    half_norms, nearest = (landmarks**2).sum(axis=1) / 2, np.empty(len(shapes), int)
    for at in range(0, len(shapes), _TILE_ROWS):
        closeness = shapes[at : at + _TILE_ROWS] @ landmarks.T
        closeness -= half_norms
        nearest[at : at + _TILE_ROWS] = closeness.argmax(axis=1)
    return nearest


def fit_patterns(values: Array, rows: int, rng: np.random.Generator) -> list[BagOfPatterns]:
    """At up to three lengths, from stretches of `values` from all over a recording of `rows`."""
    if values.shape[1] > MOST_SHAPED:
        return []
    unit = max(1.0, float(np.median(usual_decay_times(values, 8))) / _OVERSAMPLED)
    fitted = []
    for window in (each * unit for each in _WINDOWS if each * unit * _LEAST_WINDOWS <= len(values)):
        spacing = max(1, round(window / _POINTS))
        hop = max(1, rows // _MOST_STRETCHES)
        patterns = BagOfPatterns(round(window / spacing), spacing, hop, robust_scale(values)[1])
        places = len(values) - patterns.history
        starts = rng.choice(places, min(_LANDMARKS, places), replace=False)
        landmarks = [patterns.shapes(channel, own, starts) for channel, own in enumerate(values.T)]
        fitted.append(replace(patterns, landmarks=landmarks))
    return fitted
