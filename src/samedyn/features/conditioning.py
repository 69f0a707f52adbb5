"""Runs brought to equal conditions, so that every question can go on as it does without them.

An output becomes its group's level at the common conditions, plus its residual in units of what is
usual at that row's conditions. Block sums are then weighted so that the conditions balance.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.features.balancing import Group
from samedyn.recording import Recording
from samedyn.recording.views import with_values
from samedyn.regression.conditions import Condition, Cycles, Given, resolve_conditions
from samedyn.regression.model import Regression, Rows, fit_regression
from samedyn.regression.spread import usual_sizes
from samedyn.regression.stretches import FOLDS

LEAST_OVERLAP = 0.2  # Judgement: with less, the verdict would speak of a corner of the recording
_LEAST_EFFICIENCY = 0.02  # Judgement: the share of the rows that the weights leave effective
MOST_VALUES = 2**27  # of the outputs, which are held in memory several times over
_LONG_STRETCH = 16
_SAMPLED_ROWS = 2**14
_BINS = 12
_QUIETEST = 0.4  # Simulated: of the usual size of residuals, on outputs that rest at exactly 0
_FINEST = 1e-4  # of an output's deviation: a dither that covers the rounding of float32 terms


@dataclass(frozen=True, eq=False)
class Conditioned:
    """The first `judged` groups set the common conditions; any others are only predicted."""

    regression: Regression
    groups: Sequence[Group]
    judged: int

    @property
    def conditions(self) -> Sequence[Condition]:
        return self.regression.reader.conditions

    @property
    def names(self) -> list[str]:
        return [self.groups[0].runs[0].channels[at] for at in self.regression.reader.outputs]

    @cached_property
    def apart(self) -> list[int]:
        """The groups that have met too little of the others' conditions to be compared."""
        judged = self.groups[: self.judged]
        found = [at for at, each in enumerate(judged) if not _is_shown(each.rows, at, self.judged)]
        return found or [
            at for at, own in enumerate(judged) if np.mean(own.weights**2) * _LEAST_EFFICIENCY > 1
        ]

    @cached_property
    def usual(self) -> Array:
        """What is expected of each output at the common conditions, before any group's level."""
        judged = self.groups[: self.judged]
        return np.mean([own.rows.expected @ own.weights / len(own.weights) for own in judged], 0)

    @cached_property
    def sampled(self) -> tuple[Array, Array, Array]:
        """Conditions, expected values and outputs, at rows from all over the common support."""
        parts = []
        for own in self.groups[: self.judged]:
            rows = np.flatnonzero(own.is_counted)
            rows = rows[:: 1 + len(rows) * self.judged // _SAMPLED_ROWS]
            outputs = own.rows.outputs[:, rows] - own.level[:, None]
            parts.append((own.rows.inputs[:, rows], own.rows.expected[:, rows], outputs))
        inputs, expected, outputs = map(np.hstack, zip(*parts, strict=True))
        return inputs, expected, outputs

    @cached_property
    def explained(self) -> Array:
        """The share of each output's variance within the groups, in rows not fitted to."""
        _, expected, outputs = self.sampled
        return np.clip(1 - (outputs - expected).var(axis=1) / (outputs.var(axis=1) + 1e-300), 0, 1)

    @cached_property
    def main(self) -> Array:
        """For each output, the channel that it follows most closely; or else the cycle."""
        inputs, expected, _ = self.sampled
        expected = expected - expected.mean(axis=1, keepdims=True)
        among = [at for at, own in enumerate(self.conditions) if own.column is not None]
        shares = np.full((len(inputs), len(expected)), -1.0)
        for at in among or range(len(inputs)):
            edges = np.quantile(inputs[at], np.arange(1, _BINS) / _BINS)
            members = np.eye(_BINS)[np.searchsorted(edges, inputs[at])]
            shares[at] = (expected @ members) ** 2 @ (1 / np.maximum(members.sum(axis=0), 1))
        return shares.argmax(axis=0)

    @cached_property
    def sizes(self) -> list[Array]:
        """For each group, (outputs, rows): how large residuals usually are there, about 1 overall.

        The fit's own error is in them too. It is largest at rare conditions, and remains where the
        system has no noise at all.
        """
        errors = (np.sqrt(FOLDS) * own.rows.overfit / self._typical[:, None] for own in self.groups)
        return [
            np.hypot(np.maximum(own, _QUIETEST), e)
            for own, e in zip(self._noise, errors, strict=True)
        ]

    @cached_property
    def _typical(self) -> Array:
        """The root mean square of each output's residuals, in rows of size 1."""
        return (
            np.mean([np.abs(g.left[:, g.is_counted]).mean(axis=1) for g in self.groups], axis=0)
            * np.sqrt(np.pi / 2)
            + 1e-300
        )

    @cached_property
    def _noise(self) -> list[Array]:
        counts = [len(own.weights) for own in self.groups]
        owners = np.repeat(np.arange(len(counts)), counts)
        among = np.concatenate([own.is_counted for own in self.groups])
        sizes = np.empty((len(self.main), len(owners)), np.float32)
        for output, source in enumerate(self.main):
            left, expected, main = (
                np.concatenate(each)
                for each in zip(
                    *(
                        (g.left[output], g.rows.expected[output], g.rows.inputs[source])
                        for g in self.groups
                    ),
                    strict=True,
                )
            )
            sizes[output] = usual_sizes(left, [expected, main], owners, among)
        return np.split(sizes, np.cumsum(counts)[:-1], axis=1)

    @cached_property
    def sides(self) -> list[list[Recording]]:
        """The runs at equal conditions."""
        scaled = [own.left / sizes for own, sizes in zip(self.groups, self.sizes, strict=True)]
        rng = np.random.default_rng(0)
        for own, z, noise in zip(self.groups, scaled, self._noise, strict=True):
            # Quiet rows are dithered up to the usual size, lest the fit's error pass for a shape.
            lacking = np.sqrt(np.maximum(1 - (noise / _QUIETEST) ** 2, 0))
            z += lacking * self._typical[:, None] * rng.standard_normal(z.shape, np.float32)
            z -= (z @ own.weights / len(own.weights))[:, None]
        # On this scale their mean is as noisy as the level that they are set on.
        before, after = (
            sum(
                np.square(z * own.weights).sum(axis=1)
                for own, z in zip(self.groups, each, strict=True)
            )
            for each in ([own.left for own in self.groups], scaled)
        )
        factor, sides = np.sqrt(before / (after + 1e-300)), []
        resolution = _FINEST * self.sampled[2].std(axis=1)
        mean_level = np.mean([own.level for own in self.groups[: self.judged]], axis=0)
        for own, z in zip(self.groups, scaled, strict=True):
            level = self.usual + (mean_level if self.apart else own.level)
            values = _with_stand_ins(z, own).T * factor + level
            values += resolution * rng.standard_normal(values.shape, np.float32)
            parts = np.split(values, own.firsts[1:])
            kept = self.regression.reader.outputs
            sides.append(
                [with_values(run, kept, v) for run, v in zip(own.runs, parts, strict=True)]
            )
        return sides


def _with_stand_ins(values: Array, group: Group) -> Array:
    """Rows that do not count have no weight, but must show no event either. So other rows stand
    in for those without a past, and for long stretches outside the common support, and
    brief ones are bridged, which disturbs the spectrum least."""
    edges = np.flatnonzero(np.diff(~group.is_counted, prepend=False, append=False)).reshape(-1, 2)
    is_out = ~group.rows.is_usable
    for start, stop in edges[np.diff(edges)[:, 0] >= _LONG_STRETCH]:
        is_out[start:stop] = True
    if is_out.any():
        values[:, is_out] = values[
            :, np.resize(np.flatnonzero(group.is_counted)[::-1], is_out.sum())
        ]
    brief, known = (
        np.flatnonzero(each) for each in (~(is_out | group.is_counted), is_out | group.is_counted)
    )
    for own in values if len(brief) else ():
        own[brief] = np.interp(brief, known, own[known])
    return values


def _is_shown(rows: Rows, place: int, judged: int) -> bool:
    """Of two sides, the reference may well have met far more than the other."""
    shared = rows.is_shared & rows.is_usable
    return bool(
        shared.sum() >= 10 and (shared.mean() >= LEAST_OVERLAP or (place, judged) == (0, 2))
    )


def at_equal_conditions(
    sides: Sequence[Sequence[Recording]], given: Given, cycle: Cycles, judged: int | None = None
) -> Conditioned | None:
    """None without any condition."""
    runs = [run for side in sides for run in side]
    if not (conditions := resolve_conditions(runs, given, cycle)):
        return None
    if (values := sum(map(len, runs)) * len(runs[0].channels)) > MOST_VALUES:
        raise InputError(
            f"With conditions, up to {MOST_VALUES:,} values can be compared, and there are "
            f"{values:,}. Choose fewer with --columns or --rows."
        )
    judged = judged or len(sides)
    regression = fit_regression(sides[:judged], conditions)
    every = regression.rows_of(sides)
    if not all(rows.is_usable.any() for rows in every):
        raise InputError(
            f"A recording needs over {regression.memory} rows, the memory of its conditions."
        )
    is_balanced = all(_is_shown(rows, at, judged) for at, rows in enumerate(every[:judged]))
    groups = [
        Group.of(side, rows, is_balanced and at < judged)
        for at, (side, rows) in enumerate(zip(sides, every, strict=True))
    ]
    return Conditioned(regression, groups, judged)
