"""One run of a system."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from copy import copy
from itertools import pairwise
from typing import Any

import numpy as np

from samedyn.arguments import Array, as_floats, first_unusable, numbers, positive, whole_number
from samedyn.errors import InputError
from samedyn.phrases import listing
from samedyn.recording.angles import Angles, on_arc
from samedyn.recording.stored import Stored, is_lazy
from samedyn.recording.timeline import Stamps, Timeline

MOST_CHANNELS = 2000


class Recording:
    """One run: `values` of shape (time,) or (time, channels), checked once.

    `step` is the time between rows in seconds, where known. `breaks` are the rows at which a
    new segment starts after a gap; segments of one run are not taken to be independent.
    `angles` are the channels that wrap, with their periods, as in `{"phi": 360}`.
    A frame, or another `Recording`, brings its channel names, step and gaps with it.
    Memory-mapped, HDF5 and Dask arrays stay where they are, and are checked as they are read.
    """

    # Here, since recordings pickled without them must load.
    _stamps: Stamps | None = None
    _periods: tuple[float | None, ...] = ()  # for each channel, if any wraps
    _labels: tuple[tuple[str, ...] | None, ...] = ()  # for each channel, if any has categories
    _rate_changes: tuple[tuple[int, str], ...] = ()  # in the user's numbering, and in words
    _reading: Mapping[str, Any] = {}  # the options that read further rows as these were read
    _arc_starts: tuple[float | None, ...] = ()  # where each angle's values are made to begin

    def __init__(
        self,
        values: Any,
        *,
        channels: Sequence[str] | None = None,
        step: float | None = None,
        breaks: Sequence[int] = (),
        name: str = "recording",
        notes: Sequence[str] = (),
        angles: Angles = None,
    ) -> None:
        known = _already_named(values, name, channels)
        if known is not None:
            values, notes = known.values, (*known.notes, *notes)
            channels = known.channels if channels is None else channels
        self.name = name
        self.notes: tuple[str, ...] = tuple(notes)
        self.step = None if step is None else positive("step", step)
        self._lazy = is_lazy(values)
        self._source = _as_source(values, name)
        count = _count_channels(self._source.shape, name)
        self.channels: tuple[str, ...] = _checked_names(channels, count, name)
        self.breaks = tuple(whole_number("breaks", row) for row in breaks)
        if any(a >= b for a, b in pairwise((*self.breaks, len(self)))):
            raise InputError(f"{name}: breaks must be rising row numbers below {len(self)}.")
        self._origins = (0, *self.breaks)  # where each segment starts in the user's numbering
        self.time_column: str | None = None
        self._columns: list[int] | None = None
        self._rescaling: tuple[Array, Array] | None = None
        if not self._lazy:
            self._check(self.values)
        if known is not None:
            self._take_time_from(known)
            self._periods, self._labels = known._periods, known._labels
            self._reading = known._reading
        if angles is not None:
            self._mark(angles)

    def __len__(self) -> int:
        return int(self._source.shape[0])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype=dtype)

    def __repr__(self) -> str:
        return f"<Recording {self.name!r}: {len(self):,} rows of {listing(self.channels)}>"

    @property
    def values(self) -> Array:
        """All rows as a (time, channels) float64 array, loaded if they are not in memory."""
        values = as_floats(self._source)
        if values.ndim == 1:
            values = values[:, None]
        if self._columns is not None:
            values = values[:, self._columns]
        if self._lazy:
            self._check(values)
        if self._rescaling is not None:
            values = (values - self._rescaling[0]) / self._rescaling[1]
        if self._arc_starts:
            values = values.copy()
            for own, start, period in zip(values.T, self._arc_starts, self._periods, strict=True):
                if start is not None and period:
                    own[:] = on_arc(own, start, period)
        return values

    @property
    def angles(self) -> Mapping[str, float]:
        """The period of each channel that wraps, in the unit of its values."""
        pairs = zip(self.channels, self._periods, strict=False)
        return {channel: period for channel, period in pairs if period}

    @property
    def categories(self) -> Mapping[str, tuple[str, ...]]:
        """The labels of each channel that was text. Its values are places among them, from 0."""
        pairs = zip(self.channels, self._labels, strict=False)
        return {channel: labels for channel, labels in pairs if labels}

    @property
    def segments(self) -> list[tuple[int, int]]:
        """Start and stop of each stretch without a gap."""
        return list(pairwise((0, *self.breaks, len(self))))

    def _mark(self, angles: Angles) -> None:
        from samedyn.recording.table import Table  # late, because it imports this module

        given = Table(self.name, [], self.channels).periods(angles)
        own = self.angles
        self._periods = tuple(given.get(at, own.get(name)) for at, name in enumerate(self.channels))

    def _take_time_from(self, known: "Recording") -> None:
        self.time_column = known.time_column
        self.breaks = tuple(sorted({*self.breaks, *known.breaks}))
        self._origins = tuple(map(known._timeline.row_number, (0, *self.breaks)))
        if self.step is None or (known._stamps and known._stamps.origin is not None):
            self._stamps = known._stamps
        self._rate_changes = () if self.step else known._rate_changes
        self.step = self.step or known.step

    def _check(self, values: Array) -> None:
        if found := first_unusable(values):
            row, column, kind = found
            raise InputError(
                f"{self.name}: row {self._timeline.row_number(row)}, column "
                f"{self.channels[column]} is {kind}. Repair or cut those rows, or pass the "
                "stretches between them as segments: sd.Recording(values, breaks=...)."
            )

    @property
    def _timeline(self) -> Timeline:
        return Timeline(self.breaks, self._origins, self.step, self._stamps)

    def _changed(self, **fields: Any) -> "Recording":
        """A copy that skips the checks, for views of rows that have passed them."""
        changed = copy(self)
        vars(changed).update(fields)
        return changed


def _already_named(values: Any, name: str, channels: Sequence[str] | None) -> Recording | None:
    if isinstance(values, Recording):
        return values
    from samedyn.recording.runs import from_frame  # late, because it builds recordings itself

    return from_frame(values, name, channels)


def _as_source(values: Any, name: str) -> Any:
    if not is_lazy(values):
        return numbers(values, name)
    if getattr(values, "dtype", np.dtype(float)).kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not {values.dtype}.")
    if np.isnan(values.shape).any():
        raise InputError(f"{name} has unknown chunk sizes; call compute_chunk_sizes() first.")
    if isinstance(values, np.memmap | Stored) or not values.shape:
        return values
    return Stored(values, range(values.shape[0]))


def _count_channels(shape: tuple[int, ...], name: str) -> int:
    if len(shape) not in (1, 2):
        raise InputError(f"{name} must have shape (time,) or (time, channels), not {shape}.")
    if 0 in shape:
        raise InputError(f"{name} is empty: its shape is {shape}.")
    count = shape[1] if len(shape) == 2 else 1
    if count > MOST_CHANNELS:
        raise InputError(
            f"{name} has {count:,} channels of {shape[0]:,} rows; the limit is {MOST_CHANNELS:,} "
            "channels. If time runs along the rows of the array, transpose it; if it holds "
            "chains by draws, pass x[:, :, None]."
        )
    return count


def looks_transposed(rows: int, columns: int) -> bool:
    return columns >= 20 and columns > 2 * rows > 0


def channel_key(name: str) -> str:
    """Names match across letter case, stray spaces and the forms of Unicode."""
    return "".join(unicodedata.normalize("NFKC", name).split()).casefold()


def numbered(count: int) -> tuple[str, ...]:
    return tuple(str(number) for number in range(1, count + 1))


def _checked_names(channels: Sequence[str] | None, count: int, name: str) -> tuple[str, ...]:
    if channels is None:
        return numbered(count)
    names = tuple(str(channel).strip() for channel in channels)
    if len(names) != count:
        raise InputError(f"{name} has {count} channels but {len(names)} channel names.")
    if repeated := [channel for channel, times in Counter(names).items() if times > 1]:
        raise InputError(f"{name} has more than one channel called {listing(repeated)}.")
    return names
