"""Units of time, as column names and headers spell them, and durations."""

import math
import re
from datetime import timedelta
from numbers import Real

from samedyn.errors import InputError

_WORDS = {
    1e-15: "fs femtosecond",
    1e-12: "ps picosecond",
    1e-9: "ns nsec nanos nanosec nanosecond",
    1e-6: "us μs μsec usec micros microsec microsecond mikrosekunden",
    1e-3: "ms msec millis millisec millisecond millisekunden",
    1.0: "s sec second sek sekunde sekunden seconde segundo secondi",
    60.0: "min minute minuten minuto",
    3600.0: "h hr hour std stunden heure hora",
    86400.0: "d day tage jour",
}
_SECONDS = {
    spelling: seconds
    for seconds, words in _WORDS.items()
    for word in words.split()
    for spelling in ([word, f"{word}s"] if len(word) > 2 or word == "hr" else [word])
}


def seconds_in(unit: str) -> float | None:
    """How long one `unit` is, as in "ms", "[Seconds]" or "days since 2000-01-01"."""
    words = re.findall(r"[^\s()\[\]]+", unit.casefold().partition(" since ")[0])
    words = [word.rstrip(".") for word in words if word != "in"]
    return _SECONDS.get(words[0]) if len(words) == 1 else None


def duration(name: str, value: object) -> float:
    """In seconds, from those, a `timedelta`, or text such as "1min" or "0.5 s"."""
    seconds = math.nan
    if isinstance(value, timedelta):
        seconds = value.total_seconds()
    elif isinstance(value, Real) and not isinstance(value, bool):
        seconds = float(value)
    elif isinstance(value, str) and (found := re.fullmatch(r"(\d*\.?\d+)? ?(\w+)", value.strip())):
        unit = 7 * 86400 if found[2] in ("w", "week", "weeks") else seconds_in(found[2])
        seconds = float(found[1] or 1) * (unit or math.nan)
    if not 0 < seconds < math.inf:
        raise InputError(
            f"{name} must be a duration such as 500ms, 10s, 1min, 2h or 1d; not {value!r}."
        )
    return seconds


def duration_words(seconds: float) -> str:
    """In the largest unit of which it is a whole number."""
    units = {"d": 86400, "h": 3600, "min": 60, "s": 1, "ms": 1e-3}
    whole = (
        unit
        for unit, size in units.items()
        if seconds >= size and round(seconds / size, 6) % 1 == 0
    )
    unit = next(whole, "s")
    return f"{seconds / units[unit]:g}{unit}"


def round_duration(seconds: float) -> float:
    """The nearest that a person would choose."""
    short = [digit * 10.0**power for power in range(-9, 1) for digit in (1, 2, 5)]
    long = [unit * count for unit in (1, 60) for count in (1, 2, 5, 10, 15, 20, 30)]
    hours = [3600 * count for count in (1, 2, 3, 4, 6, 12, 24, 168)]
    return float(min([*short, *long, *hours], key=lambda own: abs(math.log(own / seconds))))
