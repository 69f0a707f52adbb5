"""A time column as seconds, and what the numbers in one count."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np

from samedyn.arguments import Array
from samedyn.recording.names import Name
from samedyn.recording.units import seconds_in

DAY = 86400.0

_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Programs that count days: the range of their numbers in our era, and one number with its date.
_DAY_COUNTS = {
    "a spreadsheet's day numbers": (30_000, 60_000, 25_569),
    "MATLAB's day numbers": (720_000, 750_000, 719_529),
    "Julian days": (2_440_000, 2_470_000, 2_440_587.5),
}
_LOGGING_STEPS = np.array(
    [
        *(0.01, 0.02, 0.05, 0.1, 0.2, 0.25, 0.5, 1, 2, 3, 4, 5, 6, 10, 15, 20, 30),
        *(60 * minutes for minutes in (1, 2, 3, 5, 10, 15, 20, 30, 60, 120, 240)),
    ]
)
_LONG_STEPS = 3600 * np.array([1 / 3, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 24, 48, 72])


@dataclass(frozen=True)
class Times:
    """`values` count `unit` seconds each, if that is known, from `origin`, if there is one.

    `shown` are the seconds past the origin on the user's clock, where that jumps and time does
    not. A clock that `is_local` may be set back for winter without saying so. `order` is that of
    day, month and year, where the dates have shown it.
    """

    values: Array
    unit: float | None = 1.0
    origin: datetime | timedelta | None = None
    shown: Array | None = None
    is_local: bool = False
    notes: Sequence[str] = ()
    order: str | None = None

    def at(self, rows: Array | slice) -> "Times":
        shown = None if self.shown is None else self.shown[rows]
        return replace(self, values=self.values[rows], shown=shown)


def from_datetimes(column: Array, zone: Any = None) -> Times:
    """With a `zone`, the column is in UTC and the user's clock is that zone's."""
    if column.dtype.kind == "m":
        return Times(column / np.timedelta64(1, "s"))
    if np.datetime_data(column.dtype)[0] in "YM":
        column = column.astype("datetime64[D]")
    wall = column
    if zone is not None:
        import pandas as pd

        wall = pd.DatetimeIndex(column, tz="UTC").tz_convert(zone).tz_localize(None).to_numpy()
    midnight = wall[np.argmin(np.isnat(wall))].astype("datetime64[D]")
    origin = midnight.astype("datetime64[s]").item()
    values = (column - midnight) / np.timedelta64(1, "s")
    shown = None if zone is None else (wall - midnight) / np.timedelta64(1, "s")
    if not isinstance(origin, datetime):  # missing, or outside the years 1 to 9999
        return Times(values)
    return Times(values, 1.0, origin, shown, is_local=zone is None)


def from_model_dates(column: Array) -> Times:
    """cftime's dates, in calendars that lack leap years or have 360 days."""
    values = np.array([(date - column[0]).total_seconds() for date in column])
    try:
        dates = [datetime.fromisoformat(date.isoformat()) for date in column]
    except ValueError:  # 30 February
        return Times(values)
    return Times(values, 1.0, dates[0], np.array([(d - dates[0]).total_seconds() for d in dates]))


def from_numbers(values: Array, name: Name, stated: str) -> Times:
    """In the unit that the name or the `stated` one gives, or else that the values show."""
    first = values[np.argmax(np.isfinite(values))]
    unit = seconds_in(name.unit) or seconds_in(stated)
    # Ticks since a device was switched on can be as large as Unix time, but not their steps.
    step = _usual_step(values)
    scales = [each for each in (1e-9, 1e-6, 1e-3, 1.0) if _is_plausible(step * each)]
    for scale in [unit] if unit else scales:
        if 1e9 < first * scale < 2.2e9 and (scale < 1 or unit or name.is_stamp or name.is_time):
            return Times(values, scale, _UNIX_EPOCH)
        if 1e9 < first * scale < 4e9 and (scale < 1 or name.is_stamp):  # LabVIEW counts from 1904
            return Times(values, scale)
    for kind, (low, high, at_unix_epoch) in _DAY_COUNTS.items():
        is_dated = name.whole.endswith(("date", "datetime", "datenum", "datum", "jd"))
        if low < first < high and not unit and (is_dated or _is_usual_in_days(step)):
            seconds = np.round((values - at_unix_epoch) * DAY, 3)
            origin = None if name.whole.endswith("mjd") else datetime(1970, 1, 1)
            return Times(seconds, 1.0, origin, None, True, [f"Times were read as {kind}."])
    if unit or name.unit or stated or 30_000 < first < 60_000:  # days, or seconds since midnight
        return Times(values, unit)
    is_plain = name.whole in ("t", "time", "times", "xvalue")
    return Times(values, 1.0 if is_plain or (np.nan_to_num(values[:100]) % 1).any() else None)


def _usual_step(values: Array) -> float:
    steps = np.diff(values[:1000])
    steps = steps[steps > 0]
    return float(steps[steps < 1.5 * np.median(steps)].mean()) if steps.size else 0.0


def _is_plausible(seconds: float) -> bool:
    return seconds < 950 or seconds > 6 * DAY or bool(np.isclose(seconds, _LONG_STEPS, 0.02).any())


def _is_usual_in_days(step: float) -> bool:
    """A step of 0.000694444 is a minute in days, and nothing that one would choose in seconds."""
    return bool(np.isclose(step * DAY, _LOGGING_STEPS, rtol=2e-3, atol=0).any())
