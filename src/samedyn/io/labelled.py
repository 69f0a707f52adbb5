"""Files with what is known of each: its class and subject, or the parameters that made it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from samedyn.errors import InputError
from samedyn.io.content import read_text
from samedyn.io.dialect import find_delimiter, split
from samedyn.io.sources import explaining_failures, files_of, natural_order
from samedyn.io.streams import STDIN
from samedyn.phrases import listing

_NO_PARAMETERS = ("file", "", "seed", "run", "repeat", "replicate")


@dataclass(frozen=True)
class Example:
    path: Path
    label: str
    subject: str


def read_examples(source: Path) -> list[Example]:
    with explaining_failures(source):
        if source != STDIN and not source.exists():
            raise InputError(f"There is no file or folder {source}.")
        examples = _from_folders(source) if source.is_dir() else _from_table(source)
    if len({example.label for example in examples}) < 2:
        raise InputError(
            f"{source} names fewer than two classes. Give a folder with a sub-folder for each "
            "class, or a table with the columns file and label."
        )
    return examples


def _from_folders(source: Path) -> list[Example]:
    folders = [
        entry
        for entry in source.iterdir()
        if entry.is_dir() and not entry.name.startswith((".", "__"))
    ]
    return [
        Example(path, folder.name, path.name)
        for folder in sorted(folders, key=natural_order)
        for path in files_of(folder)
    ]


def _from_table(source: Path) -> list[Example]:
    examples = []
    for path, row in _listed_files(
        source, "label", "the columns file and label, and perhaps subject"
    ):
        cells = {name.casefold(): cell for name, cell in row.items()}
        for column in {"label", "subject"} & set(cells):
            _require_cell(source, row, column, cells[column])
        examples.append(Example(path, cells["label"], cells.get("subject", path.name)))
    return examples


def read_simulations(source: Path) -> list[tuple[Path, dict[str, float | str]]]:
    """Each file of a table with its parameters, which are numbers where all of a column are."""
    with explaining_failures(source):
        if source != STDIN and not source.is_file():
            raise InputError(f"{source} is neither a table of simulations nor a built-in system.")
        listed = _listed_files(source, "file", "the column file, and one for each parameter")
    names = [name for _, row in listed[:1] for name in row if name.casefold() not in _NO_PARAMETERS]
    if not 1 <= len(names) <= 3:
        raise InputError(
            f"{source} needs rows with one to three parameters beside the column file; it has "
            f"{listing(names) or 'none'}."
        )
    columns: dict[str, list[Any]] = {}
    for name in names:
        cells = [_require_cell(source, row, name, row[name]) for _, row in listed]
        is_numeric = all(
            re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d\d?)?", c) for c in cells
        )
        columns[name] = [float(cell.replace(",", ".")) for cell in cells] if is_numeric else cells
    return [
        (path, {name: columns[name][at] for name in names}) for at, (path, _) in enumerate(listed)
    ]


def _listed_files(source: Path, needed: str, header: str) -> list[tuple[Path, dict[str, str]]]:
    """The rows of a table with the columns file and `needed`. Paths are relative to it."""
    try:
        lines = [
            line for line in read_text(source).split("\n") if line.strip(" \t,;") and line[0] != "#"
        ]
        delimiter = find_delimiter(lines)
        rows = [split(line, delimiter) for line in lines]
    except InputError:
        raise
    except Exception as error:  # each way of packing fails in a way of its own
        raise InputError(f"{source} cannot be read: {error}") from None
    folded = [[cell.casefold() for cell in row] for row in rows]
    start = next((index for index, row in enumerate(folded) if {"file", needed} <= set(row)), None)
    if start is None:
        raise InputError(f"{source} needs a header with {header}.")
    listed: dict[Path, dict[str, str]] = {}
    for row in rows[start + 1 :]:
        cells = dict(zip(rows[start], [*row, *[""] * len(rows[start])], strict=False))
        name = _require_cell(source, cells, "file", cells[rows[start][folded[start].index("file")]])
        path = source.parent / name.replace("\\", "/")
        if not path.is_file() or path in listed:
            raise InputError(
                f"{source} lists {path}{' twice' if path in listed else ', which does not exist'}."
            )
        listed[path] = cells
    return list(listed.items())


def _require_cell(source: Path, row: dict[str, str], column: str, cell: str) -> str:
    if not cell:
        raise InputError(f"{source}: the row {', '.join(row.values())!r} has no {column}.")
    return cell
