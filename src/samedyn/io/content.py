"""The bytes and the text of a file, within the size limit."""

import bz2
import gzip
import lzma
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from samedyn.errors import InputError

MOST_BYTES = 2**30
_PART_BYTES = 2**26


def _open_only_member(path: Path, mode: str) -> IO[bytes]:
    archive = zipfile.ZipFile(path)
    members = [m for m in archive.namelist() if not m.endswith("/") and "__MACOSX" not in m]
    if len(members) != 1:
        raise InputError(f"{path} holds {len(members)} files; unpack it and name the folder.")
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
            f"{path} holds more than {MOST_BYTES // 2**20:,} MiB, the limit for a format that is "
            "read whole. Save it as .npy, HDF5 or Parquet, which are read in chunks."
        )


def require_archive_within_limit(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            require_within_limit(path, sum(member.file_size for member in archive.infolist()))


def read_text(path: Path) -> str:
    """With every kind of line end turned into a newline."""
    from charset_normalizer import from_bytes

    require_within_limit(path, path.stat().st_size)
    parts: list[bytes] = []
    with OPENERS.get(path.suffix.lower(), open)(path, "rb") as stream:
        while part := stream.read(_PART_BYTES):
            parts.append(part)
            require_within_limit(path, sum(map(len, parts)))
    encodings = ["utf_8", "utf_16", "cp1252"]
    decoded = from_bytes(b"".join(parts), cp_isolation=encodings, threshold=10).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise InputError(
            f"{path} is not a text table, and its name ends in no known binary format."
        )
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
