"""Which conditions more than one group has met: the common support."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samedyn.arguments import Array
from samedyn.regression.conditions import Condition

# Judgement: of a group's own range. A curve can be trusted across such a gap, and so far out.
_WIDEST_GAP, _MARGIN = 0.2, 0.01
_FURTHER = 2  # Judgement: times the largest squared Mahalanobis distance that a group has shown


@dataclass(frozen=True, eq=False)
class Ellipsoid:
    centre: Array
    whitener: Array

    @classmethod
    def around(cls, points: Array) -> "Ellipsoid":
        centre = points.mean(axis=1, keepdims=True)
        scatter = np.cov(points) + 1e-3 * np.eye(len(points))
        whitener = np.linalg.inv(np.linalg.cholesky(scatter))
        farthest = ((whitener @ (points - centre)) ** 2).sum(axis=0).max() + 1
        return cls(centre, whitener / np.sqrt(_FURTHER * farthest))

    def holds(self, points: Array) -> Array:
        return ((self.whitener @ (points - self.centre)) ** 2).sum(axis=0) <= 1


@dataclass(frozen=True, eq=False)
class Support:
    """For each condition, the `edges` at which it enters and leaves the common support.

    Two groups must also lie within each other's `ellipsoids`, in the conditions `numeric`.
    """

    edges: Sequence[Array]
    numeric: Sequence[int]
    ellipsoids: Sequence[Ellipsoid]

    @classmethod
    def of(cls, conditions: Sequence[Condition], groups: Sequence[Array]) -> "Support":
        """From each group's (conditions, rows). One group alone has met all that it has."""
        edges = [
            _covered([_intervals(own[at], each) for own in groups])
            if len(groups) > 1
            else np.array([-np.inf, np.inf])
            for at, each in enumerate(conditions)
        ]
        numeric = [at for at, each in enumerate(conditions) if not each.knots]
        is_joint = len(groups) == 2 and len(numeric) > 1
        return cls(edges, numeric, [Ellipsoid.around(own[numeric]) for own in groups if is_joint])

    def by_condition(self, inputs: Array) -> Array:
        return np.array(
            [np.searchsorted(own, x) % 2 == 1 for own, x in zip(self.edges, inputs, strict=True)]
        )

    def holds(self, inputs: Array, group: int) -> Array:
        is_inside: Array = np.asarray(self.by_condition(inputs).all(axis=0))
        if self.ellipsoids and group < 2:
            is_inside &= self.ellipsoids[1 - group].holds(inputs[self.numeric])
        return is_inside


def _intervals(values: Array, condition: Condition) -> Array:
    """(intervals, 2) that hold the values."""
    values = np.unique(values).astype(float)
    if condition.knots:
        margin = (0.25 if condition.labels else max(0.5, 0.02 * condition.knots)) / condition.knots
        values, gap = np.concatenate([values - 1, values, values + 1]), 2.02 * margin
    else:
        gap, margin = _WIDEST_GAP * np.ptp(values), _MARGIN * np.ptp(values) + 1e-5
    breaks = np.flatnonzero(np.diff(values) > gap)
    return np.column_stack(
        [values[np.r_[0, breaks + 1]] - margin, values[np.r_[breaks, -1]] + margin]
    )


def _covered(intervals: Sequence[Array]) -> Array:
    """The edges of what two or more of them hold."""
    ends = np.concatenate(intervals).T
    order = np.argsort(ends.ravel(), kind="stable")
    is_inside = np.cumsum(np.repeat([1, -1], ends.shape[1])[order]) >= 2
    return ends.ravel()[order][np.diff(is_inside, prepend=False)]
