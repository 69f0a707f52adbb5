"""Output files, written whole or not at all, and never over anything unasked."""

import csv
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from samedyn.errors import InputError


def require_writable(path: Path, inputs: Iterable[Path], force: bool) -> None:
    """Called before the work starts."""
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    if not path.exists():
        return
    if not path.is_file():
        raise InputError(f"Cannot write {path}: it is not a regular file.")
    if any(path.samefile(source) for source in inputs):
        raise InputError(f"{path} is one of the inputs, and is never overwritten.")
    if path.stat().st_size and not force:
        raise InputError(f"{path} exists. Choose another name, or replace it with --force.")


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A temporary path of the same name, which becomes `path` if the block succeeds."""
    try:
        with TemporaryDirectory(dir=path.resolve().parent, prefix=".samedyn-") as folder:
            yield Path(folder, path.name)
            os.replace(Path(folder, path.name), path.resolve())
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def as_text(cell: object) -> object:
        is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{cell}" if is_formula else cell

    with (
        whole_file(path) as temporary,
        temporary.open("w", newline="", encoding="utf-8", errors="replace") as stream,
    ):
        csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC).writerows(
            map(as_text, row) for row in rows
        )
