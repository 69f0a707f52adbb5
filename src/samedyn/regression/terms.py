"""The terms of a regression on conditions. Each maps (conditions, rows) to (terms, rows)."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, exp
from typing import Protocol

import numpy as np

from samedyn.arguments import Array


class Terms(Protocol):
    @property
    def memory(self) -> int:
        """The rows that it takes before they can be trusted."""

    def __call__(self, inputs: Array) -> Array: ...


@dataclass(frozen=True, eq=False)
class Smoothed:
    """One condition behind a first-order lag of `time` rows and a dead time of `delay` rows."""

    source: int
    time: float = 0
    delay: int = 0

    @property
    def memory(self) -> int:
        return ceil(3 * self.time) + self.delay

    def __call__(self, inputs: Array) -> Array:
        values = inputs[self.source : self.source + 1]
        if self.delay:
            values = np.pad(values, ((0, 0), (self.delay, 0)), "edge")[:, : -self.delay]
        if not self.time:
            return values
        from scipy.signal import lfilter

        kept = exp(-1 / self.time)
        smoothed = lfilter([1 - kept], [1, -kept], values, zi=kept * values[:, :1])[0]
        return smoothed.astype(values.dtype)


@dataclass(frozen=True, eq=False)
class Spline:
    """A line, and a ramp between each two `knots`. Under a ridge that is a linear P-spline."""

    of: Terms
    knots: Array

    @classmethod
    def at_quantiles(cls, of: Terms, values: Array, count: int) -> "Spline":
        """Sparse tails get knots too, by a blend of even steps and even shares."""
        shares = np.quantile(values, np.linspace(0.002, 0.998, count + 1))
        knots = np.unique(0.7 * shares + 0.3 * np.linspace(shares[0], shares[-1], count + 1))
        return cls(of, knots.astype(np.float32))

    @property
    def memory(self) -> int:
        return self.of.memory

    def __call__(self, inputs: Array) -> Array:
        terms = self.of(inputs) - np.append(np.float32(0), self.knots[:-1])[:, None]
        ramps = terms[1:]
        ramps /= np.diff(self.knots)[:, None] + np.float32(1e-12)
        # The outer ramps go on, so that rare conditions follow the slope at the ends.
        np.maximum(ramps[1:], 0, out=ramps[1:])
        np.minimum(ramps[:-1], 1, out=ramps[:-1])
        return terms


@dataclass(frozen=True, eq=False)
class Periodic:
    """A linear spline on the circle; for values that lie on its `knots`, their indicators.

    With `weights`, the one curve that they give.
    """

    source: int
    knots: int
    weights: Array | None = None
    memory: int = 0

    def __call__(self, inputs: Array) -> Array:
        places = inputs[self.source] * np.float32(self.knots)
        lower = (places + 1e-4).astype(int)
        share, lower, upper = places - lower, lower % self.knots, (lower + 1) % self.knots
        if self.weights is not None:
            curve = self.weights[lower] * (1 - share) + self.weights[upper] * share
            return curve.astype(np.float32)[None]
        terms, rows = np.zeros((self.knots, len(places)), np.float32), np.arange(len(places))
        terms[upper, rows] = share
        terms[lower, rows] += 1 - share
        return terms


@dataclass(frozen=True, eq=False)
class Curve:
    """A fixed sum of other terms."""

    of: Terms
    weights: Array

    @property
    def memory(self) -> int:
        return self.of.memory

    def __call__(self, inputs: Array) -> Array:
        return self.weights.astype(np.float32)[None] @ self.of(inputs)


@dataclass(frozen=True, eq=False)
class Lags:
    """A distributed lag: the means of one term between each two delays of `edges`."""

    of: Terms
    edges: Sequence[int]

    @property
    def memory(self) -> int:
        return self.of.memory + self.edges[-1] - 1

    def __call__(self, inputs: Array) -> Array:
        [values], reach = self.of(inputs), self.edges[-1]
        totals = np.cumsum(np.pad(values, (reach, 0), "edge"), dtype=float)
        terms, width = (
            np.empty((len(self.edges) - 1, len(values)), np.float32),
            self.edges[1] - self.edges[0],
        )
        means = ((totals[width:] - totals[:-width]) / width).astype(np.float32)
        for own, far in zip(terms, self.edges[1:], strict=True):
            own[:] = means[reach - far :][: len(values)]
        return terms


@dataclass(frozen=True, eq=False)
class Interaction:
    """Each of the `first` terms times each of the `second`."""

    first: Terms
    second: Terms

    @property
    def memory(self) -> int:
        return max(self.first.memory, self.second.memory)

    def __call__(self, inputs: Array) -> Array:
        return (self.first(inputs)[:, None] * self.second(inputs)).reshape(-1, inputs.shape[1])


@dataclass(frozen=True, eq=False)
class RadialBasis:
    """Gaussian kernels at `landmarks`, on some terms times their `gains`."""

    of: Sequence[Terms]
    gains: Array
    landmarks: Array

    @property
    def memory(self) -> int:
        return max(each.memory for each in self.of)

    def __call__(self, inputs: Array) -> Array:
        points = design(self.of, inputs) * self.gains[:, None]
        terms = self.landmarks @ points
        terms -= (self.landmarks**2).sum(axis=1, keepdims=True) / 2
        terms -= (points**2).sum(axis=0) / 2
        return np.exp(np.maximum(terms, -40, out=terms), out=terms)


def design(terms: Sequence[Terms], inputs: Array) -> Array:
    return np.vstack([each(inputs) for each in terms], dtype=np.float32)
