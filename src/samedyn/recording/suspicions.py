"""Signs that a column which was kept is not what it is taken for."""

import re

import numpy as np

from samedyn.arguments import Array

_LABEL = re.compile(
    r"\.?(?:label|class|target|anomaly|changepoint|fault|activity|subject|run|trial|chain|group)"
    r"(?:[\s_]?(?:id|number|no))?",
    re.IGNORECASE,
)
_SUMMARY = re.compile(
    r"((grand )?totals?|sum|summe|gesamt|mean|average|avg|mittelwert|median|std ?(dev)?):?",
    re.IGNORECASE,
)
_MARKERS = (-99, -99.9, -200, -999, -999.9, -999.25, -9999, -99999, 999, 999.9, 9999, 99999)
_OVERLOADS = (9.9e37, -9.9e37, 9.91e37)  # what SCPI instruments report for infinity and NaN


def summary_word(column: Array, rows: Array) -> str | None:
    """The word, if the last of `rows` alone is called a total or an average."""
    last = column[rows[-1]]
    is_summary = isinstance(last, str) and _SUMMARY.fullmatch(last.strip()) is not None
    return last if is_summary and np.count_nonzero(column[rows] == last) == 1 < len(rows) else None


def suspicions(name: str, values: Array) -> list[str]:
    """Signs that a column which was kept is not what it is taken for."""
    found = []
    head = values[:1000]
    if (head == np.floor(head)).all():
        changes = np.count_nonzero(np.diff(values))
        is_code = 0 < changes <= max(2, len(values) / 200) and len(values) > 50
        if _LABEL.fullmatch(name) or (is_code and not (values % 1).any()):
            found.append(f"{name} looks like a label, not a signal; see --exclude and --split-by.")
    if len(head) > 20 and (np.diff(head) > 0).all() and (np.diff(values) > 0).all():
        found.append(f"{name} only ever rises. If it is a clock or a counter, use --exclude.")
    for extreme in (values.min(), values.max()):
        if extreme in _MARKERS + _OVERLOADS and (rest := values[values != extreme]).size > 10:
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
