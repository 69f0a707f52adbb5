"""Turning a column of any type into numbers or into times."""

import re
import warnings
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from samedyn.arguments import Array
from samedyn.errors import InputError

_TIME_OF_DAY = r"\d{1,3}:\d\d(:\d\d)?([.,]\d+)?( ?[AaPp][Mm])?"
_DATE = r"\d{1,4}[-/. ](\d{1,2}|[A-Za-z]{3,9})[-/. ]\d{2,4}|[A-Za-z]{3,9}\.? \d{1,2},? \d{4}"
_DECORATED_NUMBER = re.compile(r"[-+(<>]?\s?[$€£]?\s?-?\d[\d.,' ]*\s?([%$€£)-]|°?[A-Za-zµ/]{0,4})")
_TRUTH = {"true": "1", "false": "0"}


def as_numbers(column: Array) -> Array | None:
    """The column as floats, with NaN where a cell is no number; None if most cells are none."""
    if column.dtype.kind in "biuf":
        return column.astype(float, copy=False)
    if column.dtype.kind not in "OUST":
        return None
    import pandas as pd

    def convert(cells: Array) -> Array:
        text = pd.Series(cells, dtype=object).map(str, na_action="ignore").astype("string")
        text = text.str.strip().str.lower().str.replace("\N{MINUS SIGN}", "-").replace(_TRUTH)
        return pd.to_numeric(text, errors="coerce").to_numpy(float, na_value=np.nan)

    some = some_cells(column)
    if some and np.isnan(convert(np.array(some, dtype=object))).mean() > 0.8:
        return None
    return convert(column)


def some_cells(column: Array) -> list[str]:
    """A few hundred filled cells from all along the column, as text."""
    import pandas as pd

    filled = column[~pd.isna(column)]
    cells = (str(cell).strip() for cell in filled[:: max(1, len(filled) // 200)])
    return [cell for cell in cells if cell]


def decorated_number(column: Array) -> str | None:
    """An example, where the cells are numbers with something around them, such as 12%."""
    some = some_cells(column)
    is_decorated = len(set(some)) > 12 and all(map(_DECORATED_NUMBER.fullmatch, some))
    return some[0] if is_decorated else None


def calendar_kind(column: Array) -> str | None:
    """Whether the column holds "date"s, times of "day", or "both"."""
    if column.dtype.kind in "mM":
        return "both"
    some = some_cells(column)[:20] if column.dtype.kind in "OUT" else []
    if not some:
        return None
    if all(re.fullmatch(_TIME_OF_DAY, cell) for cell in some):
        return "day"
    if all(re.fullmatch(_DATE, cell) for cell in some):
        return "date"
    return "both" if all(re.match(_DATE, cell) for cell in some) else None


def calendar_seconds(
    columns: list[Array], rows: Array, name: str
) -> tuple[Array, datetime | timedelta | None, bool]:
    """Seconds past an origin, from a date, a time of day, or both; and if the date was clear."""
    import pandas as pd

    if columns[0].dtype.kind == "m":
        return columns[0] / np.timedelta64(1, "s"), None, True
    if columns[0].dtype.kind == "M":
        origin = columns[0][0].astype("datetime64[us]")
        return (columns[0] - origin) / np.timedelta64(1, "s"), origin.item(), True
    parts = [pd.Series(column, dtype="string").str.strip() for column in columns]
    text = parts[0].str.cat(parts[1:], sep=" ") if parts[1:] else parts[0]
    if " days " in str(text.iloc[0]):  # as pandas writes a duration
        return pd.to_timedelta(text, errors="coerce").dt.total_seconds().to_numpy(float), None, True
    text = text.str.replace(r"(:\d\d),(\d)", r"\1.\2", regex=True)
    is_time_of_day = len(columns) == 1 and calendar_kind(columns[0]) == "day"
    if is_time_of_day:
        text = "2000-01-01 " + text.str.replace(r"^(\d+:\d\d\.\d+)$", r"00:\1", regex=True)
    readings = [_seconds(text, format="ISO8601")]
    if np.isnan(readings[0][0]).sum() > text.isna().sum():
        readings += [_seconds(text, dayfirst=first) for first in (False, True)]
    # The right reading understands every row and has the fewest jumps.
    readings.sort(
        key=lambda r: (np.isnan(r[0]).sum(), (np.diff(r[0]) < 0).sum(), np.nanmax([0, *r[0][-1:]]))
    )
    best, origin = readings[0]
    if (unread := np.isnan(best) & text.notna().to_numpy()).any() and unread.mean() < 0.5:
        at = int(unread.argmax())
        raise InputError(
            f"{name}: the time {text.iloc[at]!r} in row {rows[at]} is not like the others. Repair "
            "it, cut the row with --rows, or leave the column out with --exclude."
        )
    if is_time_of_day:
        best = best + 86400 * np.append(0, np.cumsum(np.diff(best) < -43200))
        origin = origin and origin - datetime(2000, 1, 1)
    rivals = [t for t, _ in readings[1:] if len(t) > 1 and (np.diff(t) >= 0).all()]
    return best, origin, all(np.median(np.diff(t)) == np.median(np.diff(best)) for t in rivals)


def _seconds(text: Any, **options: Any) -> tuple[Array, Any]:
    import pandas as pd

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # pandas comments on each format that it tries
        times = pd.to_datetime(text, errors="coerce", utc=True, **options)
        first = pd.to_datetime(text.iloc[:1], errors="coerce", **options).iloc[0]
    seconds = (times - times.min()).dt.total_seconds().to_numpy(float, na_value=np.nan)
    if np.isnan(seconds[0]) or pd.isna(first):
        return seconds, None
    return seconds - seconds[0], first.tz_localize(None).to_pydatetime(warn=False)
