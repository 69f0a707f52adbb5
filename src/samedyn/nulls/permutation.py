"""The studentised permutation test of whole runs, exact however slowly each one mixes."""

from dataclasses import dataclass
from itertools import combinations
from math import comb

import numpy as np

from samedyn.arguments import Array
from samedyn.iid.resampling import random_labels

_MOST_LABELS = 2**22


@dataclass(frozen=True)
class Design:
    """`first` runs against `second`, perhaps in pairs."""

    first: int
    second: int
    paired: bool = False

    @property
    def arrangements(self) -> int:
        if min(self.first, self.second) > 40:  # more than anyone could draw, and slow to count
            return 2**40
        return 2**self.first if self.paired else comb(self.first + self.second, self.first)

    @property
    def smallest_pvalue(self) -> float:
        """Swapping the sides gives the same statistic, so it is a tie wherever it is possible."""
        return (1 + (self.first == self.second)) / self.arrangements

    def labels(self, draws: int, rng: np.random.Generator) -> Array:
        """Which runs count as the first group: as observed, then in all or many other ways."""
        n, m = self.first, self.second
        is_exhaustive = self.arrangements <= 2 * draws
        if self.paired:
            if is_exhaustive:
                swaps = (np.arange(2**n)[:, None] >> np.arange(n)) % 2 == 1
            else:
                swaps = np.vstack([np.zeros(n, bool), rng.integers(2, size=(draws, n), dtype=bool)])
            return np.hstack([~swaps, swaps])
        if is_exhaustive:
            labels = np.zeros((self.arrangements, n + m), bool)
            np.put_along_axis(labels, np.array(list(combinations(range(n + m), n))), True, axis=1)
            return labels
        batch = max(1, _MOST_LABELS // (n + m))
        drawn = (
            random_labels(min(batch, draws - at), n, m, rng) > 0 for at in range(0, draws, batch)
        )
        return np.vstack([np.arange(n + m) < n, *drawn])

    def studentised(self, means: Array, labels: Array) -> Array:
        """(groups, labellings): the squared difference of the means over its estimated variance.

        `means` is (groups, runs, coordinates), centred over the runs.
        """
        n, m = self.first, self.second
        squares = np.einsum("grd,grd->gr", means, means)
        total = squares.sum(axis=1, keepdims=True)
        tiny = 1e-9 * total + 1e-300
        columns = np.hstack([*means, squares.T])
        batch = max(1, _MOST_LABELS // max(columns.shape))
        lengths, own = [], []
        for at in range(0, len(labels), batch):
            sums = labels[at : at + batch].astype(float) @ columns
            vectors = sums[:, : -len(means)].reshape(len(sums), len(means), -1)
            lengths.append(np.einsum("lgd,lgd->gl", vectors, vectors))
            own.append(sums[:, -len(means) :].T)
        # The means are centred, so either group's sum has this length.
        length, first = np.hstack(lengths), np.hstack(own)
        squared = np.maximum(length * (1 / n + 1 / m) ** 2, tiny * 1e-3)
        if self.paired:
            within = ((means[:, :n] - means[:, n:]) ** 2).sum(axis=(1, 2))[:, None]
            return squared * n * (n - 1) / np.maximum(within - n * squared, tiny)
        noise = (first - length / n) / (n * n - n) + (total - first - length / m) / (m * m - m)
        return squared / np.maximum(noise, tiny)
