"""Where a run's rows lie, in the user's numbering and on the user's clock."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np

from samedyn.arguments import Array

Time = datetime | timedelta | float

MOST_STAMPS = 100_000


@dataclass(frozen=True, eq=False)
class Stamps:
    """The `seconds` past `origin` at some row `numbers`. Time runs evenly between them.

    The origin is a date, or midnight for a clock of the day, or None for elapsed time.
    """

    numbers: Array
    seconds: Array
    origin: datetime | timedelta | None = None

    def at(self, number: int) -> Time:
        seconds = float(np.interp(number, self.numbers, self.seconds))
        if self.origin is None:
            return seconds
        # A float holds today's Unix time only to a quarter of a microsecond.
        return self.origin + timedelta(seconds=round(seconds, 5 if seconds > 1e8 else 6))

    def between(self, first: int, last: int) -> "Stamps":
        """Only what those rows need, so that a small piece of a run pickles small."""
        low, high = np.searchsorted(self.numbers, [first + 1, last])
        kept = slice(max(0, low - 1), high + 1)
        return replace(self, numbers=self.numbers[kept], seconds=self.seconds[kept])

    def thinned(self, most: int = MOST_STAMPS) -> "Stamps":
        """Without the rows of even stretches. Past `most` uneven ones, jitter is smoothed over."""
        if len(self.numbers) < 3:
            return self
        steps = np.diff(self.seconds)
        if self.numbers[-1] - self.numbers[0] > len(steps):
            steps /= np.diff(self.numbers)
        rounding = 4 * np.spacing(max(abs(self.seconds[0]), abs(self.seconds[-1])))
        if np.ptp(steps) <= rounding:
            return replace(self, numbers=self.numbers[[0, -1]], seconds=self.seconds[[0, -1]])
        bends = np.abs(np.diff(steps))
        kept = bends > rounding
        if (count := np.count_nonzero(kept)) > most:
            stride = -(-count // most)
            jitter = np.flatnonzero(kept)[::stride]
            kept = bends > 3 * np.median(np.abs(steps))
            kept[jitter] = True
        kept = np.concatenate([[True], kept, [True]])
        return replace(self, numbers=self.numbers[kept], seconds=self.seconds[kept])


def joined(stretches: Sequence[Stamps | None]) -> Stamps | None:
    """The stamps of consecutive stretches of one clock, if all have stamps of one kind."""
    parts = [part for part in stretches if part]
    if len(parts) < len(stretches) or len({type(part.origin) for part in parts}) != 1:
        return None
    first = parts[0].origin
    seconds = [
        part.seconds + (0 if first is None else (part.origin - first).total_seconds())  # type: ignore[operator, union-attr]
        for part in parts
    ]
    numbers, once = np.unique(np.concatenate([p.numbers for p in parts]), return_index=True)
    return Stamps(numbers, np.concatenate(seconds)[once], first)


@dataclass(frozen=True, eq=False)
class Timeline:
    """All that is needed to name a row of a run. It holds none of the run's values."""

    breaks: tuple[int, ...] = ()
    origins: tuple[int, ...] = (0,)  # where each segment starts in the user's numbering
    step: float | None = None
    stamps: Stamps | None = None

    def row_number(self, row: int) -> int:
        """What the user calls this row: its index before any were cut."""
        segment = bisect_right(self.breaks, row)
        return self.origins[segment] + int(row) - (self.breaks[segment - 1] if segment else 0)

    def row_numbers(self, rows: int) -> Array:
        """The same for all rows of a run of that many."""
        starts = np.array([0, *self.breaks])
        return np.arange(rows) + np.repeat(self.origins - starts, np.diff(starts, append=rows))

    def time_of(self, row: int) -> Time | None:
        """A date and time as the file has it, a time since midnight, or elapsed seconds."""
        number = self.row_number(row)
        if self.stamps is not None:
            return self.stamps.at(number)
        return None if self.step is None else number * self.step
