"""EDF and BDF, the formats of biosignals."""

from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from samedyn.arguments import Array
from samedyn.io.choosing import choose
from samedyn.io.content import require_within_limit
from samedyn.io.request import Request
from samedyn.io.waveforms import Channel, table_of, with_clock
from samedyn.phrases import listing
from samedyn.recording.table import Table


def read_edf(path: Path, request: Request) -> list[Table]:
    import edfio

    require_within_limit(path, path.stat().st_size)
    mended, is_bdf, has_no_duration = _mended_header(path)
    read = edfio.read_bdf if is_bdf else edfio.read_edf
    edf: Any = read(mended or path, header_encoding="latin-1")
    labels = [signal.label for signal in edf.signals]
    if request.select is None and labels:  # BioSemi's Status holds triggers and flags, as bits
        chosen = [label for label in labels if not (is_bdf and label == "Status")]
    else:
        chosen = choose(path, labels, request.select, "signals")
    channels = [
        Channel(
            signal.label,
            signal.physical_dimension,
            1 / signal.sampling_frequency,
            signal.samples_per_data_record * edf.num_data_records,
            lambda signal=signal: signal.data,  # type: ignore[misc]
            signal.label in chosen,
        )
        for signal in edf.signals
    ]
    table = replace(table_of(path, str(path), channels, request.selection), start=_start(edf))
    if not edf.reserved.endswith("+D"):
        return [replace(table, step=None) if has_no_duration else table]
    onsets = _onsets(path, edf, 2 + is_bdf)
    if has_no_duration and len(onsets) > 1:  # each record is one sample, at a time of its own
        table = replace(table, step=float(np.median(np.diff(onsets))) * len(onsets) / table.rows)
    return [_with_gaps(table, onsets)]


def _mended_header(path: Path) -> tuple[bytes | None, bool, bool]:
    """The file, if edfio would misread it as it is; whether it has 24 bits a sample, whatever it is
    called; and whether its records have no duration."""
    with path.open("rb") as file:
        header = bytearray(file.read(256))
        count = int(header[252:256])
        header += file.read(256 * count)
        original, has_no_duration = bytes(header), float(header[244:252].replace(b",", b".")) == 0
        for numbers in (slice(244, 252), slice(256 + 104 * count, 256 + 120 * count)):
            header[numbers] = header[numbers].replace(b",", b".")
        header[244:252] = b"1".ljust(8) if has_no_duration else header[244:252]
        mended = None if header == original else bytes(header) + file.read()
    return mended, header[0] == 255, has_no_duration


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
    note = f"Split into segments at gaps before row {listing(breaks, 4)}."
    return replace(with_clock(table, times.ravel()), breaks=breaks, notes=[*table.notes, note])
