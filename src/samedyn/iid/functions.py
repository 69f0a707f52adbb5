"""The functions that reach a kernel statistic: witnesses, and those of COCO."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from samedyn.arguments import Array, whole_number
from samedyn.engine.gram import Gram
from samedyn.engine.pairs import kernel_product
from samedyn.errors import InputError
from samedyn.iid.hsic import dhsic, joint_samples
from samedyn.iid.mmd import quadratic_estimate
from samedyn.kernels import Kernel, TensorProduct
from samedyn.kernels.algebraic import as_kernel
from samedyn.recording.samples import Names, named_points, points_like, two_samples_of

_MOST_COCO_ROWS = 4000


@dataclass(frozen=True, eq=False)
class Expansion:
    """The function sum_i weights[i] * kernel(centres[i], .). Call it on rows."""

    kernel: Kernel
    centres: Array = field(repr=False)
    weights: Array = field(repr=False)
    channels: Names = None

    def __call__(self, at: Any) -> Array:
        rows = _rows_like(at, self)
        return kernel_product(self.kernel, rows, self.centres, self.weights[:, None])[:, 0]


def _rows_like(at: Any, function: Expansion) -> Array:
    """A lone number, or a lone row of several columns, is one row."""
    columns = function.centres.shape[1]
    if hasattr(at, "to_frame") and set(function.channels or "?") <= set(getattr(at, "index", ())):
        at = at.to_frame().T  # one row of a pandas frame
    rows = points_like(
        [at] if np.isscalar(at) or getattr(at, "shape", 1) == () else at,
        "The points",
        function.channels,
    )
    if rows.shape[1] == 1 < columns and np.ndim(at) == 1:
        rows = rows.T
    if rows.shape[1] != columns:
        raise InputError(f"The points need {columns} columns, not {rows.shape[1]}.")
    return rows


def witness(x: Any, y: Any, *, kernel: object = None, normalize: bool = True) -> Expansion:
    """The function of unit norm whose means on `x` and `y` differ most, by the biased MMD.

    It is positive where `x` is denser. `normalize=False` gives the plain difference of the
    two mean embeddings.
    """
    x, y, channels = two_samples_of(x, y)
    fitted = as_kernel(kernel).fit(np.vstack([x, y]))
    weights = np.append(np.full(len(x), 1 / len(x)), np.full(len(y), -1 / len(y)))
    norm = _norm(quadratic_estimate(x, y, fitted, "biased")) if normalize else 1
    return Expansion(fitted, np.vstack([x, y]), weights / norm, channels)


def _norm(squared: float) -> float:
    return np.sqrt(squared) if squared > 1e-15 else np.inf


@dataclass(frozen=True, eq=False)
class DependenceWitness:
    """Positive where pairs (x, y) are more frequent than under independence. Call it on both."""

    joint: Expansion
    marginals: tuple[Expansion, Expansion]
    norm: float

    def __call__(self, x: Any, y: Any) -> Array:
        rows = [_rows_like(at, own) for at, own in zip((x, y), self.marginals, strict=True)]
        if len(rows[0]) != len(rows[1]):
            raise InputError("The witness takes as many points of x as of y.")
        apart = self.marginals[0](rows[0]) * self.marginals[1](rows[1])
        return (self.joint(np.hstack(rows)) - apart) / self.norm


def hsic_witness(x: Any, y: Any, *, kernel: object = None) -> DependenceWitness:
    """The function of unit norm that best tells the joint law from the product of its margins."""
    (x, of_x), (y, of_y) = named_points(x, "x"), named_points(y, "y")
    _, (first, second) = joint_samples([x, y], kernel)
    mean = np.full(len(x), 1 / len(x))
    product = TensorProduct([first, second], [x.shape[1], y.shape[1]])
    marginals = Expansion(first, x, mean, of_x), Expansion(second, y, mean, of_y)
    norm = _norm(dhsic([x, y], kernel=(first, second)))
    return DependenceWitness(Expansion(product, np.hstack([x, y]), mean), marginals, norm)


@dataclass(frozen=True, eq=False)
class Coco:
    """The constrained covariance `value`, reached by the unit-norm functions `f` and `g`.

    `values` are all singular values of the covariance operator; their squares sum to HSIC.
    """

    values: Array = field(repr=False)
    value: float
    _f: Expansion = field(repr=False)
    _g: Expansion = field(repr=False)

    def functions(self, index: int = 0) -> tuple[Expansion, Expansion]:
        """The pair whose covariance is `values[index]`."""
        if whole_number("index", index, 0) >= len(self.values):
            raise InputError(
                f"There are {len(self.values)} values, so index {index} has no functions."
            )
        f, g = (replace(e, weights=e.weights[:, index]) for e in (self._f, self._g))
        return f, g

    @property
    def f(self) -> Expansion:
        return self.functions()[0]

    @property
    def g(self) -> Expansion:
        return self.functions()[1]


def coco(x: Any, y: Any, *, kernel: object = None) -> Coco:
    """The largest covariance of f(x) and g(y) over smooth f and g. `kernel` may be a pair."""
    (x, of_x), (y, of_y) = named_points(x, "x"), named_points(y, "y")
    samples, kernels = joint_samples([x, y], kernel)
    (left, to_left), (right, to_right) = map(_principal_features, kernels, samples)
    u, values, vt = np.linalg.svd(left.T @ right / len(left), full_matrices=False)
    # Rounding decides the sign of a pair; make each f positive where it is furthest from its mean.
    on_rows = left @ u
    signs = np.where(on_rows.max(axis=0) < -on_rows.min(axis=0), -1, 1)
    f = Expansion(kernels[0], x, to_left @ u * signs, of_x)
    g = Expansion(kernels[1], y, to_right @ vt.T * signs, of_y)
    return Coco(values, float(values[0]), f, g)


def _principal_features(kernel: Kernel, sample: Array) -> tuple[Array, Array]:
    """Centred features, and the weights on the rows that make each a function of unit norm."""
    gram = Gram(kernel, sample)
    if gram.factor is not None:
        vectors, roots, _ = np.linalg.svd(gram.factor.T, full_matrices=False)
    elif len(sample) > _MOST_COCO_ROWS:
        raise InputError(f"COCO on a kernel of full rank is limited to {_MOST_COCO_ROWS:,} rows.")
    else:
        values, vectors = np.linalg.eigh(gram.dense)
        roots = np.sqrt(np.maximum(values, 0))
    kept = roots > max(1e-6 * roots.max(), 1e-7)
    if not kept.any():
        return np.zeros((len(sample), 1)), np.zeros((len(sample), 1))
    return vectors[:, kept] * roots[kept], vectors[:, kept] / roots[kept]
