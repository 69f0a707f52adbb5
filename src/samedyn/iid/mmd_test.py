"""The kernel two-sample test, under each of its nulls."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from samedyn.arguments import Array, Seed, generator, level, one_of, positive
from samedyn.engine.gram import Gram
from samedyn.engine.pairs import require_feasible
from samedyn.engine.workers import run_tasks, single_threaded_blas
from samedyn.iid import resampling
from samedyn.iid.bounds import hoeffding, kernel_bound, mcdiarmid
from samedyn.iid.curves import Gamma, Pearson, weighted_chi_squares
from samedyn.iid.mmd import quadratic_estimate, two_samples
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

_NULLS = ("permutation", "bootstrap", "spectral", "pearson", "gamma", "bound", "wild")
_ADVICE = 'Use samedyn.compare(x, y), or else null="wild".'


def mmd_test(
    x: Any,
    y: Any,
    *,
    kernel: object = None,
    null: str = "permutation",
    n_resamples: int = 999,
    alpha: float = 0.05,
    estimator: str | None = None,
    block_length: float | None = None,
    rng: Seed = None,
) -> Significance:
    """Test whether two samples of independent rows have one distribution.

    `null` is "permutation", "bootstrap", "spectral" (weighted chi-squares), "pearson" (four
    moments), "gamma" (two), "bound", or "wild", which allows for dependent rows through
    multipliers correlated over `block_length` rows. For recordings, prefer `compare`: the other
    nulls give a `DependentRowsWarning` where neighbouring rows are alike.

    The statistic is the squared MMD by `estimator`: "unbiased", or "biased", the default for
    "wild" and "bound". The bound is McDiarmid's if biased and Hoeffding's if unbiased.
    """
    one_of("null", null, _NULLS)
    estimator = estimator or ("biased" if null in ("bound", "wild") else "unbiased")
    one_of("estimator", estimator, ["biased"] if null == "wild" else ["biased", "unbiased"])
    alpha = level(alpha)
    x, y, fitted = two_samples(x, y, kernel)
    warn_if_blind(fitted)
    if null != "wild":
        warn_if_dependent({"x": x, "y": y}, _ADVICE)
    return mmd_significance(x, y, fitted, n_resamples, alpha, rng, null, estimator, block_length)


def mmd_significance(
    x: Array,
    y: Array,
    fitted: Kernel,
    n_resamples: int,
    alpha: float,
    rng: Seed,
    null: str = "permutation",
    estimator: str = "unbiased",
    block_length: float | None = None,
) -> Significance:
    """`mmd_test` on checked samples, with no warnings."""
    if null == "bound":
        test, bound = mcdiarmid if estimator == "biased" else hoeffding, kernel_bound(fitted)
        return test(quadratic_estimate(x, y, fitted, estimator), len(x), len(y), bound, alpha)

    with single_threaded_blas():
        pooled = _Pooled(Gram(fitted, np.vstack([x, y])), len(x), len(y), estimator == "unbiased")
        is_resampled = null not in ("pearson", "gamma")
        count = resample_count(n_resamples, alpha) if is_resampled else 0
        if pooled.gram.factor is None:
            require_feasible(len(pooled.gram) ** 2 * (1.5 + count / 200), len(pooled.gram))
        observed = pooled.split((np.arange(len(pooled.gram)) < len(x))[None])[0]
        if pooled.gram.diagonal.mean() <= 1e-12 * abs(fitted.matrix(x[:1], x[:1]).item()):
            return degenerate(0.0)
        if not is_resampled:
            return from_curve(observed, pooled.curve(null), alpha, pooled.bias)
        if null == "spectral":
            draws = pooled.bias + weighted_chi_squares(pooled.weights(), count, generator(rng))
        elif null == "wild":
            length = block_length or max(map(resampling.wild_length, (x, y)))
            draws = pooled.in_batches(pooled.wild, count, rng, positive("block_length", length))
        else:
            draw = pooled.permuted if null == "permutation" else pooled.bootstrapped
            draws = pooled.in_batches(draw, count, rng)
        return from_draws(observed, draws, alpha)


@dataclass(frozen=True)
class _Pooled:
    """The squared MMD, and draws of its null, from the centred Gram matrix of all rows."""

    gram: Gram
    n: int
    m: int
    unbiased: bool

    @property
    def _unit(self) -> float:
        return 1 / self.n + 1 / self.m

    @property
    def bias(self) -> float:
        total = self.n + self.m
        return 0.0 if self.unbiased else self._unit * self.gram.diagonal.sum() / (total - 1)

    def weights(self) -> Array:
        return self._unit * self.gram.eigenvalues(hollow=True)

    def curve(self, null: str) -> Gamma | Pearson:
        """Of the statistic less its mean."""
        if null == "pearson":
            return Pearson(self.weights())
        mean = self._unit * self.gram.diagonal.mean()
        return Gamma(mean, 2 * (self.weights() ** 2).sum(), -mean)

    def split(self, labels: Array) -> Array:
        # Centred, the sums within x, within y and across differ only in sign.
        n, m, labels = self.n, self.m, labels.astype(np.float32)
        within = self.gram.quadratic(labels)
        if not self.unbiased:
            return within * self._unit**2
        diagonal = self.gram.diagonal
        own_x = n * diagonal.mean() + self._sums(labels, diagonal - diagonal.mean())
        own_y = diagonal.sum() - own_x
        return (
            (within - own_x) / (n * n - n) + (within - own_y) / (m * m - m) + 2 * within / (n * m)
        )

    def _sums(self, weights: Array, values: Array) -> Array:
        return (weights @ values.astype(float if len(values) < 1000 else np.float32)).astype(float)

    def permuted(self, count: int, rng: np.random.Generator) -> Array:
        return self.split(resampling.random_labels(count, self.n, self.m, rng))

    def bootstrapped(self, count: int, rng: np.random.Generator) -> Array:
        x, y = (
            resampling.bootstrap_counts(count, size, len(self.gram), rng) / size
            for size in (self.n, self.m)
        )
        own = self._sums(x / self.n + y / self.m, self.gram.diagonal) if self.unbiased else 0
        return self.gram.quadratic(x - y) - own

    def wild(self, count: int, rng: np.random.Generator, length: float) -> Array:
        x, y = (resampling.wild_multipliers(count, k, length, rng) / k for k in (self.n, self.m))
        return self.gram.quadratic(np.hstack([x, -y]).astype(np.float32))

    def in_batches(self, draw: Callable[..., Array], count: int, rng: Seed, *more: float) -> Array:
        # Tiles are computed anew for each batch and use the threads themselves; a factor is not.
        is_tiled = self.gram.factor is None
        size = max(1, (2**24 if is_tiled else 2**21) // len(self.gram))
        sizes = [min(size, count - start) for start in range(0, count, size)]
        seeds = generator(rng).integers(2**63, size=len(sizes))
        tasks = [
            (k, np.random.default_rng(seed), *more) for k, seed in zip(sizes, seeds, strict=True)
        ]
        if is_tiled:
            return np.concatenate([draw(*task) for task in tasks])
        return np.concatenate(list(run_tasks(draw, tasks, "Resampling", local=True)))
