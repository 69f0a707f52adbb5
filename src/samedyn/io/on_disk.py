"""Tables that are read a stretch at a time. They hold a path, so any worker can open them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from samedyn.arguments import Array


def split_columns(values: Array, indices: Sequence[int] | None = None) -> list[Array]:
    if values.dtype.names:
        columns = [values[field] for field in values.dtype.names]
    else:
        columns = list(values.reshape(len(values), -1).T) if values.size else []
    return columns if indices is None else [columns[index] for index in indices]


@dataclass(frozen=True)
class NpyFile:
    path: Path
    shape: tuple[int, ...]
    run: tuple[int, ...] = ()

    def columns(self, start: int, stop: int, indices: Sequence[int] | None = None) -> list[Array]:
        # Mapping anew lets go of the pages that earlier stretches touched.
        values = np.load(self.path, mmap_mode="r", allow_pickle=False)
        return split_columns(np.asarray(values[self.run][start:stop]), indices)


@dataclass(frozen=True)
class Hdf5Dataset:
    path: Path
    key: str
    shape: tuple[int, ...]
    run: tuple[int, ...] = ()

    def columns(self, start: int, stop: int, indices: Sequence[int] | None = None) -> list[Array]:
        import h5py

        with h5py.File(self.path, "r") as file:
            return split_columns(file[self.key][(*self.run, slice(start, stop))], indices)


@dataclass(frozen=True)
class ParquetFile:
    """Read a row group at a time, which is the least that Parquet decodes."""

    path: Path

    @cached_property
    def metadata(self) -> Any:
        import pyarrow.parquet as pq

        return pq.read_metadata(self.path)

    @property
    def names(self) -> list[str]:
        return self.metadata.schema.to_arrow_schema().names

    @property
    def shape(self) -> tuple[int, int]:
        return self.metadata.num_rows, len(self.names)

    def columns(self, start: int, stop: int, indices: Sequence[int] | None = None) -> list[Array]:
        groups = range(self.metadata.num_row_groups)
        edges = np.cumsum([0, *(self.metadata.row_group(group).num_rows for group in groups)])
        names = tuple(self.names if indices is None else (self.names[index] for index in indices))
        version = self.path.stat().st_mtime_ns
        parts = []
        for group in groups:
            if edges[group] < stop and start < edges[group + 1]:
                with _DECODING:
                    columns = _row_group(self.path, version, group, names)
                parts.append(
                    [c[max(0, start - edges[group]) : stop - edges[group]] for c in columns]
                )
        return [np.concatenate(pieces) for pieces in zip(*parts, strict=True)]


_DECODING = Lock()


@lru_cache(maxsize=3)
def _row_group(path: Path, version: int, group: int, names: tuple[str, ...]) -> list[Array]:
    """Kept, because consecutive chunks lie in the same group. `version` outdates a changed file."""
    import pyarrow.parquet as pq

    with pq.ParquetFile(path) as file:
        table = file.read_row_group(group, columns=list(names))
    return [table[name].to_numpy() for name in names]
