"""What the correlation of two channels takes, so that any stretch can have its own."""

from itertools import combinations

import numpy as np

from samedyn.arguments import Array
from samedyn.embedding.features import Features
from samedyn.summary.row_sample import FARTHEST, RowSample

MOST_CHANNELS = 8


class Pairs(Features):
    """A group for each pair of channels: x, y, their squares and their product."""

    delays = (0,)

    def __init__(self, sample: RowSample) -> None:
        self.pairs = np.array(list(combinations(range(len(sample.centre)), 2)))
        self.centre, self.scale = sample.centre[:, None], sample.scale[:, None] + 1e-150
        self.bases = np.tile(np.eye(5), (len(self.pairs), 1, 1))

    def prepare(self, stacked: Array) -> Array:
        return np.clip((stacked[0] - self.centre) / self.scale, -FARTHEST, FARTHEST).astype("f4")

    def evaluate(self, prepared: Array, scratch: Array | None = None) -> Array:
        x, y = prepared[self.pairs.T]
        return np.stack([x, y, x * x, y * y, x * y], axis=1).reshape(self.size, -1)


def correlation(means: Array) -> Array:
    """From the means of those five, on Fisher's scale."""
    x, y, xx, yy, xy = np.moveaxis(means, -1, 0)
    spread = np.sqrt((np.maximum(xx - x * x, 0) + 1e-4) * (np.maximum(yy - y * y, 0) + 1e-4))
    return np.arctanh(0.98 * np.clip((xy - x * y) / spread, -1, 1))[..., None]
