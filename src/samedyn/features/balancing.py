"""One group at the common conditions: its level and gain there, and its sums under weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from samedyn.arguments import Array
from samedyn.engine.blocks import Blocks
from samedyn.noise.effective_size import effective_size_of_rows
from samedyn.recording import Recording
from samedyn.regression.model import Rows

_PARTS = 1024
_MISSED = 5e-4  # Simulated: the share of a residual's variance that is misfit, on a million rows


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
        rows = effective_size_of_rows(self.left.T, _PARTS)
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
