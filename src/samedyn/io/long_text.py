"""A short cut for long, clean tables: only the start is decoded, and pandas reads the file.

Holding, decoding and mending all of a file takes as long as parsing it.
"""

from dataclasses import replace
from io import BufferedReader, BytesIO, FileIO
from itertools import islice
from pathlib import Path

import numpy as np

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.io.content import OPENERS, as_text, require_within_limit
from samedyn.io.delimited import find_form
from samedyn.io.instruments import own_format
from samedyn.io.request import Request
from samedyn.io.streams import is_stream
from samedyn.io.text_form import may_have_empty_rows
from samedyn.recording.calendar import calendar_kind, is_iso_moment
from samedyn.recording.table import Table

_LEAST_BYTES = 2**21
_HEAD_BYTES = 2**17
_LEAST_HEAD_ROWS = 100


class _NeedsCare(ValueError):
    """The file holds something that only the long way reads rightly."""


class _Watched(BufferedReader):
    """A file that gives up at the first of `marks` and, if `ascii_only`, at any other byte."""

    marks: tuple[bytes, ...] = ()
    ascii_only = False
    lines: int | None = None  # counted once it is set

    def read(self, size: int | None = -1) -> bytes:
        return self._checked(super().read(size))

    def read1(self, size: int = -1) -> bytes:
        return self._checked(super().read1(size))

    def _checked(self, data: bytes) -> bytes:
        # Looking for one byte is many times quicker than looking for two.
        is_marked = any(mark[:1] in data and mark in data for mark in self.marks)
        if is_marked or (self.ascii_only and not data.isascii()):
            raise _NeedsCare
        if self.lines is not None:
            self.lines += int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
        return data


def parse_if_clean(path: Path, request: Request) -> Table | None:
    """The table that `parse_text` would give, or None wherever that might be another."""
    if path.suffix.lower() in OPENERS or is_stream(path) or request.selection.transpose:
        return None
    require_within_limit(path, size := path.stat().st_size)
    if size < _LEAST_BYTES:
        return None
    try:
        with _Watched(FileIO(path)) as file:
            return _parsed(file, path, request)
    except (InputError, UnicodeError, _NeedsCare):  # the long way has the better message
        return None


def _parsed(file: _Watched, path: Path, request: Request) -> Table | None:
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
    file.seek(-100, 2)
    tail = file.read()
    blank = max(0, tail[len(tail.rstrip(b"\r\n")) :].count(b"\n") - 1)
    file.seek(len(data) - len(rows))
    # Among numbers alone, a comment or a stray quote shows afterwards as a column of text.
    file.marks = (b"\0", b"#", b"%", b"@", b"//") if words else (b"\0",)
    file.ascii_only = rows.isascii()  # other rows are known by now to be in UTF-8
    file.lines = int(not tail.endswith(b"\n")) if words else None
    columns = [column[: len(column) - blank] for column in form.columns(file, words, dates)]
    has_lost_rows = file.lines not in (None, len(columns[0]) + blank)  # to an open quote
    if has_lost_rows or _words(columns) != words or may_have_empty_rows(columns):
        return None
    return form.table_of(columns) if all(_is_clock(columns[at]) for at in dates) else None


def _dates(columns: list[Array]) -> list[int]:
    """Which columns hold moments that pandas can convert without first making strings of them."""
    return [at for at in _words(columns) if all(map(is_iso_moment, columns[at][:2]))]


def _is_clock(column: Array) -> bool:
    is_dated = column.dtype.kind == "M" and not np.isnat(column).any()
    return is_dated and calendar_kind(column) == "both"


def _words(columns: list[Array]) -> list[int]:
    return [at for at, column in enumerate(columns) if column.dtype.kind == "O"]
