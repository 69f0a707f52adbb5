"""A start that is unlike the rest of its run."""

from collections.abc import Iterator
from math import ceil

import numpy as np

from samedyn.checks.finding import Consequence, Finding, place
from samedyn.embedding.scale import robust_scale
from samedyn.engine.blocks import Blocks
from samedyn.segmentation.starts import settling
from samedyn.summary.summary import Summary

LEAST_SIZE = 0.7  # of a level, in deviations
SETTLED = 0.05


def aligned(blocks: Blocks, rows: int) -> Blocks:
    """The sums over all runs of their first `rows`, by row."""
    kept = blocks[blocks.starts < rows]
    kept = kept[np.argsort(kept.starts, kind="stable")]
    cells = kept.starts // kept.counts.max()
    return kept.merged(np.flatnonzero(np.diff(cells, prepend=-1)))


def transient(summary: Summary, run: int | None, channel: int, least: int) -> Iterator[Finding]:
    """A start that is unlike the rest for at least `least` rows, in one run or in all."""
    end = min(each.rows for each in summary.runs) if run is None else summary.runs[run].rows
    blocks = aligned(summary.totals, end) if run is None else summary.totals.of_run(run)
    late = summary.sample.values[summary.sample.rows >= end // 2, channel]
    if len(blocks) < 4 or not late.size:
        return
    centre, scale = (float(each[0]) for each in robust_scale(late[:, None]))
    middles = blocks.starts + np.diff(blocks.starts, append=end) / 2
    height, rows = settling(middles, blocks.means[:, channel], SETTLED * scale)
    is_level = abs(height) > LEAST_SIZE * scale
    rows = int(min(ceil(max(least, rows) if is_level else 2 * least), end))
    first = float(blocks.means[0, channel])
    where = place(summary, channel, run or 0, 0, rows)
    if run is None:
        where.update(run=None, recording=None)
    yield Finding(
        kind="transient",
        consequence=Consequence.DOUBT,
        **where,
        before=first if is_level else None,
        after=centre,
        size=abs(first - centre) / scale,
        count=rows,
    )
