"""Output files, written whole or not at all, and never over anything unasked."""

import csv
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from samedyn.errors import InputError
from samedyn.io.streams import STDIN
from samedyn.phrases import printable


@dataclass
class _Outputs:
    """`named` says for each whether it may replace a file."""

    named: dict[Path, bool] = field(default_factory=dict)
    displaced: list[str] = field(default_factory=list)


_outputs: ContextVar[_Outputs | None] = ContextVar("outputs", default=None)


@contextmanager
def outputs_guarded() -> Iterator[None]:
    """Within this block no two outputs are one file, and none replaces a file that appears."""
    token = _outputs.set(outputs := _Outputs())
    try:
        yield
    finally:
        _outputs.reset(token)
        if outputs.displaced:
            raise InputError(" ".join(outputs.displaced))


def require_writable(path: Path, inputs: Iterable[Path], force: bool) -> None:
    """Called once for each output, before the work starts."""
    with _explaining_failures(path):
        if not path.parent.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
        with suppress(FileNotFoundError):
            existing = path.stat()
            if not path.is_file():
                raise InputError(f"Cannot write {path}: it is not a regular file.")
            if any(_is_same_file(existing, source) for source in inputs):
                raise InputError(f"{path} is one of the inputs, and is never overwritten.")
            if existing.st_size and not force:
                raise InputError(f"{path} exists. Choose another name, or replace it with --force.")
        if not os.access(path.resolve().parent, os.W_OK):
            raise InputError(f"Cannot write {path}: its folder is read-only.")
        if outputs := _outputs.get():
            if any(_is_one_place(path.resolve(), other) for other in outputs.named):
                raise InputError(f"Two outputs are named {path}.")
            outputs.named[path.resolve()] = force


def _is_one_place(path: Path, other: Path) -> bool:
    """Some file systems ignore letter case, so two such names are refused on all."""
    if path.parent.samefile(other.parent) and path.name.casefold() == other.name.casefold():
        return True
    return path.exists() and _is_same_file(path.stat(), other)


def require_page_path(path: Path, inputs: Iterable[Path], force: bool) -> None:
    require_writable(path, inputs, force)
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page, so {path} should end in .html.")


def _is_same_file(output: os.stat_result, source: Path) -> bool:
    try:
        return os.path.samestat(output, os.fstat(0) if source == STDIN else source.stat())
    except OSError:
        return False


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A temporary path of the same name, which becomes `path` if the block succeeds."""
    with _explaining_failures(path):
        target = path.resolve()
        with TemporaryDirectory(dir=target.parent, prefix=".samedyn-") as folder:
            temporary = Path(folder, path.name)
            yield temporary
            target = _unless_taken(target)
            if target.exists():
                _copy_permissions(target, temporary)
            os.replace(temporary, target)


def _unless_taken(target: Path) -> Path:
    outputs = _outputs.get()
    if not outputs or outputs.named.get(target, True):
        return target
    if not (target.exists() and target.stat().st_size):
        outputs.named[target] = True  # it is ours from now on
        return target
    names = (target.with_stem(f"{target.stem}-{number}") for number in count(1))
    free = next(name for name in names if not name.exists())
    outputs.displaced.append(f"{target} appeared meanwhile and was kept; the output is in {free}.")
    return free


def _copy_permissions(old: Path, new: Path) -> None:
    owner = old.stat()
    for user, group in ((-1, owner.st_gid), (owner.st_uid, -1)):
        with suppress(OSError, AttributeError):  # not ours to give away, or not on this system
            os.chown(new, user, group)
    shutil.copymode(old, new)


@contextmanager
def _explaining_failures(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None


def write_page(path: Path, page: str) -> None:
    with whole_file(path) as temporary:
        temporary.write_text(page, encoding="utf-8")


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    with whole_file(path) as temporary, temporary.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_inert, row) for row in rows)


def _inert(cell: object) -> object:
    """Text that neither steers a terminal nor runs as a spreadsheet's formula."""
    if not isinstance(cell, str):
        return cell
    return "'" * cell.lstrip().startswith(("=", "+", "-", "@")) + printable(cell)
