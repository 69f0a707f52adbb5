"""A centred kernel matrix, held as a thin factor where that is accurate and in tiles otherwise."""

from functools import cached_property

import numpy as np

from samedyn.arguments import Array
from samedyn.engine.pairs import kernel_product, paired_values, quadratic_forms
from samedyn.engine.tiles import Tiles
from samedyn.errors import InputError
from samedyn.kernels import Kernel

MOST_DENSE_ROWS = 10_000
_ALWAYS_DENSE_ROWS = 300
_SPECTRUM_ROWS = 1500
_TOLERANCE = 1e-6
_PIVOTS_PER_ROUND = 32
_MOST_FACTOR_VALUES = 4e7


class Gram:
    """H K H for one sample, with H the centring matrix."""

    def __init__(self, kernel: Kernel, points: Array) -> None:
        self.kernel, self.points = kernel, points
        self.factor = low_rank(kernel, points) if len(points) > _ALWAYS_DENSE_ROWS else None
        if self.factor is not None:
            self.factor -= self.factor.mean(axis=1, keepdims=True)

    def __len__(self) -> int:
        return len(self.points)

    @cached_property
    def dense(self) -> Array:
        if len(self) > MOST_DENSE_ROWS:
            raise InputError(
                f"This needs the full kernel matrix, and is limited to {MOST_DENSE_ROWS:,} rows; "
                f"there are {len(self):,}. Use fewer rows or columns, or a wider kernel."
            )
        return centred(self.kernel.matrix(self.points, self.points))

    @cached_property
    def diagonal(self) -> Array:
        if self.factor is not None:
            return np.einsum("ij,ij->j", self.factor, self.factor)
        ones = np.full((len(self), 1), 1 / len(self))
        means = kernel_product(self.kernel, self.points, self.points, ones)[:, 0]
        return paired_values(self.kernel, self.points, self.points) - 2 * means + means.mean()

    @property
    def trace(self) -> float:
        return float(self.diagonal.sum() if self.factor is not None else np.trace(self.dense))

    @property
    def off_diagonal_squares(self) -> float:
        if self.factor is None:
            return float(np.vdot(self.dense, self.dense) - (np.diag(self.dense) ** 2).sum())
        return float(((self.factor @ self.factor.T) ** 2).sum() - (self.diagonal**2).sum())

    @cached_property
    def _single_factor(self) -> Array:
        assert self.factor is not None
        return self.factor.T.astype(np.float32, order="C")

    def quadratic(self, weights: Array) -> Array:
        """w' H K H w for each row w of `weights`."""
        if self.factor is not None:
            return ((weights @ self._single_factor).astype(float) ** 2).sum(axis=1)
        precision = float if len(self) <= _SPECTRUM_ROWS else np.float32
        columns = np.array(weights.T, dtype=precision, order="C")
        columns -= columns.mean(axis=0, dtype=float).astype(precision)
        return quadratic_forms(self.kernel, self.points, columns)

    def eigenvalues(self, *, hollow: bool = False) -> Array:
        """Of H K H / n. A U-statistic leaves out the diagonal, which `hollow` mirrors."""
        if self.factor is not None:
            return np.linalg.eigvalsh(self.factor @ self.factor.T) / len(self)
        points = np.random.default_rng(0).permutation(self.points)[:_SPECTRUM_ROWS]
        matrix = centred(self.kernel.matrix(points, points))
        if hollow:
            np.fill_diagonal(matrix, 0)
        return np.linalg.eigvalsh(matrix) / len(points)


def centred(matrix: Array) -> Array:
    means = matrix.mean(axis=0)
    matrix = matrix - means
    matrix -= (means - means.mean())[:, None]
    return matrix


def low_rank(kernel: Kernel, points: Array) -> Array | None:
    """F of shape (rank, n) with F'F = K to 1e-6, by randomly pivoted Cholesky in blocks.

    None where the rank would be too high to pay.
    """
    count = len(points)
    most = int(min(count / 4, 1500, _MOST_FACTOR_VALUES / count))
    residual = paired_values(kernel, points, points).copy()
    total = residual.sum()
    factor = np.empty((most + _PIVOTS_PER_ROUND, count))
    columns = np.ascontiguousarray(points.T)
    rng, rank, left, target = np.random.default_rng(0), 0, total, np.inf
    while left > max(1e-13 * total, 0 if np.isinf(target) else target):
        pivots = np.unique(rng.choice(count, _PIVOTS_PER_ROUND, p=residual / left))
        block = Tiles([kernel], points[pivots], precision=float)(columns)
        if rank:
            block -= factor[:rank, pivots].T @ factor[:rank]
        values, vectors = np.linalg.eigh(block[:, pivots])
        kept = values > max(1e-14 * total / count, 1e-9 * values[-1])
        new = factor[rank : rank + kept.sum()]
        np.matmul((vectors[:, kept] / np.sqrt(values[kept])).T, block, out=new)
        residual = np.maximum(residual - np.einsum("ij,ij->j", new, new), 0)
        before, left, rank = left, residual.sum(), rank + len(new)
        # The error is measured against the centred kernel: a constant part carries nothing.
        target = _TOLERANCE * (total - count * (factor[:rank].mean(axis=1) ** 2).sum())
        if left > max(target, 1e-13 * total) and (
            left >= before or rank + len(new) * np.log(target / left) / np.log(left / before) > most
        ):
            return None
    return factor[:rank].copy() if rank else np.zeros((1, count))
