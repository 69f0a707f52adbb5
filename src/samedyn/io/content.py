"""The bytes of a file, within the size limit."""

import bz2
import gzip
import lzma
import zipfile
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any

from samedyn.engine.workers import thread_count
from samedyn.errors import InputError
from samedyn.io.streams import name_of, opened

MOST_BYTES = 2**30
STRETCH_BYTES = (
    2**21
)  # for one core to parse; fresh memory for larger ones costs more than it saves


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


def parts_of(path: Path, size: int | None = None) -> Iterator[bytes]:
    """Unpacked, if the name says that they are packed. Even an empty file has one."""
    size = size or STRETCH_BYTES * min(16, max(2, thread_count()))
    with opened(path, MOST_BYTES + 1) as packed:
        require_within_limit(path, packed.seek(0, 2))
        packed.seek(0)
        with OPENERS.get(path.suffix.lower(), nullcontext)(packed) as stream:
            total = 0
            # Ending a part where a line does spares its reader two copies of it.
            while (part := stream.read(size) + stream.readline(2**16)) or not total:
                require_within_limit(path, total := total + max(1, len(part)))
                yield part
