"""A short cut for long, clean tables: only the start is decoded, and pandas gets the bytes.

Decoding, mending and encoding all of a file takes as long as parsing it.
"""

from io import BytesIO

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.io.content import as_text
from samedyn.io.delimited import find_form
from samedyn.io.instruments import own_format
from samedyn.io.request import Request
from samedyn.io.text_form import may_have_empty_rows
from samedyn.recording.table import Table

_LEAST_BYTES = 2**21
_HEAD_BYTES = 2**18
_LEAST_HEAD_ROWS = 200
_MARKS_THAT_NEED_CARE = (b'"', b"#", b"%", b"@", b"//")


def parse_if_clean(data: bytes, name: str, suffix: str, request: Request) -> Table | None:
    """The table that `parse_text` would give, or None wherever that might be another."""
    if len(data) < _LEAST_BYTES or request.selection.transpose or b"\0" in data:
        return None
    try:
        return _parsed(data, name, suffix, request)
    except (InputError, UnicodeError):  # the long way has the better message
        return None


def _parsed(data: bytes, name: str, suffix: str, request: Request) -> Table | None:
    cut = data.rfind(b"\n", 0, _HEAD_BYTES) + 1
    if own_format(head := as_text(data[:cut], name), suffix):
        return None
    form, text, start = find_form(head, name, request)
    rows = text[start:].encode()
    rows = rows.replace(b"\n", b"\r\n") if data[:cut].endswith(b"\r\n") else rows
    if rows.count(b"\n") < _LEAST_HEAD_ROWS or not data[:cut].endswith(rows):
        return None
    start, words = cut - len(rows), _words(form.columns(BytesIO(rows)))
    # Among numbers alone, anything odd shows afterwards as a column of text.
    if words and not _is_plain(data, start):
        return None
    stream, tail = BytesIO(data), data[-100:]
    stream.seek(start)
    blank = max(0, tail[len(tail.rstrip(b"\r\n")) :].count(b"\n") - 1)
    columns = [column[: len(column) - blank] for column in form.columns(stream, words)]
    is_clean = _words(columns) == words and not may_have_empty_rows(columns)
    return form.table_of(columns) if is_clean else None


def _words(columns: list[Array]) -> list[int]:
    return [at for at, column in enumerate(columns) if column.dtype.kind == "O"]


def _is_plain(data: bytes, start: int) -> bool:
    is_marked = any(
        data.find(mark[:1], start) >= 0 and data.find(mark, start) >= 0
        for mark in _MARKS_THAT_NEED_CARE
    )
    return not is_marked and (data.isascii() or data[start:].isascii())
