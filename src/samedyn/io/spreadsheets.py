"""Spreadsheets, which have titles, units rows and empty columns just as text files do."""

import csv
import re
import zipfile
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from io import StringIO
from itertools import pairwise
from pathlib import Path
from typing import Any

from samedyn.io.choosing import choose
from samedyn.io.content import require_archive_within_limit
from samedyn.io.dialect import NUMBER
from samedyn.io.quotes import LINE_BREAK
from samedyn.io.request import Request
from samedyn.io.text import parse_text
from samedyn.io.text_form import DROPOUT_ROWS
from samedyn.recording.table import Table

_DAY_ONE = datetime(1900, 1, 1)


def read_spreadsheet(path: Path, request: Request) -> list[Table]:
    """Several chosen sheets are several runs."""
    from python_calamine import CalamineWorkbook

    require_archive_within_limit(path)
    with path.open("rb") as stream:
        book = CalamineWorkbook.from_filelike(stream)
    sheets = {name: book.get_sheet_by_name(name).to_python() for name in book.sheet_names}
    filled = [name for name, rows in sheets.items() if rows]
    with_numbers = [name for name in filled if _has_rows_of_numbers(sheets[name])]
    choices = with_numbers if with_numbers and request.select is None else filled
    chosen = choose(path, choices, request.select, "sheets")
    shows_errors = path.suffix.lower() in (".xlsx", ".xlsm")
    if shows_errors and _has_errors(path):
        sheets = _with_errors(path, chosen)
    return [
        parse_text(
            _as_text(sheets[sheet]),
            f"{path} [{sheet}]" if len(chosen) > 1 else str(path),
            replace(request, delimiter="\t"),
            # A row of errors looks empty there, and must not join its neighbours.
            dropout_rows=DROPOUT_ROWS if shows_errors else 1,
        )
        for sheet in chosen
    ]


def _has_rows_of_numbers(rows: list[list[Any]]) -> bool:
    """A sheet of remarks has none, or one here and there."""
    some = rows[:: max(1, len(rows) // 100)]
    count = sum(any(NUMBER.fullmatch(str(cell).strip()) for cell in row) for row in some)
    return count > 2


def _has_errors(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        sheets = (name for name in archive.namelist() if "worksheets/" in name)
        return any(b' t="e"' in archive.read(name) for name in sheets)


def _with_errors(path: Path, names: list[str]) -> dict[str, Any]:
    """Through openpyxl, which is slower than calamine, but does not give #N/A as an empty cell."""
    from openpyxl import load_workbook

    book = load_workbook(path, read_only=True, data_only=True)
    try:
        for name in names:
            book[name].reset_dimensions()  # some programs state them wrongly
        sheets = {name: list(book[name].values) for name in names}
    finally:
        book.close()
    widths = {name: max(map(len, rows)) for name, rows in sheets.items()}
    return {
        name: [[*row, *[None] * (widths[name] - len(row))] for row in rows]
        for name, rows in sheets.items()
    }


def _as_text(rows: list[list[Any]]) -> str:
    text = StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows(map(_spelled, row) for row in _with_long_times(rows))
    return text.getvalue()


def _with_long_times(rows: list[list[Any]]) -> list[list[Any]]:
    """Past 24 hours, a column of times of day goes on as dates in 1900."""
    for at in {at for row in rows[:200] for at, cell in enumerate(row) if isinstance(cell, time)}:
        late = [row for row in rows if isinstance(row[at], date) and row[at].year == 1900]
        moments = [datetime.fromisoformat(row[at].isoformat()) for row in late]
        hides_days = any(b - a >= timedelta(hours=12) for a, b in pairwise([_DAY_ONE, *moments]))
        for row, moment in zip(late, moments, strict=True):
            days = timedelta(days=1 if moment.month < 3 else 2)  # Excel takes 1900 for a leap year
            row[at] = moment - _DAY_ONE + days if hides_days else moment.time()
    return rows


def _spelled(cell: object) -> object:
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) < 1e15 else cell
    if isinstance(cell, str) and (parts := re.fullmatch(r"PT(\d+)H(\d+)M([\d.]+)S", cell)):
        return ":".join(parts.groups())  # as .ods has a duration of 24 hours or more
    if isinstance(cell, str):
        return LINE_BREAK.join(cell.splitlines())
    if isinstance(cell, timedelta):  # an elapsed time, which may pass 24 hours
        minutes, seconds = divmod(round(abs(cell.total_seconds()), 6), 60)
        return f"{'-' * (cell.days < 0)}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    return cell
