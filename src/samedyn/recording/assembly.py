"""From a table to recordings: rows chosen, runs and sides split, gaps found."""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from samedyn.arguments import LARGEST_VALUE, Array, first_unusable
from samedyn.errors import InputError
from samedyn.phrases import listing
from samedyn.recording.cells import as_numbers, calendar_seconds
from samedyn.recording.clock import Clock, read_clock
from samedyn.recording.recording import MOST_CHANNELS, Recording, looks_transposed
from samedyn.recording.roles import Roles, assign_roles, channel_names
from samedyn.recording.signals import seconds_per_unit, suspicions
from samedyn.recording.stored import Columns, Stored
from samedyn.recording.table import Selection, Table
from samedyn.recording.timeline import Stamps, joined
from samedyn.recording.views import numbered_from

_WAYS_OUT_FOR_A_FILE = (
    "Split the recording at such rows with --missing split (missing='split'), cut them off with "
    "--rows, or leave the column out with --exclude."
)
_WAYS_OUT_FOR_A_FRAME = (
    "Repair or cut those rows, or pass the stretches between them as segments: "
    "sd.Recording(values, breaks=...)."
)
_MOST_GROUPS = 10_000
_CLOCK_CHUNK = 2**20


def assemble(table: Table, selection: Selection) -> dict[str, list[Recording]]:
    """The table's runs for each value of `split_by`, or under "" without one."""
    needs_all_rows = selection.run_column or selection.split_by or selection.transpose
    if table.stored is not None and (needs_all_rows or selection.missing == "split"):
        table = replace(table, columns=table.stored.columns(0, table.rows), stored=None)
    table = _upright(table, selection.transpose)
    if table.stored is not None:
        return {"": [_stored_recording(table, selection)]}
    grouping = [
        None if by is None else table.find_one(by)
        for by in (selection.run_column, selection.split_by)
    ]
    runs = _groups(table, grouping[0], np.arange(table.rows))
    roles = assign_roles(table, selection, next(iter(runs.values())), grouping)
    sides: dict[str, list[Recording]] = {}
    for run, rows in runs.items():
        chosen = rows[selection.window]
        if not len(chosen):
            raise _no_rows(table, selection, len(rows))
        for label, part in _groups(table, grouping[1], chosen).items():
            name = table.name + "".join(f" [{word}]" for word in (run, label) if word)
            places = np.searchsorted(rows, part) if run else part
            recording = _recording(replace(table, name=name), roles, part, places, selection)
            sides.setdefault(label, []).append(recording)
    return sides


def _no_rows(table: Table, selection: Selection, count: int) -> InputError:
    return InputError(f"{table.name} has {count:,} data rows, and {selection.rows} selects none.")


def _upright(table: Table, transpose: bool | None) -> Table:
    if not table.rows:
        raise InputError(f"{table.name} has no rows of data.")
    if transpose:
        columns = [as_numbers(column) for column in table.columns]
        header = [str(cell).strip() for cell in table.columns[0]] if columns[0] is None else None
        if any(column is None for column in columns[1:]):
            raise InputError(
                f"{table.name} cannot be transposed: it has text past the first column."
            )
        table = replace(
            table, columns=list(np.array(columns[bool(header) :]).T), header=header, units=None
        )
    elif transpose is None and looks_transposed(table.rows, len(table.columns)):
        raise InputError(
            f"{table.name} has {table.rows:,} rows of {len(table.columns):,} columns, so time "
            "seems to run along its rows. Use --transpose if so, or --no-transpose if not."
        )
    if len(table.columns) > 10 * MOST_CHANNELS:
        raise InputError(
            f"{table.name} has {len(table.columns):,} columns; the limit is {10 * MOST_CHANNELS:,}."
        )
    return table


def _groups(table: Table, column: int | None, rows: Array) -> dict[str, Array]:
    """`rows` by their value in `column`, in order of first appearance."""
    if column is None:
        return {"": rows}
    import pandas as pd

    codes, values = pd.factorize(table.columns[column][rows])
    if (codes < 0).any():
        raise InputError(f"{table.name}: row {rows[codes.argmin()]} has no {table.names[column]}.")
    if len(values) > min(_MOST_GROUPS, max(2, len(rows) // 2)):
        raise InputError(
            f"{table.name}: {table.names[column]} has {len(values):,} values, too many to group by."
        )
    words = [str(value).strip().removesuffix(".0") for value in values]
    merged, labels = pd.factorize(np.array(words, dtype=object))
    return {label: rows[merged[codes] == code] for code, label in enumerate(labels)}


def _recording(
    table: Table, roles: Roles, rows: Array, places: Array, selection: Selection
) -> Recording:
    """`rows` index the table, and `places` are their positions within their run."""
    names = channel_names(table, roles.signals)
    is_contiguous = rows[-1] - rows[0] == len(rows) - 1
    index = slice(rows[0], rows[-1] + 1) if is_contiguous else rows
    values = np.column_stack([column[index] for column in roles.signals.values()])
    if selection.markers.size:
        values[np.isin(values, selection.markers)] = np.nan
    notes = [*table.notes, *roles.notes]
    if found := first_unusable(values):
        usable = (np.abs(values) < LARGEST_VALUE).all(axis=1)
        if selection.missing == "error" or not usable.any():
            raise _missing(
                table, list(roles.signals), names, rows, values, found, selection.is_file
            )
        notes.append(
            f"Split into segments at {np.count_nonzero(~usable):,} row(s) with missing values."
        )
        values, rows, places = values[usable], rows[usable], places[usable]

    clock = _clock(
        table, roles, [table.columns[column][rows] for column in roles.clock], rows, selection
    )
    starts = np.searchsorted(rows, table.breaks)
    gaps = {*clock.breaks, *(np.flatnonzero(np.diff(places) > 1) + 1).tolist(), *starts.tolist()}
    breaks = sorted(gaps - {0, len(rows)})
    notes += clock.notes
    notes += [note for pair in zip(names, values.T, strict=True) for note in suspicions(*pair)]
    recording = Recording(
        values,
        channels=names,
        step=clock.step,
        breaks=breaks,
        name=table.name,
        notes=list(dict.fromkeys(notes)),
    )
    recording.time_column = _clock_name(table, roles)
    stamps = clock.stamps and replace(clock.stamps, numbers=places).thinned()
    return numbered_from(recording, places[[0, *breaks]].tolist(), stamps)


def _missing(
    table: Table,
    columns: list[int],
    names: list[str],
    rows: Array,
    values: Array,
    found: tuple[int, int, str],
    is_file: bool,
) -> InputError:
    row, column, kind = found
    cell = table.columns[columns[column]][rows[row]]
    what = f"holds {cell!r}, which is not a number" if isinstance(cell, str) else f"is {kind}"
    counts = (~np.isfinite(values)).sum(axis=0)
    worst = listing(f"{names[i]} ({counts[i]:,})" for i in np.argsort(-counts) if counts[i])
    return InputError(
        f"{table.name}: data row {rows[row]} (counting from 0), column {names[column]} {what}. "
        + f"Unusable values per column: {worst}. " * int(counts.sum() > 1)
        + (_WAYS_OUT_FOR_A_FILE if is_file else _WAYS_OUT_FOR_A_FRAME)
    )


def _clock(
    table: Table, roles: Roles, columns: list[Array], rows: Array, selection: Selection
) -> Clock:
    """A stated rate comes first, then the time column, then what the file's header says."""
    clock, stamps = Clock(), None
    if roles.clock:
        index = roles.clock[0]
        name = table.names[index] or str(index + 1)
        times = as_numbers(columns[0])
        if times is not None and name.lower() == "date" and 19e6 < times[0] < 21e6:
            columns, times = [np.nan_to_num(times).astype(int).astype(str)], None  # as 20240131
        origin: datetime | timedelta | None = None
        if times is None:
            times, origin, is_clear = calendar_seconds(columns, rows, table.name)
            unit = 1.0 if is_clear else None
        else:
            _require_numbers(columns[0], times, rows, table.name, name)
            unit = _unit(name, table.units[index] if table.units else "", times)
        clock = read_clock(times, rows, unit, table.name, name)
        if unit and np.isfinite(times).all():
            stamps = Stamps(rows, times * unit, origin)
    step = 1 / selection.rate if selection.rate else clock.step or table.step
    notes = [note for note in clock.notes if not (step and "unknown unit" in note)]
    return Clock(step, clock.breaks, notes, stamps)


def _require_numbers(cells: Array, times: Array, rows: Array, name: str, column: str) -> None:
    """A word in the time column usually starts a summary row."""
    for at in np.flatnonzero(np.isnan(times))[:100]:
        if isinstance(cells[at], str):
            raise InputError(
                f"{name}: data row {rows[at]} has {cells[at]!r} for its {column}. Repair it or, if "
                "it is a closing summary, cut it off with --rows :-1."
            )


def _clock_name(table: Table, roles: Roles) -> str | None:
    return " and ".join(table.names[index] or str(index + 1) for index in roles.clock) or None


def _unit(name: str, stated: str, times: Array) -> float | None:
    """Seconds, unless the name says otherwise or the values are stamps or ticks."""
    if unit := seconds_per_unit(name) or seconds_per_unit(f"time ({stated.strip('()[] ')})"):
        return unit
    for per_second in (1e9, 1e6, 1e3, 1):
        if 1e9 < times[0] / per_second < 4e9 and ("stamp" in name.lower() or per_second > 1):
            return 1 / per_second
    if 30_000 < times[0] < 60_000:  # a spreadsheet's count of days, or seconds since midnight
        return 86400.0 if "date" in name.lower() else None
    is_plain = (
        name.lower() in ("t", "time", "times", "x_value") or (np.nan_to_num(times[:100]) % 1).any()
    )
    return 1.0 if is_plain and "(" not in name and "[" not in name else None


def _stored_recording(table: Table, selection: Selection) -> Recording:
    """Roles come from the first rows; the rest is checked as it is read."""
    roles = assign_roles(table, selection, slice(None), ())
    window = range(table.rows)[selection.window]
    if not window:
        raise _no_rows(table, selection, table.rows)
    clocks: list[tuple[int, Clock]] = [(0, _clock(table, Roles(), [], np.empty(0), selection))]
    for start in window[::_CLOCK_CHUNK] if roles.clock else []:
        rows = np.arange(start, min(start + _CLOCK_CHUNK + 1, window.stop))
        columns: Any = table.stored.columns(rows[0], rows[-1] + 1, roles.clock)
        clock = _clock(table, roles, columns, rows, selection)
        stamps = clock.stamps and clock.stamps.thinned(1000)
        clocks.append((start - window.start, replace(clock, stamps=stamps)))
    notes = dict.fromkeys([*table.notes, *roles.notes, *(n for _, c in clocks for n in c.notes)])
    breaks = [offset + row for offset, clock in clocks for row in clock.breaks]
    recording = Recording(
        Stored(Columns(table.stored, list(roles.signals), selection.markers), window),
        channels=channel_names(table, roles.signals),
        step=next((clock.step for _, clock in clocks if clock.step), None),
        breaks=breaks,
        name=table.name,
        notes=list(notes)[:20],
    )
    recording.time_column = _clock_name(table, roles)
    parts = [clock.stamps for _, clock in clocks if clock.stamps]
    origins = [window.start + row for row in (0, *breaks)]
    return numbered_from(recording, origins, joined(parts) if parts else None)
