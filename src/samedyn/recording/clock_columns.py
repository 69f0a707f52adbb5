"""Which columns hold a table's clock, and its times as further rows come."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.recording.calendar import in_format
from samedyn.recording.cells import as_numbers, some_cells
from samedyn.recording.names import parsed
from samedyn.recording.roles import reason
from samedyn.recording.table import TIME, Selection, Table, end_to_end
from samedyn.recording.times import Times
from samedyn.recording.timing import best_clock, times_of

_TRIAL_ROWS, _CONTEXT_ROWS = 2000, 100


def clock_columns(table: Table, selection: Selection) -> list[int]:
    """Found before the rows are in order, which those of a long table may never be."""
    if table.clock:
        return list(table.clock)
    if selection.time_column is not None:
        return [table.find_one(selection.time_column)]
    head, rows = table.between(0, _TRIAL_ROWS), np.arange(min(table.rows, _TRIAL_ROWS))
    found = [
        at
        for at, column in enumerate(head.columns)
        if reason(head, at, as_numbers(column), rows) == TIME or table.names[at] == "t"
    ]
    # InfluxDB also gives the range that was asked for, and Home Assistant the last update.
    named = [at for at in found if table.names[at] in ("_time", "last_changed")]
    return named[:1] or best_clock(head, found, rows)


def with_time_format(table: Table, selection: Selection) -> Table:
    if not (form := selection.time_format):
        return table
    stated = None if selection.time_column is None else table.find_one(selection.time_column)
    return replace(table, clock=_columns_in_format(table, form, stated), time_format=form)


def _columns_in_format(table: Table, form: str, stated: int | None) -> list[int]:
    """One column, or neighbours that each hold a part of the time."""
    head, count = table.between(0, _CONTEXT_ROWS), len(table.columns)
    starts = sorted(range(min(count, 50)), key=lambda at: not parsed(table.names[at]).is_time)
    starts = starts if stated is None else [stated]
    for width in range(1, len(form.split()) + 1):
        for start in (at for at in starts if at + width <= count):
            if (
                np.isfinite(in_format(head.columns[start : start + width], form).values).mean()
                > 0.5
            ):
                return list(range(start, start + width))
    example = next(iter(some_cells(head.columns[starts[0]])), "")
    raise InputError(
        f"{table.name} has no column of times in the format {form!r}; {table.label(starts[0])} "
        f"holds {example!r}. The codes are those of strptime, as in '%d/%m/%Y %H:%M'."
    )


class ClockReader:
    """The first rows go before every later stretch, so that a row reads as it would among all.

    Once they show the `order` of day and month, it stays.
    """

    def __init__(self, columns: Sequence[int], order: str | None = None) -> None:
        self.columns, self.order = list(columns), order
        self._context: list[Array] = []

    def times(self, table: Table) -> Times:
        """NaN where a cell is not understood."""
        cells = [table.columns[at] for at in self.columns]
        if self._context:
            cells = [end_to_end(pair) for pair in zip(self._context, cells, strict=True)]
        times = times_of(table, self.columns, cells, self.order)
        self.order = times.order or self.order
        self._context = [own[:_CONTEXT_ROWS].copy() for own in cells]
        return times.at(slice(len(cells[0]) - table.rows, None))
