"""Kernels from inner products, from other kernels, and from a user's function."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any, Self

import numpy as np

from samedyn.arguments import Array, numbers, whole_number
from samedyn.errors import InputError
from samedyn.kernels.base import Kernel
from samedyn.kernels.stationary import Gaussian, Stationary


class _Moments(Kernel):
    @property
    def characteristic(self) -> bool:
        return False

    @property
    def bound(self) -> None:
        return None


@dataclass(frozen=True)
class Linear(_Moments):
    """x . y, which sees only the means."""

    def matrix(self, x: Array, y: Array) -> Array:
        return x @ y.T


@dataclass(frozen=True)
class Polynomial(_Moments):
    """(x . y + offset)^degree, which sees the moments up to `degree`."""

    degree: int = 2
    offset: float = 1.0

    def __post_init__(self) -> None:
        whole_number("degree", self.degree)
        if not 0 <= self.offset < np.inf:
            raise InputError(f"offset must be zero or positive, not {self.offset!r}.")

    def matrix(self, x: Array, y: Array) -> Array:
        with np.errstate(over="ignore"):
            values = (x @ y.T + self.offset) ** self.degree
        if not np.isfinite(values).all():
            raise InputError("The polynomial kernel overflows on these values; scale them down.")
        return values


@dataclass(frozen=True)
class TensorProduct(Kernel):
    """k1(x1, y1) * k2(x2, y2) * ..., each on the next `sizes[i]` columns (default: one each)."""

    parts: Sequence[Kernel]
    sizes: Sequence[int] | None = None

    def __post_init__(self) -> None:
        if not self.parts or not all(isinstance(part, Kernel) for part in self.parts):
            raise InputError("A tensor product takes one or more kernels from samedyn.kernels.")
        if self.sizes is not None and len(self.sizes) != len(self.parts):
            raise InputError("sizes needs one number of columns for each kernel.")

    @property
    def characteristic(self) -> bool | None:
        known = [part.characteristic for part in self.parts]
        if False in known:
            return False
        # Characteristic factors are not enough: they must also be translation-invariant.
        invariant = all(
            isinstance(part, Stationary) or part.needs_raw_values for part in self.parts
        )
        return True if invariant and all(known) else None

    @property
    def bound(self) -> float | None:
        bounds = [part.bound for part in self.parts]
        return None if None in bounds else prod(filter(None, bounds))

    @property
    def needs_raw_values(self) -> bool:
        return any(part.needs_raw_values for part in self.parts)

    def _split(self, x: Array) -> list[Array]:
        sizes = [whole_number("sizes", size) for size in self.sizes or [1] * len(self.parts)]
        if sum(sizes) != x.shape[1]:
            raise InputError(f"The tensor product covers {sum(sizes)} columns, not {x.shape[1]}.")
        return np.split(x, np.cumsum(sizes)[:-1], axis=1)

    def fit(self, sample: Array) -> Self:
        pairs = zip(self.parts, self._split(sample), strict=True)
        return replace(self, parts=tuple(part.fit(columns) for part, columns in pairs))

    def matrix(self, x: Array, y: Array) -> Array:
        triples = zip(self.parts, self._split(x), self._split(y), strict=True)
        return np.prod([part.matrix(left, right) for part, left, right in triples], axis=0)


@dataclass(frozen=True)
class Custom(Kernel):
    """Your own positive definite `function(x, y)`, from two (rows, columns) arrays to a matrix.

    State `is_characteristic` and `upper_bound` where you know them.
    """

    function: Callable[[Array, Array], Any]
    is_characteristic: bool | None = None
    upper_bound: float | None = None

    @property
    def characteristic(self) -> bool | None:
        return self.is_characteristic

    @property
    def bound(self) -> float | None:
        return self.upper_bound

    def fit(self, sample: Array) -> Self:
        few = sample[:: max(1, len(sample) // 40)]
        gram = self.matrix(few, few)
        slack = 1e-5 * np.abs(gram).max()
        if np.abs(gram - gram.T).max() > slack or np.linalg.eigvalsh(gram)[0] < -slack * len(few):
            raise InputError("The kernel function is not symmetric and positive definite.")
        return self

    def matrix(self, x: Array, y: Array) -> Array:
        values = numbers(self.function(x, y), "The kernel function's result")
        if values.shape != (len(x), len(y)) or not np.isfinite(values).all():
            raise InputError(
                "A kernel function takes arrays of shapes (n, columns) and (m, columns) and "
                f"returns finite values of shape (n, m); for n={len(x)}, m={len(y)} this one "
                f"returned shape {values.shape}."
            )
        return values


def as_kernel(kernel: object) -> Kernel:
    """The kernel that a `kernel=` argument means."""
    if kernel is None:
        return Gaussian()
    if isinstance(kernel, Kernel):
        return kernel
    if callable(kernel) and not isinstance(kernel, type):
        return Custom(kernel)
    raise InputError(f"kernel must be like sd.kernels.Gaussian(), or a function; not {kernel!r}.")
