"""Binary formats, each through its own library. Nothing is ever unpickled."""

from collections.abc import Callable, Collection
from dataclasses import replace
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
    raise InputError(f"{path} {problem}. Choose one with --select: {listing(choices, 30)}.")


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


def _head_rows(shape: tuple[int, ...]) -> int:
    return max(1, HEAD_ROWS // prod(shape[1:]))


def _along_time(array: Array) -> Array:
    """MATLAB stores a vector as one row."""
    return array.ravel() if array.ndim == 2 and len(array) == 1 else array


def read_npy(path: Path, select: str | None) -> list[Table]:
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    return _tables(str(path), array, lambda shape, run: NpyFile(path.resolve(), shape, run))


def read_npz(path: Path, select: str | None) -> list[Table]:
    require_archive_within_limit(path)
    with np.load(path, allow_pickle=False) as archive:
        return _tables(str(path), archive[choose(path, archive.files, select)])


def read_hdf5(path: Path, select: str | None, *, is_matlab: bool = False) -> list[Table]:
    import h5py

    with h5py.File(path, "r") as file:
        if "posterior" in file and "chain" in file["posterior"]:
            return read_netcdf(path, select)
        keys: list[str] = []
        file.visit(keys.append)
        arrays = [k for k in keys if not k.startswith("#") and getattr(file[k], "size", 0) > 1]
        key = choose(path, arrays, select)
        if is_matlab:
            require_within_limit(path, file[key].nbytes)
            return _tables(str(path), _along_time(file[key][()].T))
        return _tables(
            str(path), file[key], lambda shape, run: Hdf5Dataset(path.resolve(), key, shape, run)
        )


def read_matlab(path: Path, select: str | None) -> list[Table]:
    from scipy.io.matlab import loadmat, matfile_version, whosmat

    if matfile_version(str(path))[0] == 2:
        return read_hdf5(path, select, is_matlab=True)
    sizes = {
        name: prod(shape)
        for name, shape, kind in whosmat(path)
        if prod(shape) > 1 and kind != "char"
    }
    key = choose(path, sizes, select)
    require_within_limit(path, 8 * sizes[key])
    return _tables(str(path), _along_time(loadmat(path, variable_names=[key])[key]))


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
