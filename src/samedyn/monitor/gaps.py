"""Gaps, missing values and the sampling rate, judged alike however the stream is cut."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from samedyn.arguments import Array
from samedyn.monitor.intake import Batch
from samedyn.monitor.model import GAP_ROWS, Model
from samedyn.monitor.recent import ELAPSED, KIND, NUMBER, OF_THE_DAY, SECONDS, VALUES, time_in
from samedyn.recording.clock import GAP_STEPS
from samedyn.recording.resampling import require_step
from samedyn.wording import monitor as words

_STEPS_OF_A_RATE = 20
_SAME_RATE = 0.05  # so few steps show no finer difference under jitter


@dataclass
class Gaps:
    """`rows` have been given, and `last` is the last of them. The latest `steps` of their clock
    are kept until they are enough to tell its rate."""

    last: Array
    steps: Array
    rows: int = 0

    @classmethod
    def none(cls, channels: int) -> "Gaps":
        return cls(np.zeros(VALUES.start + channels), np.empty(0))

    def admit(self, batch: Batch, model: Model) -> tuple[Array, Array | None, list[str]]:
        """The rows to score, with each gap as missing rows; where each given row stands among
        them, unless all stay in place; and notes. Rows that lack every value make one gap."""
        rows, last = batch.rows, self.last
        rows[:, NUMBER] = np.arange(self.rows, self.rows + len(rows))
        has_clock = bool(model.step and rows[:, KIND].any())
        is_jump = self._jumps(rows, model.step or 1) if has_clock else np.zeros(len(rows), bool)
        self.last, self.rows = rows[-1].copy(), self.rows + len(rows)
        if model.step and not has_clock:
            rows[:, KIND], rows[:, SECONDS] = ELAPSED, rows[:, NUMBER] * model.step
        is_missing = np.isnan(rows[:, VALUES])
        if not (batch.breaks or is_jump.any() or is_missing.any() or np.isnan(last[VALUES]).any()):
            return rows, None, []
        is_jump[list(batch.breaks)] = True
        was_missing = np.vstack([np.isnan(last[VALUES]), is_missing[:-1]])
        is_kept = ~is_missing.all(axis=1)
        is_after_a_gap = is_kept & (is_jump | was_missing.all(axis=1))
        places = np.cumsum(is_kept + GAP_ROWS * is_after_a_gap) - 1
        scored = rows.repeat(is_kept + GAP_ROWS * is_after_a_gap, axis=0)
        scored[:, VALUES] = np.nan
        scored[places[is_kept]] = rows[is_kept]
        return scored, places, list(_notes(rows, is_jump, is_missing & ~was_missing, model))

    def _jumps(self, rows: Array, step: float) -> Array:
        steps = np.diff(rows[:, SECONDS], prepend=self.last[SECONDS])
        steps[rows[:, KIND] == OF_THE_DAY] %= 86400
        steps[(np.diff(rows[:, KIND], prepend=self.last[KIND]) != 0) | (rows[:, KIND] == 0)] = (
            np.nan
        )
        known = np.append(self.steps, steps[np.isfinite(steps)])
        whole = len(known) // _STEPS_OF_A_RATE * _STEPS_OF_A_RATE
        if whole:
            _require_rate(known[:whole], step)
        self.steps = known[whole:]
        return (steps > GAP_STEPS * step) | (steps < -GAP_STEPS * step)


def _require_rate(steps: Array, step: float) -> None:
    """Rounded stamps make the median step wrong, and dropped rows the mean, so either will do."""
    usual = np.median(steps[steps > 0]) if (steps > 0).any() else step
    regular = steps[(steps >= 0) & (steps < 1.6 * usual)]
    found = regular.mean() if regular.any() else step
    error = _SAME_RATE + 3 * regular.std() / step / np.sqrt(max(1, len(regular)))
    require_step("The stream", min(found, usual, key=lambda own: abs(own - step)), step, error)


def _notes(rows: Array, is_jump: Array, goes_missing: Array, model: Model) -> Iterator[str]:
    for at in np.flatnonzero(is_jump | goes_missing.any(axis=1)):
        when = int(rows[at, NUMBER]), time_in(rows[at])
        if is_jump[at]:
            yield words.gap(*when)
        if goes_missing[at].any():
            names = np.array(model.channels)[goes_missing[at]].tolist()
            yield words.missing(names if len(names) < len(model.channels) else [], *when)
