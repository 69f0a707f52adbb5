"""How the lines of one text table are written, and their conversion to columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from typing import IO, Any

import numpy as np

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.io.dialect import NUMBER, Dialect, split
from samedyn.io.lines import COMMENT, EMPTY
from samedyn.io.quotes import one_row_a_line
from samedyn.io.serial import SerialStyle
from samedyn.io.short_text import plain_columns
from samedyn.recording.cells import PANDAS_LOCK, some_cells
from samedyn.recording.columns import pandas_column
from samedyn.recording.table import Table

_DROPOUT_ROWS = 5  # fewer empty rows than this are layout
_CHUNK_CELLS = 2**19
_WIDE_COLUMNS = 128  # each column of each chunk costs pandas a fixed time, so these get larger ones
# Not pandas' own list, in which the label None is missing too.
_MISSING = ["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "-nan", "NAN", "NULL", "null"]


@dataclass(frozen=True)
class TextForm:
    """Found from the start of a file, and good for any later lines of it."""

    name: str
    dialect: Dialect
    width: int
    header: Sequence[str] | None = None
    units: Sequence[str] | None = None
    step: float | None = None
    notes: Sequence[str] = ()
    serial: SerialStyle | None = None
    dropout_rows: int = _DROPOUT_ROWS
    is_padded: bool = True  # allowing for spaces before cells slows pandas by a quarter

    def parse(self, lines: str) -> Table:
        """Whole lines from below the header, as the file has them."""
        text = (self.serial.plain(lines) if self.serial else lines).removesuffix("\n")
        text, _ = one_row_a_line(text, self.dialect.delimiter, text.split("\n", 100)[:100])
        return self.table(re.sub(rf"\A(?:(?:{COMMENT}.*|{EMPTY.pattern})(?:\n|\Z))+", "", text))

    def table(self, body: str, empty: int = 0) -> Table:
        """`body` starts with a row of data, and has one in each line. `empty` rows lay above it."""
        notes = list(self.notes)
        if any(marker in body for marker in "#/%@"):
            comments = re.findall(rf"\n{COMMENT}([^\n]*)", body)
            body = re.sub(rf"\n{COMMENT}[^\n]*", "", body) if comments else body
            if rows := sum(map(self._is_row, comments)):
                notes.append(f"Skipped {rows:,} row(s) that start like a comment.")
        columns, breaks = self._columns(body), []
        if may_have_empty_rows(columns):
            blank = rf"\n(?:{EMPTY.pattern})(?=\n|\Z)"
            parts = re.split(rf"(?:{blank}){{{self.dropout_rows},}}", body)
            parts = [re.sub(blank, "", part) for part in parts]
            counts = np.cumsum([part.count("\n") for part in parts], dtype=int)
            if skipped := len(columns[0]) - 1 - int(counts[-1]):
                columns, breaks = self._columns("".join(parts)), (1 + counts[:-1]).tolist()
                empty += skipped
        if empty:
            where = f", and split into segments where {self.dropout_rows} or more stood together"
            notes.append(f"Skipped {empty:,} empty row(s){where * bool(breaks)}.")
        return replace(self.table_of(columns), notes=notes, breaks=breaks)

    def table_of(self, columns: list[Array], words: Sequence[int] | None = None) -> Table:
        """Only the columns `words`, by default all, may still hold numbers as text."""
        columns = [
            _respelled(column, self.dialect) if words is None or at in words else column
            for at, column in enumerate(columns)
        ]
        return Table(self.name, columns, self.header, self.units, self.notes, step=self.step)

    def mostly_numbers(self, cells: Array) -> Array:
        """A column that pandas left as text for the sake of a few cells. Those stay text."""
        import pandas as pd

        if self.dialect.decimal != ".":
            return _respelled(cells, self.dialect)
        values = pd.to_numeric(cells, errors="coerce").astype(float)
        mixed, is_odd = values.astype(object), np.isnan(values)
        mixed[is_odd] = _respelled(cells[is_odd], self.dialect)
        return mixed

    def _is_row(self, comment: str) -> bool:
        cells = split(comment, self.dialect.delimiter)
        numbers = sum(bool(NUMBER.fullmatch(cell)) for cell in cells)
        return len(cells) == self.width and 2 * numbers >= self.width

    def _columns(self, body: str) -> list[Array]:
        if not body:
            return [np.empty(0)] * self.width
        columns = plain_columns(body, self.dialect, self.width)
        columns = columns or self.columns(BytesIO(body.encode()))
        if '"' in body and len(columns[0]) < body.count("\n") + (body[-1] != "\n"):
            raise InputError(f"{self.name} has an open quote that runs over the end of its line.")
        return columns

    def columns(self, rows: IO[bytes]) -> list[Array]:
        """From rows in UTF-8 without comments."""
        with PANDAS_LOCK:
            return self.unlocked_columns(rows, (), ())

    def unlocked_columns(
        self, rows: IO[bytes], words: Sequence[int], dates: Sequence[int]
    ) -> list[Array]:
        """For a caller that holds `PANDAS_LOCK`. `words` stay text; `dates` are in ISO 8601."""
        import pandas as pd

        try:
            chunks = [
                [pandas_column(column) for _, column in part.items()]
                for part in self._chunks(rows, words, dates)
            ]
        except pd.errors.ParserError as error:
            cause = str(error).rpartition("error: ")[2].strip().replace("line", "data line")
            cause = cause.replace("EOF inside string", "a quote is never closed,")
            raise InputError(f"{self.name} is not a regular table: {cause}.") from None
        if len(chunks) == 1:
            return chunks[0]
        return [np.concatenate(parts) for parts in zip(*chunks, strict=True)]

    def _chunks(self, rows: IO[bytes], words: Sequence[int], dates: Sequence[int]) -> Any:
        import pandas as pd

        cells = _CHUNK_CELLS * (8 if self.width > _WIDE_COLUMNS else 1)
        return pd.read_csv(
            rows,
            sep=self.dialect.delimiter,
            decimal=self.dialect.decimal,
            header=None,
            names=range(self.width),
            index_col=False,
            skipinitialspace=self.is_padded,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=_MISSING,
            parse_dates=list(dates) or False,
            date_format="ISO8601" if dates else None,
            # Chunks of pandas' own would warn where a column's type changes between them.
            low_memory=False,
            chunksize=max(1000, cells // self.width),
            # A point that groups thousands must not be read as a decimal point.
            dtype=object if self.dialect.thousands else dict.fromkeys(words, object) or None,
        )


def may_have_empty_rows(columns: list[Array]) -> bool:
    """Whether some row lacks a value in every column of numbers."""
    is_empty = np.ones(len(columns[0]), bool)
    for column in columns:
        if column.dtype.kind != "O" and not (is_empty := is_empty & np.isnan(column)).any():
            return False
    return True


def _respelled(values: Array, dialect: Dialect) -> Array:
    """Numbers that pandas left as text, because of their marks or of a word among them."""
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
