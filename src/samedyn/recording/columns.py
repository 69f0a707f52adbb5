"""One column of pandas, polars, Arrow or NumPy as plain arrays, with its nulls as missing values.

A column of vectors or structs becomes several, named `v[1]` and `s.x`.
"""

from typing import Any

import numpy as np

from samedyn.arguments import Array, as_floats


def flattened(name: str, values: Array) -> dict[str, Array]:
    if values.dtype.names:
        fields = ((_dotted(name, field), values[field]) for field in values.dtype.names)
        return {label: part for field in fields for label, part in flattened(*field).items()}
    if isinstance(values, np.ma.MaskedArray):
        is_numeric = values.dtype.kind in "biuf"
        values = as_floats(values) if is_numeric else np.asarray(values)
    if values.ndim == 1:
        return {name: values}
    return {
        f"{name}[{','.join(str(at + 1) for at in index)}]": values[(slice(None), *index)]
        for index in np.ndindex(*values.shape[1:])
    }


def _dotted(name: str, field: str) -> str:
    return f"{name}.{field}" if name else field


def pandas_column(series: Any) -> Array:
    """Dates with a zone come in UTC."""
    if isinstance(series.dtype, np.dtype):
        return series.to_numpy()
    if getattr(series.dtype, "tz", None):
        return series.dt.tz_convert(None).to_numpy()
    if hasattr(series.array, "to_timestamp"):
        return series.dt.to_timestamp().to_numpy()
    if series.dtype.kind in "biuf":
        return series.to_numpy(float, na_value=np.nan)
    if series.dtype.name in ("string", "str", "category"):
        codes, labels = series.factorize()  # many times quicker than an object for each cell
        return np.append(np.asarray(labels.astype(object)), np.array([None]))[codes]
    values = np.asarray(series.astype(object))
    return _hashable(np.where(series.isna().to_numpy(), None, values))  # type: ignore[call-overload]


def polars_columns(series: Any, name: str) -> dict[str, Array]:
    import polars as pl

    if series.dtype == pl.Struct:
        fields = series.struct.unnest().get_columns()
        parts = (polars_columns(field, _dotted(name, field.name)) for field in fields)
        return {label: values for part in parts for label, values in part.items()}
    if series.dtype in (pl.List, pl.Array):
        return _vectors(name, series.to_list())
    is_wide = series.dtype.is_numeric() and not series.dtype.is_float()  # decimals, 128 bits
    return {name: (series.cast(pl.Float64) if is_wide else series).to_numpy()}


def arrow_columns(column: Any, name: str) -> dict[str, Array]:
    import pyarrow as pa

    kind = column.type
    if pa.types.is_dictionary(kind):  # NumPy's view of one fills its nulls with some category
        return arrow_columns(column.cast(kind.value_type), name)
    if pa.types.is_struct(kind):
        fields = zip(kind, column.flatten(), strict=True)
        parts = (arrow_columns(part, _dotted(name, field.name)) for field, part in fields)
        return {label: values for part in parts for label, values in part.items()}
    if pa.types.is_nested(kind):
        return _vectors(name, column.to_pylist())
    if pa.types.is_decimal(kind) or (pa.types.is_boolean(kind) and column.null_count):
        column = column.cast(pa.float64())
    return {name: column.to_numpy(zero_copy_only=False)}


def _vectors(name: str, cells: list[Any]) -> dict[str, Array]:
    """A column for each entry. Lists of unequal lengths, or of words, are text."""
    try:
        gap = np.full(np.shape(next((cell for cell in cells if cell is not None), [0])), np.nan)
        return flattened(name, np.array([gap if cell is None else cell for cell in cells], float))
    except (TypeError, ValueError):
        return {name: np.array([None if cell is None else str(cell) for cell in cells], object)}


def _hashable(cells: Array) -> Array:
    is_nested = any(isinstance(cell, list | dict | np.ndarray) for cell in cells[:100])
    return np.array([str(cell) for cell in cells], object) if is_nested else cells
