"""Parts and rescaled forms of a recording. None of these reads rows that are not in memory."""

from collections.abc import Sequence
from typing import Any

from samedyn.arguments import Array
from samedyn.recording.recording import Recording


def piece(run: Recording, start: int, stop: int) -> Recording:
    breaks = [row for row in run.breaks if start < row < stop]
    return run._changed(
        _source=run._source[start:stop],
        breaks=tuple(row - start for row in breaks),
        _origins=tuple(run._row_number(row) for row in (start, *breaks)),
    )


def with_channels(
    run: Recording, indices: Sequence[int], names: Sequence[str] | None = None
) -> Recording:
    """The channels at `indices`, in that order, under new names if given."""
    indices = [int(index) for index in indices]
    channels = tuple(names or [run.channels[index] for index in indices])
    if indices == list(range(len(run.channels))):
        return run._changed(channels=channels)
    rescaling = run._rescaling and tuple(part[indices] for part in run._rescaling)
    columns = indices if run._columns is None else [run._columns[index] for index in indices]
    return run._changed(channels=channels, _columns=columns, _rescaling=rescaling)


def rescaled(run: Recording, centre: Array, scale: Array) -> Recording:
    old_centre, old_scale = run._rescaling or (0.0, 1.0)
    return run._changed(_rescaling=(old_centre + centre * old_scale, old_scale * scale))


def numbered_from(run: Recording, origins: Sequence[int]) -> Recording:
    """The same rows, with each segment starting at the given row number in messages."""
    return run._changed(_origins=tuple(int(row) for row in origins))


def row_number(run: Recording, row: int) -> int:
    """What the user calls this row: its index before any were cut."""
    return run._row_number(int(row))


def source_of(run: Recording) -> Any:
    return run._source


def with_source(run: Recording, source: Any) -> Recording:
    return run._changed(_source=source)
