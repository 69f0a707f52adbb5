"""Reading recordings from files."""

import os
from collections.abc import Sequence
from typing import Any

from samedyn.errors import InputError
from samedyn.io.formats import read_tables
from samedyn.io.request import request_for
from samedyn.io.sources import Source, files_of
from samedyn.progress import counted
from samedyn.recording import Recording
from samedyn.recording.angles import Angles
from samedyn.recording.assembly import assemble
from samedyn.recording.conditions import Where
from samedyn.recording.frames import tables_of
from samedyn.recording.matching import reconciled
from samedyn.recording.table import Columns, Duration
from samedyn.recording.views import with_reading


def read(
    path: str | os.PathLike[str] | Any,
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
    tags: Columns = None,
    every: Duration = None,
    hold: Duration = None,
    where: Where = None,
    time_format: str | None = None,
    encoding: str | None = None,
) -> Recording:
    """Read one run from a file or a frame. What was left out, and why, is in the result's `notes`.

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
    - `tags`: the column of a long table that names each row's sensor; each becomes a channel.
    - `every`: a step such as "1min", to bring all rows to. Faster values are averaged, and slower
      ones are held, at most for the duration `hold`.
    - `where`: conditions on the rows to keep, such as "state=RUN" or ["speed>100", "load<=80"].
    - `time_format`: the codes of `strptime`, for a clock that is not recognised.
    - `encoding`: that of a text file, such as "cp1251".
    """
    options = {name: value for name, value in locals().items() if name != "path"}
    runs = read_runs(path, **options)
    if len(runs) != 1:
        name = path if isinstance(path, str | os.PathLike | list) else "The frame"
        raise InputError(f"{name} holds {len(runs)} runs; read it with sd.read_runs.")
    return runs[0]


def read_runs(
    source: Source | Any,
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


def read_groups(
    source: Source | Any, split_by: str | int, **options: Any
) -> dict[str, list[Recording]]:
    """Read the runs for each value of the label column `split_by`, in order of appearance.

    Separate stretches with one label are segments of one run. Options are those of `read_runs`.
    """
    return _read(source, split_by=split_by, **options)


def _read(
    source: Source, *, common: bool = False, resample: bool = False, **options: Any
) -> dict[str, list[Recording]]:
    frames = None if isinstance(source, str | os.PathLike) else tables_of(source, "frame")
    if frames is not None:
        options = {**options, "transpose": options.get("transpose") or False}
    request = request_for(**options)
    lasting = request.lasting
    groups: dict[str, list[Recording]] = {}
    paths = counted(files_of(source), "Reading") if frames is None else []
    for table in frames or (table for path in paths for table in read_tables(path, request)):
        for label, runs in assemble(table, request.selection).items():
            groups.setdefault(label, []).extend(with_reading(run, lasting) for run in runs)
    if groups and (common or resample):
        runs = [run for group in groups.values() for run in group]
        matched = iter(reconciled(runs, common=common, resample=resample, dynamics=False))
        return {label: [next(matched) for _ in group] for label, group in groups.items()}
    return groups
