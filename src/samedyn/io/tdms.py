"""National Instruments' TDMS."""

import re
import struct
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any

import numpy as np

from samedyn.errors import InputError
from samedyn.io.choosing import choose, matching
from samedyn.io.content import require_within_limit
from samedyn.io.request import Request
from samedyn.io.waveforms import Channel, table_of
from samedyn.recording.names import parsed
from samedyn.recording.table import Table
from samedyn.recording.units import seconds_in

_INCREMENT = re.compile(rb"(?s)wf_increment\n\0{3}(.{8})")  # its name, the type double, the value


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
        own = groups[group]
        starts = [start for each in own if (start := _tdms_start(each.properties))]
        first = starts[0] if len(starts) == len(own) else None
        channels = [_tdms_channel(each, f"{group}/{each.name}" in chosen, first) for each in own]
        name = f"{path} [{group}]" if len(names) > 1 else str(path)
        table = table_of(path, name, channels, request.selection)
        _require_one_increment(path, own, [at for at in range(len(own)) if at not in table.stated])
        start = first or next(iter(starts), None)
        tables.append(replace(table, start=start and start + table.start))  # type: ignore[operator]
    return tables


def _tdms_channel(channel: Any, is_selected: bool, first: datetime | None) -> Channel:
    stated, kind = channel.properties, channel.dtype.kind
    unit = seconds_in(stated.get("wf_xunit_string") or "s")  # a spectrum's increment is in Hz
    step = float(stated.get("wf_increment", 0)) * (unit or 0) or None
    start = float(stated.get("wf_start_offset", 0)) * (unit or 0)
    start += ((_tdms_start(stated) or first) - first).total_seconds() if first else 0
    return Channel(
        channel.name,
        str(stated.get("unit_string", "")),
        step,
        len(channel),
        lambda: channel[:],
        is_selected and kind not in "OM",
        start,
        is_clock=kind == "M" or parsed(channel.name).is_time,
    )


def _tdms_start(stated: dict[str, Any]) -> datetime | None:
    start = stated.get("wf_start_time")
    if not isinstance(start, np.datetime64) or start < np.datetime64("1905"):  # 1904 means none
        return None
    return start.astype("datetime64[us]").item().replace(tzinfo=UTC)


def _require_one_increment(path: Path, channels: Sequence[Any], chosen: Sequence[int]) -> None:
    """Each segment may state another. npTDMS keeps only the last, so the bytes are searched."""
    steps: dict[int, dict[float, None]] = {}
    paths = {at: channels[at].path.encode() for at in chosen}
    with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
        stated = {found.start(): found[1] for found in _INCREMENT.finditer(data)}
        for before, place in pairwise([0, *stated] if len(set(stated.values())) > 1 else []):
            owner = data.rfind(b"\0\0/'", before, place) + 2  # properties follow their path
            for at in (at for at, own in paths.items() if data[owner : owner + len(own)] == own):
                steps.setdefault(at, {})[struct.unpack("<d", stated[place])[0]] = None
    for at, found in steps.items():
        if min(found) > 0 and max(found) > 1.005 * min(found):
            rates = ", then ".join(f"{1 / step:g} Hz" for step in found)
            raise InputError(
                f"{path}: the sampling rate of {channels[at].name} changes: {rates}. Save each "
                "rate as a file or a group of its own."
            )
