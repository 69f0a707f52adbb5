"""Many dates with times of day at once. Like cells have their digits in like places."""

import re

import numpy as np

from samedyn.arguments import Array

_MOST_LOOKS = 500
_CLOCK = re.compile(r"(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?(?: ?([AaPp])[Mm])?")


def split_stamps(column: Array, pattern: str) -> tuple[Array, list[str], Array] | None:
    """Each cell's place among the distinct dates, those dates, and its seconds since midnight.

    `pattern` has the groups date, time and offset. None, unless every cell is plain.
    """
    try:
        cells = column.astype("S")
    except (UnicodeError, ValueError, TypeError):
        return None
    chars = cells.view(np.uint8).reshape(len(cells), -1)
    looks, examples = _distinct(np.where(chars - np.uint8(ord("0")) < 10, np.uint8(1), chars))
    dates, seconds = np.zeros_like(chars), np.empty(len(cells))
    for look, example in enumerate(examples[: _MOST_LOOKS + 1].tolist()):
        stamp = re.match(pattern, cells[example].decode())
        clock = stamp and stamp["time"] and _CLOCK.fullmatch(stamp.string, *stamp.span("time"))
        if not stamp or not clock or stamp["offset"] or look == _MOST_LOOKS:
            return None
        rows = np.flatnonzero(looks == look)
        own = chars[rows]
        dates[rows, : len(stamp["date"])] = own[:, slice(*stamp.span("date"))]
        hours, minutes, whole, fraction = (_number(own, *clock.span(at)) for at in (1, 2, 3, 4))
        hours = hours % 12 + 12 * (clock[5] in "Pp") if clock[5] else hours
        seconds[rows] = 3600 * hours + 60 * minutes + (whole + fraction / 10 ** len(clock[4] or ""))
    codes, firsts = _distinct(dates)
    return codes, [bytes(dates[at]).rstrip(b"\0").decode() for at in firsts], seconds


def _number(chars: Array, start: int, stop: int) -> Array:
    return (chars[:, start:stop] - float(ord("0"))) @ 10.0 ** np.arange(stop - start)[::-1]


def _distinct(chars: Array) -> tuple[Array, Array]:
    """Each row's place among the distinct rows, and the first of each."""
    rows = np.ascontiguousarray(chars).view(f"S{chars.shape[1]}")[:, 0]
    # Neighbours are mostly alike, which leaves little to sort.
    starts = np.flatnonzero(np.append(True, rows[1:] != rows[:-1]))
    _, firsts, codes = np.unique(rows[starts], return_index=True, return_inverse=True)
    return codes.repeat(np.diff(starts, append=len(rows))), starts[firsts]
