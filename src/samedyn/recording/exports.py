"""What is done to a whole table before its columns are given roles."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.recording.clock_columns import ClockReader, clock_columns
from samedyn.recording.quantities import without_units
from samedyn.recording.shaping import Shaper
from samedyn.recording.table import Selection, Table, groups_of
from samedyn.recording.tags import long_layout
from samedyn.recording.timing import times_in


def shaped(table: Table, selection: Selection) -> Iterator[tuple[Table, Selection]]:
    """Tables with a column for each channel, and the options that are still to be applied."""
    layout = long_layout(table, selection)
    if not layout and not selection.step:
        if selection.hold_seconds:
            raise InputError("--hold limits the holding of values under --every; give that too.")
        yield without_units(table, selection), selection
        return
    clock = clock_columns(table, selection)
    apart = _with_clocks_of_their_own(table, selection, clock, is_long=bool(layout))
    left: dict[str, Any] = {option: table.label(at) for option, at in apart.items()}
    conditions = selection.conditions
    left["where"] = [each.text for each in conditions if not (layout and table.has(each.column))]
    for labels, rows in _parts(table, list(apart.values())):
        part = replace(table, columns=[own[rows] for own in table.columns]) if apart else table
        wide = Shaper(selection, layout, ClockReader(clock)).whole(part)
        if layout:
            added = [np.full(wide.rows, label, object) for label in labels]
            header = [*wide.names, *map(table.label, apart.values())]
            wide = replace(wide, columns=[*wide.columns, *added], header=header)
        on_a_grid: dict[str, Any] = {"missing": "split", "rate": None} if wide.step else {}
        yield wide, replace(selection, missing_value=None, **left, **on_a_grid)


def _with_clocks_of_their_own(
    table: Table, selection: Selection, clock: list[int], is_long: bool
) -> dict[str, int]:
    """The grouping columns whose groups get a grid each. Labels that take turns on one clock are
    a state, and are put on the grid like any other."""
    found = {"run_column": selection.run_column, "split_by": selection.split_by}
    if selection.split_by is not None and not is_long:
        takes_turns = not clock or (np.diff(times_in(table, clock).values) > 0).all()
        found["split_by"] = None if takes_turns else selection.split_by
    return {key: table.find_one(by) for key, by in found.items() if by and table.has(by)}


def _parts(table: Table, columns: list[int]) -> list[tuple[list[str], Array]]:
    """The rows of each combination of labels."""
    parts: list[tuple[list[str], Array]] = [([], np.arange(table.rows))]
    for column in columns:
        parts = [
            ([*labels, label], own)
            for labels, rows in parts
            for label, own in groups_of(table, column, rows).items()
        ]
    return parts
