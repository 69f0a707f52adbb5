"""Dates, times of day and elapsed times that are written as text."""

import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import reduce
from typing import Any

import numpy as np

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.recording.cells import as_text, is_missing, some_cells
from samedyn.recording.stamps import split_stamps
from samedyn.recording.times import DAY, Times, from_datetimes

_TIME = r"\d+:\d\d?(?::\d\d?)?(?:[.,:]\d+)?(?: ?[AaPp][Mm])?"
_ELAPSED = rf"-?(?:\d+ days?,? \+?|\d+\.(?=\d\d:\d\d:))?{_TIME}|\d+ days?"  # Python, pandas, .NET
_DATE = (
    r"\d{1,4}[-/. ]\s?(?:\d{1,2}|[A-Za-z]{3,9})[-/. ]\s?\d{1,4}"
    r"|[A-Za-z]{3,9}\.? +\d{1,2},? \d{4}|(?:19|20)\d{6}"
)
_STAMP = (
    rf"^['\[]?(?:[A-Za-z]{{3,9}},? (?=\d\d? \w+ \d|[A-Za-z]))?(?P<date>{_DATE})"
    rf"(?:[-T_ ,:]+(?P<time>{_TIME}|\d\d[-.]?\d\d[-.]?\d\d(?:\.\d+)?))?"
    r" ?(?P<zone>[A-Z]{1,5})? ?(?P<offset>[-+]\d\d:?(?:\d\d)?)?\]?$"
)
_ISO = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?)?Z?"
_ISO_OFFSET = r"[-+]\d\d:\d\d"
_DOTTED_TIME = r"([01]?\d|2[0-3])\.[0-5]\d\.[0-5]\d"
_ORDERS = [
    *("%Y %m %d", "%Y%m%d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d"),
    *("%d %b %Y", "%d %B %Y", "%d %b %y", "%b %d %Y", "%B %d %Y", "%Y %b %d"),
]
_MIDNIGHT = timedelta(0)
_SECOND = np.timedelta64(1, "s")


def calendar_kind(column: Array) -> str | None:
    """Whether the column holds "date"s, times of "day", or "both"."""
    if column.dtype.kind in "mM":
        some = column[:1000]
        is_date = column.dtype.kind == "M" and (some == some.astype("datetime64[D]")).all()
        return "date" if is_date else "both"
    if column.dtype.kind in "if":  # as in 20240131
        some = column[:1000]
        return "date" if 19e6 < some.min() <= some.max() < 21e6 and from_digits(some) else None
    cells = some_cells(column) if column.dtype.kind in "OUST" else []
    cells = [cell for cell in cells if not is_missing(cell)]
    cells = cells[:: max(1, len(cells) // 20)]

    def are(pattern: str) -> bool:
        return sum(bool(re.fullmatch(pattern, cell)) for cell in cells) > 0.8 * len(cells)

    # 18.00.00 is a time; 18.03.04 may be a date, but no date holds a 00 or a 45.
    if are(_ELAPSED) or (are(_DOTTED_TIME) and re.search(r"\.(00|1[3-9]|[2-5]\d)\.", str(cells))):
        return "day"
    return "date" if are(_DATE) else "both" if are(_STAMP) else None


def from_digits(values: Array) -> Times | None:
    """Dates written as one number, as in 20240131 or 20240131093000."""
    import pandas as pd

    for digits, form in ((8, "%Y%m%d"), (12, "%Y%m%d%H%M"), (14, "%Y%m%d%H%M%S")):
        scale = 10 ** (digits - 4)
        if 1900 * scale < values.min() <= values.max() < 2100 * scale and not (values % 1).any():
            text = pd.Series(values.astype(np.int64).astype(str), dtype=object)
            dates = pd.to_datetime(text, format=form, errors="coerce")
            return None if dates.isna().any() else from_datetimes(dates.to_numpy())
    return None


def from_clock_digits(values: Array) -> Times | None:
    """Times of day written as one number, as in 93059 and then 93100."""
    some = values[:: max(1, len(values) // 1000)]
    if not 0 <= some.min() < 240_000 or not 100 <= some.max() < 240_000 or (some % 100 >= 60).any():
        return None
    hours, minutes = np.divmod(values // 100, 100)
    seconds = 3600 * hours + 60 * minutes + values % 100
    seconds += DAY * np.cumsum(np.diff(seconds, prepend=seconds[0]) < -DAY / 2)
    if len(values) < 20 or (minutes >= 60).any() or (values % 100 >= 60).any():
        return None
    as_clock, as_number = (np.abs(np.diff(each, 2)).sum() for each in (seconds, values))
    return Times(seconds, 1.0, _MIDNIGHT, is_local=True) if as_clock < as_number / 4 else None


def in_format(columns: list[Array], form: str) -> Times:
    """By the codes of strptime. Several columns are joined by spaces."""
    import pandas as pd

    if columns[0].dtype.kind == "M" and len(columns) == 1:
        return from_datetimes(columns[0])
    text = reduce(lambda left, right: left + " " + right, map(_as_strings, columns))
    try:
        if len(columns) == 1 and columns[0].dtype.kind != "O":  # a number has lost leading zeros
            text = text.str.zfill(len(datetime(2000, 1, 1).strftime(form)))
        dates = pd.to_datetime(text, format=form, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"The time format {form!r} cannot be used: {error}.") from None
    times = from_datetimes(dates.dt.tz_localize(None).to_numpy())
    if re.search("%[djcxYymbB]", form):
        if "%z" in form and isinstance(times.origin, datetime):
            return replace(times, origin=times.origin.replace(tzinfo=UTC), is_local=False)
        return times
    turns = np.cumsum(np.diff(times.values, prepend=times.values[0]) < -DAY / 2)
    return replace(times, values=times.values + DAY * turns, origin=_MIDNIGHT)


def from_text(columns: list[Array], unit: str, order: str | None = None) -> Times:
    """From one column, or from a date and its time of day. NaN where a cell is not understood.

    The `order` of day, month and year is taken if it reads as many rows as any.
    """
    kind = calendar_kind(columns[0])
    is_plain = kind == "both" and len(columns) == 1 and columns[0].dtype.kind == "O"
    if (
        is_plain
        and not is_iso_moment(columns[0][0])
        and (split := split_stamps(columns[0], _STAMP))
    ):
        return _dated(*split, order)
    text, *beside = (_as_strings(column) for column in columns)
    if kind == "day":
        return _elapsed(text, unit)
    if beside:
        text = text + " " + beside[0]
    times, offsets = _from_iso(text) or _from_any_stamp(text, order)
    if not offsets.any():
        return times
    shown = times.values if times.shown is None else times.shown
    return replace(times, values=times.values - offsets, shown=shown, is_local=False)


def is_iso_moment(cell: object) -> bool:
    """A date with its time of day, and with no offset."""
    return isinstance(cell, str) and ":" in cell and re.fullmatch(_ISO, cell) is not None


def _from_iso(text: Any) -> tuple[Times, Array] | None:
    """As `_from_any_stamp`, and several times quicker."""
    import pandas as pd

    if not re.fullmatch(rf"{_ISO}(?:{_ISO_OFFSET})?", text.iloc[0]):
        return None
    offsets = np.zeros(1)
    if re.fullmatch(_ISO_OFFSET, text.iloc[0][-6:]):
        text, ends = text.str[:-6], text.str[-6:]
        if not all(re.fullmatch(_ISO_OFFSET, end) for end in ends.unique()):
            return None
        offsets = _offsets(ends)
    dates = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True, cache=False)
    if dates.isna().any():
        return None
    return from_datetimes(dates.dt.tz_localize(None).to_numpy()), offsets


def _from_any_stamp(text: Any, order: str | None) -> tuple[Times, Array]:
    """The times as written, and their offsets from UTC in seconds."""
    parts = text.str.extract(_STAMP).fillna("")
    seconds = _seconds(parts["time"].replace("", "0:00:00"))
    codes, dates = parts["date"].factorize()
    return _dated(codes, list(dates), seconds, order), _offsets(parts["offset"])


def _as_strings(column: Array) -> Any:
    import pandas as pd

    if column.dtype.kind == "M":
        return pd.Series(np.datetime_as_string(column, "D"), dtype=object)
    if column.dtype.kind == "f":
        column = np.where(np.abs(column) < 1e18, column, 0).astype(int)
    if column.dtype.kind == "m":
        column = pd.Series(column).astype(object).to_numpy()
    cells = np.where(pd.isna(column), "", column.astype(object)).tolist()
    text = [(cell if isinstance(cell, str) else as_text(cell)).strip() for cell in cells]
    return pd.Series(text, dtype=object)


def _elapsed(text: Any, unit: str) -> Times:
    """A clock of the day, or a stopwatch, which may pass 24 hours."""
    is_short = text.iloc[0].count(":") == 1
    in_minutes = is_short and bool(re.search("[.,]", text.iloc[0]) or re.match(r"(?i)m.*:s", unit))
    seconds = _seconds(text, in_minutes)
    period = 3600.0 if in_minutes else DAY
    longest = np.nanmax(seconds, initial=0)
    if longest > period or in_minutes:
        is_clear = in_minutes or not is_short or unit.lower().startswith("h")  # 25:00 may be either
        turns = np.cumsum(np.diff(seconds, prepend=seconds[0]) < -0.9 * period)
        return Times(seconds + period * turns * (longest <= period), 1.0 if is_clear else None)
    turns = np.cumsum(np.diff(seconds, prepend=seconds[0]) < -DAY / 2)
    return Times(seconds + DAY * turns, 1.0, _MIDNIGHT, is_local=True)


def _seconds(text: Any, in_minutes: bool = False) -> Array:
    import pandas as pd

    if re.fullmatch(r"\d\d:\d\d:\d\d(\.\d+)?", text.iloc[0]):  # quicker, where it is enough
        times = pd.to_datetime("1970-01-01 " + text, format="ISO8601", errors="coerce", utc=True)
        if times.notna().all():
            return (times.dt.tz_localize(None).to_numpy() - np.datetime64(0, "s")) / _SECOND
    codes, cells = pd.factorize(text)
    return np.array([_seconds_of(cell, in_minutes) for cell in cells.tolist()])[codes]


_FIELDS = re.compile(
    r"(-)?(?:(\d+)(?: days?,? ?\+?|\.(?=\d\d:\d\d:)))?"
    r"(?:(\d\d(?=\d{4}\b)|\d+)[-:.]?(\d\d?)(?:(?:[-:]|\.(?=\d\d$)|)(\d\d?))?(?:[.,:](\d+))?)?"
    r" ?([AaPp])?[Mm]?"
)


def _seconds_of(cell: str, in_minutes: bool) -> float:
    if not cell or not (match := _FIELDS.fullmatch(cell)):
        return np.nan
    sign, days, first, second, third, fraction, half = match.groups("")
    if in_minutes and cell.count(":") == 1:
        first, second, third, fraction = "", first, second, third or fraction
    hours = int(first or 0) % 12 + 12 * (half in "Pp") if half else int(first or 0)
    rest = 3600 * hours + 60 * int(second or 0) + float(f"{third or 0}.{fraction}")
    if days:  # as in "-1 days +23:59:59"
        return DAY * int(sign + days) + rest
    return -rest if sign else rest


def _dated(codes: Array, cells: list[str], seconds: Array, known: str | None) -> Times:
    """By the order of day, month and year that reads every row and makes the fewest jumps."""
    import pandas as pd

    words = pd.Series([re.sub(r"\W+", " ", cell) for cell in cells], dtype=object)
    is_dotted = "." in cells[0]  # nobody who writes points puts the month first
    days = {
        order: pd.to_datetime(words, format=order, errors="coerce").to_numpy("datetime64[s]")
        for order in _ORDERS
        if not (is_dotted and order.startswith("%m"))
    }
    fewest = min(np.isnat(each).sum() for each in days.values())
    readings = {}
    for order, each in days.items():
        if np.isnat(each).sum() == fewest:
            found = from_datetimes(each[codes])
            readings[order] = replace(found, values=found.values + seconds, order=order)
    if known in readings:
        return readings[known]
    order = min(readings, key=lambda order: _disorder(readings[order].values))
    best = readings[order]
    rival = readings.get(order[3:5] + " " + order[:2] + order[5:])
    if rival is None or _disorder(rival.values)[0] > _disorder(best.values)[0]:
        return best
    if len(codes) < 2:
        return replace(best, order=None)
    if np.median(np.diff(rival.values)) != np.median(np.diff(best.values)):
        return replace(best, unit=None, order=None)
    # The step is clear and the date is not, so only the time of day is told.
    if len({cell for cell in cells if cell}) > 1:
        return best
    return replace(
        best, origin=best.origin if rival.origin == best.origin else _MIDNIGHT, order=None
    )


def _disorder(values: Array) -> tuple[int, float]:
    return int((np.diff(values) < 0).sum()), float(np.nan_to_num(abs(values[-1] - values[0])))


def _offsets(text: Any) -> Array:
    import pandas as pd

    def seconds(cell: str) -> float:
        digits = re.sub(r"\D", "", cell).ljust(4, "0")
        return (3600 * int(digits[:2]) + 60 * int(digits[2:])) * (-1 if cell[:1] == "-" else 1)

    codes, cells = pd.factorize(text)
    return np.array([seconds(cell) for cell in cells])[codes]
