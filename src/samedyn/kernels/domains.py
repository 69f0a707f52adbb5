"""Kernels for angles, rotation matrices and histograms."""

from dataclasses import dataclass, replace
from math import isqrt
from typing import Any, Self

import numpy as np

from samedyn.arguments import Array, points, positive
from samedyn.errors import InputError
from samedyn.kernels.base import Scaled, median_bandwidth, squared_distances


class _Embedded(Scaled):
    """A Gaussian kernel on a one-to-one image of the domain, hence characteristic on it."""

    @property
    def needs_raw_values(self) -> bool:
        return True

    def _image(self, x: Array) -> Array:
        return x

    def fit(self, sample: Array) -> Self:
        return replace(self, bandwidth=self.bandwidth or median_bandwidth(self._image(sample)))

    def matrix(self, x: Array, y: Array) -> Array:
        return np.exp(squared_distances(self._image(x), self._image(y)) / (-2 * self.width**2))


@dataclass(frozen=True)
class Periodic(_Embedded):
    """exp(sum(cos(2 pi (x - y) / period) - 1) / bandwidth^2), for columns that wrap around."""

    period: float = 2 * np.pi

    def __post_init__(self) -> None:
        super().__post_init__()
        positive("period", self.period)

    def _image(self, x: Array) -> Array:
        angle = 2 * np.pi * np.mod(x / self.period, 1)
        return np.hstack([np.cos(angle), np.sin(angle)])

    def spectrum(self, harmonics: Any) -> Array:
        """The Bochner weights, which sit on whole numbers of cycles per period."""
        from scipy.special import ive

        orders = points(harmonics, "harmonics")
        return np.prod(ive(np.abs(orders), self.width**-2) * (orders % 1 == 0), axis=1)


@dataclass(frozen=True)
class Rotation(_Embedded):
    """exp((trace(R' S) - n) / bandwidth^2), for rows that hold n-by-n orthogonal matrices."""

    def fit(self, sample: Array) -> Self:
        size = isqrt(sample.shape[1])
        if size**2 != sample.shape[1]:
            raise InputError("The rotation kernel needs a flattened square matrix in each row.")
        matrices = sample.reshape(-1, size, size)
        if not np.allclose(matrices @ matrices.transpose(0, 2, 1), np.eye(size), atol=1e-2):
            raise InputError("The rotation kernel needs orthogonal matrices; some rows are not.")
        return super().fit(sample)


@dataclass(frozen=True)
class Histogram(Scaled):
    """exp(-D / bandwidth), D = sum(sqrt(a + b) - (sqrt(2a) + sqrt(2b)) / 2), for rows >= 0.

    A kernel on the semigroup of non-negative vectors, normalised so that k(a, a) = 1.
    `bandwidth=None` takes the median positive D.
    """

    @property
    def needs_raw_values(self) -> bool:
        return True

    def fit(self, sample: Array) -> Self:
        if self.bandwidth is not None:
            return self
        few = sample[:: max(1, len(sample) // 300)]
        divergence = _divergence(few, few)
        divergence = divergence[divergence > 0]
        return replace(self, bandwidth=float(np.median(divergence)) if divergence.size else 1.0)

    def matrix(self, x: Array, y: Array) -> Array:
        return np.exp(-_divergence(x, y) / self.width)


def _divergence(x: Array, y: Array) -> Array:
    if min(x.min(), y.min()) < 0:
        raise InputError("The histogram kernel needs counts or shares; some values are negative.")
    total = np.zeros((len(x), len(y)))
    for a, b in zip(x.T, y.T, strict=True):
        total += np.sqrt(a[:, None] + b) - (np.sqrt(2 * a)[:, None] + np.sqrt(2 * b)) / 2
    return total
