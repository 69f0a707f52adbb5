"""From the parts of one table to batches. What the first rows decided stays decided."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.io.request import Request
from samedyn.io.text import Flow
from samedyn.monitor.batch import UNWANTED, Batch, laid_out, places_by_name, places_in
from samedyn.monitor.model import Model
from samedyn.monitor.reading import Reading
from samedyn.monitor.recent import KIND, NUMBER, SECONDS, VALUES, encoded
from samedyn.recording.categories import labels_in, places_among
from samedyn.recording.cells import PANDAS_LOCK, is_a_word, numbers_in
from samedyn.recording.clock_columns import ClockReader, with_time_format
from samedyn.recording.clock_columns import clock_columns as clock_of
from samedyn.recording.quantities import in_unit, unit_of
from samedyn.recording.resampling import require_step
from samedyn.recording.roles import assign_roles, channel_names
from samedyn.recording.shaping import Shaper
from samedyn.recording.table import Selection, Table
from samedyn.recording.tags import long_layout
from samedyn.wording import monitor as words

_MOST_WAITING_ROWS = 2**24
_MOST_NOTES = 100


class TableIntake:
    """`date_order` and the values `held` come from the table before, and go on to the next."""

    def __init__(
        self,
        model: Model,
        reading: Reading,
        request: Request,
        date_order: str | None = None,
        held: Mapping[str, Any] | None = None,
    ) -> None:
        self._model, self._reading, self._request = model, reading, request
        self._selection, self._held = request.selection, held or {}
        self._clock = ClockReader([], date_order or reading.date_order)
        self.header: Sequence[str] | None = None
        self.shaper: Shaper | None = None
        self._signals: list[int] | None = None
        self._units: dict[int, str] = {}
        self._said: set[str] = set()
        self._quoted: set[str] = set()
        self._warnings: list[str] = []
        self._waiting = 0
        self._has_times = False

    @property
    def date_order(self) -> str | None:
        return self._clock.order

    @property
    def held(self) -> Mapping[str, Any]:
        return self.shaper.held() if self.shaper else {}

    def batch(self, table: Table | None, flow: Flow) -> Batch:
        notes = list(table.remarks) if table else []
        table = table if table and table.rows else None
        with PANDAS_LOCK:
            if table:
                self.header, table = table.header, self._begun(table)
                notes += self._once(self._warnings)
            if self.shaper:
                table = self._shaped(self.shaper, table, flow)
                notes, self.shaper.notes = notes + self.shaper.notes, []
            if table is None:
                return Batch(laid_out(np.empty((0, len(self._model.channels)))), (), tuple(notes))
            return Batch(self._rows(table, notes), tuple(table.breaks), tuple(notes))

    def _begun(self, table: Table) -> Table:
        if self._signals is None:
            try:
                self._begin(table, self._selection)
            except InputError:
                if self._request.otherwise is None:
                    raise
                self._begin(table, self._request.otherwise.selection)
        return replace(table, time_format=self._selection.time_format)

    def _begin(self, table: Table, selection: Selection) -> None:
        model, table = self._model, with_time_format(table, selection)
        selection = replace(selection, columns=None) if selection.tags else selection
        is_wide = selection.tags is None and places_by_name(table.names, model) is not None
        layout = None if is_wide else long_layout(table, selection)
        if is_wide and selection.is_file and (pooled := long_layout(table, Selection())):
            self._warnings = [words.pooled(table.label(pooled.tags[-1]))]
        if layout:
            names, clock = list(model.channels), clock_of(table, selection)
            signals = [len(clock) + at for at in range(len(names))]
        else:
            signals, clock = _columns(table, model, selection)
            names = [table.label(at) for at in signals]
        if not selection.step:
            require_step(table.name, selection.rate_step or table.step, model.step)
        self._clock.columns, self._selection, self._signals = clock, selection, signals
        if layout or selection.step:
            known = {
                name: own in self._reading.categories
                for name, own in zip(names, model.channels, strict=True)
            }
            later = [
                each for each in selection.conditions if not (layout and table.has(each.column))
            ]
            tested = Table("", [], names)
            known |= {
                each.column: each.numbers is None for each in later if not tested.has(each.column)
            }
            self.shaper = Shaper(selection, layout, self._clock, known, self._held)
            self._selection = replace(selection, where=[each.text for each in later])

    def _shaped(self, shaper: Shaper, table: Table | None, flow: Flow) -> Table | None:
        """A long table may list one tag after another, so it waits for all that can be had."""
        if table:
            shaper.add(table)
            self._waiting += table.rows
        if flow is Flow.MORE and shaper.layout and self._waiting < _MOST_WAITING_ROWS:
            return None
        self._waiting = 0
        return shaper.rows(is_last=flow is Flow.END, is_paused=flow is Flow.PAUSE)

    def _rows(self, table: Table, notes: list[str]) -> Array:
        markers = np.append(self._selection.markers, table.markers)
        pairs = zip(self._signals or (), self._model.channels, strict=True)
        values = np.array([self._values(table, at, name, notes) for at, name in pairs]).T
        values[np.isin(values, markers)] = np.nan
        rows = laid_out(values)
        with suppress(ValueError, OverflowError):  # rows without a time are still rows
            self._stamp(rows, table, notes)
        for condition in self._selection.conditions:
            cells = self._cells(table, table.find_one(condition.column), notes)
            holds, is_unknown = condition.test(cells, markers)
            rows[~holds, VALUES], rows[~holds & ~is_unknown, NUMBER] = np.nan, UNWANTED
        return rows

    def _cells(self, table: Table, at: int, notes: list[str]) -> Array:
        cells = table.columns[at]
        if unit := self._units.get(at) or unit_of(cells):
            self._units[at], (cells, odd) = unit, in_unit(cells, unit)
            notes += self._once([words.another_unit(table.label(at), unit)] * bool(odd))
        return cells

    def _values(self, table: Table, at: int, name: str, notes: list[str]) -> Array:
        if not (labels := tuple(self._reading.categories.get(name, ()))):
            return self._numbers(self._cells(table, at, notes), name, notes)
        codes, found = labels_in(table.columns[at])
        places = places_among(found, labels)
        new = [own for own, place in zip(found, places, strict=True) if place == len(labels)]
        notes += self._once([words.new_label(name, own) for own in new])
        if new and self._reading.meet(name, new, self._model.conditions):
            places = places_among(found, tuple(self._reading.categories[name]))
        return places[codes]

    def _numbers(self, cells: Array, name: str, notes: list[str]) -> Array:
        """Only a channel's first cell that is no number is quoted."""
        values = numbers_in(cells)
        may_quote = cells.dtype.kind in "OU" and name not in self._quoted
        if may_quote and (word := next(filter(is_a_word, cells[np.isnan(values)]), None)):
            self._quoted.add(name)
            notes.append(words.not_a_number(name, str(word)[:60]))
        return values

    def _once(self, notes: list[str]) -> list[str]:
        new = [note for note in notes if note not in self._said][: _MOST_NOTES - len(self._said)]
        self._said.update(new)
        return new

    def _stamp(self, rows: Array, table: Table, notes: list[str]) -> None:
        """A row with something else in place of its time is garbled, and counts as missing."""
        if not (self._clock.columns or table.times):
            return
        times = table.times or self._clock.times(table)
        if times.unit and (table.times or times.origin is not None or not self._selection.rate):
            seconds = times.values * times.unit if times.shown is None else times.shown
            rows[:, KIND], rows[:, SECONDS] = encoded(seconds, times.origin)
        is_unread = np.isnan(times.values)
        self._has_times |= bool(is_unread.mean() < 0.5)
        for at in np.flatnonzero(is_unread) if self._has_times else ():
            cell = table.columns[self._clock.columns[-1]][at]
            if is_a_word(cell):
                rows[at, VALUES] = np.nan
                notes += self._once([words.bad_time(cell[:60])])


def _columns(table: Table, model: Model, selection: Selection) -> tuple[list[int], list[int]]:
    """Where the table has the model's channels, and its clock."""
    names = channel_names(table, range(len(table.columns)))
    if table.clock or selection.time_column is not None:
        clock = clock_of(table, selection)
    else:
        clock = [names.index(own) for own in (model.clock or "").split(" and ") if own in names]
    # Without names, only the values can tell a clock or a counter from a channel.
    is_named = not any(all(map(str.isdecimal, side)) for side in (names, model.channels))
    usable = list(range(len(names)))
    if len(names) > len(model.channels) and not (is_named and clock):
        with suppress(InputError):
            roles = assign_roles(table, replace(selection, angles=None), np.arange(table.rows))
            clock = clock or roles.clock
            if not is_named and len(roles.signals) == len(model.channels):
                usable = list(roles.signals)
    found = [usable[at] for at in places_in([names[at] for at in usable], model, table.name)]
    return found, [at for at in clock if at not in found]
