"""The bytes of a file or a pipe as they come. An empty part says that nothing comes for now."""

import os
import select
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from samedyn.errors import InputError
from samedyn.io.content import OPENERS, parts_of
from samedyn.io.streams import STDIN, is_stream

_READ_BYTES, _HEAD_BYTES = 2**20, 2**10
_POLL_SECONDS, _PAUSE_SECONDS = 0.05, 1.0


def files_at(path: Path, follow: bool) -> Iterator[Iterator[bytes]]:
    """The file and, when following it, each that takes its place."""
    if path == STDIN:
        if sys.stdin is None:
            raise InputError("Standard input is closed.")
        stream: Any = sys.stdin.buffer
        yield _of_a_pipe(stream, stream.read1)
    elif path.suffix.lower() in OPENERS:
        yield filter(None, parts_of(path, _READ_BYTES))
    elif follow and not is_stream(path):
        while True:
            yield _until_replaced(path)
    else:
        with path.open("rb", buffering=0) as file:
            yield _of_a_pipe(file, file.read)


def _of_a_pipe(stream: IO[bytes], read: Callable[[int], bytes]) -> Iterator[bytes]:
    """It pauses once a second, unless its writer is ahead of us."""
    due = None
    while part := read(_READ_BYTES):
        yield part
        due = due or time.monotonic() + _PAUSE_SECONDS
        while not _has_more(stream, due - time.monotonic(), len(part)):
            yield b""
            due = time.monotonic() + _PAUSE_SECONDS
            if os.name != "posix":
                break


def _has_more(stream: IO[bytes], seconds: float, last_size: int) -> bool:
    if os.name != "posix":  # where a pipe cannot be asked, a short read must tell
        return stream.seekable() or last_size >= 4096
    return stream.seekable() or bool(select.select([stream], [], [], max(0, seconds))[0])


def _until_replaced(path: Path) -> Iterator[bytes]:
    """Until another file has the name, or this one has been cut short or written anew."""
    while not path.exists():  # between the two steps of a rotation
        yield from _a_pause()
    with path.open("rb", buffering=0) as file:
        head, is_replaced, searched = b"", False, None
        while True:
            at, now = file.tell(), os.fstat(file.fileno())
            if now.st_size < at or (file.seek(0), file.read(len(head)))[1] != head:
                return
            state = at, now.st_size, now.st_mtime_ns
            part, searched = _written(file, at, searches=state != searched), state
            if part:
                head += part[: _HEAD_BYTES - len(head)] if at == len(head) else b""
                yield part
            elif is_replaced:  # it was read once more after that, so nothing is lost
                return
            else:
                yield from _a_pause()
                with suppress(FileNotFoundError):
                    # A writer may go on with the old file until it has begun the new one.
                    new = path.stat()
                    is_replaced = new.st_size > 0 and not os.path.samestat(new, now)


def _written(file: IO[bytes], at: int, searches: bool) -> bytes:
    """The next bytes. NULs with nothing after them are room that the writer has yet to fill."""
    file.seek(at)
    part = file.read(_READ_BYTES)
    kept = part.rstrip(b"\0")
    if len(part) - len(kept) == 1:  # half a character of UTF-16
        return part
    if not kept and searches:
        rest = iter(lambda: file.read(_READ_BYTES), b"")
        if later := next((each for each in rest if each.strip(b"\0")), None):
            end = file.tell() - len(later)
            file.seek(at)
            if not (kept := file.read(_READ_BYTES).rstrip(b"\0")):  # so it is a hole
                file.seek(end)
                return b"\0\0"
    file.seek(at + len(kept))
    return kept


def _a_pause() -> Iterator[bytes]:
    yield b""
    time.sleep(_POLL_SECONDS)
