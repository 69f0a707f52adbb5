"""A table as it was found, and the caller's choices about how to read it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from fnmatch import fnmatchcase
from typing import Any

from samedyn.arguments import Array, numbers, one_of, positive
from samedyn.errors import InputError
from samedyn.phrases import listing
from samedyn.recording.angles import Angles, period_by_unit, stated_periods
from samedyn.recording.recording import MOST_CHANNELS, channel_key, looks_transposed, numbered

Columns = str | int | Sequence[str | int] | None
HEAD_ROWS = 100_000
MOST_COLUMNS = 10 * MOST_CHANNELS
TIME, INDEX = "time", "counter or index"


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

    @property
    def names(self) -> Sequence[str]:
        return self.header or numbered(len(self.columns))

    def label(self, index: int) -> str:
        return (self.header and self.header[index]) or str(index + 1)  # type: ignore[return-value]

    def unit(self, index: int) -> str:
        return self.units[index] if self.units else ""

    @property
    def rows(self) -> int:
        if self.stored is not None:
            return int(self.stored.shape[0])
        return len(self.columns[0]) if self.columns else 0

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
        raise InputError(f"{name} has {columns:,} columns; the limit is {MOST_COLUMNS:,}.")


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
    is_file: bool = True
    window: slice = field(init=False)

    def __post_init__(self) -> None:
        one_of("missing", self.missing, ("error", "split"))
        if self.rate is not None:
            positive("rate", self.rate)
        stated_periods(self.angles)
        object.__setattr__(self, "window", _as_slice(self.rows))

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
