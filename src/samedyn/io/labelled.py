"""Training sets: sub-folders that name the classes, or a table of file, label and subject."""

from dataclasses import dataclass
from pathlib import Path

from samedyn.errors import InputError
from samedyn.io.content import read_text
from samedyn.io.dialect import find_delimiter, split
from samedyn.io.sources import explaining_failures, files_of, natural_order
from samedyn.io.streams import STDIN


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
    start = next((index for index, row in enumerate(folded) if {"file", "label"} <= set(row)), None)
    if start is None:
        raise InputError(
            f"{source} needs a header with the columns file and label, and perhaps subject."
        )
    examples: dict[Path, Example] = {}
    for row in rows[start + 1 :]:
        cells = dict(zip(folded[start], row, strict=False))
        for column in {"file", "label", "subject"} & set(folded[start]):
            if not cells.get(column):
                raise InputError(f"{source}: the row {', '.join(row)!r} has no {column}.")
        path = source.parent / cells["file"].replace("\\", "/")
        if not path.is_file() or path in examples:
            raise InputError(
                f"{source} lists "
                f"{path}{' twice' if path in examples else ', which does not exist'}."
            )
        examples[path] = Example(path, cells["label"], cells.get("subject", path.name))
    return list(examples.values())
