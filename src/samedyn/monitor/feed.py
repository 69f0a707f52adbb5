"""A source as batches of rows, and a bookmark from which a later watch goes on."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from samedyn.errors import InputError
from samedyn.io.content import OPENERS, as_text
from samedyn.io.delimited import find_form
from samedyn.io.formats import READERS, read_tables
from samedyn.io.growing import files_at
from samedyn.io.instruments import own_format
from samedyn.io.request import Request
from samedyn.io.streams import is_stream, name_of
from samedyn.monitor.intake import Batch, Columns, chunk_rows
from samedyn.monitor.lines import LineReader
from samedyn.monitor.model import Model
from samedyn.monitor.recent import VALUES
from samedyn.recording.assembly import upright

_HEAD_ROWS = 5
_HEAD_LINES = (40, 160, 640, 4000)
_HEAD_BYTES = 2**17


@dataclass
class Bookmark:
    """In the source whose first `head` bytes have that `digest`, that many `rows` have been read.

    In text they end `ahead` rows after the byte at `offset`.
    """

    digest: str = ""
    head: int = 0
    rows: int = 0
    offset: int = 0
    ahead: int = 0


class Feed:
    """`bookmark` lies after the batch that was given last. A batch may be empty."""

    def __init__(self, model: Model, request: Request, bookmark: str) -> None:
        self._model, self._request = model, request
        self._at = self._before = Bookmark(**json.loads(bookmark or "{}"))
        window = request.selection.window
        if min(window.start or 0, window.stop or 0) < 0:
            raise InputError("A watch does not know where its source ends; count --rows from 0.")
        self._start, self._stop = window.start or 0, np.inf if window.stop is None else window.stop

    @property
    def bookmark(self) -> str:
        return json.dumps(asdict(self._at))

    def of(self, path: Path, follow: bool, will_go_on: bool) -> Iterator[Batch]:
        """Where the watch `will_go_on` later, a last line without its end may be half written."""
        if is_stream(path) or (self._is_plain_text(path) and not self._request.selection.transpose):
            batches = self._of_files(files_at(path, follow, not will_go_on), name_of(path), follow)
        elif follow:
            raise InputError(f"{path} is no plain text table, so it cannot be followed.")
        else:
            batches = self._of_a_table(path)
        for batch in batches:
            first, count = self._at.rows, len(batch.rows)
            low, high = map(int, np.clip([self._start - first, self._stop - first], 0, count))
            self._at.rows += high
            if high < count:  # the rest is for a later watch
                self._at.offset, self._at.ahead = self._before.offset, self._before.ahead + high
            yield replace(batch.between(low, high), skipped=low)
            if self._at.rows >= self._stop:
                return

    def _is_plain_text(self, path: Path) -> bool:
        if path.suffix.lower() in (*READERS, *OPENERS):
            return False
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
        is_odd = head.startswith((b"\xff\xfe", b"\xfe\xff")) or (
            b"\r" in head[:-1] and b"\n" not in head
        )
        return not is_odd and not own_format(head.decode(errors="replace"), path.suffix.lower())

    def _begin(self, head: bytes, start: bytes) -> None:
        """From the bookmark, if the source has the `start` that it had then."""
        if hashlib.sha256(start[: self._at.head]).hexdigest() != self._at.digest:
            self._at = Bookmark()
        self._at.digest, self._at.head = hashlib.sha256(head).hexdigest(), len(head)

    def _of_files(
        self, files: Iterator[Iterator[bytes]], name: str, follow: bool
    ) -> Iterator[Batch]:
        reader = None
        for index, chunks in enumerate(files):
            if index:  # what takes a file's place is new, even if it begins alike
                self._at = Bookmark()
            data, own = self._head(chunks, name, reader, follow)
            if own:
                yield from self._of_text(reader := own, data, chunks)

    def _head(
        self, chunks: Iterator[bytes], name: str, earlier: LineReader | None, follow: bool
    ) -> tuple[bytes, LineReader | None]:
        data = b""
        for chunk in chunks:
            data += chunk
            if chunk and (reader := self._reader(data, name, earlier, len(data) > _HEAD_BYTES)):
                return data, reader
        # A followed file may be rotated away before it has a row.
        with suppress(InputError) if follow else nullcontext():
            return data, self._reader(data, name, earlier, is_all=True) if data.strip() else None
        return data, None

    def _of_text(self, reader: LineReader, data: bytes, chunks: Iterator[bytes]) -> Iterator[Batch]:
        self._begin(reader.head, data)
        offset, self._at.offset = 0, max(self._at.offset, reader.start)
        for chunk in chain([data], chunks):
            unread, offset = chunk[max(0, self._at.offset - offset) :], offset + len(chunk)
            batch, self._before = reader.batch(unread), replace(self._at)
            read = self._before.ahead = min(self._at.ahead, len(batch.rows))
            self._at.offset, self._at.ahead = max(self._at.offset, offset), self._at.ahead - read
            yield batch.between(read, len(batch.rows))

    def _reader(
        self, data: bytes, name: str, earlier: LineReader | None, is_all: bool
    ) -> LineReader | None:
        """From the first rows alone, so that later bad lines have no say. None while more lines
        could tell how the table is written."""
        every = data[: data.find(b"\n", _HEAD_BYTES) + 1 or None].splitlines(keepends=True)
        for count in _HEAD_LINES:
            lines, is_last = every[:count], count >= len(every) or count == _HEAD_LINES[-1]
            try:
                form, text, start = find_form(as_text(b"".join(lines), name), name, self._request)
            except InputError:
                if is_all and is_last:
                    raise
                continue
            rows = text.count("\n", start)
            if rows > count / 2 or (is_last and (is_all or rows >= _HEAD_ROWS)):
                break
        else:
            return None
        above = len(lines) - rows
        head, first = b"".join(lines[: above + _HEAD_ROWS]), sum(map(len, lines[:above]))
        if earlier and form.header is None:  # a logger whose file was cut short just goes on
            return replace(earlier, head=head, start=first)
        context = "".join(text[start:].splitlines(keepends=True)[:_HEAD_ROWS])
        columns = Columns.of(
            table := form.parse(text[start:]), self._model, self._request.selection
        )
        is_whole = not (np.nan_to_num(columns.batch(table).rows[:, VALUES]) % 1).any()
        is_open = is_whole and form.dialect.delimiter != "," and self._request.decimal is None
        return LineReader(form, columns, context, head, first, is_open)

    def _of_a_table(self, path: Path) -> Iterator[Batch]:
        tables = read_tables(path, self._request)
        if len(tables) > 1:
            raise InputError(f"A monitor watches one run, and {path} holds {len(tables)}.")
        whole, selection = tables[0], self._request.selection
        table = whole if whole.stored is not None else upright(whole, selection.transpose)
        columns = Columns.of(replace(table, stored=None), self._model, selection)
        first = replace(table, columns=[own[:_HEAD_ROWS] for own in table.columns], stored=None)
        self._begin(head := columns.batch(first).rows.tobytes(), head)
        self._before = Bookmark()
        if table.stored is None:
            yield columns.batch(table).between(self._at.rows, table.rows)
            return
        for at in range(self._at.rows, table.rows, step := 16 * chunk_rows(self._model)):
            stored = table.stored.columns(at, min(at + step, table.rows))
            yield columns.batch(replace(table, columns=stored, stored=None, breaks=()))
