"""A start that is unlike the rest of its run."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.finding import Consequence, Finding, place
from samedyn.embedding.scale import robust_scale
from samedyn.engine.blocks import Blocks
from samedyn.segmentation.starts import decay_of
from samedyn.summary.row_sample import RowSample
from samedyn.summary.summary import Summary

LEAST_SIZE = 0.7  # Judgement: of a level, in deviations
_SETTLED = 0.05  # Judgement: in deviations


def aligned(blocks: Blocks, rows: int) -> Blocks:
    """The sums over all runs of their first `rows`, by row."""
    kept = blocks[blocks.starts < rows]
    kept = kept[np.argsort(kept.starts, kind="stable")]
    cells = kept.starts // kept.counts.max()
    return kept.merged(np.flatnonzero(np.diff(cells, prepend=-1)))


@dataclass(frozen=True)
class Decay:
    """From `height` away towards `centre`. After `rows` it is lost in the late rows' `scale`."""

    height: float
    rows: float
    centre: float
    scale: float
    curve: Array


def fit_decay(totals: Blocks, channel: int, sample: RowSample, end: int) -> Decay | None:
    """To one channel's first `end` rows, whose sums are `totals`; None where they are too few."""
    late = sample.values[(end // 2 <= sample.rows) & (sample.rows < end), channel]
    if len(totals) < 4 or not late.size:
        return None
    levels = totals.means[:, channel].ravel()
    centre, scale = (float(each[0]) for each in robust_scale(late[:, None], of_a_constant=0))
    scale = scale or float(np.ptp(levels)) / 50 or 1.0
    middles = totals.starts + np.diff(totals.starts, append=end) / 2
    height, time = decay_of(middles, levels)
    rows = time * np.log(max(abs(height) / (_SETTLED * scale), np.e))
    return Decay(height, float(rows), centre, scale, np.exp(-middles / time))


def transient(summary: Summary, run: int | None, channel: int, least: int) -> Iterator[Finding]:
    """A start that is unlike the rest for at least `least` rows, in one run or in all."""
    end = min(each.rows for each in summary.runs) if run is None else summary.runs[run].rows
    blocks = aligned(summary.totals, end) if run is None else summary.totals.of_run(run)
    if (decay := fit_decay(blocks, channel, summary.sample, end)) is None:
        return
    centre, scale, rows = decay.centre, decay.scale, decay.rows
    is_level = abs(decay.height) > LEAST_SIZE * scale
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
