"""Reading recordings from files."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from samedyn.arguments import one_of
from samedyn.errors import InputError
from samedyn.io.containers import READERS
from samedyn.io.content import OPENERS, read_text
from samedyn.io.dialect import SPACES
from samedyn.io.sources import Source, files_of
from samedyn.io.streams import is_stream, name_of
from samedyn.progress import counted
from samedyn.recording import Recording
from samedyn.recording.assembly import assemble
from samedyn.recording.matching import reconciled
from samedyn.recording.table import Columns, Selection, Table

_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": SPACES, " ": SPACES}


def read(
    path: str | os.PathLike[str],
    *,
    columns: Columns = None,
    exclude: Columns = None,
    rows: slice | str | None = None,
    select: str | None = None,
    transpose: bool | None = None,
    rate: float | None = None,
    time_column: str | int | None = None,
    missing: str = "error",
    missing_value: float | Sequence[float] | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
) -> Recording:
    """Read one run. What was left out, and why, is in the result's `notes`.

    - `columns`, `exclude`: names, patterns or 1-based numbers, as a list or comma-separated.
    - `rows`: a slice of the data rows, or "START:STOP".
    - `select`: the array, group or sheet, in a file that holds several.
    - `transpose`: whether time runs along the rows; by default a table that looks so is refused.
    - `rate`: rows per second. `time_column` names the clock where its name does not.
    - `missing`: "error", or "split" the recording into segments at missing values.
      `missing_value` is a number, or several, that stand for one.
    - `delimiter`, `decimal`: for text that is ambiguous without them.
    """
    options = {name: value for name, value in locals().items() if name != "path"}
    runs = read_runs(path, **options)
    if len(runs) > 1:
        raise InputError(f"{path} holds {len(runs)} runs; read it with sd.read_runs.")
    return runs[0]


def read_runs(
    source: Source,
    *,
    run_column: str | int | None = None,
    common: bool = False,
    resample: bool = False,
    **options: Any,
) -> list[Recording]:
    """Read independent runs from a file, a folder, a pattern, or a list of those.

    One file gives several runs if it holds chains, a three-dimensional array, or a long table
    whose `run_column` tells them apart. `common` keeps the channels that all runs have, and
    `resample` brings all to the slowest rate. The other options are those of `read`.
    """
    groups = _read(source, run_column=run_column, common=common, resample=resample, **options)
    return groups.get("", [])


def read_groups(source: Source, split_by: str | int, **options: Any) -> dict[str, list[Recording]]:
    """Read the runs for each value of the label column `split_by`, in order of appearance.

    Separate stretches with one label are segments of one run. Options are those of `read_runs`.
    """
    return _read(source, split_by=split_by, **options)


def _read(
    source: Source,
    *,
    select: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    common: bool = False,
    resample: bool = False,
    **options: Any,
) -> dict[str, list[Recording]]:
    selection = Selection(**options)
    if decimal is not None:
        one_of("decimal", decimal, (".", ","))
    if delimiter is not None and len(delimiter) != 1 and delimiter not in _DELIMITERS:
        raise InputError(f"delimiter must be one character, 'tab' or 'space'; not {delimiter!r}.")
    groups: dict[str, list[Recording]] = {}
    for path in counted(files_of(source), "Reading"):
        for table in read_tables(
            path, select, _DELIMITERS.get(delimiter or "", delimiter), decimal
        ):
            for label, runs in assemble(table, selection).items():
                groups.setdefault(label, []).extend(runs)
    if groups and (common or resample):
        runs = [run for group in groups.values() for run in group]
        matched = iter(reconciled(runs, common=common, resample=resample, dynamics=False))
        return {label: [next(matched) for _ in group] for label, group in groups.items()}
    return groups


def read_tables(
    path: Path, select: str | None, delimiter: str | None, decimal: str | None
) -> list[Table]:
    from samedyn.io.delimited import parse_delimited
    from samedyn.io.instruments import parse_lvm, parse_xvg

    is_compressed = path.suffix.lower() in OPENERS
    suffix = (Path(path.stem) if is_compressed else path).suffix.lower()
    try:
        if suffix in READERS and is_compressed:
            raise InputError(f"{path} is a compressed {suffix} file; unpack it first.")
        if suffix in READERS and is_stream(path):
            raise InputError(f"{path} is a pipe, and only text is read from one; save it first.")
        if suffix in READERS:
            tables = READERS[suffix](path, select)
        elif suffix in (".lvm", ".xvg"):
            tables = [(parse_lvm if suffix == ".lvm" else parse_xvg)(read_text(path), str(path))]
        else:
            tables = [parse_delimited(read_text(path), name_of(path), delimiter, decimal)]
    except InputError:
        raise
    except ImportError as error:
        raise InputError(
            f"Reading {suffix} files needs the 'formats' extra ({error}). In your copy of samedyn, "
            'run: pip install ".[formats]"'
        ) from None
    except Exception as error:  # each library fails on a damaged file in ways of its own
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise InputError(f"{path} cannot be read as a {suffix or 'text'} file: {cause}") from error
    if not tables:
        raise InputError(f"{path} has no rows of data.")
    return tables
