"""Which columns are clocks or counters. A name suggests it, and the values must bear it out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from samedyn.arguments import Array
from samedyn.recording.units import seconds_in

_TIME = r"time|times|zeit|temps|tiempo|tempo|tijd|tid|czas|время|时间|時間|date|datum|datetime"
_STAMP = r"timestamps?|stamp|zeitstempel|unixtime|epochtime"
_WHOLE_TIME = re.compile(
    rf"{_TIME}|{_STAMP}|t|ts|utc|xvalue|(?:time|seconds)?elapsed|seconds|secs?|millis|micros|ms|"
    r"(?:elapsed|sample|rel|relative|sim|simulation)time(?:fine)?"
)
_TIME_WORD = re.compile(
    rf"\w*(?:{_TIME}|{_STAMP})|t|ts|clock|unix|epoch|utc|elapsed|ticks?|datenum|m?jd"
)
_COUNTED = r"packet|sample|frame|row|record|rec|scan|line|time|seq|sequence|msg|message|data"
_NUMBERING = r"counter|count|cnt|index|idx|id|number|num|no|nr|#"
_WHOLE_COUNTER = re.compile(
    rf"(?:{_COUNTED})?(?:{_NUMBERING})|(?:{_COUNTED}|step|point)s?|"
    r"timestep|tick|epoch|iter|iteration|draw|n|i|k"
)
_COUNTER_WORD = re.compile(rf"{_NUMBERING}|seq|sequence|packet|record|frame|sample|scan")
_SHORT = r"rec|rcd|rn|sn|seq|sq|sa?mpl?|spl|i?dx|ind|cn?tr?|nr|no|num|nbr|lfd|pkt|frm|ln|ser|log|ev"
_ABBREVIATED_COUNTER = re.compile(rf"(?:{_SHORT})\w{{0,3}}|\w{{1,6}}(?:n[or]|num|nbr|id)")
_UNIT_AT_THE_END = re.compile(r"[(\[]([^)\]]*)[)\]]\s*$|/\s*(\w+)$")
_DATE_PARTS = {"year": "Y", "month": "m", "day": "d", "hour": "H", "minute": "M", "second": "S"}
_SHORT_DATE_PARTS = (
    "yyyy",
    "yy",
    "yr",
    "mon",
    "mo",
    "mm",
    "dd",
    "dy",
    "hh",
    "hr",
    "mn",
    "min",
    "ss",
)
_LEAST_OVERFLOW = 60_000
_HEAD_ROWS = 100_000


@dataclass(frozen=True)
class Name:
    """A column's name as lower-case words, apart from the unit that it states."""

    words: tuple[str, ...]
    unit: str

    @property
    def whole(self) -> str:
        return "".join(self.words)

    @property
    def is_time(self) -> bool:
        """Whether the name says nothing but "time"."""
        return _WHOLE_TIME.fullmatch(self.whole) is not None

    @property
    def is_stamp(self) -> bool:
        return re.search(rf"{_STAMP}|unix|epoch", self.whole) is not None


@lru_cache(maxsize=4096)
def parsed(name: str) -> Name:
    stated = _UNIT_AT_THE_END.search(name)
    rest, unit = (name[: stated.start()], stated[1] or stated[2] or "") if stated else (name, "")
    rest = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?<=\bt)(?=[A-Z][a-z])", " ", rest)  # camelCase
    words = [word for word in re.findall(r"[^\W\d_]+|\d+|#", rest.casefold()) if word != "in"]
    if not unit and len(words) > 1 and seconds_in(words[-1]):
        unit = words.pop()
    return Name(tuple(words), unit or next((w for w in words if w[1:] and seconds_in(w)), ""))


def is_time(name: str, unit: str, values: Array) -> bool:
    """`unit` is from a units row. A temperature called T and a reaction time stay signals."""
    found = parsed(name)
    has_time_word = any(map(_TIME_WORD.fullmatch, found.words))
    if not (found.is_time or has_time_word or seconds_in(found.unit or unit)):
        return False
    head = values[:_HEAD_ROWS]
    steps = np.diff(head[np.isfinite(head)])
    if not steps.any():
        return found.is_time and len(found.whole) > 2
    forward = np.mean(steps[steps != 0] > 0)
    if found.is_time and found.whole != "t":
        return bool(forward > 0.8 or found.whole.startswith("time"))
    usual = np.median(steps)
    is_even = usual != 0 and np.mean(np.abs(steps - usual) < 0.25 * abs(usual)) > 0.8
    if found.whole == "t":  # T (°C) may rise, but not like a clock
        return bool(is_even or (name[0] == "t" and np.mean(steps > 0) > 0.98))
    if found.is_stamp:
        return bool(forward > 0.8)
    is_temperature = "t" in found.words and not seconds_in(found.unit or unit)
    # A lap time starts again and again; a clock only when its register overflows.
    if is_temperature or ((steps < 0) & (steps > -_LEAST_OVERFLOW)).any() or forward < 0.98:
        return False
    return bool((has_time_word and np.count_nonzero(steps) > 20) or (is_even and steps.size > 4))


def is_counter(name: str, values: Array) -> bool:
    """Whole numbers that rise in equal steps, under a counter's name."""
    found = parsed(name)
    is_whole_name = _WHOLE_COUNTER.fullmatch(found.whole) is not None
    if not (is_whole_name or any(map(_COUNTER_WORD.fullmatch, found.words))):
        return False
    if (steps := _whole_steps(values)) is None:
        return False
    usual = np.median(steps)
    if usual == 0 and re.fullmatch(_COUNTED, found.whole):  # several rows to a frame or packet
        return bool(steps.min() == 0 and np.mean(steps == 1) > 0.02)
    if is_whole_name:
        return bool(usual > 0 and np.mean(steps == usual) > 0.6)
    return bool(np.mean(steps == 1) > 0.85)  # an encoder's count may rise evenly, but not by one


def is_record_number(name: str, values: Array, rows: Array) -> bool:
    """Beside a clock, an abbreviation will do for what rises by exactly 1 in nearly every row."""
    if not _ABBREVIATED_COUNTER.fullmatch(parsed(name).whole):
        return False
    steps = _whole_steps(values[rows])
    return steps is not None and bool(np.mean(steps == 1) > 0.95)


def is_date_part(name: str, header: Sequence[str]) -> bool:
    """An abbreviation counts only beside a year and a month: hr may be a heart rate."""
    if name.lower() in _DATE_PARTS:
        return True
    if name.lower() not in _SHORT_DATE_PARTS:
        return False
    others = {other.lower() for other in header}
    return bool(others & {"year", "yyyy", "yy", "yr"} and others & {"month", "mon", "mo", "mm"})


def date_format(header: Sequence[str]) -> str:
    """The codes of strptime for columns that hold a year, and each finer part down to some."""
    names = [name.lower() for name in header]
    is_a_date = set(names) == set(list(_DATE_PARTS)[: len(names)])
    return " ".join(f"%{_DATE_PARTS[name]}" for name in names) if is_a_date else ""


def is_unnamed(name: str) -> bool:
    return re.fullmatch(r"(unnamed: \d+|\.\.\.1)?", name.lower()) is not None  # pandas, R's readr


def counts_rows(values: Array) -> bool:
    steps = _whole_steps(values)
    return steps is not None and bool(np.mean(steps == 1) > 0.6 and np.mean(steps <= 0) < 0.02)


def names_rows(values: Array) -> bool:
    """Distinct whole numbers: what is left of an index once rows were filtered or shuffled."""
    head = values[:_HEAD_ROWS]
    return _whole_steps(head) is not None and head.min() >= 0 and len(np.unique(head)) == len(head)


def is_unnamed_clock(values: Array) -> bool:
    """Even steps, but for a few gaps, as no measured trend has."""
    if len(values) < 6 or not np.isfinite(values[:_HEAD_ROWS]).all():
        return False
    steps = np.diff(values[:_HEAD_ROWS])
    usual = np.median(steps)
    return bool(steps.min() > 0 and np.mean(np.abs(steps - usual) <= 0.01 * usual) > 0.95)


def _whole_steps(values: Array) -> Array | None:
    head = values[:_HEAD_ROWS]
    is_whole = len(head) > 2 and np.isfinite(head).all() and not (np.diff(head) % 1).any()
    return np.diff(head) if is_whole else None
