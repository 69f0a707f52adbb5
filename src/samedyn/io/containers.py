"""Binary formats, each through its own library. Nothing is ever unpickled."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.io.content import require_archive_within_limit, require_within_limit
from samedyn.io.on_disk import Hdf5Dataset, NpyFile, ParquetFile, split_columns
from samedyn.phrases import listing
from samedyn.recording.frames import from_xarray
from samedyn.recording.table import HEAD_ROWS, Table

MOST_LOADED_VALUES = 2**24


def choose(path: Path, choices: Collection[str], select: str | None, what: str = "arrays") -> str:
    if select is None and len(choices) == 1:
        return next(iter(choices))
    for choice in choices:
        if select is not None and choice.strip("/") == select.strip("/"):
            return choice
    if not choices:
        raise InputError(f"{path} holds no {what} of numbers.")
    problem = f"holds several {what}" if select is None else f"has no {select!r}"
    raise InputError(f"{path} {problem}. Choose with --select: {listing(choices, 30)}.")


def _tables(name: str, array: Any, on_disk: Callable[..., Any] | None = None) -> list[Table]:
    """`on_disk(shape, run)` stands in for an array that is too large to load."""
    if not 1 <= array.ndim <= 3 or not (array.dtype.kind in "biuf" or array.dtype.names):
        raise InputError(
            f"{name} holds {array.dtype} of shape {array.shape}. It must be real numbers as "
            "(time,), (time, channels) or (runs, time, channels)."
        )
    tables = []
    for run in np.ndindex(*array.shape[:-2]):
        label = f"{name} [run {run[0]}]" if run else name
        shape = array.shape[len(run) :]
        is_large = on_disk is not None and prod(array.shape) > MOST_LOADED_VALUES
        stored = on_disk(shape, run) if on_disk and is_large else None
        rows = _head_rows(shape) if is_large else shape[0]
        columns = split_columns(np.array(array[(*run, slice(rows))]))
        tables.append(Table(label, columns, array.dtype.names, stored=stored))
    return tables


def _selected(
    path: Path, keys: Collection[str], select: str | None, load: Callable[[str], Any]
) -> list[Table]:
    """One array, or several vectors, comma-separated, as the columns of one table."""
    if select is None or select in keys or "," not in select:
        return _tables(str(path), load(choose(path, keys, select)))
    chosen = [choose(path, keys, name.strip()) for name in select.split(",")]
    columns = [np.squeeze(load(key)) for key in chosen]
    if len({column.shape for column in columns}) > 1 or columns[0].ndim != 1:
        raise InputError(f"{path}: {listing(chosen)} are not vectors of one length.")
    return [Table(str(path), columns, [re.split("[./]", key)[-1] for key in chosen])]


def _fields(value: Any, name: str = "") -> dict[str, Array]:
    """The arrays of numbers among MATLAB variables, within structs too."""
    if isinstance(value, dict):
        parts = (_fields(item, f"{name}.{key}".lstrip(".")) for key, item in value.items())
        return {key: array for part in parts for key, array in part.items()}
    is_array = isinstance(value, np.ndarray) and value.dtype.kind in "biufc" and value.size > 1
    return {name: value} if is_array else {}


def _head_rows(shape: tuple[int, ...]) -> int:
    return max(1, HEAD_ROWS // prod(shape[1:]))


def _along_time(array: Array) -> Array:
    """MATLAB stores a vector as one row."""
    return array.ravel() if array.ndim == 2 and len(array) == 1 else array


def read_npy(path: Path, select: str | None) -> list[Table]:
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    return _tables(str(path), array, partial(NpyFile, path.resolve()))


def read_npz(path: Path, select: str | None) -> list[Table]:
    require_archive_within_limit(path)
    with np.load(path, allow_pickle=False) as archive:
        return _selected(path, archive.files, select, archive.__getitem__)


def read_hdf5(path: Path, select: str | None, *, is_matlab: bool = False) -> list[Table]:
    import h5py

    with h5py.File(path, "r") as file:
        if "posterior" in file and "chain" in file["posterior"]:
            return read_netcdf(path, select)
        keys: list[str] = []
        file.visit(keys.append)
        arrays = [k for k in keys if not k.startswith("#") and getattr(file[k], "size", 0) > 1]
        if is_matlab or (select and "," in select and select not in arrays):

            def load(key: str) -> Array:
                require_within_limit(path, file[key].nbytes)
                return _along_time(file[key][()].T)

            return _selected(path, arrays, select, load)
        key = choose(path, arrays, select)
        return _tables(str(path), file[key], partial(Hdf5Dataset, path.resolve(), key))


def read_matlab(path: Path, select: str | None) -> list[Table]:
    from scipy.io.matlab import loadmat, matfile_version, whosmat

    if matfile_version(str(path))[0] == 2:
        return read_hdf5(path, select, is_matlab=True)
    require_within_limit(path, path.stat().st_size)
    require_within_limit(path, sum(8 * prod(shape) for _, shape, _ in whosmat(path)))
    arrays = _fields(loadmat(path, simplify_cells=True))
    return _selected(path, arrays, select, arrays.__getitem__)


def read_netcdf(path: Path, select: str | None) -> list[Table]:
    """`select` names a group or a variable. ArviZ's posterior is the default."""
    import h5py
    import xarray

    if h5py.is_hdf5(path):
        groups = xarray.open_groups(path, engine="h5netcdf")
    else:  # the classic format has no groups
        groups = {"/": xarray.open_dataset(path, engine="scipy")}
    try:
        filled = {name: group for name, group in groups.items() if group.data_vars}
        if select is None and "/posterior" in filled:
            select = "posterior"
        if list(filled) == ["/"] and select:
            data = filled["/"][[choose(path, list(map(str, filled["/"].data_vars)), select)]]
        else:
            data = filled[choose(path, filled, select, "groups")]
        require_within_limit(path, data.nbytes)
        return from_xarray(data.load(), str(path))
    finally:
        for group in groups.values():
            group.close()


def read_parquet(path: Path, select: str | None) -> list[Table]:
    file = ParquetFile(path.resolve())
    is_large = prod(file.shape) > MOST_LOADED_VALUES
    columns = file.columns(0, _head_rows(file.shape) if is_large else file.shape[0])
    header = ["" if name.startswith("__index_level_") else name for name in file.names]
    return [Table(str(path), columns, header, stored=file if is_large else None)]


def read_excel(path: Path, select: str | None) -> list[Table]:
    import pandas as pd

    from samedyn.io.delimited import parse_delimited

    require_archive_within_limit(path)
    sheets = pd.read_excel(
        path, sheet_name=None, header=None, engine="calamine", keep_default_na=False
    )
    filled = {name: sheet for name, sheet in sheets.items() if sheet.size}
    sheet = filled[choose(path, filled, select, "sheets")]
    # Sheets have titles, units rows and empty columns just as text files do.
    return [
        parse_delimited(
            sheet.to_csv(sep="\t", header=False, index=False, lineterminator="\n"), str(path), "\t"
        )
    ]


def read_wav(path: Path, select: str | None) -> list[Table]:
    from scipy.io import wavfile

    require_within_limit(path, path.stat().st_size)
    rate, samples = wavfile.read(path)
    notes = []
    if samples.dtype.kind != "f":
        half = 2.0 ** (8 * samples.itemsize - 1)
        samples = samples / half - (samples.dtype.kind == "u")
        notes.append("Samples are given as shares of full scale, so that bit depths compare.")
    return [replace(table, step=1 / rate, notes=notes) for table in _tables(str(path), samples)]


READERS = {
    ".npy": read_npy,
    ".npz": read_npz,
    ".mat": read_matlab,
    ".wav": read_wav,
    **dict.fromkeys([".h5", ".hdf5", ".hdf"], read_hdf5),
    **dict.fromkeys([".nc", ".nc4", ".cdf"], read_netcdf),
    **dict.fromkeys([".parquet", ".pq"], read_parquet),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], read_excel),
}
