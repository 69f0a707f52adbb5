"""The files that a path, a folder or a pattern stands for."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from stat import S_ISDIR

from samedyn.errors import InputError
from samedyn.io.content import OPENERS
from samedyn.io.formats import READERS
from samedyn.io.streams import STDIN

Source = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_SUFFIXES = {".csv", ".tsv", ".tab", ".txt", ".dat", ".asc", ".lvm", ".xvg", *READERS, *OPENERS}


def files_of(source: Source) -> list[Path]:
    """In natural order, so that run 10 follows run 9. "-" is standard input."""
    if isinstance(source, str | os.PathLike):
        with explaining_failures(source):
            return [STDIN] if str(source) == "-" else sorted(_found(source), key=natural_order)
    if not isinstance(source, Iterable) or isinstance(source, bytes) or hasattr(source, "read"):
        raise InputError(f"A source is a path, or a list of paths; not {type(source).__name__}.")
    return [path for item in source for path in files_of(item)]


@contextmanager
def explaining_failures(source: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or source}: {error.strerror}.") from None


def _found(source: str | os.PathLike[str]) -> list[Path]:
    if not str(source) or "\0" in str(source):
        raise InputError(f"There is no file or folder {source!r}.")
    path = Path(os.path.expanduser(source))
    is_pattern = bool(set("*?[") & set(str(source)))
    with suppress(OSError if is_pattern else FileNotFoundError):
        mode = path.stat().st_mode
        is_pattern = False
        if not S_ISDIR(mode):
            return [path.absolute() if path == STDIN else path]
    if is_pattern:
        names = glob.glob(str(path), recursive=True)
        if found := [Path(name) for name in names if os.path.isfile(name)]:
            return found
        raise InputError(f"No file matches {source}.")
    if not path.is_dir():
        raise InputError(f"There is no file or folder {source}.")
    if found := [entry for entry in path.iterdir() if is_recording(entry)]:
        return found
    raise InputError(f"The folder {source} has no recordings directly in it.")


def is_recording(path: Path) -> bool:
    name = path.name.lower()
    is_aside = name.startswith((".", "~$", "readme", "licen"))
    is_colvar = re.fullmatch(r"colvar[^.]*(\.\d+)?|.+\.colvar", name) is not None
    return not is_aside and (path.suffix.lower() in _SUFFIXES or is_colvar) and path.is_file()


def natural_order(path: Path) -> list[str | int]:
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", str(path))]
