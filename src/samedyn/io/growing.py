"""Whole lines from a file or a pipe, as they come."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from samedyn.errors import InputError
from samedyn.io.sources import explaining_failures
from samedyn.io.streams import STDIN, is_stream, name_of

_READ_BYTES, _LONGEST_LINE, _HEAD_BYTES = 2**20, 2**22, 2**10
_POLL_SECONDS = 0.05


def files_at(path: Path, follow: bool, keeps_a_half_line: bool) -> Iterator[Iterator[bytes]]:
    """The lines of the file and, when following it, of each that takes its place.

    They come many at a time. While a followed file does not grow, they are empty.
    """
    if path == STDIN:
        if sys.stdin is None:
            raise InputError("Standard input is closed.")
        stream: Any = sys.stdin.buffer
        yield _whole_lines(iter(lambda: stream.read1(_READ_BYTES), b""), path, True)
    elif is_stream(path) or not follow:
        with explaining_failures(path), path.open("rb", buffering=0) as file:
            parts = iter(lambda: file.read(_READ_BYTES), b"")
            yield _whole_lines(parts, path, keeps_a_half_line or is_stream(path))
    else:
        while True:
            yield _whole_lines(_until_replaced(path), path, True)


def _whole_lines(parts: Iterator[bytes], path: Path, keeps_a_half_line: bool) -> Iterator[bytes]:
    rest = b""
    for part in parts:
        lines, end, rest = (rest + part).rpartition(b"\n")
        if len(rest) > _LONGEST_LINE:
            raise InputError(f"{name_of(path)} has a line of over 4 MiB, so it is no text table.")
        yield lines + end
    if rest and keeps_a_half_line:
        yield rest + b"\n"


def _until_replaced(path: Path) -> Iterator[bytes]:
    """Until another file has the name, or this one has been cut short or written anew."""
    while not path.exists():  # between the two steps of a rotation
        yield _after_a_while()
    with explaining_failures(path), path.open("rb", buffering=0) as file:
        head, is_replaced = b"", False
        while True:
            at = file.tell()
            if file.seek(0, 2) < at or (file.seek(0), file.read(len(head)))[1] != head:
                return
            file.seek(at)
            if part := file.read(_READ_BYTES):
                head += part[: _HEAD_BYTES - len(head)]
                yield part
            elif is_replaced:  # it was read once more after that, so nothing is lost
                return
            else:
                yield _after_a_while()
                with suppress(FileNotFoundError):
                    new = path.stat()
                    # A writer may go on with the old file until it has begun the new one.
                    is_replaced = new.st_size > 0 and not os.path.samestat(
                        new, os.fstat(file.fileno())
                    )


def _after_a_while() -> bytes:
    time.sleep(_POLL_SECONDS)
    return b""
