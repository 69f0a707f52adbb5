"""Distributions fitted to the moments of a null."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from samedyn.arguments import Array


@dataclass(frozen=True)
class Gamma:
    """The gamma law of a given mean and variance, moved by `offset`."""

    mean: float
    variance: float
    offset: float = 0.0

    def sf(self, x: Any) -> Array:
        from scipy.special import gammaincc

        scale = self.variance / self.mean
        return gammaincc(self.mean / scale, np.maximum(x - self.offset, 0) / scale)

    def isf(self, chance: Any) -> Array:
        from scipy.special import gammainccinv

        scale = self.variance / self.mean
        return self.offset + scale * gammainccinv(self.mean / scale, chance)


class Pearson:
    """The Pearson curve with mean 0 and the next three moments of sum(weights * (z^2 - 1)).

    Such sums have tails at least as heavy as a gamma law's, which leaves types III to VI.
    """

    def __init__(self, weights: Array) -> None:
        self.deviation = float(np.sqrt(2 * (weights**2).sum()))
        unit = weights / self.deviation
        skew = max(8 * (unit**3).sum(), 1e-6)
        kurtosis = 3 + max(48 * (unit**4).sum(), 1.5 * skew**2 * (1 + 1e-6))
        # The density solves f'/f = -(b1 + x) / (b0 + b1 x + b2 x^2).
        scale = 10 * kurtosis - 12 * skew**2 - 18
        b0 = (4 * kurtosis - 3 * skew**2) / scale
        b1 = skew * (kurtosis + 3) / scale
        b2 = (2 * kurtosis - 3 * skew**2 - 6) / scale
        self.law = _type_six(b0, b1, b2) if b1**2 > 4 * b0 * b2 else _TypeFour(b0, b1, b2)

    def sf(self, x: Any) -> Array:
        return self.law.sf(x / self.deviation)

    def isf(self, chance: Any) -> Array:
        return self.deviation * self.law.isf(chance)


def _type_six(b0: float, b1: float, b2: float) -> Any:
    from scipy.stats import betaprime

    far, near = np.sort(np.roots([b2, b1, b0]).real)
    shape = 1 - (b1 + near) / (b2 * (near - far))
    return betaprime(shape, 1 / b2 - 1, loc=near, scale=near - far)


class _TypeFour:
    """Has no closed form, so its density is integrated on a grid."""

    def __init__(self, b0: float, b1: float, b2: float) -> None:
        self.grid = np.sinh(np.linspace(-6, 9, 60_001))
        middle = (self.grid[1:] + self.grid[:-1]) / 2
        width = np.sqrt(max(4 * b0 * b2 - b1**2, 1e-18))
        log_density = -np.log(b0 + b1 * middle + b2 * middle**2 + 1e-300) / (2 * b2)
        log_density += b1 * (1 / b2 - 2) / width * np.arctan((2 * b2 * middle + b1) / width)
        mass = np.exp(log_density - log_density.max()) * np.diff(self.grid)
        self.tail = np.append(np.cumsum(mass[::-1])[::-1], 0) / mass.sum()

    def sf(self, x: Any) -> Array:
        return np.interp(x, self.grid, self.tail)

    def isf(self, chance: Any) -> Array:
        return np.interp(chance, self.tail[::-1], self.grid[::-1])


def weighted_chi_squares(weights: Array, count: int, rng: np.random.Generator) -> Array:
    """Draws of sum(weights * (z^2 - 1)); the many small terms are drawn as one Gaussian."""
    ordered = weights[np.argsort(-np.abs(weights))]
    draws = np.sqrt(2 * (ordered[200:] ** 2).sum()) * rng.standard_normal(count)
    for weight in ordered[:200]:
        draws += weight * (rng.standard_normal(count) ** 2 - 1)
    return draws
