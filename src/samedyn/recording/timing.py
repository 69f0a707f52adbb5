"""The step, gaps and times of a table's rows, from its clock, its counter and its header."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.recording import calendar
from samedyn.recording.cells import as_numbers, is_a_word
from samedyn.recording.clock import Clock, read_clock, read_counter
from samedyn.recording.names import parsed
from samedyn.recording.table import TIME, Table
from samedyn.recording.timeline import Stamps
from samedyn.recording.times import Times, from_datetimes, from_model_dates, from_numbers
from samedyn.recording.units import seconds_in

_TRIAL_ROWS = 2000
_SAME_STEP = 0.005


def best_clock(table: Table, candidates: Sequence[int], rows: Array) -> list[int]:
    """Of several time columns, the first that gives a step. A date goes with its time of day."""
    kinds = {index: calendar.calendar_kind(table.columns[index]) for index in candidates}
    numeric, both, day, date = (
        [[index] for index in candidates if kinds[index] == kind]
        for kind in (None, "both", "day", "date")
    )
    plain = [each for each in numeric if parsed(table.names[each[0]]).is_time]
    others = [each for each in numeric if each not in plain]
    joined = [date[0] + day[0]] if date and day else []
    choices = [*plain, *joined, *both, *day, *others, *date]
    if len(choices) < 2:
        return choices[0] if choices else []
    rows = rows[:_TRIAL_ROWS]

    def merit(choice: list[int]) -> float:
        try:
            clock = _column_clock(table, choice, {i: table.columns[i][rows] for i in choice}, rows)
        except InputError:  # where it is the only real clock, the error is wanted later
            is_fraction = seconds_in(table.names[choice[0]]) is not None  # ms beside a date
            return int(choice not in others and not is_fraction)
        return 3 if clock.step else 2 if clock.is_used else 0.5

    return max(choices, key=merit)


def timing(
    table: Table,
    clock: list[int],
    counter: int | None,
    cells: Mapping[int, Array],
    rows: Array,
    rate: float | None,
) -> Clock:
    """`cells` are those columns at `rows`. A stated rate comes first, then clock, then header."""
    found = _column_clock(table, clock, cells, rows) if clock else Clock()
    step = 1 / rate if rate else found.step or table.step
    notes = [note for note in found.notes if not (step and "unknown unit" in note)]
    breaks, stamps = set(found.breaks), found.stamps
    if stamps and rate and stamps.origin is None and abs((found.step or 0) * rate - 1) > _SAME_STEP:
        stamps = None  # the user knows better what the numbers count
    if not stamps and step and table.start is not None:
        stamps = Stamps(rows, rows * step, table.start)
    if counter is not None and (counts := as_numbers(cells[counter])) is not None:
        counted = read_counter(counts, rows, table.label(counter))
        if not found.is_used or set(counted.breaks) - breaks:
            breaks, notes = breaks | set(counted.breaks), [*notes, *counted.notes]
    changes = () if rate else found.rate_changes
    return Clock(step, sorted(breaks), notes, stamps, order=found.order, rate_changes=changes)


def _column_clock(table: Table, clock: list[int], cells: Mapping[int, Array], rows: Array) -> Clock:
    label = table.label(clock[0])
    times = times_of(table, clock, [cells[index] for index in clock])
    unread = np.flatnonzero(np.isnan(times.values))
    for at in unread[:100] if len(unread) < len(rows) / 2 else ():
        if is_a_word(cell := cells[clock[-1]][at]):
            raise InputError(
                f"{table.name}: data row {rows[at]} has {cell!r} for its {label}, which is not "
                "like the other times. Repair it, leave the column out with --exclude or, if it "
                "is a closing summary, cut it off with --rows :-1."
            )
    restarts = np.unique(np.searchsorted(rows, table.breaks))
    restarts = restarts[(restarts > 0) & (restarts < len(rows))]
    return replace(read_clock(times, rows, restarts, table.name, label), order=times.order)


def times_in(table: Table, clock: list[int]) -> Times:
    return times_of(table, clock, [table.columns[index] for index in clock])


def times_of(
    table: Table, clock: list[int], columns: list[Array], order: str | None = None
) -> Times:
    """Of some cells of those columns: unchecked, and NaN where a cell is not understood."""
    index, column = clock[0], columns[0]
    if table.times is not None:
        return table.times.at(column)
    if table.time_format:
        return calendar.in_format(columns, table.time_format)
    name, stated = parsed(table.names[index]), table.unit(index).strip("()[]- ")
    if len(stated.split()) > 1 and not seconds_in(stated) and table.stated.get(index) != TIME:
        stated = ""  # a remark in a units row is no unit
    if column.dtype.kind in "mM" and len(columns) == 1:
        return from_datetimes(column, table.zones.get(index))
    if hasattr(column[0], "calendar"):
        return from_model_dates(column)
    if len(columns) > 1 or (values := as_numbers(column)) is None:
        return calendar.from_text(columns, name.unit or stated, order)
    if np.isinf(values).any():
        values = np.where(np.isinf(values), np.nan, values)
    is_dated = not name.unit and (name.is_stamp or "date" in name.whole or values[0] > 1e11)
    if is_dated and (digits := calendar.from_digits(values)):
        return digits
    if not (name.unit or seconds_in(stated)) and (of_day := calendar.from_clock_digits(values)):
        return of_day
    times = from_numbers(values, name, stated)
    return (
        replace(times, origin=table.start)
        if table.start is not None and times.origin is None and table.stated.get(index)
        else times
    )
