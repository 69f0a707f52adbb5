"""Gaps, missing values and the sampling rate, judged alike however the stream is cut."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from samedyn.arguments import Array
from samedyn.monitor.batch import UNWANTED, Batch
from samedyn.monitor.model import Model, gap_rows
from samedyn.monitor.recent import (
    ELAPSED,
    KIND,
    NO_TIME,
    NUMBER,
    OF_THE_DAY,
    SECONDS,
    VALUES,
    time_in,
)
from samedyn.recording.clock import GAP_STEPS
from samedyn.recording.resampling import require_step
from samedyn.wording import monitor as words

_STEPS_OF_A_RATE = 20
_SAME_RATE = 0.05  # so few steps show no finer difference under jitter
_MOST_MISFITS = 10  # in a row; a lossy link passes for a slower rate for a while


@dataclass
class Gaps:
    """`rows` have been given, `incomplete` ones among them. `last` is the last, and `blank` ones
    in a row up to it had no value at all.

    The latest `steps` of their clock are kept until they are enough to tell a rate. `misfits` is
    how often in a row that was another one; a stream must begin at the right rate.
    """

    last: Array
    steps: Array
    rows: int = 0
    incomplete: int = 0
    blank: int = 0
    misfits: int = _MOST_MISFITS - 1

    @classmethod
    def none(cls, channels: int) -> "Gaps":
        return cls(np.zeros(VALUES.start + channels), np.empty(0))

    def admit(self, batch: Batch, model: Model) -> tuple[Array, Array | None, list[str]]:
        """The rows to score; where each given row stands among them, unless all stay in place; and
        notes. A jump in time becomes `gap_rows` blank rows, and so does any longer run of them."""
        rows, last = batch.rows, self.last
        is_unwanted = rows[:, NUMBER] == UNWANTED
        rows[:, NUMBER] = np.arange(self.rows, self.rows + len(rows))
        has_clock = bool(model.step and rows[:, KIND].any())
        is_jump = self._jumps(rows, model.step or 1) if has_clock else np.zeros(len(rows), bool)
        self.last, self.rows = rows[-1].copy(), self.rows + len(rows)
        if model.step and not has_clock:
            rows[:, KIND], rows[:, SECONDS] = ELAPSED, rows[:, NUMBER] * model.step
        is_missing = np.isnan(rows[:, VALUES])
        if not (batch.breaks or is_jump.any() or is_missing.any()):
            self.blank = 0
            return rows, None, []
        is_jump[list(batch.breaks)] = True
        at = np.arange(len(rows))
        blanks = at - np.maximum.accumulate(np.where(is_missing.all(axis=1), -1 - self.blank, at))
        self.blank = int(blanks[-1])
        self.incomplete += int((is_missing.any(axis=1) & ~is_unwanted).sum())
        gap = gap_rows(model.predictor.lags)
        is_kept = blanks <= gap
        copies = is_kept * (1 + gap * is_jump)
        scored, places = rows.repeat(copies, axis=0), np.cumsum(copies) - 1
        scored[:, VALUES] = np.nan
        scored[places[is_kept]] = rows[is_kept]
        was_missing = np.vstack([np.isnan(last[VALUES]), is_missing[:-1]])
        goes_missing = is_missing & ~was_missing & ~is_unwanted[:, None]
        return scored, places, list(_notes(rows, is_jump, goes_missing, model))

    def rows_before_a_refusal(self, rows: Array, step: float | None) -> int:
        """How many of these come before a rate that `admit` would refuse."""
        if not step:
            return len(rows)
        is_known = np.isfinite(steps := self._steps(rows))
        groups, _, other = self._rates(np.append(self.steps, steps[is_known]), step)
        good = _STEPS_OF_A_RATE * (groups - _MOST_MISFITS) - len(self.steps)
        return int(np.flatnonzero(is_known)[good] if good > 0 else 0) if other else len(rows)

    def _steps(self, rows: Array) -> Array:
        steps, kinds = np.diff(rows[:, SECONDS], prepend=self.last[SECONDS]), rows[:, KIND]
        steps[kinds == OF_THE_DAY] %= 86400
        steps[(np.diff(kinds, prepend=self.last[KIND]) != 0) | (kinds == NO_TIME)] = np.nan
        return steps

    def _rates(self, steps: Array, step: float) -> tuple[int, int, float | None]:
        """The groups of steps that were judged, the misfits then, and a step that is refused."""
        count, misfits = len(steps) // _STEPS_OF_A_RATE, self.misfits
        groups = steps[: count * _STEPS_OF_A_RATE].reshape(-1, _STEPS_OF_A_RATE)
        for at, mean in enumerate(groups.mean(axis=1).tolist()):
            other = None if abs(mean / step - 1) < _SAME_RATE else _other_step(groups[at], step)
            misfits = misfits + 1 if other else 0
            if misfits >= _MOST_MISFITS:
                return at + 1, misfits, other
        return count, misfits, None

    def _jumps(self, rows: Array, step: float) -> Array:
        steps = self._steps(rows)
        known = np.append(self.steps, steps[np.isfinite(steps)])
        groups, misfits, other = self._rates(known, step)
        require_step("The stream", other, step)
        self.steps, self.misfits = known[groups * _STEPS_OF_A_RATE :], misfits
        return (steps > GAP_STEPS * step) | (steps < -GAP_STEPS * step)


def _other_step(steps: Array, step: float) -> float | None:
    """Rounded stamps make the median step wrong, and dropped rows the mean, so either will do."""
    usual = np.median(steps[steps > 0]) if (steps > 0).any() else step
    regular = steps[(steps >= 0) & (steps < 1.6 * usual)]
    found = min(regular.mean() if regular.any() else step, usual, key=lambda own: abs(own - step))
    error = _SAME_RATE + 3 * np.sqrt(regular.var() / len(regular)) / step if regular.size else 0
    return float(found) if abs(found / step - 1) > error else None


def _notes(rows: Array, is_jump: Array, goes_missing: Array, model: Model) -> Iterator[str]:
    for at in np.flatnonzero(is_jump | goes_missing.any(axis=1)):
        when = int(rows[at, NUMBER]), time_in(rows[at])
        if is_jump[at]:
            yield words.gap(*when)
        if goes_missing[at].any():
            names = np.array(model.channels)[goes_missing[at]].tolist()
            yield words.missing(names if len(names) < len(model.channels) else [], *when)
