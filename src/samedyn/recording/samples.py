"""Independent observations for the toolbox, matched by the names of their columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from samedyn.arguments import Array, points
from samedyn.errors import InputError
from samedyn.phrases import listing
from samedyn.recording.cells import PANDAS_LOCK, as_numbers, numbers_in
from samedyn.recording.frames import tables_of
from samedyn.recording.recording import Recording, channel_key
from samedyn.recording.roles import DATE_PART, channel_names, reason
from samedyn.recording.table import Table

Names = tuple[str, ...] | None


def named_points(data: Any, name: str, least: int = 1) -> tuple[Array, Names]:
    """A finite (rows, columns) array, and the names of its columns if they have any."""
    values, names = _values(data, name)
    return points(values, name, least), names


def points_like(data: Any, name: str, names: Names, least: int = 1) -> Array:
    """The same, with the columns in the order of `names` where both have names."""
    values, own = _values(data, name, names)
    return _in_order(points(values, name, least), own, names, name)


def two_samples_of(x: Any, y: Any, least: int = 1) -> tuple[Array, Array, Names]:
    left, names = named_points(x, "x", least)
    right, others = _values(y, "y", names)
    right = _in_order(points(right, "y", least), others, names, "y")
    if left.shape[1] != right.shape[1]:
        raise InputError(f"x has {left.shape[1]} columns and y has {right.shape[1]}.")
    return left, right, names or others


def _values(data: Any, name: str, wanted: Names = None) -> tuple[Any, Names]:
    if isinstance(data, Recording):
        return data.values, data.channels
    if getattr(data, "ndim", 0) > 2 or (tables := tables_of(data, name)) is None:
        return data, None
    with PANDAS_LOCK:
        chosen = _signals(tables[0], wanted or ())
        parts = [
            np.column_stack([numbers_in(each.columns[at]) for at in chosen]) for each in tables
        ]
    return np.vstack(parts), tuple(channel_names(tables[0], chosen))


def _signals(table: Table, wanted: Sequence[str]) -> list[int]:
    """All but clocks and counters. There are no notes here, so text is refused and not left out."""
    own = [index for index in range(len(table.columns)) if index not in table.stated]
    keys, chosen = set(map(channel_key, wanted)), []
    for index in own if table.rows else ():
        values = as_numbers(table.columns[index])
        why = reason(table, index, values, np.arange(min(table.rows, 100_000)))
        if why in ("text", "complex numbers") or (values is None and len(own) == 1):
            raise InputError(
                f"{table.name} must hold real numbers, but column {table.label(index)} holds {why}."
            )
        is_wanted = len(own) == 1 or channel_key(table.label(index)) in keys
        if values is not None and (why in (None, "empty", DATE_PART) or is_wanted):
            chosen.append(index)
    if not chosen:
        raise InputError(f"{table.name} has no rows of numbers, apart from clocks and counters.")
    return chosen


def _in_order(values: Array, own: Names, wanted: Names, name: str) -> Array:
    """Columns whose names differ pair by position, unless a shared name shows that to be wrong."""
    if own is None or wanted is None or own == wanted:
        return values
    for spelled in (str, channel_key):
        keys, targets = list(map(spelled, own)), list(map(spelled, wanted))
        if sorted(keys) == sorted(targets) and len(set(keys)) == len(keys):
            return values[:, [keys.index(target) for target in targets]]
    is_numbered = all(map(str.isdecimal, own)) or all(map(str.isdecimal, wanted))
    moved = any(key in targets and targets.index(key) != at for at, key in enumerate(keys))
    if not is_numbered and (moved or len(own) != len(wanted)):
        raise InputError(
            f"The columns do not match: {name} has {listing(own, 12)}, where {listing(wanted, 12)} "
            "are expected. To pair them in order, pass plain arrays."
        )
    return values
