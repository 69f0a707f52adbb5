"""Formats in which each channel has a rate of its own: EDF, BDF and NI's TDMS."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.io.choosing import NOT_SELECTED, choose, matching
from samedyn.io.content import require_within_limit
from samedyn.io.request import Request
from samedyn.phrases import listing
from samedyn.recording.roles import excluded_by
from samedyn.recording.table import TIME, Selection, Table
from samedyn.recording.units import seconds_in


@dataclass(frozen=True)
class _Channel:
    name: str
    unit: str
    step: float | None
    rows: int
    load: Callable[[], Array]
    is_selected: bool = True


def _table(path: Path, name: str, channels: Sequence[_Channel], selection: Selection) -> Table:
    """The chosen channels, which must have one rate. The others keep only their places."""
    header = [channel.name for channel in channels]
    table = Table(name, [np.empty(0)] * len(channels), header, is_upright=True)
    named = table.find(selection.columns) or [i for i, c in enumerate(channels) if c.is_selected]
    excluded, _ = excluded_by(table, selection.exclude)
    chosen = [index for index in named if index not in excluded]
    kinds: dict[tuple[float | None, int], list[str]] = {}
    for channel in (channels[index] for index in chosen):
        kinds.setdefault((channel.step, channel.rows), []).append(channel.name)
    if len(kinds) != 1:
        each = (
            f"{listing(names, 4)} ({rows:,} rows{f' at {1 / step:g} Hz' if step else ''})"
            for (step, rows), names in kinds.items()
        )
        problem = f"channels of different rates or lengths: {'; '.join(each)}" if kinds else "none"
        raise InputError(f"{name} has {problem}. Choose channels of one kind with --columns.")
    [(step, rows)] = kinds
    require_within_limit(path, 4 * rows * len(chosen))
    fits = [(channel.step, channel.rows) == (step, rows) for channel in channels]
    # The unchosen may still hold the time or the labels; long ones are not worth loading for it.
    helpers = (selection.time_column, selection.split_by, selection.run_column)
    needed = table.find([column for column in helpers if column])
    columns = [
        channel.load()
        if index in chosen or (fits[index] and (index in needed or not step))
        else np.broadcast_to(np.nan, rows)
        for index, channel in enumerate(channels)
    ]
    units = [f"{channels[i].name} in {channels[i].unit}" for i in chosen if channels[i].unit]
    return replace(
        table,
        columns=columns,
        units=[channel.unit for channel in channels],
        notes=[f"Units, which are not converted: {listing(units)}."] * bool(units),
        step=step,
        stated={index: NOT_SELECTED for index in range(len(channels)) if index not in chosen},
    )


def read_edf(path: Path, request: Request) -> list[Table]:
    import edfio

    require_within_limit(path, path.stat().st_size)
    with path.open("rb") as stream:
        is_bdf = stream.read(1) == b"\xff"  # 24 bits a sample, whatever the file is called
    edf: Any = (edfio.read_bdf if is_bdf else edfio.read_edf)(path, header_encoding="latin-1")
    labels = [signal.label for signal in edf.signals]
    if request.select is None and labels:  # BioSemi's Status holds triggers and flags, as bits
        chosen = [label for label in labels if not (is_bdf and label == "Status")]
    else:
        chosen = choose(path, labels, request.select, "signals")
    channels = [
        _Channel(
            signal.label,
            signal.physical_dimension,
            1 / signal.sampling_frequency,
            signal.samples_per_data_record * edf.num_data_records,
            lambda signal=signal: signal.data,  # type: ignore[misc]
            signal.label in chosen,
        )
        for signal in edf.signals
    ]
    table = replace(_table(path, str(path), channels, request.selection), start=_start(edf))
    is_interrupted = edf.reserved.endswith("+D")
    return [_with_gaps(table, _onsets(path, edf, 2 + is_bdf)) if is_interrupted else table]


def _start(edf: Any) -> datetime | timedelta | None:
    try:
        time = edf.starttime
    except ValueError:
        return None
    try:
        return datetime.combine(edf.startdate, time)
    except ValueError:  # an anonymous recording has no date
        return datetime.combine(datetime.min, time) - datetime.min


def _onsets(path: Path, edf: Any, sample_bytes: int) -> Array:
    """When each record starts, which edfio does not tell. Its annotations begin with that."""
    data, count = np.memmap(path, np.uint8, "r"), edf.bytes_in_header_record // 256 - 1
    labels = data[256 : 256 + 16 * count].view("S16")
    sizes = sample_bytes * data[256 + 216 * count : 256 + 224 * count].view("S8").astype(int)
    at = next(index for index, label in enumerate(labels) if b"DF Annotations" in label)
    records = data[edf.bytes_in_header_record :][: edf.num_data_records * sizes.sum()]
    annotations = records.reshape(-1, sizes.sum())[:, sizes[:at].sum() :][:, : sizes[at]]
    return np.array([float(bytes(each).partition(b"\x14")[0]) for each in annotations])


def _with_gaps(table: Table, onsets: Array) -> Table:
    assert table.step is not None
    per_record = table.rows // len(onsets)
    times = (onsets - onsets[0])[:, None] + table.step * np.arange(per_record)
    gaps = np.flatnonzero(np.diff(onsets) > (per_record + 0.5) * table.step)
    breaks = (per_record * (gaps + 1)).tolist()
    if not breaks:
        return table
    return replace(
        table,
        columns=[*table.columns, times.ravel()],
        header=[*table.names, "time"],
        units=[*(table.units or ()), "s"],
        stated={**table.stated, len(table.columns): TIME},
        breaks=breaks,
        notes=[*table.notes, f"Split into segments at gaps before row {listing(breaks, 4)}."],
    )


def read_tdms(path: Path, request: Request) -> list[Table]:
    """`select` names groups or channels. Several groups are several runs."""
    from nptdms import TdmsFile

    require_within_limit(path, path.stat().st_size)
    groups = {
        group.name: filled
        for group in TdmsFile.read(path).groups()
        if (filled := [channel for channel in group.channels() if len(channel)])
    }
    keys = {
        f"{group}/{each.name}": group for group, channels in groups.items() for each in channels
    }
    if request.select is None or matching(groups, request.select):
        names = choose(path, groups, request.select, "groups")
        chosen = [key for key, group in keys.items() if group in names]
    else:
        chosen = choose(path, keys, request.select, "channels")
    names, tables = list(dict.fromkeys(keys[key] for key in chosen)), []
    for group in names:
        channels = [_tdms_channel(each, f"{group}/{each.name}" in chosen) for each in groups[group]]
        name = f"{path} [{group}]" if len(names) > 1 else str(path)
        table = _table(path, name, channels, request.selection)
        tables.append(replace(table, start=_tdms_start(groups[group][0].properties)))
    return tables


def _tdms_channel(channel: Any, is_selected: bool) -> _Channel:
    stated = channel.properties
    unit = seconds_in(stated.get("wf_xunit_string") or "s")  # a spectrum's increment is in Hz
    step = float(stated.get("wf_increment", 0)) * (unit or 0) or None
    label = str(stated.get("unit_string", ""))
    return _Channel(channel.name, label, step, len(channel), lambda: channel[:], is_selected)


def _tdms_start(stated: dict[str, Any]) -> datetime | None:
    start = stated.get("wf_start_time")
    if not isinstance(start, np.datetime64) or start < np.datetime64("1905"):  # 1904 means none
        return None
    offset = timedelta(seconds=float(stated.get("wf_start_offset", 0)))
    return start.astype("datetime64[us]").item().replace(tzinfo=UTC) + offset
