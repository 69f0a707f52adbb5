"""Turning a column of any type into numbers."""

import re
from threading import RLock

import numpy as np

from samedyn.arguments import Array

# pandas and xarray swap the process's warning filters as they work. Two threads that do so at
# once restore each other's, and leave warnings silenced for good.
PANDAS_LOCK = RLock()

# What historians and home automation write in place of a value.
OUTAGES = frozenset(
    [
        "bad input",
        "bad value",
        "bad quality",
        "i/o timeout",
        "comm fail",
        "no data",
        "pt created",
        "calc failed",
        "scan off",
        "intf shut",
        "not connect",
        "out of serv",
        "unavailable",
    ]
)
MISSING = frozenset(["", "na", "n/a", "nan", "-nan", "null", "none", "#n/a", "<na>", *OUTAGES])
SPREADSHEET_ERROR = (
    r"#(?:N/A|NV\b|DIV/0|VALUE!|WERT!|REF!|BEZUG!|NUM!|ZAHL!|NAME\?|NULL!|SPILL!|CALC!)"
)

_DECORATED_NUMBER = re.compile(r"[-+(<>]?\s?[$€£]?\s?-?\d[\d.,' ]*\s?([%$€£)-]|°?[A-Za-zµ/]{0,4})")
_MOST_OUTAGE_WORDS = 8
_TRUTH = {"true": "1", "false": "0"}


def as_numbers(column: Array) -> Array | None:
    """The column as floats, with NaN where a cell is no number; None if it is not of numbers."""
    return None if column.dtype.kind not in "biufOUST" or is_text(column) else numbers_in(column)


def is_text(column: Array) -> bool:
    """Whether most cells are words. A few words beside measured values are outages, however
    often they stand there."""
    if column.dtype.kind not in "OUST":
        return False
    import pandas as pd

    some = np.array([cell for cell in some_cells(column) if not is_missing(cell)], dtype=object)
    words = some[np.isnan(numbers_in(some))]
    if len(words) <= 0.8 * len(some):
        return False
    if len(set(words)) > _MOST_OUTAGE_WORDS:
        return True
    numbers = numbers_in(pd.unique(column.astype(object, copy=False)))
    numbers = numbers[np.isfinite(numbers)]
    return len(numbers) < (3 if (numbers % 1).any() else 10)


def numbers_in(column: Array) -> Array:
    """NaN where a cell is no number."""
    if column.dtype.kind in "biuf":
        return column.astype(float, copy=False)
    if column.dtype.kind not in "OUST":
        return np.full(len(column), np.nan)
    import pandas as pd

    def converted(cells: Array) -> Array:
        found = pd.to_numeric(pd.Series(cells, dtype=object), errors="coerce")
        return np.array(found.to_numpy(float, na_value=np.nan))

    cells = column.astype(object, copy=False)
    kind = pd.api.types.infer_dtype(cells)
    is_simple = kind in ("string", "floating") or set(map(type, cells)) <= {str, float, int}
    values = converted(cells) if is_simple else np.full(len(cells), np.nan)
    if (is_odd := np.isnan(values)).any():
        codes, odd = pd.factorize(cells[is_odd])
        words = (as_text(cell).strip().lower().replace("\N{MINUS SIGN}", "-") for cell in odd)
        values[is_odd] = converted(np.array([*(_TRUTH.get(w, w) for w in words), ""], object))[
            codes
        ]
    return values


def as_label(cell: object) -> str:
    word = as_text(cell).strip()
    return word.removesuffix(".0") if word.lstrip("-").replace(".", "", 1).isdecimal() else word


def as_text(cell: object) -> str:
    return cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING or (cell[0] == "#" and bool(re.match(SPREADSHEET_ERROR, cell)))


def is_a_word(cell: object) -> bool:
    """Text that does not stand for a missing value."""
    return isinstance(cell, str) and not is_missing(cell.strip())


def some_cells(column: Array) -> list[str]:
    """A few hundred filled cells from all along the column, as text."""
    import pandas as pd

    spread = column[:: max(1, len(column) // 200)]
    if pd.isna(spread).any():
        filled = column[~pd.isna(column)]
        spread = filled[:: max(1, len(filled) // 200)]
    return [cell for cell in (as_text(cell).strip() for cell in spread) if cell]


def decorated_number(column: Array) -> str | None:
    """An example, where the cells are numbers with something around them, such as 12%."""
    some = some_cells(column)
    is_decorated = len(set(some)) > 12 and all(map(_DECORATED_NUMBER.fullmatch, some))
    return some[0] if is_decorated else None
