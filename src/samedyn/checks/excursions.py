"""A long stretch of one group at a level that another group never reaches.

Its ramps can make it pass for slow wander, and its length for the group's usual state, so neither
the search for steps nor that for episodes is sure to find it.
"""

from collections.abc import Iterator

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.changes import PLAIN_SIZE
from samedyn.checks.finding import Consequence, Finding, place
from samedyn.checks.peaks import Peaks
from samedyn.engine.extremes import SIGNS
from samedyn.summary.row_sample import RowSample

_PARTS = 128
SHORTEST, LONGEST = 1 / 8, 0.95  # Judgement: any longer, and the whole group has moved


def excursions(own: Peaks, other: Peaks, among: Array) -> Iterator[Finding]:
    """In the channels of the mask `among`, for a group of one run."""
    totals, usual = own.totals, other.summary.sample
    count = min(_PARTS, totals.rows // 4, len(totals))
    if len(own.summary.runs) > 1 or count < 1 / SHORTEST:
        return
    parts = totals.in_parts(count)
    limit = np.maximum(other.top, other.centre + PLAIN_SIZE * usual.deviation[:, None])
    is_out = (parts.means[:, :, None] * SIGNS > limit) & (among & (usual.deviation > 0))[:, None]
    for channel, direction in np.argwhere(is_out.mean(axis=0) >= SHORTEST).tolist():
        start, stop = densest(is_out[:, channel, direction])
        if not SHORTEST <= (stop - start) / count <= LONGEST:
            continue
        start, stop = (start, stop) if start else (stop, count)  # a step is told in order
        levels, deviation = parts.means[:, channel], usual.deviation[channel]
        before, after = np.median(levels[:start]), np.median(levels[start:stop])
        end = parts.starts[stop - 1] + parts.counts[stop - 1]
        # A group that is wider all the time is beyond the other anywhere, and has no step for that.
        deviation = max(deviation, _quieter(own.summary.sample, channel, parts.starts[start], end))
        if abs(after - before) > PLAIN_SIZE * deviation / 2:
            yield Finding(
                kind="step",
                consequence=Consequence.DOUBT,
                **place(own.summary, channel, 0, parts.starts[start], end),
                before=float(before),
                after=float(after),
                size=float(abs(after - before) / deviation),
            )


def _quieter(sample: RowSample, channel: int, start: int, stop: int) -> float:
    """The standard deviation within those rows or before them, whichever is less."""
    masks = sample.rows < start, (start <= sample.rows) & (sample.rows < stop)
    return min((sample[mask].deviation[channel] for mask in masks if mask.any()), default=0.0)


def densest(is_out: Array) -> tuple[int, int]:
    """The start and stop between which the parts that are out most outnumber the others."""
    lead = np.append(0, np.cumsum(2 * is_out - 1))
    stop = int(np.argmax(lead - np.minimum.accumulate(lead)))
    return stop - int(lead[stop::-1].argmin()), stop
