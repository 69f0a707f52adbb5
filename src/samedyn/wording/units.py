"""Values and times as an engineer would write them."""

from datetime import datetime, timedelta
from math import floor, log10

from samedyn.phrases import counted, rounded
from samedyn.recording.timeline import Time

_MOST_DIGITS = 10


def values(*numbers: float) -> list[str]:
    """All to the same decimals: three digits, or as many as it takes to tell them apart."""
    largest, gap = max(map(abs, numbers)), max(numbers) - min(numbers)
    if not largest:
        return ["0"] * len(numbers)
    if 0 < 100 * min(map(abs, numbers)) < largest and largest >= 100:
        return [rounded(number, 3) for number in numbers]
    leading = floor(log10(largest))
    digits = min(max(3, leading - floor(log10(gap)) + 2 if gap else 6), _MOST_DIGITS)
    if not -5 < leading < 9 or not gap:
        return [f"{number:.{digits}g}" for number in numbers]
    return [f"{number:z,.{max(0, digits - leading - 1)}f}" for number in numbers]


def deviations(size: float) -> str:
    return f"{rounded(size)} sd"


def in_rows(count: int | None) -> str:
    return counted(count or 0, "row")


def subject(channel: str | None) -> str:
    """A bare number would not read as a name."""
    return f"channel {channel}" if str(channel).isdecimal() else str(channel)


def moments(first: Time, last: Time, with_date: bool) -> tuple[str, str]:
    """Two days always have their dates. Fractions are given only for a brief span."""
    if isinstance(first, datetime) and isinstance(last, datetime):
        if first.time() == last.time() == datetime.min.time():
            return f"{first:%Y-%m-%d}", f"{last:%Y-%m-%d}"
        is_brief = last - first < timedelta(seconds=10) and first.microsecond + last.microsecond
        precision = "milliseconds" if is_brief else "seconds"
        if first.date() == last.date() and not with_date:
            return first.time().isoformat(precision), last.time().isoformat(precision)
        return first.isoformat(" ", precision), last.isoformat(" ", precision)
    if isinstance(first, timedelta) and isinstance(last, timedelta):
        return _of_the_day(first), _of_the_day(last)
    start, stop = values(first, last)  # type: ignore[arg-type]
    return f"{start} s", f"{stop} s"


def _of_the_day(time: timedelta) -> str:
    minutes, seconds = divmod(int(time.total_seconds()), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"


def span(rows: tuple[int, int], times: tuple[Time, Time] | None, with_date: bool = True) -> str:
    """By the clock where there is one, and in rows as `--rows` takes them."""
    start, stop = rows
    if stop - start == 1:
        return f"at {moments(*times, with_date)[0]} (row {start})" if times else f"at row {start}"
    if times:
        return "between {} and {} (rows {}:{})".format(*moments(*times, with_date), start, stop)
    return f"in rows {start}:{stop}"


def when(row: int, time: Time | None, with_date: bool = True) -> str:
    return (
        span((row, row + 1), None) if time is None else f"at {clock(time, with_date)} (row {row})"
    )


def clock(time: Time, with_date: bool) -> str:
    if with_date and isinstance(time, datetime):
        return time.isoformat(" ", "milliseconds" if time.microsecond else "seconds")
    return moments(time, time, with_date)[0]


def spans_days(first: Time | None, last: Time | None) -> bool:
    return (
        isinstance(first, datetime) and isinstance(last, datetime) and first.date() != last.date()
    )
