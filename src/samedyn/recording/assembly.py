"""From a table to recordings: rows chosen, runs and sides split, gaps found."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from samedyn.arguments import LARGEST_VALUE, Array, first_unusable
from samedyn.errors import InputError
from samedyn.recording.cells import PANDAS_LOCK, as_numbers, as_text
from samedyn.recording.clock import Clock
from samedyn.recording.missing import at_the_signals_rate, missing_value_error
from samedyn.recording.recording import Recording
from samedyn.recording.roles import Roles, assign_roles, channel_names
from samedyn.recording.stored import Columns, Stored
from samedyn.recording.suspicions import summary_word, suspicions
from samedyn.recording.table import Selection, Table, as_index, require_plausible_shape
from samedyn.recording.timeline import joined
from samedyn.recording.timing import timing
from samedyn.recording.views import numbered_from

_MOST_GROUPS = 10_000
_CLOCK_CHUNK = 2**20
_STAMPS_PER_CHUNK = 1000


def assemble(table: Table, selection: Selection) -> dict[str, list[Recording]]:
    """The table's runs for each value of `split_by`, or under "" without one."""
    needs_all_rows = selection.run_column or selection.split_by or selection.transpose
    if table.stored is not None and (needs_all_rows or selection.missing == "split"):
        table = replace(table, columns=table.stored.columns(0, table.rows), stored=None)
    with PANDAS_LOCK:
        table = upright(table, selection.transpose)
        if table.stored is not None:
            return {"": [_stored_recording(table, selection)]}
        return _sides(table, selection)


def _sides(table: Table, selection: Selection) -> dict[str, list[Recording]]:
    grouping = [
        None if by is None else table.find_one(by)
        for by in (selection.run_column, selection.split_by)
    ]
    # In a long table of few columns, the row numbers are a good part of the memory.
    numbers = np.arange(table.rows, dtype=np.int32 if table.rows < 2**31 else np.int64)
    runs = _groups(table, grouping[0], numbers)
    roles = assign_roles(table, selection, next(iter(runs.values())), grouping)
    splits = selection.missing == "split"
    if slower := at_the_signals_rate(table, list(roles.signals.values()), splits):
        return _sides(slower, selection)
    sides: dict[str, list[Recording]] = {}
    for run, rows in runs.items():
        chosen = rows[selection.window]
        if not len(chosen):
            raise _no_rows(table, selection, len(rows))
        if word := next(filter(None, (summary_word(each, chosen) for each in table.columns)), None):
            raise InputError(
                f"{table.name}: data row {chosen[-1]} is called {word!r}, so it is a closing "
                "summary. Cut it off with --rows :-1."
            )
        for label, part in _groups(table, grouping[1], chosen).items():
            name = table.name + "".join(f" [{word}]" for word in (run, label) if word)
            places = np.searchsorted(rows, part) if run else part
            recording = recording_of(replace(table, name=name), roles, part, places, selection)
            sides.setdefault(label, []).append(recording)
    return sides


def _no_rows(table: Table, selection: Selection, count: int) -> InputError:
    return InputError(f"{table.name} has {count:,} data rows, and {selection.rows} selects none.")


def upright(table: Table, transpose: bool | None) -> Table:
    if not table.rows:
        raise InputError(f"{table.name} has no rows of data.")
    if transpose and not table.is_upright:
        columns = [as_numbers(column) for column in table.columns]
        header = [str(cell).strip() for cell in table.columns[0]] if columns[0] is None else None
        if any(column is None for column in columns[1:]):
            raise InputError(
                f"{table.name} cannot be transposed: it has text past the first column."
            )
        values = np.array(
            [c for i, c in enumerate(columns) if i not in table.stated][bool(header) :]
        )
        table = Table(table.name, list(values.T), header, notes=table.notes, markers=table.markers)
    is_settled = transpose is not None or table.is_upright
    require_plausible_shape(table.name, table.rows, len(table.columns), is_settled)
    return table


def _groups(table: Table, column: int | None, rows: Array) -> dict[str, Array]:
    """`rows` by their value in `column`, in order of first appearance."""
    if column is None:
        return {"": rows}
    import pandas as pd

    codes, values = pd.factorize(table.columns[column][rows])
    words = [_label(value) for value in values]
    if (unlabelled := np.append([not word for word in words], True)[codes]).any():
        row = rows[unlabelled.argmax()]
        raise InputError(f"{table.name}: row {row} has no {table.label(column)}.")
    if len(values) > min(_MOST_GROUPS, max(2, len(rows) // 2)):
        raise InputError(
            f"{table.name}: {table.label(column)} has {len(values):,} values, too many to group by."
        )
    merged, labels = pd.factorize(np.array(words, dtype=object))
    return {label: rows[merged[codes] == code] for code, label in enumerate(labels)}


def _label(value: object) -> str:
    word = as_text(value).strip()
    return word.removesuffix(".0") if word.lstrip("-").replace(".", "", 1).isdecimal() else word


def recording_of(
    table: Table, roles: Roles, rows: Array, places: Array, selection: Selection
) -> Recording:
    """`rows` index the table, and `places` are their positions within their run."""
    names = channel_names(table, roles.signals)
    index = as_index(rows)
    columns = [column[index] for column in roles.signals.values()]
    values = np.array(columns).T  # several times quicker than interleaving them
    if (markers := np.append(selection.markers, table.markers)).size:
        values[np.isin(values, markers)] = np.nan
    notes = [*table.notes, *roles.notes]
    if found := first_unusable(values):
        usable = (np.abs(values) < LARGEST_VALUE).all(axis=1)
        if selection.missing == "error" or not usable.any():
            indices = dict(zip(names, roles.signals, strict=True))
            raise missing_value_error(table, indices, rows, values, found, selection.is_file)
        notes.append(
            f"Split into segments at {np.count_nonzero(~usable):,} row(s) with missing values."
        )
        values, rows, places = values[usable], rows[usable], places[usable]
        index, columns = rows, list(values.T)

    cells = {column: table.columns[column][index] for column in roles.timers}
    clock = timing(table, roles.clock, roles.counter, cells, rows, selection.rate)
    gaps = {*clock.breaks, *np.searchsorted(rows, table.breaks).tolist()}
    if places[-1] - places[0] >= len(places):
        gaps.update((np.flatnonzero(np.diff(places) > 1) + 1).tolist())
    notes += clock.notes
    notes += [note for pair in zip(names, columns, strict=True) for note in suspicions(*pair)]
    stamps = clock.stamps and replace(clock.stamps, numbers=places).thinned()
    clock = Clock(clock.step, sorted(gaps - {0, len(rows)}), notes, stamps)
    return _named(values, table, roles, clock, places[[0, *clock.breaks]].tolist())


def _stored_recording(table: Table, selection: Selection) -> Recording:
    """Roles come from the first rows; the rest is checked as it is read."""
    roles = assign_roles(table, selection, np.arange(len(table.columns[0])))
    window = range(table.rows)[selection.window]
    if not window:
        raise _no_rows(table, selection, table.rows)
    step, breaks, notes, stamps = None, [], [*table.notes, *roles.notes], []
    for start in window[::_CLOCK_CHUNK] if roles.timers else []:
        rows = np.arange(start, min(start + _CLOCK_CHUNK + 1, window.stop))
        columns = table.stored.columns(rows[0], rows[-1] + 1, roles.timers)
        cells = dict(zip(roles.timers, columns, strict=True))
        part = timing(table, roles.clock, roles.counter, cells, rows, selection.rate)
        step = step or part.step
        breaks += [start - window.start + row for row in part.breaks]
        notes += part.notes
        stamps.append(part.stamps and part.stamps.thinned(_STAMPS_PER_CHUNK))
    step = 1 / selection.rate if selection.rate else step or table.step
    clock = Clock(step, breaks, list(dict.fromkeys(notes))[:20], joined(stamps))
    markers = np.append(selection.markers, table.markers)
    source = Stored(Columns(table.stored, list(roles.signals), markers), window)
    return _named(source, table, roles, clock, (window.start + row for row in (0, *breaks)))


def _named(
    values: Array | Stored, table: Table, roles: Roles, clock: Clock, origins: Iterable[int]
) -> Recording:
    recording = Recording(
        values,
        channels=channel_names(table, roles.signals),
        step=clock.step,
        breaks=clock.breaks,
        name=table.name,
        notes=list(dict.fromkeys(clock.notes)),
    )
    recording._periods = tuple(map(roles.periods.get, roles.signals))
    recording.time_column = " and ".join(map(table.label, roles.clock)) or None
    return numbered_from(recording, list(origins), clock.stamps)
