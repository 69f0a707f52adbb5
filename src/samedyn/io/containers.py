"""Files of arrays and of columns, each through its own library. Nothing is ever unpickled."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.io.choosing import choose, narrowed, short_names
from samedyn.io.content import require_archive_within_limit, require_within_limit
from samedyn.io.netcdf import read_netcdf
from samedyn.io.on_disk import Hdf5Dataset, NpyFile, ParquetFile, rows_of, split_columns
from samedyn.io.request import Request
from samedyn.phrases import listing
from samedyn.recording.columns import flattened
from samedyn.recording.dimensions import looks_time_first, time_first_error
from samedyn.recording.frames import from_arrow
from samedyn.recording.table import HEAD_ROWS, Table

MOST_LOADED_VALUES = 2**24

OnDisk = Callable[..., Any]


def _tables(name: str, array: Any, request: Request, on_disk: OnDisk | None = None) -> list[Table]:
    """`on_disk(shape, run, order)` stands in for an array that is too large to load."""
    is_records = array.dtype.names and array.ndim == 1
    if not is_records and not (1 <= array.ndim <= 3 and array.dtype.kind in "biuf"):
        raise InputError(
            f"{name} holds {array.dtype} of shape {array.shape}. It must be real numbers as "
            "(time,), (time, channels) or (runs, time, channels)."
        )
    if request.axes is None and not request.selection.transpose and looks_time_first(array):
        way_out = "If so, use --axes time,runs,channels; if not, --axes runs,time,channels."
        raise time_first_error(name, array.shape, way_out)
    is_large = on_disk is not None and prod(array.shape) > MOST_LOADED_VALUES
    header = list(flattened("", array[:1])) if is_records else None
    array = array if is_large else np.asarray(array[()])
    sizes = [array.shape[axis] for axis in request.order] if array.ndim == 3 else array.shape
    shape, tables = tuple(sizes[-2:]), []
    for run in np.ndindex(*sizes[:-2]):
        label = f"{name} [run {run[0]}]" if run else name
        rows = slice(_head_rows(shape) if is_large else None)
        columns = split_columns(np.array(rows_of(array, run, request.order, rows)))
        stored = on_disk(shape, run, request.order) if on_disk and is_large else None
        is_upright = bool(run) and request.axes is not None
        tables.append(Table(label, columns, header, stored=stored, is_upright=is_upright))
    return tables


def selected(
    path: Path,
    keys: Collection[str],
    request: Request,
    load: Callable[[str], Any],
    on_disk: Callable[[str], OnDisk] | None = None,
) -> list[Table]:
    """One array; the runs in the matrices that a pattern names; or arrays joined side by side."""
    arrays = {key: load(key) for key in choose(path, keys, request.select)}
    are_vectors = [sum(size > 1 for size in array.shape) < 2 for array in arrays.values()]
    is_pattern = "," not in (request.select or "") and bool(set("*?[") & set(request.select or ""))
    if len(arrays) == 1 or (is_pattern and not any(are_vectors)):
        return [
            replace(table, markers=_fill_values(array))
            for key, array in arrays.items()
            for table in _tables(
                f"{path} [{key}]" if len(arrays) > 1 else str(path),
                array,
                request,
                on_disk(key) if on_disk else None,
            )
        ]
    require_within_limit(path, sum(array.nbytes for array in arrays.values()))
    columns: dict[str, Array] = {}
    units: dict[str, str] = {}
    for name, array in zip(short_names(list(arrays)), arrays.values(), strict=True):
        values = np.atleast_1d(np.squeeze(array[()]))
        if markers := _fill_values(array):
            values = np.where(np.isin(values, markers), np.nan, values)
        columns |= (added := flattened(name, values))
        units |= dict.fromkeys(added, _unit(array))
    if len({len(column) for column in columns.values()}) > 1:
        sizes = listing(f"{key} {array.shape}" for key, array in arrays.items())
        raise InputError(f"{path}: {sizes} are not of one length, so they do not form a table.")
    return [Table(str(path), list(columns.values()), list(columns), list(units.values()))]


def _unit(array: Any) -> str:
    attributes = getattr(array, "attrs", {})
    stated = [np.ravel(attributes[key]) for key in attributes if key.lower() in ("unit", "units")]
    unit = stated[0][0] if stated and stated[0].size == 1 else ""
    return unit.decode(errors="replace") if isinstance(unit, bytes) else str(unit)


def _fill_values(array: Any) -> list[float]:
    attributes = getattr(array, "attrs", {})
    stated = [
        np.ravel(attributes[key]) for key in ("_FillValue", "missing_value") if key in attributes
    ]
    return [
        float(v) for each in stated if each.dtype.kind in "iuf" for v in each.astype(array.dtype)
    ]


def _head_rows(shape: tuple[int, ...]) -> int:
    return max(100, HEAD_ROWS // max(1, prod(shape[1:])))


def read_npy(path: Path, request: Request) -> list[Table]:
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    tables = _tables(str(path), array, request, partial(NpyFile, path.resolve()))
    return [narrowed(table, request.select) for table in tables]


def read_npz(path: Path, request: Request) -> list[Table]:
    require_archive_within_limit(path)
    with np.load(path, allow_pickle=False) as archive:
        return selected(path, archive.files, request, archive.__getitem__)


def read_hdf5(path: Path, request: Request) -> list[Table]:
    import h5py

    with h5py.File(path, "r") as file:
        if "posterior" in file and "chain" in file["posterior"]:
            return read_netcdf(path, request)
        keys: list[str] = []
        file.visit(keys.append)
        arrays = [key for key in keys if (getattr(file[key], "size", 0) or 0) > 1]
        # Text is of use only beside numbers, as labels or dates.
        arrays = [key for key in arrays if request.select or file[key].dtype.kind not in "OS"]
        return selected(
            path,
            arrays,
            request,
            file.__getitem__,
            lambda key: partial(Hdf5Dataset, path.resolve(), key),
        )


def read_parquet(path: Path, request: Request) -> list[Table]:
    file = ParquetFile(path.resolve())
    is_large = prod(file.shape) > MOST_LOADED_VALUES
    table = from_arrow(file.head(_head_rows(file.shape) if is_large else None), str(path))
    return [narrowed(replace(table, stored=file if is_large else None), request.select)]


def read_wav(path: Path, request: Request) -> list[Table]:
    from scipy.io import wavfile

    require_within_limit(path, path.stat().st_size)
    rate, samples = wavfile.read(path)
    notes = []
    if samples.dtype.kind != "f":
        half = 2.0 ** (8 * samples.itemsize - 1)
        samples = samples / half - (samples.dtype.kind == "u")
        notes.append("Samples are given as shares of full scale, so that bit depths compare.")
    table = Table(str(path), split_columns(samples), notes=notes, step=1 / rate)
    return [narrowed(table, request.select)]
