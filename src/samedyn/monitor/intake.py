"""From whatever is passed to `update` to rows in the model's order, with their times."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from samedyn.arguments import LARGEST_VALUE, Array, numbers
from samedyn.errors import InputError
from samedyn.monitor.model import Model
from samedyn.monitor.recent import KIND, NO_TIME, SECONDS, VALUES, encoded
from samedyn.phrases import listing
from samedyn.recording import Recording
from samedyn.recording.cells import PANDAS_LOCK
from samedyn.recording.frames import tables_of
from samedyn.recording.recording import channel_key
from samedyn.recording.resampling import require_step
from samedyn.recording.roles import assign_roles, channel_names, signals_in
from samedyn.recording.stored import is_lazy
from samedyn.recording.table import Selection, Table
from samedyn.recording.timing import times_in
from samedyn.recording.views import piece, timeline

_CHUNK_VALUES = 2**14


@dataclass(frozen=True)
class Batch:
    """`rows` are laid out as in `recent`, without their numbers. `breaks` are rows after gaps, and
    `skipped` rows came before the first."""

    rows: Array
    breaks: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()
    skipped: int = 0

    def between(self, start: int, stop: int) -> "Batch":
        breaks = tuple(row - start for row in self.breaks if start <= row < stop)
        return Batch(self.rows[start:stop], breaks, self.notes)


@dataclass(frozen=True)
class Columns:
    """Where a table has the model's channels and its clock, and which values mean "missing"."""

    signals: list[int]
    clock: list[int]
    markers: Array
    has_a_stated_rate: bool

    @classmethod
    def of(cls, table: Table, model: Model, selection: Selection) -> "Columns":
        step = 1 / selection.rate if selection.rate else table.step
        require_step(table.name, step, model.step)
        names = channel_names(table, range(len(table.columns)))
        if selection.time_column is None:
            clock = [names.index(own) for own in (model.clock or "").split(" and ") if own in names]
        else:
            clock = [table.find_one(selection.time_column)]
        # Without names, only the values can tell a clock or a counter from a channel.
        is_named = not any(all(map(str.isdecimal, side)) for side in (names, model.channels))
        usable = list(range(len(names)))
        if len(names) > len(model.channels) and not (is_named and clock):
            with suppress(InputError):
                roles = assign_roles(table, selection, np.arange(table.rows))
                clock = clock or roles.clock
                if not is_named and len(roles.signals) == len(model.channels):
                    usable = list(roles.signals)
        found = [usable[at] for at in _places([names[at] for at in usable], model, table.name)]
        markers = np.append(selection.markers, table.markers)
        return cls(found, [at for at in clock if at not in found], markers, bool(selection.rate))

    def batch(self, table: Table) -> Batch:
        values = np.array(list(signals_in(table, self.signals).values())).T
        values[np.isin(values, self.markers)] = np.nan
        rows = laid_out(values)
        with suppress(ValueError, OverflowError):  # rows without a time are still rows
            times = times_in(table, self.clock) if self.clock else None
            if times and times.unit and not (self.has_a_stated_rate and times.origin is None):
                seconds = times.values * times.unit if times.shown is None else times.shown
                rows[:, KIND], rows[:, SECONDS] = encoded(seconds, times.origin)
        return Batch(rows, tuple(table.breaks))


def batches(data: Any, model: Model) -> Iterator[Batch]:
    """Rows on disk are read a chunk at a time."""
    if isinstance(data, Batch):
        yield data
    elif isinstance(data, Recording) or is_lazy(data):
        yield from _of_a_recording(data if isinstance(data, Recording) else Recording(data), model)
    elif isinstance(data, Mapping) or _is_a_named_row(data, model):
        yield _of_a_mapping(dict(data), model)
    elif type(data) is not np.ndarray and (tables := tables_of(data, "rows")) is not None:
        if len(tables) > 1:
            raise InputError(f"A monitor watches one run, and these are {len(tables)}.")
        if tables[0].rows:
            yield _of_a_table(tables[0], model)
    else:
        yield from _of_an_array(data, model)


def chunk_rows(model: Model) -> int:
    return max(1024, _CHUNK_VALUES // len(model.channels))


def _of_a_table(table: Table, model: Model) -> Batch:
    with PANDAS_LOCK:
        return Columns.of(table, model, Selection(transpose=False, is_file=False)).batch(table)


def _of_an_array(data: Any, model: Model) -> Iterator[Batch]:
    if getattr(getattr(data, "dtype", None), "names", None):
        yield _of_a_mapping({name: data[name] for name in data.dtype.names}, model)
        return
    values, count = numbers(data, "rows"), len(model.channels)
    if values.ndim < 2 and (count == 1 or values.size in (0, count)):
        values = values.reshape(-1, count)
    if values.ndim != 2 or values.shape[1] != count:
        raise InputError(
            f"The monitor has {count} channel(s), {listing(model.channels)}, so rows must have "
            f"shape (time, {count}), or ({count},) for one; not {values.shape}."
        )
    for at in range(0, len(values), step := chunk_rows(model)):
        yield Batch(laid_out(values[at : at + step]))


def _is_a_named_row(data: Any, model: Model) -> bool:
    """As a frame's `iterrows` gives them."""
    is_series = type(data).__name__ == "Series" and hasattr(data, "index")
    return is_series and model.channels[0] in list(data.index[:1000])


def _of_a_mapping(data: dict[Any, Any], model: Model) -> Batch:
    cells, moment = list(data.values()), data.get(model.clock)
    if not isinstance(moment, datetime | None):  # as text or a number, it needs a table's rules
        columns = [
            np.atleast_1d(np.array(c, object if isinstance(c, str) else None)) for c in cells
        ]
        return _of_a_table(Table("The row", columns, list(map(str, data))), model)
    chosen = [cells[at] for at in _places(list(map(str, data)), model, "The row")]
    values = numbers([np.nan if cell is None else cell for cell in chosen], "rows")
    rows = laid_out(values.reshape(len(chosen), -1).T)
    if moment is not None:
        rows[:, KIND], rows[:, SECONDS] = encoded(np.zeros(1), moment)
    return Batch(rows)


def _of_a_recording(run: Recording, model: Model) -> Iterator[Batch]:
    require_step(run.name, run.step, model.step)
    order = _places(list(run.channels), model, run.name)
    for start, stop in run.segments:
        for at in range(start, stop, chunk_rows(model)):
            part = piece(run, at, min(stop, at + chunk_rows(model)))
            rows, clock = laid_out(part.values[:, order]), timeline(part)
            if stamps := clock.stamps:
                seconds = np.interp(
                    clock.row_number(0) + np.arange(len(part)), stamps.numbers, stamps.seconds
                )
                rows[:, KIND], rows[:, SECONDS] = encoded(seconds, stamps.origin)
            yield Batch(rows, (0,) * (at == start > 0))


def laid_out(values: Array) -> Array:
    rows = np.full((len(values), VALUES.start + values.shape[1]), float(NO_TIME))
    rows[:, VALUES] = np.where(np.abs(values) < LARGEST_VALUE, values, np.nan)
    return rows


def _by_name(names: list[str], model: Model) -> list[int] | None:
    places = {channel_key(name): at for at, name in enumerate(names)}
    places |= {name: at for at, name in enumerate(names)}
    found = [places.get(name, places.get(channel_key(name))) for name in model.channels]
    return None if None in found else [at for at in found if at is not None]


def _places(names: list[str], model: Model, owner: str) -> list[int]:
    """By name, and by position where either side has no names. Other columns are ignored."""
    is_unnamed = any(all(map(str.isdecimal, side)) for side in (names, model.channels))
    if (found := _by_name(names, model)) is not None:
        return found
    if is_unnamed and len(names) == len(model.channels):
        return list(range(len(names)))
    keys = set(map(channel_key, names))
    lacking = [name for name in model.channels if channel_key(name) not in keys]
    raise InputError(
        f"{owner} lacks {listing(lacking)}, which the monitor watches. It has {listing(names, 12)}."
    )
