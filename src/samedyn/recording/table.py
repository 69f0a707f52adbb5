"""A table as it was found, and the caller's choices about how to read it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from samedyn.arguments import Array, numbers, one_of, positive
from samedyn.errors import InputError
from samedyn.phrases import listing
from samedyn.recording.angles import Angles, period_by_unit, stated_periods
from samedyn.recording.cells import as_label
from samedyn.recording.conditions import Condition, Where, conditions_of
from samedyn.recording.recording import MOST_CHANNELS, channel_key, looks_transposed, numbered
from samedyn.recording.times import Times
from samedyn.recording.units import duration

Columns = str | int | Sequence[str | int] | None
HEAD_ROWS = 100_000
_MOST_GROUPS = 10_000
MOST_COLUMNS = 10 * MOST_CHANNELS
TIME, INDEX, NOT_SELECTED = "time", "counter or index", "not selected"
Duration = str | float | timedelta | None


@dataclass(frozen=True)
class Table:
    """Columns of any type. A table too large to load holds its first rows, and `stored` all.

    The fields from `step` on are what the format itself says about the rows and columns.
    """

    name: str
    columns: list[Array]
    header: Sequence[str] | None = None
    units: Sequence[str] | None = None
    notes: Sequence[str] = ()
    stored: Any = None
    step: float | None = None
    start: datetime | timedelta | None = None
    breaks: Sequence[int] = ()  # rows at which the recording started anew
    markers: Sequence[float] = ()  # numbers that stand for a missing value
    stated: Mapping[int, str] = field(default_factory=dict)  # why a column is no signal
    zones: Mapping[int, Any] = field(default_factory=dict)  # of the columns of dates in UTC
    angles: Mapping[int, float] = field(default_factory=dict)  # periods of columns that wrap
    is_upright: bool = False  # known to have time down its columns
    times: Times | None = None  # where they have been read; the `clock` then holds places in them
    clock: Sequence[int] = ()
    time_format: str | None = None
    remarks: Sequence[str] = ()  # on these very rows, where they are a part of a stream
    states: Sequence[int] = ()  # columns of text that are channels without being asked for
    decided: Mapping[str, Any] = field(default_factory=dict)  # options that were found, not given

    @property
    def names(self) -> Sequence[str]:
        return self.header or numbered(len(self.columns))

    def label(self, index: int) -> str:
        return (self.header and self.header[index]) or str(index + 1)  # type: ignore[return-value]

    def unit(self, index: int) -> str:
        return self.units[index] if self.units and index < len(self.units) else ""

    @property
    def rows(self) -> int:
        if self.stored is not None:
            return int(self.stored.shape[0])
        return len(self.columns[0]) if self.columns else 0

    def between(self, start: int, stop: int) -> "Table":
        """Of the rows in memory."""
        breaks = [row - start for row in self.breaks if start <= row < stop]
        columns = [column[start:stop] for column in self.columns]
        return replace(self, columns=columns, breaks=breaks, stored=None)

    def has(self, wanted: str | int) -> bool:
        with suppress(NoSuchColumn):
            return bool(self.find([wanted]))
        return False

    def excluded(self, items: Columns) -> tuple[set[int], list[str]]:
        """A column that this table lacks is only noted, since another file may have it."""
        with suppress(NoSuchColumn):
            return set(self.find(items)), []
        each = items.split(",") if isinstance(items, str) else np.atleast_1d(items).tolist()  # type: ignore[arg-type]
        notes = [f"There is no column {item!r} to exclude." for item in each if not self.has(item)]
        return set(self.find([item for item in each if self.has(item)])), notes

    def find(self, wanted: Columns) -> dict[int, bool]:
        """The columns meant by names, patterns or 1-based numbers, and if each was named itself."""
        if wanted is None:
            return {}
        keys = [channel_key(name) for name in self.names]
        if isinstance(wanted, str) and channel_key(wanted) not in keys:
            wanted = wanted.split(",")
        found: dict[int, bool] = {}
        for item in map(str, [wanted] if isinstance(wanted, str | int) else wanted):
            key = channel_key(item)
            exact = [i for i, name in enumerate(self.names) if name == item.strip()]
            exact = exact or [i for i, other in enumerate(keys) if other == key]
            if not exact and key.isdecimal() and 1 <= int(key) <= len(keys):
                exact = [int(key) - 1]
            matches = exact or [i for i, other in enumerate(keys) if fnmatchcase(other, key)]
            if not matches:
                raise NoSuchColumn(
                    f"{self.name} has no column {item.strip()!r}. Its {len(keys)} columns are "
                    f"{listing(self.names, 40)}."
                )
            found |= {index: bool(exact) or found.get(index, False) for index in matches}
        return found

    def find_one(self, wanted: str | int) -> int:
        found = self.find([wanted])
        if len(found) > 1:
            raise InputError(f"{self.name}: {wanted!r} matches more than one column.")
        return next(iter(found))

    def periods(self, angles: Angles) -> dict[int, float]:
        """Of the columns that wrap, by the format's word or the caller's."""
        found = dict(self.angles)
        for item, period in stated_periods(angles).items():
            for at in self.find([item]):
                found[at] = period or found.get(at) or period_by_unit(self.label(at), self.unit(at))
        return found


def stacked(parts: Sequence[Table]) -> Table:
    """Consecutive parts of one table."""
    if len(parts) == 1:
        return parts[0]
    starts = np.cumsum([0, *(part.rows for part in parts)]).tolist()
    breaks = [
        start + row for start, part in zip(starts, parts, strict=False) for row in part.breaks
    ]
    columns = [end_to_end(own) for own in zip(*(part.columns for part in parts), strict=True)]
    return replace(parts[0], columns=columns, breaks=breaks)


def end_to_end(parts: Sequence[Array]) -> Array:
    """Where some parts of a column are dates and others are not, the dates become text."""
    if len({part.dtype.kind == "M" for part in parts}) > 1:
        parts = [
            np.where(np.isnat(part), None, part.astype(str)) if part.dtype.kind == "M" else part  # type: ignore[call-overload]
            for part in parts
        ]
    return np.concatenate(parts)


def groups_of(table: Table, column: int | None, rows: Array) -> dict[str, Array]:
    """`rows` by their value in `column`, in order of first appearance."""
    if column is None:
        return {"": rows}
    import pandas as pd

    codes, values = pd.factorize(table.columns[column][rows])
    words = [as_label(value) for value in values]
    if (unlabelled := np.append([not word for word in words], True)[codes]).any():
        row = rows[unlabelled.argmax()]
        raise InputError(f"{table.name}: row {row} has no {table.label(column)}.")
    if len(values) > min(_MOST_GROUPS, max(2, len(rows) // 2)):
        raise InputError(
            f"{table.name}: {table.label(column)} has {len(values):,} values, too many to group by."
        )
    merged, labels = pd.factorize(np.array(words, dtype=object))
    return {label: rows[merged[codes] == code] for code, label in enumerate(labels)}


def as_index(rows: Array) -> Array | slice:
    """Rising rows as a slice where they are consecutive, since that copies nothing."""
    return slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] == len(rows) - 1 else rows


def require_plausible_shape(name: str, rows: int, columns: int, is_settled: bool) -> None:
    """`is_settled` says whether it is known which way time runs."""
    if not is_settled and looks_transposed(rows, columns):
        raise InputError(
            f"{name} has {rows:,} rows of {columns:,} columns, so time seems to run along its "
            "rows. Use --transpose if so, or --no-transpose if not."
        )
    if columns > MOST_COLUMNS:
        raise InputError(
            f"{name} has {columns:,} columns; the limit is {MOST_COLUMNS:,}. If time runs along "
            "its rows, use --transpose."
        )


class NoSuchColumn(InputError):
    """Raised where a name, pattern or number matches nothing."""


@dataclass(frozen=True, kw_only=True)
class Selection:
    """The options of `read` that apply to every format."""

    columns: Columns = None
    exclude: Columns = None
    rows: slice | str | None = None
    rate: float | None = None
    time_column: str | int | None = None
    missing: str = "error"
    missing_value: float | Sequence[float] | None = None
    transpose: bool | None = None
    run_column: str | int | None = None
    split_by: str | int | None = None
    angles: Angles = None
    tags: Columns = None
    every: Duration = None
    hold: Duration = None
    where: Where = None
    time_format: str | None = None
    is_file: bool = True
    window: slice = field(init=False)
    step: float | None = field(init=False)
    hold_seconds: float | None = field(init=False)
    conditions: Sequence[Condition] = field(init=False)

    def __post_init__(self) -> None:
        one_of("missing", self.missing, ("error", "split"))
        if self.rate is not None:
            positive("rate", self.rate)
        stated_periods(self.angles)
        if self.time_format is not None and "%" not in str(self.time_format):
            raise InputError(
                "time_format takes the codes of strptime, as in '%d/%m/%Y %H:%M'; not "
                f"{self.time_format!r}."
            )
        vars(self).update(
            window=_as_slice(self.rows),
            step=None if self.every is None else duration("every", self.every),
            hold_seconds=None if self.hold is None else duration("hold", self.hold),
            conditions=conditions_of(self.where),
        )

    @property
    def rate_step(self) -> float | None:
        return self.rate and 1 / self.rate

    @property
    def grouping(self) -> list[str | int]:
        return [column for column in (self.run_column, self.split_by) if column is not None]

    @property
    def markers(self) -> Array:
        return numbers([] if self.missing_value is None else self.missing_value, "missing_value")


def _as_slice(rows: slice | str | None) -> slice:
    try:
        if isinstance(rows, str):
            start, stop = (int(end) if end.strip() else None for end in rows.split(":"))
            return slice(start, stop)
        if rows is None or rows.indices(1)[2] == 1:
            return rows or slice(None)
    except (ValueError, TypeError, AttributeError):
        pass
    raise InputError(f"rows must be START:STOP, such as 100:5000, 160: or :-10; not {rows!r}.")
