"""Reading recordings from files."""

import os
from collections.abc import Sequence
from typing import Any

from samedyn.errors import InputError
from samedyn.io.formats import read_tables
from samedyn.io.request import Request
from samedyn.io.sources import Source, files_of
from samedyn.progress import counted
from samedyn.recording import Recording
from samedyn.recording.angles import Angles
from samedyn.recording.assembly import assemble
from samedyn.recording.matching import reconciled
from samedyn.recording.table import Columns, Selection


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
    header: bool | None = None,
    axes: str | None = None,
    angles: Angles = None,
) -> Recording:
    """Read one run. What was left out, and why, is in the result's `notes`.

    - `columns`, `exclude`: names, patterns or 1-based numbers, as a list or comma-separated.
    - `rows`: a slice of the data rows, or "START:STOP".
    - `select`: the arrays, groups or sheets, in a file that holds several: names or patterns.
    - `transpose`: whether time runs along the rows; by default a table that looks so is refused.
    - `rate`: rows per second. `time_column` names the clock where its name does not.
    - `missing`: "error", or "split" the recording into segments at missing values.
      `missing_value` is a number, or several, that stand for one.
    - `delimiter`, `decimal`, `header`: for text that is ambiguous without them. `header` says
      whether a first row of numbers names the columns.
    - `axes`: the order of a three-dimensional array, such as "time,runs,channels".
    - `angles`: the channels that wrap, with their periods, as in `{"phi": 360, "psi*": "2pi"}`.
    """
    options = {name: value for name, value in locals().items() if name != "path"}
    runs = read_runs(path, **options)
    if len(runs) != 1:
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


def request_for(
    *,
    select: str | None = None,
    axes: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    **options: Any,
) -> Request:
    return Request(
        select=select,
        axes=axes,
        delimiter=delimiter,
        decimal=decimal,
        header=header,
        selection=Selection(**options),
    )


def _read(
    source: Source, *, common: bool = False, resample: bool = False, **options: Any
) -> dict[str, list[Recording]]:
    request = request_for(**options)
    groups: dict[str, list[Recording]] = {}
    for path in counted(files_of(source), "Reading"):
        for table in read_tables(path, request):
            for label, runs in assemble(table, request.selection).items():
                groups.setdefault(label, []).extend(runs)
    if groups and (common or resample):
        runs = [run for group in groups.values() for run in group]
        matched = iter(reconciled(runs, common=common, resample=resample, dynamics=False))
        return {label: [next(matched) for _ in group] for label, group in groups.items()}
    return groups
