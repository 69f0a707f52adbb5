"""Parts and rescaled forms of a recording. None of these reads rows that are not in memory."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from samedyn.arguments import Array
from samedyn.recording.categories import places_among
from samedyn.recording.recording import Recording
from samedyn.recording.timeline import Stamps, Time, Timeline

Arcs = Mapping[str, tuple[float, float]]  # for each angle: where its values begin, and its period


def piece(run: Recording, start: int, stop: int) -> Recording:
    breaks = [row for row in run.breaks if start < row < stop]
    *origins, last = map(run._timeline.row_number, (start, *breaks, min(stop, len(run)) - 1))
    return run._changed(
        _source=run._source[start:stop],
        breaks=tuple(row - start for row in breaks),
        _origins=tuple(origins),
        _stamps=run._stamps and run._stamps.between(origins[0], last),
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
    periods = run._periods and tuple(run._periods[index] for index in indices)
    starts = run._arc_starts and tuple(run._arc_starts[index] for index in indices)
    labels = run._labels and tuple(run._labels[index] for index in indices)
    return run._changed(
        channels=channels,
        _columns=columns,
        _rescaling=rescaling,
        _periods=periods,
        _labels=labels,
        _arc_starts=starts,
    )


def with_categories(run: Recording, categories: Mapping[str, tuple[str, ...]]) -> Recording:
    """With its categories numbered as in these longer lists. That loads the rows."""
    changed = {
        name: own for name, own in run.categories.items() if own != categories.get(name, own)
    }
    if not changed:
        return run
    values = run.values.copy()
    for name, own in changed.items():
        column = values[:, run.channels.index(name)]
        column[:] = places_among(own, categories[name])[column.astype(int)]
    labels = tuple(
        own and categories.get(name, own)
        for name, own in zip(run.channels, run._labels, strict=True)
    )
    return run._changed(_source=values, _lazy=False, _columns=None, _rescaling=None, _labels=labels)


def with_angles(run: Recording, angles: Mapping[str, float]) -> Recording:
    """With those channels as angles, and no others."""
    return run._changed(_periods=tuple(map(angles.get, run.channels)))


def on_arcs(run: Recording, arcs: Arcs) -> Recording:
    """With those channels as angles, whose values are brought onto their arcs."""
    starts, periods = zip(*(arcs.get(name, (None, None)) for name in run.channels), strict=True)
    return run._changed(_periods=periods, _arc_starts=starts if arcs else ())


def arcs_of(run: Recording) -> dict[str, tuple[float, float]]:
    each = zip(run.channels, run._arc_starts, run._periods, strict=False)
    return {name: (start, period) for name, start, period in each if start is not None and period}


def with_notes(run: Recording, notes: Sequence[str]) -> Recording:
    return run._changed(notes=tuple(dict.fromkeys([*run.notes, *notes])))


def rescaled(run: Recording, centre: Array, scale: Array) -> Recording:
    old_centre, old_scale = run._rescaling or (0.0, 1.0)
    stays = np.broadcast_to(np.equal(centre, 0) & np.equal(scale, 1), len(run.channels))
    centres, scales = (
        np.broadcast_to(each, len(run.channels)).tolist() for each in (centre, scale)
    )
    arcs = zip(run._arc_starts, centres, scales, strict=False)
    return run._changed(
        _arc_starts=tuple(None if own is None else (own - at) / by for own, at, by in arcs),
        _rescaling=(old_centre + centre * old_scale, old_scale * scale),
        _periods=tuple(own and own / by for own, by in zip(run._periods, scales, strict=False)),
        _labels=tuple(own if ok else None for own, ok in zip(run._labels, stays, strict=False)),
    )


def numbered_from(
    run: Recording, origins: Sequence[int], stamps: Stamps | None = None
) -> Recording:
    """The same rows, with each segment starting at the given row number, and on that clock."""
    return run._changed(_origins=tuple(int(row) for row in origins), _stamps=stamps)


def on_the_clock_of(run: Recording, original: Recording) -> Recording:
    """`run`, which is `original` resampled, with each segment starting when it did there."""
    stamps, step = original._stamps, run.step
    if stamps is None or step is None:
        return run
    ends = np.array([(start, stop - 1) for start, stop in run.segments])
    firsts = np.interp(original._origins, stamps.numbers, stamps.seconds)
    seconds = firsts[:, None] + (ends - ends[:, :1]) * step
    numbers, once = np.unique(ends, return_index=True)
    return run._changed(_stamps=Stamps(numbers, seconds.ravel()[once], stamps.origin))


def timeline(run: Recording) -> Timeline:
    """`row_number` and `time_of` for this run, to keep after the run itself is let go."""
    return run._timeline


def row_number(run: Recording, row: int) -> int:
    """What the user calls this row: its index before any were cut."""
    return run._timeline.row_number(row)


def time_of(run: Recording, row: int) -> Time | None:
    """A `datetime`, a `timedelta` since the first midnight, elapsed seconds, or None."""
    return run._timeline.time_of(row)


def with_reading(run: Recording, options: Mapping[str, Any]) -> Recording:
    """What its table decided comes before these."""
    decided = {name: value for name, value in run._reading.items() if value is not None}
    return run._changed(_reading={**options, **decided})


def reading_of(run: Recording) -> Mapping[str, Any]:
    """The options, as JSON holds them, that read further rows as these were read."""
    return run._reading


def source_of(run: Recording) -> Any:
    return run._source


def with_values(run: Recording, indices: Sequence[int], values: Array) -> Recording:
    """Those channels with other values, on the same rows and clock."""
    return with_channels(run, indices)._changed(
        _source=values, _lazy=False, _columns=None, _rescaling=None, _arc_starts=(), _labels=()
    )


def with_source(run: Recording, source: Any) -> Recording:
    return run._changed(_source=source)
