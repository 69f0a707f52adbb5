"""The bytes and the text of a file, within the size limit."""

import bz2
import gzip
import lzma
import re
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from samedyn.errors import InputError
from samedyn.io.streams import name_of, opened

MOST_BYTES = 2**30
_PART_BYTES = 2**26
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # any bytes pass for the last, so the order decides
_HEAD_CHARACTERS = 10_000


def _open_only_member(stream: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(stream)
    members = [m for m in archive.namelist() if not m.endswith("/") and "__MACOSX" not in m]
    if len(members) != 1:
        raise ValueError(f"it holds {len(members)} files; unpack it and name the folder.")
    return archive.open(members[0])


OPENERS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_only_member,
}


def require_within_limit(path: Path, size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"{name_of(path)} holds more than {MOST_BYTES // 2**20:,} MiB, the limit for a format "
            "that is read whole. Save it as .npy, HDF5 or Parquet, which are read in chunks."
        )


def require_archive_within_limit(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            require_within_limit(path, sum(member.file_size for member in archive.infolist()))


def _read_bytes(path: Path) -> bytes:
    """Unpacked, if the name says that they are packed."""
    parts: list[bytes] = []
    with opened(path, MOST_BYTES + 1) as packed:
        require_within_limit(path, packed.seek(0, 2))
        packed.seek(0)
        if path.suffix.lower() not in OPENERS:
            return packed.read()
        with OPENERS[path.suffix.lower()](packed) as stream:
            while part := stream.read(_PART_BYTES):
                parts.append(part)
                require_within_limit(path, sum(map(len, parts)))
    return b"".join(parts)


def read_text(path: Path) -> str:
    return as_text(_read_bytes(path), name_of(path))


def as_text(data: bytes, name: str) -> str:
    """With every kind of line end turned into a newline, and without padding."""
    from charset_normalizer import from_bytes

    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
    reading = min(readings, key=lambda each: _ENCODINGS.index(each.encoding), default=None)
    if reading is None or _is_binary(text := str(reading)):
        raise InputError(
            f"{name} is not a text table in UTF-8, UTF-16 with a byte-order mark or Windows-1252, "
            "and its name ends in no known binary format."
        )
    if "\r" in text:
        text = text.replace("\r\r\n", "\n") if "\r\r\n" in text[:_HEAD_CHARACTERS] else text
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        # Loggers pad lines and files with NUL. Within a line it stands where bytes were lost.
        text = re.sub(r"(?m)^\0+|(?<!\0)\0++$", "", text)
        text = re.sub(r"\0+", "\N{REPLACEMENT CHARACTER}", text)
    return text.removesuffix("\x1a")  # the end of a file under DOS


def _is_binary(text: str) -> bool:
    head = text[:_HEAD_CHARACTERS]
    return len(re.findall(r"[\x00-\x08\x0e-\x19]+(?=[^\0\r\n])", head)) > 2 + len(head) / 20
