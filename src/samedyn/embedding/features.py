"""Feature maps: what the engine evaluates on each row, and the coordinates of their averages."""

from abc import ABC, abstractmethod

import numpy as np

from samedyn.arguments import Array
from samedyn.embedding.embedding import Embedding
from samedyn.embedding.scale import bounded, robust_scale
from samedyn.engine.tiles import Tiles, tile_in


class Features(ABC):
    """Raw values in groups, each with a linear map to coordinates whose norm means something."""

    bases: Array  # (groups, raw values, coordinates)

    @property
    def size(self) -> int:
        return self.bases.shape[0] * self.bases.shape[1]

    @abstractmethod
    def prepare(self, stacked: Array) -> Array: ...

    @abstractmethod
    def evaluate(self, prepared: Array, scratch: Array | None = None) -> Array: ...

    def raw(self, sample: Array) -> Array:
        """(rows, size) for a sample of shape (rows, delays, channels)."""
        return self.evaluate(self.prepare(np.ascontiguousarray(sample.transpose(1, 2, 0)))).T

    def grouped(self, raw: Array) -> Array:
        return raw.reshape(len(raw), *self.bases.shape[:2]).transpose(1, 0, 2)

    def coordinates(self, raw: Array) -> Array:
        """From (rows, size) to (groups, rows, coordinates)."""
        return np.ascontiguousarray(self.grouped(raw), dtype=float) @ self.bases


class Nystrom(Features):
    """A group per kernel, in which inner products approximate that kernel."""

    def __init__(self, embedding: Embedding) -> None:
        self.centre = embedding.centre[:, None]
        self.gain = 1 / embedding.scale[:, None]
        points = embedding.landmarks
        self.tiles = Tiles(embedding.kernels, points)
        values, vectors = np.linalg.eigh([k.matrix(points, points) for k in embedding.kernels])
        resolved = values > 1e-6 * values[:, -1:]  # anything fainter is float32 rounding
        weights = resolved / np.sqrt(np.where(resolved, values, 1))
        rank = max(1, resolved.sum(axis=1).max())
        self.bases = (vectors * weights[:, None])[:, :, -rank:]

    def prepare(self, stacked: Array) -> Array:
        points = stacked - self.centre
        points *= self.gain
        return self.tiles.prepare(points.reshape(-1, points.shape[-1]))

    def evaluate(self, prepared: Array, scratch: Array | None = None) -> Array:
        return self.tiles.evaluate(prepared, scratch)


class ChannelMoments(Features):
    """A group per channel: four bounded moments, and two of its change over each delay."""

    _WEIGHTS = (1.0, 1.0, 0.6, 0.4)  # level and spread change more often than skew and tails

    def __init__(self, sample: Array) -> None:
        centre, scale = robust_scale(sample[:, 0])
        self.centre, self.gain = centre[:, None], 1 / scale[:, None]
        changes = (sample[:, :1] - sample[:, 1:]) / scale
        self.change_gain = [
            1 / robust_scale(change)[1][:, None] for change in changes.swapaxes(0, 1)
        ]
        weights = np.array([*self._WEIGHTS, *[1.0, 0.6] * len(self.change_gain)])
        self.bases = np.tile(np.eye(len(weights)), (len(centre), 1, 1))
        moments = self.coordinates(self.raw(sample))
        moments -= moments.mean(axis=1, keepdims=True)
        covariance = moments.transpose(0, 2, 1) @ moments / len(sample)
        ridge = 1e-4 * np.einsum("kii->ki", covariance) + 1e-6
        factor = np.linalg.cholesky(covariance + ridge[:, None] * np.eye(len(weights)))
        self.bases = np.linalg.inv(factor).transpose(0, 2, 1) * weights

    def prepare(self, stacked: Array) -> Array:
        z = stacked - self.centre
        z *= self.gain
        for index, gain in enumerate(self.change_gain, start=1):
            z[index] = (z[0] - z[index]) * gain
        return np.clip(z, -1e15, 1e15, out=np.empty(z.shape, np.float32), casting="same_kind")

    def evaluate(self, prepared: Array, scratch: Array | None = None) -> Array:
        u = bounded(prepared)
        values = tile_in(scratch, (*self.bases.shape[:2], u.shape[-1]), u)
        values[:, 0] = u[0]
        for power in (1, 2, 3):
            np.multiply(values[:, power - 1], u[0], out=values[:, power])
        for index, change in enumerate(u[1:]):
            square = np.multiply(change, change, out=values[:, 4 + 2 * index])
            np.multiply(square, change, out=values[:, 5 + 2 * index])
        return values.reshape(self.size, -1)
