"""Tables from pandas, polars and xarray objects."""

from typing import Any

import numpy as np

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.recording.signals import seconds_per_unit
from samedyn.recording.table import Table

_RUN_DIMENSIONS = ("chain", "run", "trial", "member")
_TIME_DIMENSIONS = ("draw", "time", "t")


def from_polars(data: Any, name: str) -> Table:
    frame = data.collect() if hasattr(data, "collect") else data
    series = frame.get_columns() if hasattr(frame, "get_columns") else [frame]
    header = [column.name for column in series]
    return Table(name, [column.to_numpy() for column in series], header if any(header) else None)


def from_pandas(data: Any, name: str) -> Table:
    frame = data.to_frame() if data.ndim == 1 else data
    columns = [column_values(frame.iloc[:, index]) for index in range(frame.shape[1])]
    labels = list(frame.columns)
    is_unnamed = labels == list(range(len(labels)))
    header = [
        "_".join(map(str, label)) if isinstance(label, tuple) else str(label).strip()
        for label in (range(1, len(labels) + 1) if is_unnamed else labels)
    ]
    if frame.index.dtype.kind in "mM" or seconds_per_unit(f"{frame.index.name} (s)"):
        header.append(str(frame.index.name or "time"))
        columns.append(column_values(frame.index.to_series()))
    return Table(name, columns, header)


def column_values(series: Any) -> Array:
    if getattr(series.dtype, "tz", None):
        series = series.dt.tz_convert(None)
    if isinstance(series.dtype, np.dtype):
        return series.to_numpy()
    if series.dtype.kind in "biuf":
        return series.to_numpy(float, na_value=np.nan)
    return series.to_numpy(object, na_value=None)


def from_xarray(data: Any, name: str) -> list[Table]:
    """A table for each chain or run, with a column for each entry of each variable."""
    if not hasattr(data, "dims") or getattr(data, "children", None):
        raise InputError(f"{name} holds several groups; pass one, such as its posterior.")
    dimensions = list(data.dims)
    if run := next((dim for dim in dimensions if dim in _RUN_DIMENSIONS), None):
        parts = [
            (data.isel({run: i}, drop=True), f"{name} [{run} {i}]") for i in range(data.sizes[run])
        ]
        return [table for part in parts for table in from_xarray(*part)]
    is_dataset = hasattr(data, "data_vars")
    time = next((dim for dim in dimensions if str(dim).lower() in _TIME_DIMENSIONS), None)
    if time is None and len(dimensions) == 3 and not is_dataset:
        return from_xarray(data.rename({dimensions[0]: "run"}), name)
    if time is None and 1 <= len(dimensions) <= 2 - is_dataset:
        time = dimensions[0]
    if time is None:
        raise InputError(
            f"{name} has dimensions {dimensions}; call the time axis 'time' or 'draw'."
        )
    header, columns = [], []
    for label, variable in data.data_vars.items() if is_dataset else [(data.name, data)]:
        if time not in variable.dims:
            continue
        ordered = variable.transpose(time, ...)
        values = ordered.values
        for index in np.ndindex(*ordered.shape[1:]):
            inner = ",".join(
                str(ordered[dim].values[at] if dim in ordered.coords else at + 1)
                for dim, at in zip(ordered.dims[1:], index, strict=True)
            )
            header.append((f"{label}[{inner}]" if inner else str(label)) if label else inner or "1")
            columns.append(values[(slice(None), *index)])
    if time in data.coords and str(time).lower() in ("time", "t"):
        unit = data[time].attrs.get("units")
        header.append(f"time ({unit})" if unit else "time")
        columns.append(data[time].values)
    return [Table(name, columns, header)]
