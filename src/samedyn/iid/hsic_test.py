"""Tests of independence."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any

import numpy as np

from samedyn.arguments import Array, Seed, generator, level, one_of
from samedyn.engine.gram import Gram
from samedyn.engine.reordering import ReorderedJoint, ReorderedTrace
from samedyn.engine.workers import run_tasks, single_threaded_blas
from samedyn.errors import InputError
from samedyn.iid.curves import Gamma, weighted_chi_squares
from samedyn.iid.hsic import joint_samples
from samedyn.iid.serial import warn_if_dependent
from samedyn.iid.significance import (
    Significance,
    degenerate,
    from_curve,
    from_draws,
    resample_count,
    warn_if_blind,
)
from samedyn.kernels import Kernel

_BATCH_VALUES = 2**17
_ADVICE = 'Use hsic_test with null="shift" for a pair, or keep rows a samedyn.mixing_time apart.'


def hsic_test(
    x: Any,
    y: Any,
    *,
    kernel: object = None,
    null: str = "permutation",
    n_resamples: int = 999,
    alpha: float = 0.05,
    rng: Seed = None,
) -> Significance:
    """Test whether paired rows are independent of each other. The statistic is the biased HSIC.

    `null` is "permutation", "gamma" or "spectral" for independent pairs, or "shift" for two
    stationary time series: `y` is then moved round a circle, which keeps its own dependence.
    The others give a `DependentRowsWarning` where neighbouring rows are alike in both.
    """
    one_of("null", null, ("permutation", "gamma", "spectral", "shift"))
    count = 0 if null == "gamma" else resample_count(n_resamples, alpha)
    with single_threaded_blas():
        samples, kernels = joint_samples([x, y], kernel, 4)
        warn_if_blind(*kernels)
        if null != "shift":
            warn_if_dependent(dict(zip("xy", samples, strict=True)), _ADVICE, harmless=1)
        if any((sample == sample[0]).all() for sample in samples):
            return degenerate(0.0)
        left, right = map(Gram, kernels, samples)
        n, trace = len(left), ReorderedTrace(left, right)
        observed = trace.as_observed() / n**2
        mean = left.trace * right.trace / (n**2 * (n - 1))
        if min(left.trace, right.trace) <= 0:
            return degenerate(0.0)
        # The diagonals meet in every permutation, so they add to the mean and not to the variance.
        variance = 2 * left.off_diagonal_squares * right.off_diagonal_squares / (n**5 * (n - 1))
        if null == "gamma":
            return from_curve(observed, Gamma(mean, max(variance, 1e-12 * mean**2)), level(alpha))
        if null == "spectral":
            weights = np.outer(left.eigenvalues(), right.eigenvalues()).ravel()
            weights *= np.sqrt(variance / (2 * (weights**2).sum()))
            return from_draws(
                observed, mean + weighted_chi_squares(weights, count, generator(rng)), alpha
            )
        trace.require_feasible(count)
        if null == "shift":
            draws = _shifted(trace, n, count, alpha, generator(rng))
        else:
            draws = _permuted(trace, (n,), count, generator(rng))
        return from_draws(observed, draws / n**2, alpha)


def dhsic_test(
    samples: Sequence[Any],
    *,
    kernel: object = None,
    n_resamples: int = 999,
    alpha: float = 0.05,
    rng: Seed = None,
) -> Significance:
    """Test whether several variables are jointly independent, by permuting each on its own.

    It gives a `DependentRowsWarning` where neighbouring rows are alike in two or more.
    """
    arrays, kernels = joint_samples(samples, kernel, 4)
    warn_if_blind(*kernels)
    named = {f"samples[{index}]": array for index, array in enumerate(arrays)}
    warn_if_dependent(named, _ADVICE, harmless=1)
    return dhsic_significance(arrays, kernels, n_resamples, alpha, rng)


def dhsic_significance(
    arrays: list[Array], kernels: list[Kernel], n_resamples: int, alpha: float, rng: Seed
) -> Significance:
    """`dhsic_test` on checked variables, with no warnings."""
    count = resample_count(n_resamples, alpha)
    with single_threaded_blas():
        joint = ReorderedJoint(kernels, arrays, count)
        shape = (len(arrays) - 1, len(arrays[0]))
        observed = joint(np.broadcast_to(np.arange(shape[1]), (1, *shape)))[0]
        if sum((array != array[0]).any() for array in arrays) < 2:
            return degenerate(0.0)
        return from_draws(observed, _permuted(joint, shape, count, generator(rng)), alpha)


def _permuted(
    statistic: Callable[[Array], Array],
    shape: tuple[int, ...],
    count: int,
    rng: np.random.Generator,
) -> Array:
    def draw(size: int, seed: int) -> Array:
        rows = np.broadcast_to(np.arange(shape[-1]), (size, *shape))
        return statistic(np.random.default_rng(seed).permuted(rows, axis=-1))

    batch = max(1, _BATCH_VALUES // prod(shape))
    tasks = [(min(batch, count - start), rng.integers(2**63)) for start in range(0, count, batch)]
    return np.concatenate(list(run_tasks(draw, tasks, "Resampling", local=True)))


def _shifted(
    trace: ReorderedTrace, n: int, count: int, alpha: float, rng: np.random.Generator
) -> Array:
    if alpha * n < 1:
        raise InputError(f"{n} rows have too few shifts to reject at alpha = {alpha:g}.")
    shifts = 1 + rng.choice(n - 1, min(count, n - 1), replace=False)
    batches = np.array_split(shifts, -(-len(shifts) // max(1, _BATCH_VALUES // n)))

    def draw(batch: Array) -> Array:
        return trace((np.arange(n) + batch[:, None]) % n)

    return np.concatenate(list(run_tasks(draw, [(b,) for b in batches], "Resampling", local=True)))
