"""Sums over pairs of rows, again and again with one variable's rows in another order."""

from collections.abc import Sequence
from functools import cached_property
from math import prod

import numpy as np

from samedyn.arguments import Array
from samedyn.engine.gram import MOST_DENSE_ROWS, Gram
from samedyn.engine.pairs import require_feasible
from samedyn.errors import InputError
from samedyn.kernels import Kernel

_COST_OF_A_GATHERED_ENTRY = 3  # in Gaussian kernel values
_STRIP_VALUES = 2**16


class ReorderedTrace:
    """trace(K L) for centred Gram matrices, with the rows and columns of L reordered."""

    def __init__(self, left: Gram, right: Gram) -> None:
        self.left, self.right = left, right
        self.factors = None
        if left.factor is not None and right.factor is not None:
            self.factors = left.factor, right.factor

    def as_observed(self) -> float:
        if self.factors:
            return float(((self.factors[0] @ self.factors[1].T) ** 2).sum())
        return max(0.0, float(np.vdot(self.left.dense, self.right.dense)))

    def require_feasible(self, count: int) -> None:
        n = len(self.left)
        each = (
            prod(map(len, self.factors)) / 30 + 10
            if self.factors
            else _COST_OF_A_GATHERED_ENTRY * n
        )
        require_feasible(count * n * each, n)

    @cached_property
    def _single(self) -> tuple[Array, Array]:
        pair = (
            (self.factors[0], self.factors[1].T)
            if self.factors
            else (self.left.dense, self.right.dense)
        )
        return pair[0].astype(np.float32, order="C"), pair[1].astype(np.float32, order="C")

    def __call__(self, orders: Array) -> Array:
        left, right = self._single
        if self.factors:
            return np.array(
                [np.square(left @ right.take(o, axis=0), dtype=float).sum() for o in orders]
            )
        return np.array([_product_sum(left, [right], [order]) for order in orders])


class ReorderedJoint:
    """dHSIC with every variable but the first reordered."""

    def __init__(self, kernels: Sequence[Kernel], samples: Sequence[Array], count: int) -> None:
        n = len(samples[0])
        if n * n * len(samples) > 2 * MOST_DENSE_ROWS**2:
            raise InputError(
                f"{len(samples)} kernel matrices of {n:,} rows are past the limit; use fewer rows."
            )
        require_feasible(count * n * n * len(samples) * _COST_OF_A_GATHERED_ENTRY, n)
        self.matrices = [k.matrix(s, s) for k, s in zip(kernels, samples, strict=True)]
        self.means = [matrix.mean(axis=0) for matrix in self.matrices]

    def __call__(self, orders: Array) -> Array:
        return np.array([self._statistic(each) for each in orders])

    def _statistic(self, orders: Array) -> float:
        joint = _product_sum(self.matrices[0], self.matrices[1:], orders) / self.matrices[0].size
        cross = self.means[0] * prod(
            m[order] for m, order in zip(self.means[1:], orders, strict=True)
        )
        return max(0.0, joint + prod(mean.mean() for mean in self.means) - 2 * cross.mean())


def _product_sum(first: Array, others: Sequence[Array], orders: Sequence[Array] | Array) -> float:
    """The sum of the entrywise product of symmetric matrices, from their upper triangles."""
    total, step = 0.0, max(1, _STRIP_VALUES // len(first))
    for start in range(0, len(first), step):
        strip = first[start : start + step, start:].copy()
        for matrix, order in zip(others, orders, strict=True):
            strip *= matrix.take(order[start : start + step], axis=0).take(order[start:], axis=1)
        total += 2 * float(strip.sum()) - float(strip[:, :step].sum())
    return total
