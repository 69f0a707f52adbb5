"""MATLAB's files. Only numeric and logical arrays are data, in structs too."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BytesIO
from math import prod
from pathlib import Path
from typing import Any, Literal

import numpy as np

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.io.containers import selected
from samedyn.io.content import require_within_limit
from samedyn.io.request import Request
from samedyn.recording.table import Table

_NUMERIC = {"double", "single", "logical"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}
_HEADER_BYTES = 128


def read_matlab(path: Path, request: Request) -> list[Table]:
    from scipy.io.matlab import matfile_version

    version = matfile_version(str(path))[0]
    if version == 2:
        return _read_hdf5(path, request)
    require_within_limit(path, path.stat().st_size)
    arrays = _arrays(path, [path.read_bytes()] if version == 0 else _variables(path.read_bytes()))
    _require_some(path, arrays)
    return selected(path, arrays, request, arrays.__getitem__)


def _require_some(path: Path, arrays: dict[str, Any]) -> None:
    if not arrays:
        raise InputError(
            f"{path} holds no arrays of numbers. Tables, timetables and cell arrays are not read: "
            "save the numbers as a matrix, or use writetable."
        )


def _variables(data: bytes) -> Iterator[bytes]:
    """Each variable as a file of its own, since SciPy cannot list a file that holds an object."""
    header, at = data[:_HEADER_BYTES], _HEADER_BYTES
    order: Literal["little", "big"] = "little" if header.endswith(b"IM") else "big"
    while at < len(data):
        end = at + 8 + int.from_bytes(data[at + 4 : at + 8], order)
        yield header + data[at:end]
        at = end


def _arrays(path: Path, files: Iterable[bytes]) -> dict[str, Array]:
    from scipy.io.matlab import loadmat, whosmat

    arrays: dict[str, Array] = {}
    size = 0
    for data in files:
        listed = []
        with suppress(TypeError):  # a string, table, datetime or other object has no shape
            listed = whosmat(BytesIO(data))
        shapes = {
            name: shape
            for name, shape, kind in listed
            if kind in (*_NUMERIC, "struct") and not name.startswith("__")
        }
        require_within_limit(path, size := size + 8 * sum(map(prod, shapes.values())))
        if shapes:
            arrays |= _fields(loadmat(BytesIO(data), variable_names=shapes, simplify_cells=True))
    return arrays


def _fields(value: Any, name: str = "") -> dict[str, Array]:
    if isinstance(value, dict):
        parts = (_fields(item, f"{name}.{key}".lstrip(".")) for key, item in value.items())
        return {key: array for part in parts for key, array in part.items()}
    is_array = isinstance(value, np.ndarray) and value.dtype.kind in "biufc" and value.size > 1
    return {name: value} if is_array else {}


def _read_hdf5(path: Path, request: Request) -> list[Table]:
    """Version 7.3, which stores text and objects as numbers too, and every array transposed."""
    import h5py

    def datasets(group: Any, prefix: str) -> Iterator[tuple[str, Any]]:
        for name, item in group.items():
            kind = item.attrs.get("MATLAB_class", b"") if item is not None else b""
            kind = kind.decode() if isinstance(kind, bytes) else kind
            if isinstance(item, h5py.Group):
                yield from datasets(item, f"{prefix}{name}.") if kind == "struct" else ()
            elif kind in _NUMERIC and item.size > 1 and "MATLAB_empty" not in item.attrs:
                yield prefix + name, item

    def load(key: str) -> Array:
        require_within_limit(path, arrays[key].nbytes)
        values = arrays[key][()]
        values = values["real"] + 1j * values["imag"] if values.dtype.names else values
        return np.squeeze(values.T)

    with h5py.File(path, "r") as file:
        arrays = dict(datasets(file, ""))
        _require_some(path, arrays)
        return selected(path, arrays, request, load)
