"""Each block's extremes and total, in the channels' own units."""

import numpy as np

from samedyn.arguments import Array
from samedyn.engine.blocks import Reduced

# The last axis of the values. Those of one kind stand as (downward, upward); a lowest value is
# kept as its negative, so that one piece of code serves both directions.
PEAK, RUNNER_UP, PEAK_OFFSET, TOTAL = slice(0, 2), slice(2, 4), slice(4, 6), 6
SIGNS = np.array([-1.0, 1.0])


class Extremes:
    """Reduces to (blocks, channels, 7). The runner-up tells a lone wild value from an episode."""

    history = 0

    def reduce(self, columns: Array, lead: int, size: int) -> Reduced:
        columns = columns[:, lead:]
        channels, rows = columns.shape
        whole = rows - rows % size
        parts = columns[:, :whole].reshape(channels, -1, size), columns[:, None, whole:]
        values = np.hstack([_of_blocks(part.copy()) for part in parts if part.size])
        starts = np.arange(0, rows, size)
        return lead + starts, np.diff(starts, append=rows), values.swapaxes(0, 1).copy("F")


def _of_blocks(blocks: Array) -> Array:
    """From (channels, blocks, rows), which is used as scratch, to (channels, blocks, 7)."""
    rows = blocks.reshape(-1, blocks.shape[2])
    every, found = np.arange(len(rows)), np.empty((len(rows), TOTAL + 1))
    found[:, TOTAL] = np.einsum("br->b", rows)
    for direction, (sign, place_of) in enumerate(zip(SIGNS, (np.argmin, np.argmax), strict=True)):
        offsets = place_of(rows, axis=1)
        peaks = rows[every, offsets]
        rows[every, offsets] = -sign * np.inf
        runners_up = rows[every, place_of(rows, axis=1)]
        rows[every, offsets] = peaks
        found[:, direction:TOTAL:2] = np.transpose([sign * peaks, sign * runners_up, offsets])
    return found.reshape(*blocks.shape[:2], -1)
