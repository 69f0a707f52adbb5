"""Delimited text, as loggers, programs and spreadsheets write it."""

import re
import warnings
from io import BytesIO
from itertools import islice

import numpy as np
import pandas as pd

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.io.dialect import NUMBER, SPACES, Dialect, find_delimiter, find_marks, split
from samedyn.io.layout import Layout, Row
from samedyn.phrases import listing
from samedyn.recording.cells import some_cells
from samedyn.recording.frames import column_values
from samedyn.recording.table import Table

_SAMPLE_LINES = 100
_MOST_PREAMBLE_LINES = 2000
_MOST_SKIPPED_LINES = 1_000_000
_HEAD_CHARACTERS = 2_000_000
_MOST_FOOTER_LINES = 5
_DROPOUT_ROWS = 5  # fewer empty rows than this are layout
# A spreadsheet's #N/A at the start of a line is a missing value, not a comment.
_COMMENT = r"[ \t]*(?:#(?!N/A|NV\b|DIV/0|VALUE!|REF!|NUM!|NAME\?|NULL!)|//|%|@)"
_EMPTY = re.compile(r'[ \t,;|]*|""(?:[,;\t|]"")+')


def parse_delimited(
    text: str, name: str, delimiter: str | None = None, decimal: str | None = None
) -> Table:
    if stated := re.match(r'"?sep=(.)"?[^\n]*\n', text):
        delimiter, text = delimiter or stated[1], text[stated.end() :]
    if text.startswith(('"TOA5"', "TOA5,")):  # Campbell: station, names, units, processing
        text = re.sub(r".*\n(.*\n).*\n.*\n", r"\1", text, count=1)
    lines, comment = _lines(text, 0, _SAMPLE_LINES)
    if not lines:
        raise InputError(f"{name} is empty.")
    is_stated = delimiter is not None
    sample = _from_the_middle(text, lines)
    delimiter = delimiter or find_delimiter(sample)
    cells = [split(line, delimiter) for line in sample]
    for count in (_SAMPLE_LINES, _MOST_PREAMBLE_LINES):
        lines = _lines(text, 0, count)[0]
        layout = Layout([split(line[0], delimiter) for line in lines], cells)
        first = layout.first_data_row() if layout.numeric else None
        if not layout.numeric or (first is not None and first < count / 2):
            break
    if first is None:
        if any(re.search(r"\d", cell) for cell in layout.rows[-1]) and len(lines) > 2:
            raise InputError(
                f"{name} has no column of plain numbers; its rows look like {lines[-1][0][:60]!r}."
            )
        raise InputError(f"{name} has no rows of numbers, only {lines[0][0][:60]!r}.")
    above = [_header_cells(line[0], delimiter, layout.width) for line in lines[:first]]
    if not is_stated and delimiter == "," and _may_be_one_column(layout, first, above):
        if not above and decimal is None:
            raise InputError(
                f"{name}: {lines[first][0]!r} could be one number with a decimal comma, or two. "
                "Use --decimal , for one, or --delimiter , for two."
            )
        if decimal != ".":
            return parse_delimited(text, name, ";", ",")

    header, units, used = layout.header(above)
    if header is None and comment:  # as NumPy's savetxt writes it
        named = _header_cells(comment, delimiter, layout.width)
        header = (
            named
            if len(named) == layout.width and ":" not in comment and "=" not in comment
            else None
        )
    notes = [f"Skipped {first - used} line(s) above the table."] * (first > used)
    rows = [*layout.rows[first:], *cells]
    numbers = [cell for row in rows for cell in row if NUMBER.fullmatch(cell)]
    dialect = find_marks(numbers, delimiter, decimal, name)
    body, footer = _without_footer(text[lines[first].start() :], delimiter)
    if footer:
        notes.append(f"Skipped {footer} line(s) of text below the table.")
    width = max(map(len, rows))
    columns, empty, breaks = _columns(body, dialect, width, name)
    if first:
        between = text[lines[first - 1].end() + 1 : lines[first].start()]
        empty += len(re.findall(r"^[,;]+$", between, re.MULTILINE))
    if empty:
        where = f", and split into segments where {_DROPOUT_ROWS} or more stood together"
        notes.append(f"Skipped {empty:,} empty row(s){where * bool(breaks)}.")
    if units and header:
        each = (f"{name} in {unit}" for name, unit in zip(header, units, strict=False) if unit)
        notes.append(f"Units, which are not converted: {listing(each)}.")
    return Table(
        name, columns, _fitted(header, width), _fitted(units, width), breaks=breaks, notes=notes
    )


def _from_the_middle(text: str, head: list[re.Match[str]]) -> list[str]:
    if len(head) == _SAMPLE_LINES:
        middle = text.find("\n", (head[0].start() + len(text)) // 2)
        if len(lines := _lines(text, middle, _SAMPLE_LINES)[0]) > _SAMPLE_LINES / 2 and middle > 0:
            return [line[0] for line in lines]
    later = [line[0] for line in head[len(head) // 2 :]]
    return [line for line in later if re.search(r"\d", line)] or later


def _lines(text: str, start: int, count: int) -> tuple[list[re.Match[str]], str]:
    """The next lines with content, and the last comment above them."""
    lines: list[re.Match[str]] = []
    comment, size = "", 0
    for line in islice(re.compile(r"[^\n]+").finditer(text, start), _MOST_SKIPPED_LINES):
        if marker := re.match(_COMMENT, line[0]):
            comment = comment if lines else line[0][marker.end() :].strip()
        elif not _EMPTY.fullmatch(line[0]):
            lines.append(line)
            size += len(line[0])
        if len(lines) == count or (size > _HEAD_CHARACTERS and len(lines) > 3):
            break
    return lines, comment


def _header_cells(line: str, delimiter: str, width: int) -> list[str]:
    cells = split(line, delimiter)
    if delimiter != SPACES or len(cells) == width:
        return cells
    # Aligned names may hold single spaces, or be followed by their units.
    for pattern in (r"\s{2,}|\t", r"\s+(?![(\[])"):
        if len(apart := re.split(pattern, line.strip())) == width:
            return apart
    return cells if len(cells) == width - 1 and '"' in line else [line.strip()]


def _may_be_one_column(layout: Layout, first: int, above: list[list[str]]) -> bool:
    rows = layout.rows[first:]
    if (
        layout.width != 2
        or not layout.is_whole
        or any(len(row) > 1 and row[1][:1] == "-" for row in rows)
    ):
        return False
    if above:
        return len(above[-1]) == 1
    fractions = [row[1] for row in rows if len(row) > 1]
    return any(re.match(r"0\d", cell) for cell in fractions) or any(row[0] == "-0" for row in rows)


def _without_footer(body: str, delimiter: str) -> tuple[str, int]:
    """Closing lines of prose. A row of markers such as ERR is data, and is reported later."""
    end, count = len(body), 0
    while count < _MOST_FOOTER_LINES and (start := body.rfind("\n", 0, end)) >= 0:
        line = body[start + 1 : end]
        if not _EMPTY.fullmatch(line) and not re.match(_COMMENT, line):
            cells = [cell for cell in split(line, delimiter) if cell]
            is_prose = re.search(r"[^\W\d]{2,}:? +\w", line) and not NUMBER.fullmatch(
                cells[0] if cells else ""
            )
            if not is_prose or (len(cells) > 1 and (delimiter != SPACES or cells[0][0].isdigit())):
                break
            count += 1
        end = start
    return body[:end], count


def _columns(
    body: str, dialect: Dialect, width: int, name: str
) -> tuple[list[Array], int, list[int]]:
    """The columns, how many empty rows lay between the data, and where many did in a row."""
    if any(marker in body for marker in "#/%@"):
        body = re.sub(rf"\n{_COMMENT}[^\n]*", "", body)
    frame, empty, breaks = _frame(body, dialect, width, name), 0, []
    if frame.iloc[:, :2].isna().all(axis=1).any() or frame.dtypes.iloc[0].kind == "O":
        blank = rf"\n(?:{_EMPTY.pattern})(?=\n)"
        parts = [
            re.sub(blank, "", part) for part in re.split(rf"(?:{blank}){{{_DROPOUT_ROWS},}}", body)
        ]
        breaks = (1 + np.cumsum([part.count("\n") for part in parts[:-1]], dtype=int)).tolist()
        if empty := body.count("\n") - sum(part.count("\n") for part in parts):
            frame = _frame("".join(parts), dialect, width, name)
    return [_plain(frame[index], dialect) for index in frame], empty, breaks


def _frame(body: str, dialect: Dialect, width: int, name: str) -> pd.DataFrame:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            return pd.read_csv(
                BytesIO(body.encode()),
                sep=dialect.delimiter,
                decimal=dialect.decimal,
                header=None,
                names=range(width),
                index_col=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                # A point that groups thousands must not be read as a decimal point.
                dtype=str if dialect.thousands else None,
            )
    except pd.errors.ParserError as error:
        cause = str(error).rpartition("error: ")[2].strip().replace("line", "data line")
        raise InputError(f"{name} is not a regular table: {cause}.") from None


def _plain(column: pd.Series, dialect: Dialect) -> Array:
    """Numbers that pandas left as text, because of their marks or of a word among them."""
    values = column_values(column)
    if values.dtype.kind != "O" or not any(NUMBER.fullmatch(cell) for cell in some_cells(values)):
        return values

    def respelled(cell: object) -> object:
        if not isinstance(cell, str) or not NUMBER.fullmatch(cell := cell.strip()):
            return cell
        if dialect.thousands and re.search(rf"\d{re.escape(dialect.thousands)}\d{{3}}(?!\d)", cell):
            cell = cell.replace(dialect.thousands, "")
        if dialect.decimal == "," and "." in cell:
            return f"{cell} (with a point among decimal commas)"
        return re.sub(r"(?<=\d)[dD]", "e", cell.replace(dialect.decimal, "."))

    return np.array([respelled(cell) for cell in values], dtype=object)


def _fitted(cells: Row | None, width: int) -> list[str] | None:
    return None if cells is None else [*cells, *[""] * width][:width]
