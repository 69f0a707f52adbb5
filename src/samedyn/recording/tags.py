"""Long tables, as historians export them: a row for each tag and time."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.recording.categories import one_spelling
from samedyn.recording.cells import as_label, is_text, numbers_in, some_cells
from samedyn.recording.clock_columns import clock_columns
from samedyn.recording.names import is_unnamed, parsed
from samedyn.recording.roles import Roles
from samedyn.recording.table import MOST_COLUMNS, NoSuchColumn, Selection, Table
from samedyn.recording.timing import times_in

_TAG = re.compile(
    r"(tag|entity|sensor|signal|variable|metric|item|point|channel|parameter|series|node|field)"
    r"(name|id|path)?|name|topic|messstelle"
)
_VALUE = re.compile(r"(var|raw|numeric)?val(ue)?|reading|(mess)?wert|valeur|valor")
_QUALITY = re.compile(r"(data)?quality(code)?|status(code)?|qualität")
_ASIDE = re.compile(rf"{_QUALITY.pattern}|units?|uom|eng(ineering)?units?|einheit|id|description")
_INFLUX_ASIDE = ("", "result", "table", "_start", "_stop", "_time", "_value")
_SHARED = 0.2  # of the rows: so many do not share their time by accident


@dataclass(frozen=True)
class LongLayout:
    """The columns that name a row's tag, that hold its values, and that may call them bad."""

    tags: Sequence[int]
    values: Sequence[int]
    quality: int | None = None

    def rows_by_tag(self, table: Table) -> dict[str, Array]:
        """In order of first appearance. Repeated headers and rows without a tag are none."""
        import pandas as pd

        codes, names = _coded(table, self.tags[0])
        for column in self.tags[1:]:
            own, words = _coded(table, column)
            codes, pairs = pd.factorize(codes % len(names) * len(words) + own % len(words))
            _require_few(table, column, len(pairs))
            parts = ((names[at // len(words)], words[at % len(words)]) for at in pairs)
            names = [".".join(filter(None, each)) for each in parts]
        merged, labels = one_spelling(names)
        codes = merged.astype(np.int16)[codes]  # which sorts by radix
        rows = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
        header = ".".join(map(table.label, self.tags))
        pairs = zip(labels, rows, strict=False)
        return {name: own for name, own in pairs if name not in ("", header)}


def _coded(table: Table, column: int) -> tuple[Array, list[str]]:
    """Each cell's place among the labels. The last of those is empty."""
    import pandas as pd

    codes, distinct = pd.factorize(table.columns[column])
    _require_few(table, column, len(distinct))
    return codes, [*map(as_label, distinct), ""]


def _require_few(table: Table, column: int, count: int) -> None:
    if count > MOST_COLUMNS:
        raise InputError(
            f"{table.name}: {table.label(column)} has {count:,} values; the limit is "
            f"{MOST_COLUMNS:,} tags."
        )


def long_layout(table: Table, selection: Selection) -> LongLayout | None:
    """As `selection` states it, or where it is plain and no option reads the table otherwise."""
    if selection.tags is not None:
        return _stated(table, list(table.find(selection.tags)), selection)
    if not table.header or not 2 < len(table.columns) < 50 or table.rows < 2:
        return None
    found = _by_its_writer(table, selection) or _by_its_rows(table, selection)
    if found is None:
        return None
    named: set[int] = set()
    for option in (selection.columns, selection.exclude):
        with suppress(NoSuchColumn):
            named |= {at for at, is_exact in table.find(option).items() if is_exact}
    if named & {*found.tags, *found.values} or _grouping(table, selection) & set(found.tags):
        return None
    return found


def _grouping(table: Table, selection: Selection) -> set[int]:
    return {table.find_one(by) for by in selection.grouping if table.has(by)}


def _called(table: Table, pattern: re.Pattern[str], among: Sequence[int]) -> list[int]:
    return [at for at in among if pattern.fullmatch(parsed(table.names[at]).whole)]


def _stated(table: Table, tags: list[int], selection: Selection) -> LongLayout:
    taken = {*tags, *clock_columns(table, selection), *_grouping(table, selection), *table.stated}
    rest = [at for at in range(len(table.columns)) if at not in taken]
    rest = [at for at in rest if not (table.header and is_unnamed(table.names[at]))]
    plain = [at for at in rest if at not in _called(table, _ASIDE, rest)] or rest
    values = (
        _called(table, _VALUE, rest)[:1]
        or [at for at in plain if table.names[at] == "state" and "entity_id" in table.names]
        or [at for at in plain if not is_text(table.columns[at])]
        or plain[:1]
    )
    if not values:
        raise InputError(f"{table.name} has no column of values beside its tags and its time.")
    quality = (at for at in _called(table, _QUALITY, rest) if at not in values)
    return LongLayout(tags, values, next(quality, None))


def _by_its_writer(table: Table, selection: Selection) -> LongLayout | None:
    """Home Assistant's history, or InfluxDB's, whose series differ in a field or a tag."""
    names = list(table.names)
    if {"entity_id", "state"} <= set(names):
        return LongLayout([names.index("entity_id")], [names.index("state")])
    if not {"_field", "_value", "_time"} <= set(names):
        return None
    import pandas as pd

    field, taken = names.index("_field"), _grouping(table, selection)
    keys = [at for at, name in enumerate(names) if name not in _INFLUX_ASIDE and at not in taken]
    frame = pd.DataFrame({at: table.columns[at] for at in {*keys, field}}).drop_duplicates()
    kinds = frame.groupby(field).nunique().max()
    tags = [at for at in keys if at != field and kinds[at] > 1]
    return LongLayout([*tags, field], [names.index("_value")])


def _by_its_rows(table: Table, selection: Selection) -> LongLayout | None:
    """A time, a name and a value, where the names run side by side and not one after another."""
    taken = _grouping(table, selection) | set(table.stated)
    rest = [at for at, name in enumerate(table.names) if at not in taken and not is_unnamed(name)]
    tags, values = _called(table, _TAG, rest)[:1], _called(table, _VALUE, rest)
    is_called_so = bool(tags) and len(values) == 1
    has_words = any(table.columns[at].dtype.kind in "OUST" for at in rest)
    plain = [at for at in rest if at not in _called(table, _ASIDE, rest)]
    if not (is_called_so or (has_words and len(plain) <= 4)):
        return None
    if not (clock := clock_columns(table, selection)):
        return None
    rest, plain = ([at for at in own if at not in clock] for own in (rest, plain))
    if not is_called_so:
        pair = rest if len(rest) == 2 else plain
        tags = [at for at in pair if is_text(table.columns[at])] if len(pair) == 2 else []
        values = [at for at in pair if at not in tags]
    if len(tags) != 1:
        return None
    found = LongLayout(tags, values, _stated(table, tags, selection).quality)
    first = table.columns[tags[0]][:200]
    if is_called_so and len(plain) == 2 and np.mean(first[1:] != first[:-1]) > _SHARED:
        return found
    try:
        groups = list(found.rows_by_tag(table).values())
    except InputError:  # too many to be tags
        return None
    if len(groups) < 2:
        return None
    times, numbers = times_in(table, clock).values, numbers_in(table.columns[values[0]])
    return found if _run_side_by_side(groups, times, None if is_called_so else numbers) else None


def _run_side_by_side(groups: list[Array], times: Array, values: Array | None) -> bool:
    """Each keeps time by itself, and they share times or take turns.

    Labels of one signal take turns too, so then the `values` must differ, if they are given.
    """
    steps = np.concatenate([np.diff(times[rows]) for rows in groups])
    if not len(steps) or max(np.mean(steps > 0), np.mean(steps < 0)) < 1 - _SHARED:
        return False
    if values is not None and len(steps) < len(times) / 2:
        return False
    if len(np.unique(times)) < (1 - _SHARED) * len(times):
        return True
    owners = np.zeros(len(times), int)
    for at, rows in enumerate(groups):
        owners[rows] = at
    turns = np.mean(np.diff(owners[np.argsort(times, kind="stable")]) != 0)
    is_sorted = max(np.mean(np.diff(times) >= 0), np.mean(np.diff(times) <= 0)) == 1
    if values is None:
        return not is_sorted or turns * (len(times) - 1) > len(groups)
    return bool(turns > _SHARED) and (not is_sorted or lie_apart([values[own] for own in groups]))


def lie_apart(samples: Sequence[Array]) -> bool:
    """Whether some two have no range in common, and more than their widths between them."""
    known = [own[np.isfinite(own)] for own in samples]
    ranges = np.array([np.quantile(own, [0.05, 0.95]) for own in known if len(own) > 2])
    if len(ranges) < 2:
        return False
    low, high = ranges[ranges[:, 1].argmin()], ranges[ranges[:, 0].argmax()]
    return bool(high[0] - low[1] > min(np.ptp(low), np.ptp(high)))


def pooling_notes(
    table: Table, run_column: int | None, roles: Roles, runs: Sequence[Array]
) -> list[str]:
    """Where the one signal of a table plainly comes from different sensors."""
    if len(roles.signals) > 1:
        return []
    [values] = roles.signals.values()
    if run_column is None:
        named = _called(table, _TAG, roles.words)
        found = [at for at in named if len(set(some_cells(table.columns[at]))) > 1]
    elif _called(table, _TAG, [run_column]) or lie_apart([values[rows] for rows in runs[:100]]):
        found = [run_column] * (len(runs) > 1)
    else:
        found = []
    return [
        f"{name} seems to tell different sensors apart, and their rows are pooled in one channel. "
        f"To make a channel of each, use --tags {name}"
        + (" in place of --run-column." if run_column is not None else ".")
        for name in map(table.label, found[:1])
    ]
