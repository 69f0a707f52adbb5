"""Sorting a table's columns into signals, a clock, a counter, and those that are left out."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.phrases import listing
from samedyn.recording import names
from samedyn.recording.calendar import calendar_kind
from samedyn.recording.categories import Labels, as_categories
from samedyn.recording.cells import as_numbers, decorated_number
from samedyn.recording.table import INDEX, TIME, Selection, Table, as_index
from samedyn.recording.timing import best_clock

DATE_PART = "part of a date"
_SORTING_ROWS = 100_000


@dataclass
class Roles:
    """Columns by their index in the table. `signals` holds their values as numbers."""

    signals: dict[int, Array] = field(default_factory=dict)
    clock: list[int] = field(default_factory=list)
    counter: int | None = None
    notes: list[str] = field(default_factory=list)
    words: list[int] = field(default_factory=list)  # text that was left out
    labels: dict[int, Labels] = field(default_factory=dict)
    periods: dict[int, float] = field(default_factory=dict)

    @property
    def timers(self) -> list[int]:
        return self.clock + ([] if self.counter is None else [self.counter])


def assign_roles(
    table: Table, selection: Selection, one_run: Array, grouping: Collection[int | None] = ()
) -> Roles:
    """`one_run` are rows of a single run, in which clocks and counters run forward."""
    wanted, (excluded, notes) = table.find(selection.columns), table.excluded(selection.exclude)
    clock = list(table.clock)
    if not clock and selection.time_column is not None:
        clock = [table.find_one(selection.time_column)]
    roles, reasons, one_run = Roles(notes=notes), {}, one_run[:_SORTING_ROWS]
    roles.periods = table.periods(selection.angles)
    numbers: dict[int, Array | None] = {}
    for index, column in enumerate(table.columns):
        if index not in excluded and index not in grouping:
            numbers[index] = values = as_numbers(column)
            reasons[index] = TIME if index in clock else reason(table, index, values, one_run)
    if TIME in reasons.values() and list(reasons.values()).count(None) > 1:
        for index, values in numbers.items():
            if values is not None and names.is_record_number(table.label(index), values, one_run):
                reasons[index] = reasons[index] or INDEX
    for index in wanted or numbers:
        if index not in numbers:
            continue
        name, values, why = table.label(index), numbers[index], reasons[index]
        if why == "text" and (example := decorated_number(table.columns[index])):
            raise InputError(
                f"{table.name}: column {name} holds cells like {example!r}, which are not plain "
                "numbers. Save them as numbers, or leave the column out with --exclude."
            )
        if why == "text" and (wanted.get(index) or index in table.states):
            values, own = as_categories(table.columns[index], f"{table.name}: column {name}")
            roles.labels[index], why = own, None
            places = listing(f"{at} for {label}" for at, label in enumerate(own))
            roles.notes.append(f"{name} is read as categories: {places}.")
        if wanted.get(index) and (values is None or why == "empty"):
            raise InputError(f"{table.name}: column {name} holds no numbers ({why}).")
        if values is not None and (why is None or wanted.get(index)):
            roles.signals[index] = values
    if not roles.signals:
        found = listing(f"{table.label(i)} ({why or 'not chosen'})" for i, why in reasons.items())
        raise InputError(
            f"{table.name} has no column of numbers to compare" + f": {found}." * bool(found)
        )

    others = {index: why for index, why in reasons.items() if why and index not in roles.signals}
    roles.clock = clock or best_clock(table, [i for i in others if others[i] == TIME], one_run)
    counters = (i for i in others if others[i] == INDEX and i not in table.stated and table.header)
    roles.counter = next((i for i in counters if not names.is_unnamed(table.names[i])), None)
    roles.words = [index for index in others if others[index] == "text"]
    left_out = [index for index in wanted or others if index in others]
    for why in dict.fromkeys(others[index] for index in left_out):
        labels = [table.names[i] or f"column {i + 1}" for i in left_out if others[i] == why]
        roles.notes.append(f"Left out ({why}): {listing(labels, 12)}.")
    parts = [index for index in others if others[index] == DATE_PART]
    if not roles.clock and (form := _date_format(table, parts, one_run)):
        roles.notes.append(f"To read the date as the clock, give --time-format '{form}'.")
    roles.notes += [
        f"{table.label(i)} cycles through {listing(cycle)}, so rows of several sensors may "
        "alternate; see --tags, --split-by and --run-column."
        for i in roles.words
        if (cycle := _cycle(table.columns[i][one_run[:200]]))
    ]
    return roles


def reason(table: Table, index: int, values: Array | None, one_run: Array) -> str | None:
    """Why a column is no signal, if it is none. The format's own word comes first."""
    found = _by_name_and_values(table, index, values, one_run)
    return found if found == TIME else table.stated.get(index, found)


def _by_name_and_values(
    table: Table, index: int, values: Array | None, one_run: Array
) -> str | None:
    name, column = table.header[index] if table.header else "", table.columns[index]
    if values is None:
        if column.dtype.kind == "c":
            return "complex numbers"
        return TIME if calendar_kind(column) else "text"
    if np.isnan(values[:1]).all() and np.isnan(values).all():
        return "empty"
    if name.endswith("__"):
        return "sampler diagnostic"
    is_called_so = names.is_date_part(name, table.header or ())
    if is_called_so and not (np.nan_to_num(values[one_run[:1000]]) % 1).any():
        return DATE_PART
    head, is_alone = values[as_index(one_run)], len(table.columns) == 1
    if names.is_unnamed(name):
        if is_alone:
            return None
        if names.counts_rows(head):
            return INDEX
        if index == 0 and names.is_unnamed_clock(head):
            return INDEX if index in table.stated else TIME
        return INDEX if index == 0 and table.header and names.names_rows(head) else None
    is_counter = not is_alone and names.is_counter(name, head)
    if is_counter and not names.parsed(name).is_time:
        return INDEX
    return TIME if names.is_time(name, table.unit(index), head) else None


def _date_format(table: Table, parts: list[int], one_run: Array) -> str:
    """Empty unless the columns are neighbours that give each row a date of its own."""
    dates = set(zip(*(table.columns[index][one_run[:200]] for index in parts), strict=True))
    if len(dates) < len(one_run[:200]) or (np.diff(parts) != 1).any():
        return ""
    return names.date_format([table.names[index] for index in parts])


def _cycle(cells: Array) -> list[str]:
    """The labels, if they repeat in a fixed order."""
    words = [str(cell) for cell in cells]
    period = len(set(words))
    is_cyclic = 1 < period <= len(words) / 10 and words[period:] == words[:-period]
    return words[:period] if is_cyclic else []


def channel_names(table: Table, indices: Collection[int]) -> list[str]:
    seen: Counter[str] = Counter()
    found = []
    for name in map(table.label, indices):
        seen[name] += 1
        found.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return found
