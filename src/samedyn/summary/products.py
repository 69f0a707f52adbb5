"""Features of pairs of channels: what they do together, whatever the phase of a cycle."""

from collections.abc import Callable, Sequence

import numpy as np

from samedyn.arguments import Array
from samedyn.embedding.features import Features
from samedyn.embedding.scale import robust_scale
from samedyn.summary.row_sample import FARTHEST


class Products(Features):
    """A group of one coordinate for each pair and delay: one channel times the other's past."""

    def __init__(
        self, sample: Array, pairs: Sequence[tuple[int, int]], delays: tuple[int, ...]
    ) -> None:
        self.pairs, self.delays = np.array(pairs), delays
        self.used = np.unique(pairs)
        self.centre, self.scale = (each[:, None] for each in robust_scale(sample[:, 0]))
        self.bases = np.ones((len(pairs) * len(delays), 1, 1))

    def of_pair(self, index: int) -> Callable[[Array, Array], Array]:
        """A function from that pair's consecutive values to the coordinates of those rows."""

        def coordinates(*values: Array) -> Array:
            first, second = self._scaled(np.array(values), self.pairs[index])
            rows = np.arange(self.history, len(first))[:, None]
            return first[rows] * second[rows - np.array(self.delays)]

        return coordinates

    def _scaled(self, values: Array, channels: Array) -> Array:
        # Clipped, not bent: bending a tone makes harmonics, which alias.
        return np.clip((values - self.centre[channels]) / self.scale[channels], -FARTHEST, FARTHEST)

    def prepare(self, stacked: Array) -> Array:
        z = self._scaled(stacked[: len(self.delays), self.used], self.used).swapaxes(0, 1)
        first, second = np.searchsorted(self.used, self.pairs.T)
        return (z[first, :1] * z[second]).reshape(self.size, -1).astype(np.float32)

    def evaluate(self, prepared: Array, scratch: Array | None = None) -> Array:
        return np.ascontiguousarray(prepared)
