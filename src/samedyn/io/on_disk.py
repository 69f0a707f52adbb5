"""Tables that are read a stretch at a time. They hold a path, so any worker can open them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.recording.columns import arrow_columns, flattened

_PROBE_ROWS = 1000


def split_columns(values: Array, indices: Sequence[int] | None = None) -> list[Array]:
    if values.dtype.names:
        columns = list(flattened("", values).values())
    else:
        columns = list(values.reshape(len(values), -1).T) if values.size else []
    return columns if indices is None else [columns[index] for index in indices]


def rows_of(array: Any, run: tuple[int, ...], order: tuple[int, ...], rows: slice) -> Array:
    """`order` are the axes of runs, time and channels, where the array has runs."""
    if not run:
        return np.asarray(array[rows])
    index = dict(zip(order, (run[0], rows, slice(None)), strict=True))
    values = np.asarray(array[index[0], index[1], index[2]])
    return values if order[1] < order[2] else values.T


@dataclass(frozen=True)
class NpyFile:
    path: Path
    shape: tuple[int, ...]
    run: tuple[int, ...] = ()
    order: tuple[int, ...] = (0, 1, 2)

    def columns(self, start: int, stop: int, indices: Sequence[int] | None = None) -> list[Array]:
        # Mapping anew lets go of the pages that earlier stretches touched.
        values = np.load(self.path, mmap_mode="r", allow_pickle=False)
        return split_columns(rows_of(values, self.run, self.order, slice(start, stop)), indices)


@dataclass(frozen=True)
class Hdf5Dataset:
    path: Path
    key: str
    shape: tuple[int, ...]
    run: tuple[int, ...] = ()
    order: tuple[int, ...] = (0, 1, 2)

    def columns(self, start: int, stop: int, indices: Sequence[int] | None = None) -> list[Array]:
        import h5py

        with h5py.File(self.path, "r") as file:
            rows = rows_of(file[self.key], self.run, self.order, slice(start, stop))
        return split_columns(rows, indices)


@dataclass(frozen=True)
class ParquetFile:
    """Read a row group at a time, which is the least that Parquet decodes."""

    path: Path

    @cached_property
    def metadata(self) -> Any:
        import pyarrow.parquet as pq

        return pq.read_metadata(self.path)

    @cached_property
    def parts(self) -> list[tuple[str, str]]:
        """The field and the name of each column; a field of vectors or structs has several."""
        head = self.head(_PROBE_ROWS)
        fields = head.column_names
        return [(field, name) for field in fields for name in arrow_columns(head[field], field)]

    @property
    def shape(self) -> tuple[int, int]:
        return self.metadata.num_rows, len(self.parts)

    def head(self, rows: int | None) -> Any:
        """The first `rows`, or all, as an Arrow table."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        with pq.ParquetFile(self.path) as file:
            if rows is None or not self.metadata.num_rows:
                return file.read()
            return pa.Table.from_batches([next(file.iter_batches(rows))], file.schema_arrow)

    def columns(self, start: int, stop: int, indices: Sequence[int] | None = None) -> list[Array]:
        groups = range(self.metadata.num_row_groups)
        edges = np.cumsum([0, *(self.metadata.row_group(group).num_rows for group in groups)])
        wanted = tuple(self.parts if indices is None else (self.parts[i] for i in indices))
        version = self.path.stat().st_mtime_ns
        pieces = []
        for group in groups:
            if edges[group] < stop and start < edges[group + 1]:
                with _DECODING:
                    columns = _row_group(self.path, version, group, wanted)
                pieces.append(
                    [c[max(0, start - edges[group]) : stop - edges[group]] for c in columns]
                )
        return [np.concatenate(column) for column in zip(*pieces, strict=True)]


_DECODING = Lock()


@lru_cache(maxsize=3)
def _row_group(
    path: Path, version: int, group: int, parts: tuple[tuple[str, str], ...]
) -> list[Array]:
    """Kept, because consecutive chunks lie in the same group. `version` outdates a changed file."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    fields = list(dict.fromkeys(field for field, _ in parts))
    try:
        with pq.ParquetFile(path) as file:
            table = file.read_row_group(group, columns=fields)
        columns = {field: arrow_columns(table[field], field) for field in fields}
        return [columns[field][name] for field, name in parts]
    except KeyError:
        raise InputError(f"{path} has a column of lists whose length changes.") from None
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} cannot be read as a .parquet file: {error}") from None
