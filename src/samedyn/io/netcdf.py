"""netCDF, with the CF conventions for missing values and for time."""

from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from samedyn.errors import InputError
from samedyn.io.choosing import choose, matching
from samedyn.io.content import require_within_limit
from samedyn.io.request import Request
from samedyn.recording.dimensions import from_xarray
from samedyn.recording.table import Table
from samedyn.recording.units import seconds_in

# What the library writes where no value was. Bytes have no default, as all 256 may be needed.
_DEFAULT_FILLS = {
    "f4": 9.969209968386869e36,
    "f8": 9.969209968386869e36,
    "i2": -32767,
    "u2": 65535,
    "i4": -2147483647,
    "u4": 4294967295,
    "i8": -9223372036854775806,
    "u8": 18446744073709551614,
}
# Named one by one, since `open_groups` ignores `decode_cf=False`.
_RAW: dict[str, Any] = dict.fromkeys(
    ["mask_and_scale", "decode_times", "decode_timedelta", "concat_characters", "decode_coords"],
    False,
)


def read_netcdf(path: Path, request: Request) -> list[Table]:
    """`select` names groups or variables. ArviZ's posterior is the default."""
    import h5py
    import xarray

    if h5py.is_hdf5(path):
        groups = xarray.open_groups(path, engine="h5netcdf", **_RAW)
    elif _is_cdf5(path):
        raise InputError(
            f"{path} is in netCDF's format CDF-5, which is not read. Convert it with: nccopy -k nc4"
        )
    else:  # the classic format has no groups
        groups = {"/": xarray.open_dataset(path, engine="scipy", mmap=False, **_RAW)}
    try:
        filled = {name: _with_inherited(name, groups) for name in groups if groups[name].data_vars}
        chosen = _chosen(path, filled, request.select)
        require_within_limit(path, sum(data.nbytes for data in chosen.values()))
        return [
            table
            for name, data in chosen.items()
            for table in from_xarray(
                _decoded(data.load()), f"{path} [{name}]" if len(chosen) > 1 else str(path)
            )
        ]
    finally:
        for group in groups.values():
            group.close()


def _is_cdf5(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"CDF\x05"


def _with_inherited(name: str, groups: dict[str, Any]) -> Any:
    """A dimension's coordinate may lie in a group above."""
    data = groups[name]
    for parent in (groups[own] for own in map(str, PurePosixPath(name).parents) if own in groups):
        for dimension in set(data.dims) & set(parent.coords) - set(data.coords):
            if parent.sizes[dimension] == data.sizes[dimension]:
                data = data.assign_coords({dimension: parent[dimension].variable})
    return data


def _chosen(path: Path, groups: dict[str, Any], select: str | None) -> dict[str, Any]:
    owners = {
        f"{group}/{name}".strip("/"): (group, name)
        for group, data in groups.items()
        for name in data.variables
    }
    if select is None:
        [name] = ["/posterior"] if "/posterior" in groups else choose(path, groups, None, "groups")
        return {name: groups[name]}
    if select in groups:
        return {select: groups[select]}
    posterior = [key for key in owners if key.startswith("posterior/")]
    is_in_posterior = all(matching(posterior, item) for item in select.split(","))
    keys = choose(path, posterior if is_in_posterior else owners, select, "variables")
    names: dict[str, list[Any]] = {}
    for group, name in map(owners.__getitem__, keys):
        names.setdefault(group, []).append(name)
    if len(names) > 1 and "," in select:
        raise InputError(f"{path}: {select} lie in different groups, so they do not form a table.")
    return {group: _with_coordinates(groups[group], each) for group, each in names.items()}


def _with_coordinates(data: Any, names: list[Any]) -> Any:
    stated = [c for name in names for c in data[name].attrs.get("coordinates", "").split()]
    return data[list(dict.fromkeys([*names, *(name for name in stated if name in data)]))]


def _decoded(raw: Any) -> Any:
    import xarray

    data = xarray.decode_cf(raw, decode_times=False, decode_timedelta=False)
    for name, variable in raw.data_vars.items():
        if name in data.data_vars and (absent := _absent(variable)).any():
            data[name] = data[name].where(~absent)
    for name, variable in list(data.variables.items()):
        if variable.ndim == 1 and (dates := _dates(variable)) is not None:
            data = data.assign_coords({name: (variable.dims, dates, _without_units(variable))})
    return data


def _absent(variable: Any) -> Any:
    """The missing values that xarray leaves in: the default fill, and those out of range."""
    values, attributes, kind = variable.values, variable.attrs, variable.dtype.str[1:]
    absent = np.zeros(values.shape, bool)
    if kind not in _DEFAULT_FILLS or "_Unsigned" in attributes:
        return absent
    if "_FillValue" not in attributes:
        absent |= values == variable.dtype.type(_DEFAULT_FILLS[kind])
    ends = attributes.get("valid_range", (attributes.get("valid_min"), attributes.get("valid_max")))
    is_packed = "scale_factor" in attributes or "add_offset" in attributes
    for end, is_beyond in zip(np.atleast_1d(ends), (np.less, np.greater), strict=False):
        # Some writers state the range of packed values in unpacked units, and so in another type.
        end_kind = np.asarray(end).dtype.kind
        if end_kind in "iuf" and not (is_packed and end_kind != kind[0]):
            absent |= is_beyond(values, end)
    return absent


def _dates(variable: Any) -> Any:
    """From "days since 2000-01-01" in any calendar, or None if that is not what they count."""
    units, values = str(variable.attrs.get("units")), variable.values
    if " since " not in units or values.dtype.kind not in "iuf" or not np.isfinite(values).all():
        return None
    import cftime

    calendar = variable.attrs.get("calendar", "standard")
    try:
        if calendar.lower() not in ("standard", "gregorian", "proleptic_gregorian"):
            return cftime.num2date(values, units, calendar)
        if not (unit := seconds_in(units)) or not len(values):
            return None
        since = "seconds since" + units.partition(" since")[2]
        is_known = values != np.iinfo(np.int64).min  # xarray's mark for a missing date
        start, tick = values[is_known.argmax()], "ns" if unit < 1e-6 else "us"
        first = cftime.num2date(float(start) * unit, since, calendar).isoformat()
        seconds = np.where(is_known, values - start, np.nan).astype(float) * unit
        elapsed = np.round(seconds * (1e9 if tick == "ns" else 1e6)).astype(f"m8[{tick}]")
        return np.datetime64(first, "us") + elapsed
    except (ValueError, OverflowError):  # such as months, which have no one length
        return None


def _without_units(variable: Any) -> dict[str, Any]:
    return {key: value for key, value in variable.attrs.items() if key not in ("units", "calendar")}
