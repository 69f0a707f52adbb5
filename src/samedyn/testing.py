"""Assertions for regression tests of chaotic or stochastic simulators."""

from collections.abc import Sequence
from typing import Any

from samedyn.arguments import Seed
from samedyn.comparison.compare import compare
from samedyn.comparison.result import Comparison, Verdict
from samedyn.comparison.tolerance import Tolerance
from samedyn.report.words import summary

__all__ = ["assert_same_system"]


def assert_same_system(
    x: Any,
    y: Any,
    *,
    tolerance: Tolerance = None,
    dynamics: bool | Sequence[int] = True,
    alpha: float = 0.001,
    rng: Seed = 0,
    **options: Any,
) -> Comparison:
    """Fail, with the explanation, where `y` differs from the reference `x` or it cannot be told.

    With a `tolerance` the two must be shown to be equivalent, so that too little data cannot
    pass. Other options are those of `compare`.
    """
    __tracebackhide__ = True
    result = compare(x, y, tolerance=tolerance, dynamics=dynamics, alpha=alpha, rng=rng, **options)
    if result.verdict not in (Verdict.EQUIVALENT, Verdict.NOT_DISTINGUISHED):
        raise AssertionError(summary(result))
    return result
