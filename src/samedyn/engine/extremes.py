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
        size = min(size, rows)
        starts = np.arange(0, rows, size)
        signed = np.empty((2, channels, len(starts) * size))
        np.negative(columns, out=signed[0, :, :rows])
        signed[1, :, :rows] = columns
        signed[:, :, rows:] = -np.inf
        blocks = signed.reshape(-1, size)
        every, offsets = np.arange(len(blocks)), blocks.argmax(axis=1)
        peaks = blocks[every, offsets]
        blocks[every, offsets] = -np.inf
        runners_up = blocks[every, blocks.argmax(axis=1)]
        found = np.concatenate([peaks, runners_up, offsets]).reshape(6, channels, -1)
        totals = np.add.reduceat(columns, starts, axis=1)
        values = np.concatenate([found, totals[None]]).T
        return lead + starts, np.diff(starts, append=rows), np.ascontiguousarray(values)
