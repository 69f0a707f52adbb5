"""Is it still as it was?"""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from pathlib import Path
from threading import RLock
from typing import Any

import numpy as np

from samedyn.arguments import Array, Seed, integer_seed
from samedyn.errors import InputError
from samedyn.monitor import storage, upkeep
from samedyn.monitor.acceptance import widened
from samedyn.monitor.batch import Batch, chunk_rows
from samedyn.monitor.intake import Intake
from samedyn.monitor.integrity import check_model, check_records
from samedyn.monitor.locking import sole_writer
from samedyn.monitor.model import Model
from samedyn.monitor.phase import rows_in_one_phase
from samedyn.monitor.reading import Reading
from samedyn.monitor.recent import VALUES
from samedyn.monitor.reference import Reference
from samedyn.monitor.result import Alarm, Promise, Update
from samedyn.monitor.state import ALARM, WARNING, Judged, News, State
from samedyn.monitor.stream import judge, restarted
from samedyn.phrases import counted
from samedyn.regression.conditions import Cycles, Given
from samedyn.wording import monitor as words

_MOST_NOTES = 100


@dataclass(frozen=True)
class _Stored:
    model: Model
    promise: Promise
    state: State
    reference: Reference | None = None


class Monitor:
    """Learn a system while it is healthy, and be told when it is no longer the same.

    - `reference`: one recording or several, in any form that `compare` takes. Differences between
      them count as normal.
    - `false_alarm_every`: a count of rows, or a duration such as "30d" or a `timedelta`. By
      default ten times the reference.
    - `given`, `cycle`: conditions, as in `compare`. Each other channel is held against what they
      predict. With a clock, a daily or weekly pattern is found by itself, unless `cycle=[]`.
    - `limits`: your own, as `{channel: (low, high)}`. Either may be None.
    - `adapt`: go on adding the rows outside alarms to the reference.
    - `dynamics`: also watch motion and spectra, besides level, spread, relations and freezes. A
      list gives delays, in rows, from which each channel is predicted besides the last few rows.
    - `burn_in`: rows to drop from the start of each run of the reference.

    `promise` says what the reference can support. `alarms` and `warnings` each hold the latest
    1,000 `Alarm`s, and `rows` counts the rows that were given.
    """

    def __init__(
        self,
        reference: Any,
        *,
        false_alarm_every: float | str | timedelta | None = None,
        given: Given = None,
        cycle: Cycles = None,
        limits: Mapping[Any, tuple[float | None, float | None]] | None = None,
        adapt: bool = False,
        dynamics: bool | Sequence[int] = True,
        burn_in: int = 0,
        rng: Seed = None,
    ) -> None:
        # A monitor that is only loaded starts sooner without these.
        from samedyn.features.preparation import Preparation
        from samedyn.monitor import learning, promising, setting

        preparation = Preparation(burn_in=burn_in, given=given, dynamics=True)
        [runs], notes = preparation.apply({"reference": reference})
        own = setting.reference_of(
            runs, false_alarm_every, dynamics, given, cycle, limits, bool(adapt), integer_seed(rng)
        )
        learnt = learning.learn(own)
        notes += promising.notes_on(learnt, own, sum(map(len, runs)))
        changes = list(promising.changes_in(runs, own, burn_in))
        self._model = learnt.model
        self._reference: Reference | None = own
        self.promise = promising.promise_of(learnt, own, len(runs), changes, notes)
        self._reading, self._lock = Reading.of(runs), RLock()
        self.reset()

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            parts = {"_model": self._model, "promise": self.promise, "_state": self._state}
            return parts | {"_reference": self._reference, "_reading": asdict(self._reading)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"_reference": None} | state)
        self._reading, self._lock = Reading(**state.get("_reading", {})), RLock()
        self._intake = Intake(self._model, self._reading)
        self._kept = upkeep.kept_rows(self._model, self._reference)
        self._state.upgrade(self._model)
        self._state.recent = self._state.recent.trimmed(self._kept)

    def __repr__(self) -> str:
        return f"<Monitor of {counted(len(self.channels), 'channel')}: {self._reason()}>"

    @property
    def channels(self) -> tuple[str, ...]:
        return self._model.channels

    @property
    def alarms(self) -> tuple[Alarm, ...]:
        return self._state.alarms

    @property
    def warnings(self) -> tuple[Alarm, ...]:
        return self._state.warnings

    @property
    def rows(self) -> int:
        return self._state.gaps.rows

    def reset(self) -> None:
        """Forget the stream, and keep what was learnt or accepted."""
        with self._lock:
            self._intake = Intake(self._model, self._reading)
            self._kept = upkeep.kept_rows(self._model, self._reference)
            self._state = State.blank(self._model, self._kept)

    def update(self, rows: Any) -> Update:
        """Go on with one row or many: an array, a frame, a `Recording`, or a dict of one row.

        Channels match by name, and other columns are ignored. NaN is a missing value. Frames and
        dicts are read with the options that the reference was read with.
        """
        with self._lock:
            state, news = self._state, News()
            before = {ALARM: state.alarming.count, WARNING: state.warning.count}
            notes: list[str] = []
            parts: list[Judged] = []
            for batch in self._intake.batches(rows):
                state.gaps.rows += batch.skipped
                notes += batch.notes
                parts += self._judged(batch, news, notes)
            alarmed, warned, scores, health = _joined(parts)
            new = [own for (grade, at), own in news.events.items() if at > before[grade]]
            alarms = [own for own in news.events.values() if own.grade == ALARM]
            return Update(
                alarmed=alarmed,
                warned=warned,
                scores=scores,
                health=health,
                alarms=tuple(own for own in new if own.grade == ALARM),
                warnings=tuple(own for own in new if own.grade == WARNING),
                cleared=tuple(own for own in alarms if own.cleared is not None),
                notes=(*words.capped(notes, _MOST_NOTES), *news.notes),
                reason=self._reason(),
            )

    def acknowledge(self) -> tuple[Alarm, ...]:
        """Silence the alarms that stand, and give them. Each clears when its fault ends.

        A fault in another channel, or a much larger one, raises a new alarm.
        """
        with self._lock:
            state, silenced = self._state, []
            for grade, tracker in ((ALARM, state.alarming), (WARNING, state.warning)):
                for each in tracker.standing:
                    if not each.is_acknowledged:
                        each.is_acknowledged = True
                        silenced.append(state.revise(grade, each.number, acknowledged=self.rows))
            return tuple(own for own in silenced if own.grade == ALARM)

    def accept(self) -> tuple[Alarm, ...]:
        """Take the latest rows as normal too, and give the alarms that this clears.

        Those are the rows from where the standing alarms and warnings began, or else the last that
        has cleared; at most a few thousand, since the last call. Your own `limits` stay.
        """
        with self._lock:
            state, reference = self._state, self._reference
            rows, ordinary = upkeep.just_seen(self._model, state, self._kept)
            if not np.isfinite(rows[:, VALUES]).any():
                raise InputError("There are no rows to accept: none have come since the last time.")
            if reference and state.last_new >= max(state.accepted, state.recent.count - self._kept):
                self._learn_again(reference.with_added(ordinary).with_accepted(rows))
            else:
                self._reference = reference and reference.with_accepted(rows)
                self._use(widened(self._model, rows))
            return state.start_afresh()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write what was learnt and the running state, whole or not at all."""
        with sole_writer(Path(path), for_long=False):
            self._write(Path(path))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Monitor":
        """A monitor that goes on where the saved one stood."""
        (stored, reading), monitor = storage.read(Path(path), _Stored), cls.__new__(cls)
        try:
            parts = {"_model": stored.model, "promise": stored.promise, "_state": stored.state}
            monitor.__setstate__(parts | {"_reference": stored.reference, "_reading": reading})
            check_records(stored.promise, monitor._state, monitor._reading)
            check_model(stored.model, monitor._state, stored.reference, monitor._kept)
        except Exception:
            raise storage.damaged(Path(path)) from None
        return monitor

    def _write(self, path: Path) -> None:
        with self._lock:
            state = replace(
                self._state,
                recent=self._state.recent.trimmed(min(self._kept, self._state.recent.count)),
            )
            stored = _Stored(self._model, self.promise, state, self._reference)
            storage.write(path, stored, asdict(self._reading))

    def _reason(self) -> str:
        state = self._state
        unwatched = words.incomplete(state.gaps.incomplete) + words.not_judged(state.new_conditions)
        if standing := state.alarming.standing:
            last = state.find(ALARM, standing[-1].number)
            is_silent, others = last.acknowledged is not None, len(standing) - 1
            return words.standing(last.row, last.time, last.text, is_silent, others) + unwatched
        if state.warning.standing:
            last = self.warnings[-1]
            unwatched = words.warned(last.row, last.time, last.text) + unwatched
        return words.calm(self.rows, state.alarming.count) + unwatched

    def _judged(self, batch: Batch, news: News, notes: list[str]) -> Iterator[Judged]:
        """The given rows, a chunk at a time. Notes on gaps go to `notes`."""
        state = self._state
        if self._reading.arcs:
            angles = self._reading.on_arcs(batch.rows[:, VALUES], self.channels)
            batch = replace(batch, rows=np.hstack([batch.rows[:, : VALUES.start], angles]))
        for at in range(0, len(batch.rows), step := chunk_rows(self._model)):
            self._require_a_clock(own := batch.between(at, at + step), news)
            rows, places, said = state.gaps.admit(own, self._model)
            notes += said * (len(notes) <= _MOST_NOTES)
            if places is None:
                yield from self._between_checks(rows, news)
            else:
                every = _joined([state.latest, *self._between_checks(rows, news)])
                yield Judged(*(each[places + 1] for each in every))

    def _between_checks(self, rows: Array, news: News) -> Iterator[Judged]:
        while len(rows):
            room = upkeep.next_check(count := self._state.recent.count, self._reference) - count
            size = rows_in_one_phase(
                self._model, self._reference, self._state, rows[:room], self._kept
            )
            yield judge(self._model, self._state, rows[:size], self._kept, news)
            if size == room and self._reference:
                self._revise(self._reference, news)
            rows = rows[size:]

    def _revise(self, old: Reference, news: News) -> None:
        if (new := upkeep.revised(self._model, old, self._state)) is not old:
            self._learn_again(new)
            pairs = zip(self.channels, new.rounding, old.rounding, strict=True)
            steps = {name: step for name, step, before in pairs if step and not before}
            news.notes += [words.rounded_alike(steps)] * bool(steps)

    def _require_a_clock(self, batch: Batch, news: News) -> None:
        """At the start of a stream. Later, a row without its time is not judged."""
        reference, expectation = self._reference, self._model.expectation
        if self._state.recent.count or not (reference and expectation):
            return
        if cycles := expectation.cycles_without_a_clock(batch.rows):
            if not reference.found_cycles:
                raise InputError(
                    f"The monitor goes by the {cycles[0]}, so each row needs its time, as in the "
                    "reference: give a frame, a dict or a file with that column."
                )
            self._learn_again(reference.without_found_cycles())
            news.notes.append(words.NO_CLOCK)

    def _learn_again(self, reference: Reference) -> None:
        from samedyn.monitor import learning, promising

        reference = reference.with_labels(self._reading.categories)
        learnt, old = learning.learn(reference), self.promise
        self.promise = promising.promise_of(
            learnt, reference, old.runs, promising.of_runs(old), old.notes
        )
        self._reference = reference
        self._use(learnt.model)

    def _use(self, model: Model) -> None:
        self._model, self._kept = model, upkeep.kept_rows(model, self._reference)
        restarted(model, self._state, self._kept)


def _joined(parts: Sequence[Judged]) -> Judged:
    if len(parts) == 1:
        return parts[0]
    none = Judged(np.empty(0, bool), np.empty(0, bool), np.empty(0), np.empty(0))
    return Judged(*map(np.concatenate, zip(none, *parts, strict=True)))
