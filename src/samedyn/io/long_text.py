"""A short cut for long, clean tables: only the start is decoded, and pandas parses stretches of
the file on all cores.

Holding, decoding and mending all of a file takes as long as parsing it.
"""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import islice, pairwise
from pathlib import Path
from typing import BinaryIO

import numpy as np

from samedyn.arguments import Array
from samedyn.engine.workers import run_tasks
from samedyn.errors import InputError
from samedyn.io.content import OPENERS, as_text, require_within_limit
from samedyn.io.delimited import find_form
from samedyn.io.instruments import own_format
from samedyn.io.request import Request
from samedyn.io.streams import is_stream
from samedyn.io.text_form import TextForm, may_have_empty_rows
from samedyn.recording.calendar import calendar_kind, is_iso_moment
from samedyn.recording.cells import PANDAS_LOCK
from samedyn.recording.table import Table

_LEAST_BYTES = 2**21
_HEAD_BYTES = 2**17
_STRETCH_BYTES = 2**22
_BYTES_PER_COLUMN = 2**13  # each column of each stretch costs pandas a fixed time
_LEAST_HEAD_ROWS = 100
_SPARE = 1.1  # room for later lines that are shorter
_COMMENT_MARKS = (b"#", b"%", b"@", b"//")


class _NeedsCare(ValueError):
    """The file holds something that only the long way reads rightly."""


@dataclass(frozen=True)
class _Parser:
    """As the first rows are: `words` stay text, and `dates` are in ISO 8601."""

    path: Path
    form: TextForm
    words: Sequence[int]
    dates: Sequence[int]
    ascii_only: bool  # otherwise the rows are known by now to be in UTF-8

    def __call__(self, start: int, stop: int, is_last: bool) -> list[Array]:
        with self.path.open("rb") as file:
            file.seek(start)
            data = file.read(stop - start)
        if b"\0" in data or (self.ascii_only and not data.isascii()):
            raise _NeedsCare
        columns = self.form.unlocked_columns(BytesIO(data), self.words, self.dates)
        strays = [at for at in _words(columns) if at not in self.words]
        # Among numbers alone, a comment or a stray quote shows as a column of text.
        if self.words or strays:
            # Looking for one byte is many times quicker than looking for two.
            is_marked = any(mark[:1] in data and mark in data for mark in _COMMENT_MARKS)
            if is_marked or (b'"' in data and _has_lost_rows(data, columns)):
                raise _NeedsCare
        ends_in_a_word = is_last and any(_is_word(columns[at][-1]) for at in strays)
        if _has_empty_rows(columns) or ends_in_a_word or set(strays) & set(self.dates):
            raise _NeedsCare
        for at in strays:
            columns[at] = self.form.mostly_numbers(columns[at])
        return columns


def _has_empty_rows(columns: list[Array]) -> bool:
    if not may_have_empty_rows(columns):
        return False
    is_empty = np.all([np.isnan(own) for own in columns if own.dtype.kind != "O"], axis=0)
    cells = [own[is_empty & np.ones(len(own), bool)] for own in columns if own.dtype.kind == "O"]
    rows = zip(*cells, strict=True) if cells else [()]
    return any(
        not any(isinstance(c, str) and any(map(str.isalnum, c)) for c in row) for row in rows
    )


def _has_lost_rows(data: bytes, columns: list[Array]) -> bool:
    return data.count(b"\n") + (not data.endswith(b"\n")) != len(columns[0])


def _is_word(cell: object) -> bool:
    return not isinstance(cell, str) or not cell[-1:].isdecimal()


def parse_if_clean(path: Path, request: Request) -> Table | None:
    """The table that `parse_text` would give, or None wherever that might be another."""
    if path.suffix.lower() in OPENERS or is_stream(path) or request.selection.transpose:
        return None
    require_within_limit(path, size := path.stat().st_size)
    if size < _LEAST_BYTES:
        return None
    try:
        with path.open("rb") as file:
            return _parsed(file, path, request)
    except (InputError, UnicodeError, _NeedsCare):  # the long way has the better message
        return None


def _parsed(file: BinaryIO, path: Path, request: Request) -> Table | None:
    lines = file.readlines(_HEAD_BYTES)
    data = b"".join([*lines, *islice(file, max(0, 2 * _LEAST_HEAD_ROWS - len(lines)))])
    if own_format(head := as_text(data, str(path)), path.suffix.lower()):
        return None
    form, text, start = find_form(head, str(path), request)
    rows = text[start:].encode()
    rows = rows.replace(b"\n", b"\r\n") if data.endswith(b"\r\n") else rows
    if rows.count(b"\n") < _LEAST_HEAD_ROWS or not data.endswith(rows):
        return None
    form = replace(form, is_padded=form.dialect.delimiter.encode() + b" " in rows or b"\n " in rows)
    first = form.columns(BytesIO(rows))
    is_grouped = request.selection.split_by or request.selection.run_column  # labels stay as typed
    dates = [] if is_grouped or form.dialect.thousands else _dates(first)
    words = [at for at in _words(first) if at not in dates]
    edges = _edges(file, len(data) - len(rows), max(_STRETCH_BYTES, _BYTES_PER_COLUMN * form.width))
    parser = _Parser(path, form, words, dates, rows.isascii())
    tasks = [(start, stop, stop == edges[-1]) for start, stop in pairwise(edges)]
    with PANDAS_LOCK, warnings.catch_warnings():  # puts back what our own threads mix up
        columns = _joined(run_tasks(parser, tasks, "Parsing", local=True), len(tasks))
    return form.table_of(columns, words) if all(_is_clock(columns[at]) for at in dates) else None


def _joined(stretches: Iterator[list[Array]], count: int) -> list[Array]:
    """Each is copied as it comes, since an allocator does not give many small arrays back."""
    columns = next(stretches)
    filled = len(columns[0])
    for done, stretch in enumerate(stretches, start=2):
        end = filled + len(stretch[0])
        for at, values in enumerate(stretch):
            kind = np.result_type(columns[at], values)
            if end > len(columns[at]) or kind != columns[at].dtype:
                earlier, columns[at] = columns[at], np.empty(int(_SPARE * end * count / done), kind)
                columns[at][:filled] = earlier[:filled]
            columns[at][filled:end] = values
        filled = end
    return [column[:filled] for column in columns]


def _edges(file: BinaryIO, start: int, length: int) -> list[int]:
    """Starts of lines about `length` bytes apart, and the end of the last line that is filled."""
    tail_start = file.seek(-100, 2)
    end = tail_start + len(file.read().rstrip(b"\r\n"))
    count = 1 + (end - start) // length
    places = (start + (end - start) * index // count for index in range(1, count))
    starts = {file.seek(place) + len(file.readline()) for place in places}
    return [start, *sorted(each for each in starts if each < end), end]


def _dates(columns: list[Array]) -> list[int]:
    """Which columns hold moments that pandas can convert without first making strings of them."""
    return [at for at in _words(columns) if all(map(is_iso_moment, columns[at][:2]))]


def _is_clock(column: Array) -> bool:
    return column.dtype.kind == "M" and calendar_kind(column) == "both"


def _words(columns: list[Array]) -> list[int]:
    return [at for at, column in enumerate(columns) if column.dtype.kind == "O"]
