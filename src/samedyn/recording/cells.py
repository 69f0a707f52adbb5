"""Turning a column of any type into numbers."""

import re
from threading import RLock

import numpy as np

from samedyn.arguments import Array

# pandas and xarray swap the process's warning filters as they work. Two threads that do so at
# once restore each other's, and leave warnings silenced for good.
PANDAS_LOCK = RLock()

MISSING = frozenset(["", "na", "n/a", "nan", "-nan", "null", "none", "#n/a", "<na>"])
SPREADSHEET_ERROR = (
    r"#(?:N/A|NV\b|DIV/0|VALUE!|WERT!|REF!|BEZUG!|NUM!|ZAHL!|NAME\?|NULL!|SPILL!|CALC!)"
)

_DECORATED_NUMBER = re.compile(r"[-+(<>]?\s?[$€£]?\s?-?\d[\d.,' ]*\s?([%$€£)-]|°?[A-Za-zµ/]{0,4})")
_TRUTH = {"true": "1", "false": "0"}


def as_numbers(column: Array) -> Array | None:
    """The column as floats, with NaN where a cell is no number; None if most cells are words."""
    if column.dtype.kind in "biuf":
        return column.astype(float, copy=False)
    if column.dtype.kind not in "OUST":
        return None
    import pandas as pd

    def convert(cells: Array) -> Array:
        text = pd.Series(cells, dtype=object).map(as_text, na_action="ignore").astype("string")
        text = text.str.strip().str.lower().str.replace("\N{MINUS SIGN}", "-").replace(_TRUTH)
        return pd.to_numeric(text, errors="coerce").to_numpy(float, na_value=np.nan)

    some = [cell for cell in some_cells(column) if not is_missing(cell)]
    if some and np.isnan(convert(np.array(some, dtype=object))).mean() > 0.8:
        return None
    if column.dtype.kind != "O":
        return convert(column)
    is_number = np.fromiter(map(type, column), object, len(column)) == float  # noqa: E721
    values = np.empty(len(column))
    values[is_number], values[~is_number] = column[is_number], convert(column[~is_number])
    return values


def as_text(cell: object) -> str:
    return cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING or (cell[0] == "#" and bool(re.match(SPREADSHEET_ERROR, cell)))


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
