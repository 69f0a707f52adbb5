"""Estimators of the squared maximum mean discrepancy."""

from math import isqrt
from typing import Any

import numpy as np

from samedyn.arguments import Array, Seed, generator, one_of, whole_number
from samedyn.engine.pairs import kernel_product, paired_values, quadratic_forms, require_feasible
from samedyn.errors import InputError
from samedyn.iid.serial import warn_if_dependent
from samedyn.kernels import Kernel
from samedyn.kernels.algebraic import as_kernel
from samedyn.kernels.stationary import Stationary
from samedyn.recording.samples import two_samples_of

_ESTIMATORS = ("biased", "unbiased", "u-statistic", "linear", "block")


def two_samples(x: Any, y: Any, kernel: object, least: int = 2) -> tuple[Array, Array, Kernel]:
    """Checked samples, and the kernel fitted to their pooled rows."""
    left, right, _ = two_samples_of(x, y, least)
    return left, right, as_kernel(kernel).fit(np.vstack([left, right]))


def mmd2(
    x: Any,
    y: Any,
    *,
    kernel: object = None,
    estimator: str = "unbiased",
    block_size: int | None = None,
) -> float:
    """The squared MMD between two samples of independent rows.

    `estimator` is "biased" (all pairs), "unbiased" (no row with itself), "u-statistic" (the
    tutorial's, over pairs (x_i, y_i)), "linear" (over disjoint pairs of those) or "block" (the
    mean of unbiased estimates on blocks of `block_size` rows of the smaller sample, by default
    the root of its size). "u-statistic" and "linear" need samples of one size.
    """
    one_of("estimator", estimator, _ESTIMATORS)
    x, y, fitted = two_samples(x, y, kernel, 1 if estimator == "biased" else 2)
    if estimator in ("u-statistic", "linear") and len(x) != len(y):
        raise InputError(
            f"The {estimator} estimator pairs rows, but x has {len(x)} and y has {len(y)}. "
            "Use 'unbiased' or 'block'."
        )
    if estimator == "linear":
        return _linear(x, y, fitted)
    if estimator == "block":
        return _block(x, y, fitted, block_size)
    return quadratic_estimate(x, y, fitted, estimator)


def quadratic_estimate(x: Array, y: Array, kernel: Kernel, estimator: str) -> float:
    n, m = len(x), len(y)
    require_feasible((n + m) ** 2 / 2, n + m)
    xx, yy = (quadratic_forms(kernel, z, np.ones((len(z), 1)))[0] for z in (x, y))
    xy = kernel_product(kernel, x, y, np.ones((m, 1))).sum()
    if estimator == "biased":
        return max(0.0, float(xx / n**2 + yy / m**2 - 2 * xy / (n * m)))
    xx -= paired_values(kernel, x, x).sum()
    yy -= paired_values(kernel, y, y).sum()
    if estimator == "u-statistic":
        return float((xx + yy - 2 * (xy - paired_values(kernel, x, y).sum())) / (n * (n - 1)))
    return float(xx / (n * (n - 1)) + yy / (m * (m - 1)) - 2 * xy / (n * m))


def _linear(x: Array, y: Array, kernel: Kernel) -> float:
    end = len(x) - len(x) % 2

    def across(first: Array, second: Array) -> Array:
        return paired_values(kernel, first[:end:2], second[1:end:2])

    return float(np.mean(across(x, x) + across(y, y) - across(x, y) - across(y, x)))


def _block(x: Array, y: Array, kernel: Kernel, block_size: int | None) -> float:
    smaller = min(len(x), len(y))
    size = (
        max(2, isqrt(smaller)) if block_size is None else whole_number("block_size", block_size, 2)
    )
    count = max(1, smaller // size)
    blocks = zip(np.array_split(x, count), np.array_split(y, count), strict=True)
    return float(np.mean([quadratic_estimate(a, b, kernel, "unbiased") for a, b in blocks]))


def mmd2_variance(x: Any, y: Any, *, kernel: object = None) -> float:
    """The variance of the unbiased squared MMD where the distributions differ, to first order.

    For samples of one size it is the tutorial's 4/m Var(E[h(z, z') | z]), over pairs z.
    """
    x, y, fitted = two_samples(x, y, kernel)
    warn_if_dependent({"x": x, "y": y}, "Use the interval of samedyn.compare(x, y).")

    def others(a: Array, b: Array) -> Array:
        sums = kernel_product(fitted, a, b, np.ones((len(b), 1)))[:, 0]
        if len(a) != len(b):
            return sums / len(b)
        return (sums - paired_values(fitted, a, b)) / (len(b) - 1)

    from_x, from_y = others(x, x) - others(x, y), others(y, y) - others(y, x)
    if len(x) == len(y):
        return float(4 * np.var(from_x + from_y) / len(x))
    return float(4 * (np.var(from_x) / len(x) + np.var(from_y) / len(y)))


def mmd2_fourier(
    x: Any, y: Any, *, kernel: object = None, n_frequencies: int = 4096, rng: Seed = None
) -> float:
    """The biased squared MMD as the mean of |phi_x - phi_y|^2 over the kernel's spectrum.

    phi is the empirical characteristic function; the mean is over random frequencies.
    """
    x, y, fitted = two_samples(x, y, kernel, 1)
    if not isinstance(fitted, Stationary):
        raise InputError("The Fourier form needs a translation-invariant kernel on real vectors.")
    count = whole_number("n_frequencies", n_frequencies)
    require_feasible(30 * count * (len(x) + len(y)), len(x) + len(y))
    omega = fitted.frequencies(count, x.shape[1], generator(rng))
    centre = x.mean(axis=0)

    def characteristic(sample: Array) -> Array:
        chunks = np.array_split(sample - centre, 1 + len(sample) * count // 2**20)
        sums = [np.exp(1j * (chunk @ omega.T)).sum(axis=0) for chunk in chunks]
        return np.sum(sums, axis=0) / len(sample)

    return float(np.mean(np.abs(characteristic(x) - characteristic(y)) ** 2))
