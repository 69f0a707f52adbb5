"""Runs brought to equal conditions, so that every question can go on as it does without them.

An output becomes its group's level at the common conditions, plus its residual in units of what is
usual at that row's conditions. Block sums are then weighted so that the conditions balance.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np

from samedyn.arguments import Array
from samedyn.engine.blocks import Blocks
from samedyn.errors import InputError
from samedyn.noise.effective_size import effective_sample_size
from samedyn.recording import Recording
from samedyn.recording.views import with_values
from samedyn.regression.conditions import Condition, Cycles, Given, resolve_conditions
from samedyn.regression.model import FOLDS, Regression, Rows, fit_regression
from samedyn.regression.spread import usual_sizes

LEAST_OVERLAP = 0.2  # Judgement: with less, the verdict would speak of a corner of the recording
_LEAST_EFFICIENCY = 0.02  # Judgement: the share of the rows that the weights leave effective
MOST_VALUES = 2**27  # of the outputs, which are held in memory several times over
_LONG_STRETCH = 16
_SAMPLED_ROWS = 2**14
_BINS = 12
_QUIETEST = 0.4  # Simulated: of the usual size of residuals, on outputs that rest at exactly 0
_PARTS = 1024
_MISSED = 5e-4  # Simulated: the share of a residual's variance that is misfit, on a million rows
_FINEST = 1e-6  # of an output's size, where float32 terms end


@dataclass(frozen=True, eq=False)
class Group:
    """One group's `rows`, and what its outputs come to at the common conditions.

    Arrays are (outputs, rows) or (outputs,). `weights` have a mean of 1. `level` is that of the
    residuals, `gain` their slope on what was expected, and `left` is what those two leave.
    """

    runs: Sequence[Recording]
    rows: Rows
    weights: Array
    level: Array
    gain: Array
    left: Array

    @classmethod
    def of(cls, runs: Sequence[Recording], rows: Rows, is_balanced: bool) -> "Group":
        weights = (rows.is_usable & (rows.is_shared | ~np.array(is_balanced))).astype(float)
        weights *= 1 + is_balanced * (rows.balance - rows.balance @ weights / weights.sum())
        weights /= weights.mean()
        residuals = rows.outputs - rows.expected
        level = residuals @ weights / len(weights)
        residuals -= level[:, None]
        # The weights cancel the error of one fit, but not those of a fit for each fold.
        level -= rows.overfit @ weights / len(weights)
        swings = _swings(rows.expected, weights)
        gain = (residuals * swings) @ weights / len(weights) / weighted_variance(swings, weights)
        return cls(runs, rows, weights, level, gain, residuals - gain[:, None] * swings)

    @cached_property
    def is_counted(self) -> Array:
        return self.weights != 0

    @cached_property
    def swings(self) -> Array:
        return _swings(self.rows.expected, self.weights)

    @property
    def overlap(self) -> float:
        return float(self.rows.is_shared.mean())

    @cached_property
    def firsts(self) -> Array:
        """The first row of each run."""
        return np.cumsum([0, *map(len, self.runs[:-1])])

    def weighted(self, blocks: Blocks, window: int) -> Blocks:
        """Sums whose mean is that under the weights, and whose noise is that mean's.

        Long blocks average the weights out, so what is left of them is scaled to balance as well.
        """
        if len(blocks) < 4:
            return blocks
        starts = self.firsts[blocks.runs] + blocks.starts
        edges = np.append(np.maximum(starts - window // 2, 0), len(self.weights))
        edges = np.maximum.accumulate(edges)
        plain, tilt = (np.diff(own[edges]) / np.maximum(np.diff(edges), 1) for own in self._totals)
        shares = blocks.counts / blocks.rows
        tilt -= plain * (shares @ tilt) / (shares @ plain + 1e-300)
        weights = plain + tilt * self._tilt / (shares @ tilt**2 + 1e-300)
        if shares @ weights <= 0:
            return blocks
        return self.widened(blocks, weights / (shares @ weights))

    def widened(self, blocks: Blocks, weights: Array | float = 1.0) -> Blocks:
        """With the noise of their mean raised by what the regression may have missed."""
        means, weights = blocks.means, np.broadcast_to(weights, len(blocks))
        mean = np.tensordot(blocks.counts / blocks.rows * weights, means, 1).astype(means.dtype)
        means = mean + ((means - mean).T * (weights * self._widening).astype(means.dtype)).T
        return blocks.holding((means.T * blocks.counts).T.astype(blocks.values.dtype))

    @cached_property
    def _widening(self) -> float:
        """What the terms miss does not average out, and counts as far as the conditions differ.

        Without this, a long enough recording would prove the regression's error.
        """
        size = ceil(len(self.weights) / _PARTS)
        parts = self.left[:, : len(self.weights) // size * size].reshape(len(self.left), -1, size)
        rows = effective_sample_size(parts.mean(axis=2).T, self.left.var(axis=1), len(self.weights))
        return float(np.sqrt(1 + _MISSED * np.median(rows) * self._tilt / (1 + self._tilt)))

    @cached_property
    def _totals(self) -> list[Array]:
        plain = self.is_counted / self.is_counted.mean()
        return [np.append(0, np.cumsum(own)) for own in (plain, self.weights - plain)]

    @cached_property
    def _tilt(self) -> float:
        return float(np.mean(np.diff(self._totals[1]) ** 2))


def _swings(expected: Array, weights: Array) -> Array:
    return (expected - (expected @ weights / len(weights))[:, None]) * (weights != 0)


def weighted_variance(swings: Array, weights: Array) -> Array:
    """Some weights are negative, and must not bring it near 0."""
    squares = swings**2
    return np.maximum(squares @ weights / len(weights), squares.mean(axis=-1) / 4) + 1e-300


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
        resolution = _FINEST * (np.abs(self.sampled[2]).max(axis=1) + 1e-150)
        mean_level = np.mean([own.level for own in self.groups[: self.judged]], axis=0)
        for own, z in zip(self.groups, scaled, strict=True):
            level = self.usual + (mean_level if self.apart else own.level)
            values = _with_stand_ins(z, own).T * factor + level
            parts = np.split(np.round(values / resolution) * resolution, own.firsts[1:])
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
    is_balanced = all(_is_shown(rows, at, judged) for at, rows in enumerate(every[:judged]))
    groups = [
        Group.of(side, rows, is_balanced and at < judged)
        for at, (side, rows) in enumerate(zip(sides, every, strict=True))
    ]
    return Conditioned(regression, groups, judged)
