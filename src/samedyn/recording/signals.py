"""Which columns of a table are signals, and which only number or describe its rows."""

import re

import numpy as np

from samedyn.arguments import Array

# The whole name must match: X097_DE_time is a vibration signal.
_UNIT = r"(?:[\s_]*[(\[]\s*(?P<bracketed>[^)\]]*?)\s*[)\]]|[\s_/]+(?:in[\s_])?(?P<bare>{}))?"
SECONDS_PER_UNIT = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1.0),
    **dict.fromkeys(["ms", "msec", "millis", "milliseconds"], 1e-3),
    **dict.fromkeys(["us", "µs", "μs", "usec", "micros", "microseconds"], 1e-6),
    **{"ns": 1e-9, "nanoseconds": 1e-9, "ps": 1e-12, "fs": 1e-15},
    **dict.fromkeys(["min", "minutes"], 60.0),
    **dict.fromkeys(["h", "hr", "hours"], 3600.0),
    **dict.fromkeys(["d", "days"], 86400.0),
}
_TIME = re.compile(
    r"(?P<word>t|time|times|zeit|temps|tiempo|time[\s_]?stamps?|date|date[\s_]?time|ts|utc|x_value|"
    r"(?:elapsed|sample|unix|epoch|rel|relative|sim|simulation)[\s_]?time(?:[\s_]?fine)?|"
    r"time[\s_]?elapsed|seconds[\s_]?elapsed|elapsed|seconds|secs?|millis|micros|ms)"
    + _UNIT.format("|".join(SECONDS_PER_UNIT)),
    re.IGNORECASE,
)
_COUNTER = re.compile(
    r"\.?(?:(?:packet|sample|frame|row|record|scan|time)[\s_]?)?"
    r"(?:counter|count|index|idx|id|number|no\.?|nr\.?|#)|"
    r"\.?(?:sample|frame|row|record|scan|(?:time)?step|tick|seq|epoch|iter|iteration|draw|n|i|k)|"
    r"unnamed: \d+|",
    re.IGNORECASE,
)
_LABEL = re.compile(
    r"\.?(?:label|class|target|anomaly|changepoint|fault|activity|subject|run|trial|chain|group)"
    r"(?:[\s_]?(?:id|number|no))?",
    re.IGNORECASE,
)
_MARKERS = (-99, -99.9, -200, -999, -999.9, -999.25, -9999, -99999, 999, 999.9, 9999, 99999)
_HEAD_ROWS = 100_000


def is_time(name: str, values: Array) -> bool:
    """Named as a time and running forward, so that a temperature called T stays a signal."""
    return _TIME.fullmatch(name) is not None and _runs_forward(name, values)


def seconds_per_unit(name: str) -> float | None:
    """The unit that a time column's name states; None if it states none."""
    match = _TIME.fullmatch(name)
    unit = match and (match["bracketed"] or match["bare"] or re.split(r"[\s_]", match["word"])[0])
    return SECONDS_PER_UNIT.get(unit.lower()) if unit else None


def _runs_forward(name: str, values: Array) -> bool:
    head = values[:_HEAD_ROWS]
    steps = np.diff(head[np.isfinite(head)])
    if steps.size == 0 or not steps.any():
        return len(name) > 2 and steps.size == 0
    if re.match(r"t\b|t_", name, re.IGNORECASE):  # T (°C) may rise, but not like a clock
        usual = np.median(steps)
        is_even = usual != 0 and np.mean(np.abs(steps - usual) < 0.25 * abs(usual)) > 0.8
        return bool(is_even or (name[0] == "t" and np.mean(steps > 0) > 0.98))
    return bool(np.mean(steps[steps != 0] > 0) > 0.8 or name.lower().startswith("time"))


def is_counter(name: str, values: Array) -> bool:
    """Whole numbers that rise in equal steps, under a counter's name or under none."""
    steps = np.diff(values[:_HEAD_ROWS])
    if not _COUNTER.fullmatch(name) or steps.size < 2 or not np.isfinite(steps).all():
        return False
    if (steps % 1).any():
        return False
    usual = np.median(steps)
    if not name or name.lower().startswith("unnamed"):
        return bool(usual == 1 and np.mean(steps == 1) > 0.6 and np.mean(steps <= 0) < 0.02)
    return bool(usual > 0 and np.mean(steps == usual) > 0.6)


def is_unnamed_clock(values: Array) -> bool:
    """Even steps, but for a few gaps, as no measured trend has."""
    if len(values) < 6 or not np.isfinite(values[:_HEAD_ROWS]).all():
        return False
    steps = np.diff(values[:_HEAD_ROWS])
    usual = np.median(steps)
    return bool(steps.min() > 0 and np.mean(np.abs(steps - usual) <= 0.01 * usual) > 0.95)


def suspicions(name: str, values: Array) -> list[str]:
    """Signs that a column which was kept is not what it is taken for."""
    found = []
    head = values[:1000]
    if not (head % 1).any():
        changes = np.count_nonzero(np.diff(values))
        is_code = 0 < changes <= max(2, len(values) / 200) and len(values) > 50
        if _LABEL.fullmatch(name) or (is_code and not (values % 1).any()):
            found.append(f"{name} looks like a label, not a signal; see --exclude and --split-by.")
    if len(head) > 20 and (np.diff(head) > 0).all() and (np.diff(values) > 0).all():
        found.append(f"{name} only ever rises. If it is a clock or a counter, use --exclude.")
    for extreme in (values.min(), values.max()):
        if extreme in _MARKERS and (rest := values[values != extreme]).size > 10:
            count = len(values) - len(rest)
            if (
                np.abs(rest - extreme).min() > np.ptp(np.quantile(rest, [0.4, 0.6])) > 0
                and count > 1
            ):
                found.append(
                    f"{extreme:g} looks like a marker for missing values, but was read as a "
                    f"number. If it is one, use --missing-value {extreme:g}."
                )
    return found
