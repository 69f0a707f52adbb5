"""What every kernel is, and the median heuristic."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import reduce
from operator import iadd
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from samedyn.arguments import Array, points, positive
from samedyn.errors import InputError
from samedyn.recording.samples import two_samples_of

_MEDIAN_ROWS = 1000
_WIDEST = 1e152


class Kernel(ABC):
    """A positive definite function of two rows. Call it on two arrays for their matrix."""

    @property
    def characteristic(self) -> bool | None:
        """Whether an MMD of zero implies equal distributions; None where that is unknown."""
        return True

    @property
    def bound(self) -> float | None:
        """K such that the values span at most [0, K], up to a constant; None if unbounded."""
        return 1.0

    @property
    def needs_raw_values(self) -> bool:
        """Whether shifting or scaling the columns would destroy their meaning."""
        return False

    def fit(self, sample: Array) -> Self:
        """This kernel with every open bandwidth set from the rows of `sample`."""
        return self

    @abstractmethod
    def matrix(self, x: Array, y: Array) -> Array:
        """k(x_i, y_j) for a fitted kernel and two (rows, columns) arrays."""

    def __call__(self, x: Any, y: Any = None) -> Array:
        left, right, _ = two_samples_of(x, x if y is None else y)
        return self.fit(left if y is None else np.vstack([left, right])).matrix(left, right)

    def __add__(self, other: "Kernel") -> "Kernel":
        return Sum((self, other))


@dataclass(frozen=True)
class Sum(Kernel):
    """k1(x, y) + k2(x, y) + ..., also written `k1 + k2`."""

    parts: tuple[Kernel, ...]

    def __post_init__(self) -> None:
        if not self.parts or not all(isinstance(part, Kernel) for part in self.parts):
            raise InputError("A sum takes one or more kernels from samedyn.kernels.")

    @property
    def characteristic(self) -> bool | None:
        known = [part.characteristic for part in self.parts]
        return True if any(known) else None if None in known else False

    @property
    def bound(self) -> float | None:
        bounds = [part.bound for part in self.parts]
        return None if None in bounds else sum(filter(None, bounds))

    @property
    def needs_raw_values(self) -> bool:
        return any(part.needs_raw_values for part in self.parts)

    def fit(self, sample: Array) -> Self:
        return replace(self, parts=tuple(part.fit(sample) for part in self.parts))

    def matrix(self, x: Array, y: Array) -> Array:
        return np.sum([part.matrix(x, y) for part in self.parts], axis=0)


@dataclass(frozen=True)
class Scaled(Kernel):
    """A kernel with a length scale. `bandwidth=None` is the median heuristic."""

    bandwidth: float | None = None

    def __post_init__(self) -> None:
        width = 1.0 if self.bandwidth is None else positive("bandwidth", self.bandwidth)
        if not 1 / _WIDEST <= width <= _WIDEST:
            raise InputError(
                f"A bandwidth of {width:.3g} is outside {1 / _WIDEST:g} to {_WIDEST:g}, where its "
                "square can be computed with. If the data has that scale, rescale it."
            )

    @property
    def width(self) -> float:
        if self.bandwidth is None:
            raise InputError("This kernel has no bandwidth yet: give one, or call fit(sample).")
        return self.bandwidth

    def fit(self, sample: Array) -> Self:
        if self.bandwidth is not None:
            return self
        return replace(self, bandwidth=median_bandwidth(points(sample, "sample")))


def squared_distances(x: Array, y: Array) -> Array:
    """|x_i - y_j|^2 by one matrix product, exactly zero for equal rows."""
    centre = np.median(y[:: max(1, len(y) // 16)], axis=0)
    x, y = x - centre, y - centre
    norms = np.einsum("ij,ij->i", x, x)[:, None] + np.einsum("ij,ij->i", y, y)
    squares = x @ (-2 * y.T)
    squares += norms
    # The product cancels for rows that are close to each other and far from the centre.
    norms *= 1e-6
    rows, columns = np.divmod(np.flatnonzero(squares < norms), len(y))
    squares[rows, columns] = ((x[rows] - y[columns]) ** 2).sum(axis=1)
    return squares


def _at_most_a_thousand(sample: Array) -> Array:
    if len(sample) <= _MEDIAN_ROWS:
        return sample
    # A fixed draw: a stride could fall in step with a periodic signal.
    drawn = sample[np.random.default_rng(0).choice(len(sample), _MEDIAN_ROWS, replace=False)]
    if (drawn == drawn[0]).all():
        return np.vstack([drawn[:1], sample[(sample != drawn[0]).any(axis=1)][:_MEDIAN_ROWS]])
    return drawn


def positive_squared_distances(sample: Array) -> Array:
    """Squared distances between the unequal rows of a small sample."""
    count = len(sample)
    if sample.shape[1] > 6:
        squares = squared_distances(sample, sample)[np.tri(count, k=-1, dtype=bool)]
    else:  # each row against the half that follows it on a circle: every pair, once
        squares = reduce(iadd, map(_squared_gaps, sample.T))
        squares = squares.ravel()[: count * (count - 1) // 2]
    return squares if squares.min(initial=1) > 0 else squares[squares > 0]


def _squared_gaps(column: Array) -> Array:
    following = sliding_window_view(np.tile(column, 2), len(column))[1 : len(column) // 2 + 1]
    gaps = following - column
    return np.square(gaps, out=gaps)


def _middle_gaps(column: Array) -> tuple[Array, int, int]:
    """Squared gaps around the median positive one, how many are smaller, and how many there are.

    In a sorted column, bisection counts the pairs within a gap without forming them.
    """
    ordered = np.sort(column)
    unequal = np.searchsorted(ordered, ordered, side="right")
    total = int((len(ordered) - unequal).sum())
    starts, stops = unequal, np.full(len(ordered), len(ordered))
    low, high = 0.0, ordered[-1] - ordered[0]
    for _ in range(10):
        gap = (low + high) / 2
        ends = np.searchsorted(ordered, ordered + gap, side="right")
        if (within := (ends - unequal).sum()) < total // 2:
            low, starts = gap, ends
        elif within > total // 2:
            high, stops = gap, ends
    counts = stops - starts
    partners = np.arange(counts.sum()) + np.repeat(stops - np.cumsum(counts), counts)
    return (
        (ordered[partners] - np.repeat(ordered, counts)) ** 2,
        int((starts - unequal).sum()),
        total,
    )


def median_bandwidth(sample: Array) -> float:
    """h with 2 h^2 the median positive squared distance; 1 where all rows are equal."""
    sample = _at_most_a_thousand(sample)
    if sample.shape[1] == 1:
        squares, smaller, total = _middle_gaps(sample[:, 0])
    else:
        squares = positive_squared_distances(sample)
        smaller, total = 0, squares.size
    if not total:
        return 1.0
    middle = total // 2 - smaller
    squares.partition(middle)  # several times faster than np.median
    below = squares[middle] if total % 2 else squares[:middle].max()
    return float(np.sqrt((below + squares[middle]) / 4)) or 1.0
