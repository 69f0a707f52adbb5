"""Which dimensions of an array count runs, time and channels."""

from typing import Any

import numpy as np

from samedyn.errors import InputError
from samedyn.phrases import listing
from samedyn.recording.table import TIME, Table

_RUN_DIMENSIONS = ("run", "trial", "member", "walker")
_TIME_DIMENSIONS = ("draw", "time", "t")
_STEP_DIMENSIONS = ("sample", "step", "iteration")
_LEAST_STEPS = 10
_CORNER = 200, 64, 8


def looks_time_first(array: Any) -> bool:
    """Whether neighbouring "runs" are dependent where neighbouring "rows" are not."""
    if len(array.shape) != 3 or array.shape[0] < _LEAST_STEPS or array.shape[1] < 2:
        return False
    corner = np.array(array[tuple(slice(most) for most in _CORNER)], dtype=float)
    if not corner.size or not (np.abs(corner) < 1e100).all():
        return False
    # Without what all runs share, such as a stimulus, and without each run's own level.
    corner = corner - corner.mean(axis=0)
    corner -= corner.mean(axis=1, keepdims=True)
    spread = corner.std(axis=(0, 1))
    if not (spread > 0).any():
        return False
    corner = corner[..., spread > 0] / spread[spread > 0]
    across_runs = np.mean(corner[1:] * corner[:-1])
    along_rows = np.mean(corner[:, 1:] * corner[:, :-1])
    chance = 5 / np.sqrt(corner[1:, 1:, 0].size)
    return bool(across_runs > max(0.2, chance) and along_rows < across_runs / 2)


def time_first_error(name: str, shape: tuple[int, ...], way_out: str) -> InputError:
    return InputError(
        f"{name} has shape {shape}, and three dimensions mean (runs, time, channels). But "
        "neighbouring runs depend on each other and neighbouring rows do not, so time seems to "
        f"come first, as emcee stores its (steps, walkers, parameters). {way_out}"
    )


def from_xarray(data: Any, name: str) -> list[Table]:
    """A table for each chain or run, with a column for each entry of each variable."""
    if not hasattr(data, "dims") or getattr(data, "children", None):
        raise InputError(f"{name} holds several groups; pass one, such as its posterior.")
    dimensions, time = list(data.dims), _time_dimension(data)
    is_dataset = hasattr(data, "data_vars")
    # A model may have a parameter for each trial, but its chains are its only runs.
    runs = [d for d in dimensions if d == "chain"] or [
        d for d in dimensions if d in _RUN_DIMENSIONS
    ]
    runs = [] if time == "draw" and "chain" not in runs and "chain" in data.coords else runs
    if time is None and not runs and len(dimensions) == 3 and not is_dataset:
        if looks_time_first(data):
            raise time_first_error(name, data.shape, "Call the dimensions 'run' and 'time'.")
        data, runs = data.rename({dimensions[0]: "run"}), ["run"]
    rest = [dimension for dimension in data.dims if dimension not in runs]
    if time is None and not 1 <= len(rest) <= 2 - is_dataset:
        raise InputError(
            f"{name} has dimensions {dimensions}; call the time axis 'time' or 'draw'."
        )
    tables = []
    for index in np.ndindex(*(data.sizes[run] for run in runs)):
        at = dict(zip(runs, index, strict=True))
        label = name + "".join(f" [{run} {number}]" for run, number in at.items())
        tables.append(_table(data.isel(at, drop=True), label, rest[0] if time is None else time))
    return tables


def _time_dimension(data: Any) -> Any:
    """By its name, or else by what its coordinate says of itself."""

    def named(names: tuple[str, ...]) -> list[Any]:
        return [d for name in names for d in data.dims if str(d).lower() == name]

    stated = [data[c].dims[0] for c in data.coords if data[c].ndim == 1 and _tells_time(data[c])]
    return next(iter([*named(_TIME_DIMENSIONS), *stated, *named(_STEP_DIMENSIONS)]), None)


def _tells_time(variable: Any) -> bool:
    attributes = variable.attrs
    is_stated = attributes.get("axis") == "T" or attributes.get("standard_name") == "time"
    is_dated = variable.dtype.kind == "M" or " since " in str(attributes.get("units"))
    is_object = variable.dtype.kind == "O" and variable.size
    return bool(is_stated or is_dated or (is_object and hasattr(variable.values[0], "calendar")))


def _entry(label: Any) -> str:
    return label.decode(errors="replace").strip() if isinstance(label, bytes) else str(label)


def _table(data: Any, name: str, time: Any) -> Table:
    variables = dict(data.data_vars) if hasattr(data, "data_vars") else {data.name: data}
    bounds = {data[c].attrs.get("bounds", data[c].encoding.get("bounds")) for c in data.coords}
    timeless = [
        label for label, v in variables.items() if time not in v.dims or label in bounds - {None}
    ]
    header, columns, units, stated = [], [], [], {}
    for label, variable in variables.items():
        if label in timeless:
            continue
        ordered = variable.transpose(time, ...)
        values = ordered.values
        entries = [
            ordered[dim].values if dim in ordered.coords else np.arange(1, ordered.sizes[dim] + 1)
            for dim in ordered.dims[1:]
        ]
        for index in np.ndindex(*ordered.shape[1:]):
            inner = ",".join(_entry(each[at]) for each, at in zip(entries, index, strict=True))
            header.append((f"{label}[{inner}]" if inner else str(label)) if label else inner or "1")
            columns.append(values[(slice(None), *index)])
            units.append(str(variable.attrs.get("units", "")))
    for label, clock in data.coords.items():
        is_called_time = str(label).lower() in ("time", "t")
        if clock.dims == (time,) and (is_called_time or _tells_time(clock)):
            stated[len(header)] = TIME
            header.append(str(label))
            columns.append(clock.values)
            units.append(str(clock.attrs.get("units", "")))
    notes = [f"Left out (not a series in {time}): {listing(timeless, 12)}."] * bool(timeless)
    return Table(name, columns, header, units, notes=notes, stated=stated, is_upright=True)
