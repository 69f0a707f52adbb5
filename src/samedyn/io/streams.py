"""Standard input and pipes, which give their bytes only once."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from io import BytesIO
from pathlib import Path
from typing import IO

from samedyn.errors import InputError

STDIN = Path("-")

_kept: ContextVar[dict[Path, bytes] | None] = ContextVar("kept", default=None)


def is_stream(path: Path) -> bool:
    return path == STDIN or not path.is_file()


def name_of(path: Path) -> str:
    return "standard input" if path == STDIN else str(path)


@contextmanager
def streams_kept() -> Iterator[None]:
    """Within this block a stream can be read again, as when it holds both sides."""
    token = _kept.set({})
    try:
        yield
    finally:
        _kept.reset(token)


def opened(path: Path, most_bytes: int) -> IO[bytes]:
    """The file, or up to `most_bytes` of the stream, in a form that can seek."""
    if not is_stream(path):
        return path.open("rb")
    kept = {} if (held := _kept.get()) is None else held
    if path not in kept:
        if path != STDIN:
            with path.open("rb") as stream:
                kept[path] = stream.read(most_bytes)
        elif sys.stdin is None:
            raise InputError("Standard input is closed.")
        else:
            kept[path] = sys.stdin.buffer.read(most_bytes)
    return BytesIO(kept[path])
