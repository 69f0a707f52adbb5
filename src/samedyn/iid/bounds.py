"""Tests from large-deviation bounds: valid at every sample size, and very conservative."""

from math import exp, log, sqrt

from samedyn.errors import InputError
from samedyn.iid.significance import SMALLEST_PVALUE, Significance
from samedyn.kernels import Kernel


def kernel_bound(kernel: Kernel) -> float:
    if kernel.bound is None:
        raise InputError(f"A bound needs a bounded kernel, and {type(kernel).__name__} is not.")
    return kernel.bound


def kappa(alpha: float, n: int, m: int, bound: float) -> float:
    """What the biased MMD, not its square, exceeds with chance at most alpha (McDiarmid)."""
    return sqrt(bound * (1 / n + 1 / m)) * (1 + sqrt(2 * log(1 / alpha)))


def mcdiarmid(biased: float, n: int, m: int, bound: float, alpha: float) -> Significance:
    excess = max(0.0, sqrt(biased) / kappa(1, n, m, bound) - 1)
    pvalue = max(exp(-(excess**2) / 2), SMALLEST_PVALUE)
    return Significance(biased, pvalue, kappa(alpha, n, m, bound) ** 2)


def hoeffding(unbiased: float, n: int, m: int, bound: float, alpha: float) -> Significance:
    rate = (min(n, m) // 2) / (8 * bound**2)
    pvalue = max(exp(-rate * max(unbiased, 0) ** 2), SMALLEST_PVALUE)
    return Significance(unbiased, pvalue, sqrt(log(1 / alpha) / rate))


def theorem_three(biased: float, n: int, m: int, bound: float, alpha: float) -> Significance:
    """The paper's Theorem 3, by a union bound: kappa(a) + 2 kappa(e) at level a + 2e.

    Here a = e = alpha / 3, and each side's kept rows are taken to be e-independent.
    """
    unit = kappa(1, n, m, bound) + kappa(1, n, n, bound) + kappa(1, m, m, bound)
    excess = max(0.0, sqrt(biased) / unit - 1)
    pvalue = min(1.0, max(3 * exp(-(excess**2) / 2), SMALLEST_PVALUE))
    return Significance(biased, pvalue, (unit * (1 + sqrt(2 * log(3 / alpha)))) ** 2)
