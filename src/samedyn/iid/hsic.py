"""The Hilbert-Schmidt independence criterion, for two variables or more."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from samedyn.arguments import Array, one_of
from samedyn.engine.pairs import joint_row_sums, paired_values
from samedyn.errors import InputError
from samedyn.kernels import Kernel
from samedyn.kernels.algebraic import as_kernel
from samedyn.recording.samples import named_points


def joint_samples(
    samples: Sequence[Any], kernel: object, least: int = 2
) -> tuple[list[Array], list[Kernel]]:
    """Checked variables with one row per observation, and a kernel fitted to each."""
    if len(samples) < 2:
        raise InputError("Dependence needs at least two variables.")
    names = "xy" if len(samples) == 2 else [f"samples[{index}]" for index in range(len(samples))]
    arrays = [
        named_points(sample, name, least)[0] for sample, name in zip(samples, names, strict=True)
    ]
    if len(lengths := {len(array) for array in arrays}) > 1:
        raise InputError(
            f"The variables are observed together, so they need one length, not {sorted(lengths)}."
        )
    given = list(kernel) if isinstance(kernel, list | tuple) else [kernel] * len(arrays)
    if len(given) != len(arrays):
        raise InputError(f"Give one kernel, or one for each of the {len(arrays)} variables.")
    return arrays, [as_kernel(each).fit(array) for each, array in zip(given, arrays, strict=True)]


def hsic(x: Any, y: Any, *, kernel: object = None, estimator: str = "biased") -> float:
    """The squared Hilbert-Schmidt norm of the covariance operator of paired rows.

    "biased" is trace(KHLH) / n^2; "unbiased" is the U-statistic. `kernel` may be a pair.
    """
    one_of("estimator", estimator, ("biased", "unbiased"))
    samples, kernels = joint_samples([x, y], kernel, 2 if estimator == "biased" else 4)
    sums = joint_row_sums(kernels, samples)
    if estimator == "biased":
        return _v_statistic(sums)
    n = len(samples[0])
    own_k, own_l = (paired_values(k, s, s) for k, s in zip(kernels, samples, strict=True))
    rows_k, rows_l, trace = sums[0] - own_k, sums[1] - own_l, sums[2].sum() - own_k @ own_l
    total = (
        trace + rows_k.sum() * rows_l.sum() / ((n - 1) * (n - 2)) - 2 * rows_k @ rows_l / (n - 2)
    )
    return float(total / (n * (n - 3)))


def dhsic(samples: Sequence[Any], *, kernel: object = None) -> float:
    """The squared MMD between the joint law of `samples` and the product of their own laws."""
    arrays, kernels = joint_samples(samples, kernel)
    return _v_statistic(joint_row_sums(kernels, arrays))


def _v_statistic(sums: Array) -> float:
    *own, joint = sums / sums.shape[1]
    return max(0.0, float(joint.mean() + prod(row.mean() for row in own) - 2 * np.mean(prod(own))))
