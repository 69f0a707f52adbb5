"""Rows that stay where they are until a stretch of them is needed."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from samedyn.arguments import Array, as_floats


@dataclass(frozen=True)
class Stored:
    """A window on anything with a shape and row slices. Slicing it reads nothing."""

    base: Any
    window: range

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.window), *self.base.shape[1:])

    def __getitem__(self, rows: slice) -> "Stored":
        return Stored(self.base, self.window[rows])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(as_floats(self.base[self.window.start : self.window.stop]), dtype=dtype)


def is_dask(values: Any) -> bool:
    return hasattr(values, "__dask_graph__") and hasattr(values, "numblocks")


def is_lazy(values: Any) -> bool:
    """Whether loading all of `values` at once might not fit in memory."""
    is_hdf5 = type(values).__module__.startswith("h5py")
    return isinstance(values, np.memmap | Stored) or is_dask(values) or is_hdf5


@dataclass(frozen=True)
class Columns:
    """Some columns of a table on disk, as one array. `markers` stand for missing values."""

    table: Any
    indices: list[int]
    markers: Array

    @property
    def shape(self) -> tuple[int, int]:
        return self.table.shape[0], len(self.indices)

    def __getitem__(self, rows: slice) -> Array:
        values = np.array(self.table.columns(rows.start, rows.stop, self.indices), dtype=float).T
        if self.markers.size:
            values[np.isin(values, self.markers)] = np.nan
        return values
