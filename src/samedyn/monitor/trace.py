"""The scores of a whole watch in constant memory, for a picture."""

import numpy as np

from samedyn.arguments import Array

_MOST_POINTS = 2048


class Trace:
    """The highest score in each `stride` rows, from row `first` on."""

    def __init__(self) -> None:
        self.first, self.count, self.stride = 0, 0, 1
        self._peaks = np.zeros(_MOST_POINTS)

    def add(self, scores: Array, stop: int) -> None:
        """Of the rows before `stop`."""
        self.first = self.first if self.count else stop - len(scores)
        while self.count + len(scores) > _MOST_POINTS * self.stride:
            halved = self._peaks.reshape(-1, 2).max(axis=1)
            self._peaks, self.stride = np.append(halved, 0 * halved), 2 * self.stride
        np.maximum.at(self._peaks, (self.count + np.arange(len(scores))) // self.stride, scores)
        self.count += len(scores)

    @property
    def points(self) -> tuple[Array, Array]:
        rows = np.arange(0, self.count, self.stride)
        return self.first + rows, self._peaks[: len(rows)]
