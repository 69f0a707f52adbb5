"""Is it still as it was?"""

import json
import os
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from itertools import pairwise
from pathlib import Path
from threading import RLock
from typing import Any

import numpy as np

from samedyn.arguments import Array, Seed, integer_seed
from samedyn.engine.workers import single_threaded_blas
from samedyn.monitor import storage
from samedyn.monitor.batch import chunk_rows
from samedyn.monitor.bookmark import Bookmark
from samedyn.monitor.episodes import Episodes
from samedyn.monitor.explanation import explain, newcomers
from samedyn.monitor.features import TICK
from samedyn.monitor.gaps import Gaps
from samedyn.monitor.intake import Intake
from samedyn.monitor.locking import sole_writer
from samedyn.monitor.model import Model
from samedyn.monitor.reading import Reading
from samedyn.monitor.recent import NUMBER, VALUES, Recent, time_in
from samedyn.monitor.result import Alarm, Promise, Update
from samedyn.monitor.scoring import Scores, Scoring
from samedyn.wording import monitor as words

_MOST_ALARMS_KEPT = 1000
_MOST_NOTES = 100
_LOOK_AGAIN = 64  # ticks


@dataclass
class State:
    """The open alarm has `named` some channels, and `score` is the latest.

    `bookmark` is where `samedyn watch` stands in its source.
    """

    gaps: Gaps
    recent: Recent
    scoring: Scoring
    episodes: Episodes
    alarms: tuple[Alarm, ...] = ()
    named: tuple[str, ...] = ()
    score: float = 0.0
    bookmark: str = ""


@dataclass(frozen=True)
class _Stored:
    model: Model
    promise: Promise
    state: State


class Monitor:
    """Learn a system while it is healthy, and be told when it is no longer the same.

    - `reference`: one recording or several, in any form that `compare` takes. Differences between
      them count as normal.
    - `false_alarm_every`: a count of rows, or a duration such as "30d" or a `timedelta`. By
      default ten times the reference.
    - `dynamics`: also watch motion and spectra, besides level, spread, relations and freezes. A
      list gives delays, in rows, from which each channel is predicted besides the last few rows.
    - `burn_in`: rows to drop from the start of each run of the reference.

    `promise` says what the reference can support. `alarms` holds the latest 1,000 `Alarm`s, and
    `rows` counts the rows that were given.
    """

    def __init__(
        self,
        reference: Any,
        *,
        false_alarm_every: float | str | timedelta | None = None,
        dynamics: bool | Sequence[int] = True,
        burn_in: int = 0,
        rng: Seed = None,
    ) -> None:
        from samedyn.features.preparation import Preparation
        from samedyn.monitor.learning import learn  # a monitor that is only loaded starts sooner

        seed = integer_seed(rng)
        [runs], notes = Preparation(burn_in=burn_in, dynamics=True).apply({"reference": reference})
        with single_threaded_blas():
            self._model, self.promise = learn(
                runs, false_alarm_every, dynamics, seed, notes, burn_in
            )
        self._reading, self._lock = Reading.of(runs), RLock()
        self.reset()

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            parts = {"_model": self._model, "promise": self.promise, "_state": self._state}
            return parts | {"_reading": asdict(self._reading)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._reading, self._lock = Reading(**state.get("_reading", {})), RLock()
        self._intake = Intake(self._model, self._reading)

    def __repr__(self) -> str:
        return f"<Monitor of {len(self.channels)} channel(s): {self._reason()}>"

    @property
    def channels(self) -> tuple[str, ...]:
        return self._model.channels

    @property
    def alarms(self) -> tuple[Alarm, ...]:
        return self._state.alarms

    @property
    def rows(self) -> int:
        return self._state.gaps.rows

    def reset(self) -> None:
        """Forget the stream, and keep what was learnt."""
        model, count = self._model, len(self.channels)
        with self._lock:
            self._intake = Intake(model, self._reading)
            self._state = State(
                Gaps.none(count),
                Recent.empty(self._kept, count),
                Scoring.blank(model),
                Episodes.none(len(model.windows)),
            )

    def update(self, rows: Any) -> Update:
        """Go on with one row or many: an array, a frame, a `Recording`, or a dict of one row.

        Channels match by name, and other columns are ignored. NaN is a missing value. Frames and
        dicts are read with the options that the reference was read with.
        """
        with self._lock:
            return self._updated(rows)

    def _updated(self, rows: Any) -> Update:
        before = self._count
        parts = [(np.empty(0, bool), np.empty(0))]
        notes: list[str] = []
        later: list[str] = []
        found: dict[int, Alarm] = {}
        for batch in self._intake.batches(rows):
            self._state.gaps.rows += batch.skipped
            notes += batch.notes
            if self._reading.arcs:
                angles = self._reading.on_arcs(batch.rows[:, VALUES], self._model.channels)
                batch = replace(batch, rows=np.hstack([batch.rows[:, : VALUES.start], angles]))
            for at in range(0, len(batch.rows), step := chunk_rows(self._model)):
                own = batch.between(at, at + step)
                scored, places, said = self._state.gaps.admit(own, self._model)
                notes += said * (len(notes) <= _MOST_NOTES)
                parts.append(self._score(scored, places, found, later))
        alarmed, scores = (
            parts[1] if len(parts) == 2 else map(np.concatenate, zip(*parts, strict=True))
        )
        return Update(
            alarmed=alarmed,
            scores=scores,
            alarms=tuple(alarm for alarm in found.values() if alarm.number > before),
            cleared=tuple(alarm for alarm in found.values() if alarm.cleared is not None),
            notes=(*words.capped(notes, _MOST_NOTES), *later),
            reason=self._reason(),
        )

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
            monitor.__setstate__(parts | {"_reading": reading})
            deepcopy(monitor)._rehearse()
        except Exception:
            raise storage.damaged(Path(path)) from None
        return monitor

    def _write(self, path: Path) -> None:
        with self._lock:
            state = replace(self._state, recent=self._state.recent.trimmed(self._kept))
            storage.write(path, _Stored(self._model, self.promise, state), asdict(self._reading))

    def _rehearse(self) -> None:
        """Parts that do not fit together show now, and not in the midst of a watch."""
        model, state = self._model, self._state
        Bookmark.parse(state.bookmark, state.gaps.last)
        json.dumps([self.promise.to_dict(), *(alarm.to_dict() for alarm in self.alarms)])
        if not all(isinstance(w, str) for own in self._reading.categories.values() for w in own):
            raise TypeError("labels are text")
        if state.gaps.last.shape != state.recent.rows.shape[1:] or state.gaps.steps.ndim != 1:
            raise ValueError("rows are of one width")
        if not np.isfinite([model.units.centre, model.units.scale]).all():
            raise ValueError("units are numbers")
        calm = np.tile(model.units.centre, (model.reach, 1))
        with np.errstate(all="ignore"):
            for _ in range(2):  # where it stands, and as a watch without --keep-state begins
                update = self.update(np.vstack([calm, calm[: 4 * TICK] + 1e3 * model.units.scale]))
                if np.isnan(update.scores).any():
                    raise ValueError("scores are numbers")
                self.reset()

    @property
    def _kept(self) -> int:
        return 2 * self._model.reach + 16 * TICK

    @property
    def _count(self) -> int:
        return self.alarms[-1].number if self.alarms else 0

    @property
    def _is_open(self) -> bool:
        return self._state.episodes.raised >= 0

    def _reason(self) -> str:
        unwatched = words.incomplete(self._state.gaps.incomplete)
        if self._is_open:
            last = self.alarms[-1]
            return words.standing(last.row, last.time, last.text) + unwatched
        return words.calm(self.rows, self._count) + unwatched

    def _score(
        self, rows: Array, places: Array | None, found: dict[int, Alarm], notes: list[str]
    ) -> tuple[Array, Array]:
        """Whether each given row is alarmed, and its score."""
        state, model, start = self._state, self._model, self._state.recent.count
        state.recent.add(rows, self._kept)
        first, stop = start // TICK, state.recent.count // TICK
        is_open, largest = (np.full(stop - first + 1, own) for own in (self._is_open, state.score))
        if stop > first:
            scores = state.scoring.advance(model, state.recent)
            looks = range(first - first % _LOOK_AGAIN + _LOOK_AGAIN, stop, _LOOK_AGAIN)
            for begin, end in pairwise([first, *looks, stop]):
                own = scores.largest[begin - first : end - first]
                for tick in state.episodes.turns(own, begin, model.spans, self._blind):
                    is_open[tick - first + 1 :] = self._is_open
                    alarm = self._raise(scores, tick) if self._is_open else self._clear(tick)
                    found[alarm.number] = alarm
                if self._is_open and end % _LOOK_AGAIN == 0:
                    notes += self._look_again(scores, end - 1)
            largest[1:] = scores.largest.max(axis=1)
            state.score = float(largest[-1])
        ticks = (start % TICK + 1 + (np.arange(len(rows)) if places is None else places)) // TICK
        return is_open[ticks], largest[ticks]

    def _blind(self, first: int, count: int) -> Array:
        values = self._state.recent.between(TICK * first, TICK * (first + count))[:, VALUES]
        own = values[:, self.channels.index(self.alarms[-1].channels[0])]
        return np.isnan(own).reshape(count, TICK).sum(axis=1) == TICK

    def _signed(self, scores: Scores, tick: int) -> dict[int, Array]:
        state, model = self._state, self._model
        counted = np.flatnonzero(tick - model.spans >= state.episodes.fresh).tolist()
        return {at: scores.of_features(model, state.scoring, at, tick) for at in counted}

    def _look_again(self, scores: Scores, tick: int) -> list[str]:
        """An alarm that stands must not hide a later fault in another channel."""
        state, stop = self._state, TICK * (tick + 1)
        texts = newcomers(self._model, state.recent, stop, self._signed(scores, tick), state.named)
        state.named += tuple(texts)
        [row] = state.recent.between(stop - 1, stop)
        when = int(row[NUMBER]), time_in(row)
        return [words.spreads(self._count, *when, list(texts.values()))] if texts else []

    def _raise(self, scores: Scores, tick: int) -> Alarm:
        state, stop, signed = self._state, TICK * (tick + 1), self._signed(scores, tick)
        earliest = TICK * state.episodes.fresh
        alarm = explain(self._model, state.recent, stop, signed, self._count + 1, earliest)
        state.alarms, state.named = (*state.alarms[1 - _MOST_ALARMS_KEPT :], alarm), alarm.channels
        return alarm

    def _clear(self, tick: int) -> Alarm:
        state = self._state
        [row] = state.recent.between(TICK * (tick + 1) - 1, TICK * (tick + 1))
        alarm = replace(state.alarms[-1], cleared=int(row[NUMBER]), cleared_time=time_in(row))
        state.alarms = (*state.alarms[:-1], alarm)
        return alarm
