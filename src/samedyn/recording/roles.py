"""Sorting a table's columns into signals, a clock, and those that are left out."""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.phrases import listing
from samedyn.recording import signals
from samedyn.recording.cells import as_numbers, calendar_kind, decorated_number
from samedyn.recording.table import Columns, NoSuchColumn, Selection, Table

_CALENDAR_PARTS = ("year", "month", "day", "hour", "minute", "second")


@dataclass
class Roles:
    """Columns by their index in the table."""

    signals: dict[int, Array] = field(default_factory=dict)
    clock: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def assign_roles(
    table: Table, selection: Selection, one_run: Array | slice, grouping: Collection[int | None]
) -> Roles:
    """`one_run` are rows of a single run, in which clocks and counters run forward."""
    wanted, (excluded, notes) = table.find(selection.columns), _excluded(table, selection.exclude)
    clock = [] if selection.time_column is None else [table.find_one(selection.time_column)]
    roles, reasons = Roles(clock=clock, notes=notes), {}
    numbers: dict[int, Array | None] = {}
    for index, column in enumerate(table.columns):
        if index not in excluded and index not in grouping:
            numbers[index] = values = as_numbers(column)
            reasons[index] = "time" if index in clock else _reason(table, index, values, one_run)
    for index in wanted or numbers:
        if index not in numbers:
            continue
        name, values, reason = table.names[index], numbers[index], reasons[index]
        if reason == "text" and (example := decorated_number(table.columns[index])):
            raise InputError(
                f"{table.name}: column {name} holds cells like {example!r}, which are not plain "
                "numbers. Save them as numbers, or leave the column out with --exclude."
            )
        if wanted.get(index) and (values is None or reason == "empty"):
            raise InputError(f"{table.name}: column {name} holds no numbers ({reason}).")
        if values is not None and (reason is None or wanted.get(index)):
            roles.signals[index] = values
    if not roles.signals:
        found = listing(f"{table.names[i]} ({why or 'not chosen'})" for i, why in reasons.items())
        raise InputError(
            f"{table.name} has no column of numbers to compare" + f": {found}." * bool(found)
        )

    times = [i for i, why in reasons.items() if why == "time" and i not in roles.signals]
    roles.clock = clock or _clock(table, times)
    left_out = [i for i in wanted or reasons if reasons.get(i) and i not in roles.signals]
    for reason in dict.fromkeys(reasons[index] for index in left_out):
        names = [table.names[i] or f"column {i + 1}" for i in left_out if reasons[i] == reason]
        roles.notes.append(f"Left out ({reason}): {listing(names, 12)}.")
    return roles


def _excluded(table: Table, items: Columns) -> tuple[set[int], list[str]]:
    """A column that this table lacks is only noted, since another file may have it."""
    with suppress(NoSuchColumn):
        return set(table.find(items)), []
    found: set[int] = set()
    notes = []
    for item in items.split(",") if isinstance(items, str) else np.atleast_1d(items or []).tolist():
        try:
            found |= set(table.find([item]))
        except NoSuchColumn:
            notes.append(f"There is no column {item!r} to exclude.")
    return found, notes


def _reason(table: Table, index: int, values: Array | None, one_run: Array | slice) -> str | None:
    """Why a column is no signal, if it is none."""
    name, is_named = table.names[index], table.header is not None
    if values is None:
        return "time" if calendar_kind(table.columns[index]) else "text"
    if np.isnan(values[:1]).all() and np.isnan(values).all():
        return "empty"
    if name.endswith("__"):
        return "sampler diagnostic"
    head = values[one_run]
    if name.lower() in _CALENDAR_PARTS and not (np.nan_to_num(head[:1000]) % 1).any():
        return "part of a date"
    if is_named and signals.is_time(name, head):
        return "time"
    is_alone = len(table.columns) == 1
    if not is_alone and signals.is_counter(name if is_named else "", head):
        return "counter or index"
    is_nameless_first = index == 0 and not is_alone and not (is_named and name)
    return "time" if is_nameless_first and signals.is_unnamed_clock(head) else None


def _clock(table: Table, times: list[int]) -> list[int]:
    """The finest time column, or a date with its time of day."""
    kinds = {calendar_kind(table.columns[index]): index for index in reversed(times)}
    if None not in kinds and "date" in kinds and "day" in kinds:
        return [kinds["date"], kinds["day"]]
    return [kinds[kind] for kind in (None, "both", "day", "date") if kind in kinds][:1]


def channel_names(table: Table, indices: Collection[int]) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for index in indices:
        name = table.names[index] or str(index + 1)
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names
