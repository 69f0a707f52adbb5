"""What a time column says: the step, the gaps, and whether the rows are in order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.phrases import listing
from samedyn.recording.timeline import Stamps

_GAP_STEPS = 5.5


@dataclass(frozen=True)
class Clock:
    step: float | None = None
    breaks: Sequence[int] = ()
    notes: Sequence[str] = ()
    stamps: Stamps | None = None


def read_clock(times: Array, rows: Array, unit: float | None, name: str, column: str) -> Clock:
    """`times` in units of `unit` seconds, if known; `rows` are their numbers for messages."""
    if len(times) < 2:
        return Clock()
    if not np.isfinite(times).all():
        row = rows[np.argmin(np.isfinite(times))]
        return Clock(notes=[f"Time column {column} has no time at row {row}, so it was not used."])
    steps = np.diff(times)
    if (steps < 0).any():
        raise InputError(
            f"{name}: time ({column}) runs backwards at row {listing(rows[1:][steps < 0], 4)}. "
            "Sort "
            "the rows; or, if the file holds several runs, name their column with --run-column; or "
            f"take the rows as they stand with --exclude '{column}'."
        )
    if np.mean(steps == 0) > 0.2:
        return Clock(
            notes=[
                f"Many rows share a time, so {column} was not used. If rows of several sensors or "
                "runs alternate, see --split-by and --run-column."
            ]
        )
    usual = np.median(steps[steps > 0])
    is_gap = steps > _GAP_STEPS * usual
    if np.mean(is_gap) > 0.05:
        return Clock(
            notes=[f"The steps of {column} are irregular; rows are taken as evenly spaced."]
        )
    is_regular = (steps > 0) & (steps < 1.6 * usual)
    # Rounded time stamps make the median step wrong, but not the mean.
    step = float(steps[is_regular].mean())
    dropped = int((np.round(steps[~is_regular & ~is_gap & (steps > 0)] / step) - 1).sum())
    jittered = np.count_nonzero(np.abs(steps[is_regular] - step) > 0.1 * step)

    notes = []
    if (steps == 0).any():
        notes.append(
            f"The time is repeated at row {listing(rows[1:][steps == 0], 4)}; those rows were kept."
        )
    if is_gap.any():
        notes.append(
            f"Split into segments at gaps in time before row {listing(rows[1:][is_gap], 4)}."
        )
    if dropped:
        notes.append(f"{dropped:,} dropped sample(s) were accepted.")
    if jittered:
        notes.append(f"Jitter of over 10% in {jittered:,} time step(s) was accepted.")
    if unit is None:
        notes.append(
            f"Time column {column} steps by {step:.4g} in an unknown unit; --rate gives the rate."
        )
    return Clock(unit and step * unit, (np.flatnonzero(is_gap) + 1).tolist(), notes)
