"""The rows of any source as they arrive, for a watch."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from samedyn.errors import InputError
from samedyn.io.content import OPENERS
from samedyn.io.decoding import Decoder
from samedyn.io.formats import explaining_damage, is_text, read_tables, suffix_of
from samedyn.io.growing import files_at
from samedyn.io.request import Request
from samedyn.io.streams import is_stream, name_of
from samedyn.io.text import Flow, TextReader
from samedyn.recording.assembly import upright
from samedyn.recording.table import Table

Parts = Iterator[tuple[Table | None, Flow]]

_LONGEST_LINE = 2**22
_STORED_VALUES = 2**18
_CUT = "A line was cut in two where the file started anew, and is skipped."


def arriving(path: Path, request: Request, *, follow: bool, may_grow: bool) -> Iterator[Parts]:
    """The parts of the table and, when following it, of each that takes its place.

    In a file that `may_grow`, a last line without its end is not yet whole.
    """
    is_packed = path.suffix.lower() in OPENERS
    is_streamed = is_text(path) and not request.selection.transpose
    if follow and not is_stream(path) and (is_packed or not is_streamed):
        raise InputError(f"{path} is no plain text table, so it cannot be followed.")
    if not is_streamed:
        yield _of_a_table(path, request)
        return
    is_growing = (follow or may_grow) and not is_stream(path) and not is_packed
    was_cut = False
    for parts in files_at(path, follow):
        decoder = Decoder(name_of(path), request.encoding, is_strict=False)
        yield _of_text(parts, decoder, path, request, is_growing, was_cut, follow)
        was_cut = bool(decoder.rest.strip("\0\r"))


def _of_text(
    parts: Iterator[bytes],
    decoder: Decoder,
    path: Path,
    request: Request,
    is_growing: bool,
    was_cut: bool,
    follow: bool,
) -> Parts:
    """Where the file before `was_cut` within a line, this one may begin with the rest of it."""
    reader = TextReader(name_of(path), suffix_of(path), request, is_live=True)
    with explaining_damage(path):
        for part in parts:
            lines = decoder.lines(part, is_last=False)
            if len(decoder.rest) > _LONGEST_LINE:
                raise InputError(f"{name_of(path)} has a line of over 4 MiB; it is no text table.")
            if was_cut and lines:
                first, _, rest = lines.partition("\n")
                lines, was_cut = rest if re.search(r"(^|[,;|\t])\W*\d", first) else lines, False
                yield Table("", [], remarks=[_CUT]), Flow.MORE
            flow = Flow.MORE if part else Flow.PAUSE
            yield reader.rows(lines, flow), flow
        is_whole = not is_growing or decoder.rest.endswith("\r")
        try:
            last = reader.rows(decoder.lines(b"", is_last=True) if is_whole else "", Flow.END)
        except InputError:
            if not follow or reader.has_begun:
                raise
            last = None  # it was rotated away before it had a row
    yield last, Flow.END


def _of_a_table(path: Path, request: Request) -> Parts:
    try:
        tables = read_tables(path, request)
    except InputError:
        if request.otherwise is None:
            raise
        tables = read_tables(path, request.otherwise)
    if len(tables) > 1:
        raise InputError(f"A monitor watches one run, and {path} holds {len(tables)}.")
    [table] = tables
    if table.stored is None:
        yield upright(table, request.selection.transpose), Flow.END
        return
    for at in range(0, table.rows, step := max(1000, _STORED_VALUES // len(table.columns))):
        columns = table.stored.columns(at, min(at + step, table.rows))
        yield replace(table, columns=columns, stored=None, breaks=()), Flow.MORE
    yield None, Flow.END
