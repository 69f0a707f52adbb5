"""Kernels of the difference x - y, with their Bochner spectra."""

from abc import abstractmethod
from dataclasses import dataclass
from math import comb, factorial, lgamma, log, pi, sqrt
from typing import Any

import numpy as np

from samedyn.arguments import Array, points, positive, whole_number
from samedyn.errors import InputError
from samedyn.kernels.base import Scaled, squared_distances


class Stationary(Scaled):
    """k(x - y) = integral of cos(omega . (x - y)) spectrum(omega), with k(0) = 1."""

    def spectrum(self, omega: Any) -> Array:
        """The Bochner density at angular frequencies of shape (count,) or (count, columns)."""
        omega = points(omega, "omega")
        return self._unit_spectrum(omega * self.width) * self.width ** omega.shape[1]

    def frequencies(self, count: int, columns: int, rng: np.random.Generator) -> Array:
        """Draws from the spectrum."""
        return self._unit_frequencies((count, columns), rng) / self.width

    @abstractmethod
    def _unit_spectrum(self, omega: Array) -> Array: ...

    @abstractmethod
    def _unit_frequencies(self, shape: tuple[int, int], rng: np.random.Generator) -> Array: ...


class Radial(Stationary):
    """A function of r = |x - y| / bandwidth."""

    @abstractmethod
    def profile(self, r2: Array) -> Array:
        """The kernel as a function of r^2."""

    def matrix(self, x: Array, y: Array) -> Array:
        return self.profile(squared_distances(x, y) / self.width**2)


@dataclass(frozen=True)
class Gaussian(Radial):
    """exp(-r^2 / 2), with r = |x - y| / bandwidth."""

    def profile(self, r2: Array) -> Array:
        return np.exp(-0.5 * r2)

    def _unit_spectrum(self, omega: Array) -> Array:
        return np.prod(np.exp(-0.5 * omega**2) / sqrt(2 * pi), axis=1)

    def _unit_frequencies(self, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        return rng.standard_normal(shape)


@dataclass(frozen=True)
class Matern(Radial):
    """2^(1 - nu) / Gamma(nu) * s^nu * K_nu(s), with s = sqrt(2 nu) |x - y| / bandwidth."""

    nu: float = 1.5

    def __post_init__(self) -> None:
        super().__post_init__()
        if positive("nu", self.nu) > 20:
            raise InputError("nu is at most 20; beyond that, use the Gaussian kernel.")

    def profile(self, r2: Array) -> Array:
        s = np.minimum(np.sqrt(2 * self.nu * r2), 700)
        polynomials = {0.5: [1.0], 1.5: [1.0, 1.0], 2.5: [1 / 3, 1.0, 1.0]}
        if self.nu in polynomials:
            return np.polyval(polynomials[self.nu], s) * np.exp(-s)
        from scipy.special import kv

        apart = np.maximum(s, 1e-12)
        bessel = 2 ** (1 - self.nu) * np.exp(-lgamma(self.nu)) * apart**self.nu * kv(self.nu, apart)
        return np.where(s > 0, bessel, 1.0)

    def _unit_spectrum(self, omega: Array) -> Array:
        half = omega.shape[1] / 2
        constant = lgamma(self.nu + half) - lgamma(self.nu) - half * log(2 * self.nu * pi)
        return np.exp(constant) * (1 + (omega**2).sum(axis=1) / (2 * self.nu)) ** -(self.nu + half)

    def _unit_frequencies(self, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        return rng.standard_normal(shape) / np.sqrt(rng.gamma(self.nu, 1 / self.nu, (shape[0], 1)))


@dataclass(frozen=True)
class Laplace(Radial):
    """exp(-r), with r = |x - y| / bandwidth: the Matern kernel at nu = 1/2."""

    def profile(self, r2: Array) -> Array:
        return np.exp(-np.sqrt(r2))

    def _unit_spectrum(self, omega: Array) -> Array:
        return Matern(nu=0.5)._unit_spectrum(omega)

    def _unit_frequencies(self, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        return Matern(nu=0.5)._unit_frequencies(shape, rng)


@dataclass(frozen=True)
class InverseMultiquadric(Radial):
    """(1 + r^2)^-power, with r = |x - y| / bandwidth."""

    power: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        positive("power", self.power)

    def profile(self, r2: Array) -> Array:
        return (1 + r2) ** -self.power

    def _unit_spectrum(self, omega: Array) -> Array:
        from scipy.special import kv

        half = omega.shape[1] / 2
        size = np.maximum(np.linalg.norm(omega, axis=1), 1e-12)  # the density has a pole at 0
        constant = 2 ** (1 - self.power) * np.exp(-lgamma(self.power)) / (2 * pi) ** half
        return constant * size ** (self.power - half) * kv(half - self.power, size)

    def _unit_frequencies(self, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        return rng.standard_normal(shape) * np.sqrt(2 * rng.gamma(self.power, 1, (shape[0], 1)))


class Separable(Stationary):
    """A product over columns of one function of (x - y) / bandwidth."""

    @abstractmethod
    def _factor(self, difference: Array) -> Array: ...

    def matrix(self, x: Array, y: Array) -> Array:
        product = np.ones((len(x), len(y)))
        for left, right in zip(x.T, y.T, strict=True):
            product *= self._factor((left[:, None] - right) / self.width)
        return product


@dataclass(frozen=True)
class Sinc(Separable):
    """sin(t) / t per column, t = (x - y) / bandwidth. Blind above the frequency 1 / bandwidth."""

    @property
    def characteristic(self) -> bool:
        return False

    @property
    def bound(self) -> float:
        return 1.2173  # the kernel dips to -0.2173

    def _factor(self, difference: Array) -> Array:
        return np.sinc(difference / pi)

    def _unit_spectrum(self, omega: Array) -> Array:
        return np.prod(0.5 * (np.abs(omega) <= 1), axis=1)

    def _unit_frequencies(self, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        return rng.uniform(-1, 1, shape)


@dataclass(frozen=True)
class BSpline(Separable):
    """B(t) / B(0) per column: the centred B-spline of odd degree, t = (x - y) / bandwidth."""

    degree: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        if whole_number("degree", self.degree) not in range(1, 12, 2):
            raise InputError(
                "degree must be odd and at most 11; even ones are not positive definite."
            )

    def _spline(self, t: Array) -> Array:
        inside = (self.degree + 1) / 2 - np.abs(t)
        pieces = [
            (-1) ** k * comb(self.degree + 1, k) * np.maximum(inside - k, 0) ** self.degree
            for k in range((self.degree + 1) // 2)
        ]
        return np.sum(pieces, axis=0) / factorial(self.degree)

    def _factor(self, difference: Array) -> Array:
        return self._spline(difference) / self._spline(np.zeros(1))

    def _unit_spectrum(self, omega: Array) -> Array:
        density = np.sinc(omega / (2 * pi)) ** (self.degree + 1) / (2 * pi)
        return np.prod(density / self._spline(np.zeros(1)), axis=1)

    def _unit_frequencies(self, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        # Rejection from a Cauchy law: sinc(t)^2 <= 2 / (1 + t^2) at t = omega / 2.
        kept = np.empty(0)
        while kept.size < shape[0] * shape[1]:
            t = rng.standard_cauchy(4 * shape[0] * shape[1])
            chance = np.sinc(t / pi) ** (self.degree + 1) * (1 + t**2) / 2
            kept = np.concatenate([kept, 2 * t[rng.random(t.size) < chance]])
        return kept[: shape[0] * shape[1]].reshape(shape)
