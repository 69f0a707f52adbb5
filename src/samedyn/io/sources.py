"""The files that a path, a folder or a pattern stands for."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path

from samedyn.errors import InputError
from samedyn.io.containers import READERS
from samedyn.io.content import OPENERS

Source = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_SUFFIXES = {".csv", ".tsv", ".tab", ".txt", ".dat", ".asc", ".lvm", ".xvg", *READERS, *OPENERS}


def files_of(source: Source) -> list[Path]:
    """In natural order, so that run 10 follows run 9."""
    if not isinstance(source, str | os.PathLike):
        return [path for item in source for path in files_of(item)]
    path = Path(os.path.expanduser(source))
    if os.path.isdir(path):
        found = [entry for entry in path.iterdir() if is_recording(entry)]
        if not found:
            raise InputError(f"The folder {source} has no recordings directly in it.")
    elif os.path.exists(path):
        return [path]
    else:
        found = [
            Path(name) for name in glob.glob(str(path), recursive=True) if os.path.isfile(name)
        ]
        if not found:
            what = (
                "No file matches" if set("*?[") & set(str(source)) else "There is no file or folder"
            )
            raise InputError(f"{what} {source}.")
    return sorted(found, key=natural_order)


def is_recording(path: Path) -> bool:
    is_aside = path.name.lower().startswith((".", "~$", "readme", "licen"))
    return path.is_file() and path.suffix.lower() in _SUFFIXES and not is_aside


def natural_order(path: Path) -> list[str | int]:
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", str(path))]
