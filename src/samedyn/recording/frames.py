"""Tables from whatever has named columns. Every public function converts frames through here."""

import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from samedyn.arguments import Array
from samedyn.recording.cells import PANDAS_LOCK
from samedyn.recording.columns import arrow_columns, flattened, pandas_column, polars_columns
from samedyn.recording.dimensions import from_xarray
from samedyn.recording.names import parsed
from samedyn.recording.table import INDEX, Table, require_plausible_shape


def tables_of(data: Any, name: str) -> list[Table] | None:
    """A table for each run in a frame, or None if `data` is no frame."""
    if isinstance(data, np.ndarray):
        return [from_records(data, name)] if data.dtype.names and data.ndim == 1 else None
    if (convert := _converter(data)) is None:
        return None
    with PANDAS_LOCK:
        found = convert(data, name)
    return found if isinstance(found, list) else [found]


def _converter(data: Any) -> Any:
    libraries = {kind.__module__.partition(".")[0] for kind in type(data).__mro__}
    if "xarray" in libraries:
        return from_xarray if hasattr(data, "coords") else None
    if "pandas" in libraries:
        return from_pandas
    if "polars" in libraries:
        return from_polars
    if libraries & {"dask", "dask_expr"}:
        is_frame = hasattr(data, "divisions")
        return (lambda data, name: from_pandas(data.compute(), name)) if is_frame else None
    if hasattr(data, "column_names") and "pyarrow" in libraries:
        return from_arrow
    if "pyarrow" in libraries and hasattr(data, "null_count"):
        return lambda data, name: from_arrow(sys.modules["pyarrow"].table({"1": data}), name)
    if hasattr(data, "columns") and (method := _first_of(data, "to_pandas", "_to_pandas", "df")):
        return lambda data, name: from_pandas(method(), name)  # cuDF, Astropy, Modin, DuckDB
    return None


def _first_of(data: Any, *methods: str) -> Any:
    return next((getattr(data, name) for name in methods if hasattr(type(data), name)), None)


def from_records(array: Array, name: str) -> Table:
    columns = flattened("", array)
    return Table(name, list(columns.values()), list(columns))


def from_polars(data: Any, name: str) -> Table:
    frame = data.collect() if hasattr(data, "collect") else data
    series = frame.get_columns() if hasattr(frame, "get_columns") else [frame]
    found = [
        (label, values, getattr(each.dtype, "time_zone", None))
        for each in series
        for label, values in polars_columns(each, each.name).items()
    ]
    return _table(name, found)


def from_arrow(table: Any, name: str) -> Table:
    indexes = (table.schema.pandas_metadata or {}).get("index_columns", [])
    found: list[tuple[str, Array, Any]] = []
    stated = {}
    for field, column in zip(table.schema, table.columns, strict=True):
        if field.name in indexes:
            stated[len(found)] = INDEX
        label = "" if field.name.startswith("__index_level_") else field.name
        zone = getattr(field.type, "tz", None)
        found += [(*each, zone) for each in arrow_columns(column, label).items()]
    return _table(name, found, stated)


def from_pandas(data: Any, name: str) -> Table:
    import pandas as pd

    frame = data if isinstance(data, pd.DataFrame) else pd.Series(data).to_frame()
    require_plausible_shape(name, len(frame), len(frame.columns), is_settled=True)
    series = list(zip(_header(list(frame.columns)), (c for _, c in frame.items()), strict=True))
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    clocks = [
        (str(level.name or "time"), level.to_series())
        for level in levels
        if _is_clock(level) and (len(levels) == 1 or level.is_monotonic_increasing)
    ]
    found = [
        (label, pandas_column(each), getattr(each.dtype, "tz", None))
        for label, each in (*series, *clocks)
    ]
    return _table(name, found, dict.fromkeys(range(len(series), len(found)), INDEX))


def _header(labels: list[Any]) -> list[str]:
    """Columns that pandas numbered from 0 are numbered from 1, in whatever order they now stand."""
    if set(labels) == set(range(len(labels))):
        return [str(int(label) + 1) for label in labels]
    return [
        "_".join(filter(None, map(str, label))) if isinstance(label, tuple) else str(label).strip()
        for label in labels
    ]


def _is_clock(index: Any) -> bool:
    name = parsed(str(index.name))
    is_dated = index.dtype.kind in "mM" or hasattr(index, "to_timestamp")
    return is_dated or name.is_time or name.is_stamp


def _table(
    name: str, found: Iterable[tuple[str, Array, Any]], stated: dict[int, str] | None = None
) -> Table:
    found = list(found)
    header = [label for label, _, _ in found]
    zones = {index: zone for index, (_, _, zone) in enumerate(found) if zone}
    columns = [values for _, values, _ in found]
    return Table(name, columns, header if any(header) else None, stated=stated or {}, zones=zones)
