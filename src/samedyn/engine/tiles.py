"""Kernel values against a fixed set of points, a cache-sized tile at a time."""

from collections.abc import Sequence
from math import isclose, prod

import numpy as np

from samedyn.arguments import Array
from samedyn.kernels import Gaussian, Kernel

TILE_VALUES = 96_000  # in float32, most of a 512 kB second-level cache

# The exponent is a difference of squared norms, so its float32 error is 1e-7 of their size.
_LARGEST_SAFE_NORM = 400.0


def tile_in(scratch: Array | None, shape: tuple[int, ...], like: Array) -> Array:
    """Room for one tile. Reusing it matters: some allocators map fresh pages for each array."""
    return np.empty(shape, like.dtype) if scratch is None else scratch[: prod(shape)].reshape(shape)


class Tiles:
    """k(points, rows) for each of `kernels`, stacked. Rows come as (columns, rows).

    Gaussian kernels on centred points take one float32 matrix product and `exp` in place.
    """

    def __init__(
        self, kernels: Sequence[Kernel], points: Array, *, precision: type = np.float32
    ) -> None:
        self.kernels = tuple(kernels)
        self.points = points
        self.size = len(points) * len(kernels)
        self.exponents: Array | None = None
        widths = [kernel.width for kernel in kernels if isinstance(kernel, Gaussian)]
        if len(widths) < len(kernels):
            return
        self.unit = min(widths)
        self.power = _whole_power(widths)
        self.centre = np.sort(points, axis=0)[len(points) // 2]
        scaled = (points - self.centre) / self.unit
        norms = (scaled**2).sum(axis=1, keepdims=True)
        if norms.max() < 1e3 * _LARGEST_SAFE_NORM:
            terms = np.hstack([scaled, -norms / 2, np.full_like(norms, -0.5)])
            stacked = np.vstack(
                [terms * (self.unit / width) ** 2 for width in widths[bool(self.power) :]]
            )
            self.exponents = stacked.astype(
                precision if norms.max() < _LARGEST_SAFE_NORM else float
            )

    def prepare(self, rows: Array, origin: Array | float = 0, gain: Array | float = 1) -> Array:
        """The form of `(rows - origin) * gain` whose column slices `evaluate` takes."""
        if self.exponents is None:
            return (rows - origin) * gain
        prepared = np.empty((len(rows) + 2, rows.shape[1]), self.exponents.dtype)
        scaled = rows - (origin + self.centre[:, None] / gain)
        scaled *= gain / self.unit
        np.clip(scaled, -1e15, 1e15, out=prepared[:-2], casting="same_kind")
        prepared[-2] = 1
        np.einsum("ij,ij->j", prepared[:-2], prepared[:-2], out=prepared[-1])
        return prepared

    def evaluate(self, prepared: Array, scratch: Array | None = None) -> Array:
        if self.exponents is None:
            return np.vstack([kernel.matrix(self.points, prepared.T) for kernel in self.kernels])
        values = tile_in(scratch, (self.size, prepared.shape[1]), prepared)
        wide = values[-len(self.exponents) :]
        np.exp(np.matmul(self.exponents, prepared, out=wide), out=wide)
        if self.power:  # a few products cost far less than a second exp
            narrow, so_far = values[: len(wide)], wide
            for bit in f"{self.power:b}"[1:]:
                so_far = np.multiply(so_far, so_far, out=narrow)
                if bit == "1":
                    narrow *= wide
        return values

    def __call__(self, rows: Array) -> Array:
        return self.evaluate(self.prepare(rows))


def _whole_power(widths: Sequence[float]) -> int | None:
    """p, where the first of two Gaussian kernels is the p-th power of the second."""
    power = (widths[-1] / widths[0]) ** 2
    return (
        round(power) if len(widths) == 2 and power > 1.5 and isclose(power, round(power)) else None
    )
