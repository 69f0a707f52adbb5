"""What is said of the regimes between the changes: start-up, drift, and returns."""

from collections.abc import Sequence
from itertools import pairwise
from math import ceil

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.mixing import LEAST_EFFECTIVE_SIZE
from samedyn.checks.transients import fit_decay
from samedyn.noise.effective_size import long_run_variance
from samedyn.segmentation.change import Step, along
from samedyn.segmentation.starts import unsettled_parts
from samedyn.segmentation.step_odds import step_gains
from samedyn.segmentation.tracks import Track, in_parts
from samedyn.summary.row_sample import RowSample

_PARTS = 64
_LEAST_ODDS = np.log(100)  # Judgement: decisive, on Jeffreys' scale
_OTHER_SPREAD = np.log(2.5)  # in variance
_MOST_REMEMBERED = 32


def burn_in(levels: Track, sample: RowSample, steps: Sequence[Step], rows: int) -> int | None:
    """The rows until a start that decays has settled. The search takes such a start for steps."""
    edges = [0, *(step.row for step in steps), rows]
    end = next(b for a, b in pairwise(edges) if b == rows or (b > 4 * a and b > rows / 8))
    blocks = levels.blocks[levels.blocks.starts < end]
    if len(blocks) < 16:
        return None
    parts = levels.means(in_parts(0, len(blocks), min(_PARTS, len(blocks))))[..., 0].T
    needed = 0.0
    for channel in np.flatnonzero(unsettled_parts(parts, _LEAST_ODDS + np.log(len(parts)))):
        series, decay = blocks.means[:, channel, 0], fit_decay(blocks, int(channel), sample, end)
        centred = series - series.mean()
        by_a_step = step_gains(centred[None, :, None]).max() / (centred @ centred)
        if decay and np.corrcoef(decay.curve, series)[0, 1] ** 2 > by_a_step:
            needed = max(needed, decay.rows)
    return ceil(needed) if 0 < needed <= end / 2 else None


def drifting(levels: Track, spans: Sequence[tuple[int, int]]) -> Array:
    """A mask of the channels whose level is worth too few independent rows in the longest span."""
    first, last = levels.inside(*max(spans, key=lambda span: span[1] - span[0]))
    if last - first < _PARTS:
        return np.zeros(levels.groups, bool)
    series = levels.means(in_parts(first, last - first, min(4 * _PARTS, last - first)))[..., 0]
    is_moving = np.ptp(series, axis=0) > 1e-9 * np.abs(series).max(axis=0)
    return is_moving & (
        long_run_variance(series) * LEAST_EFFECTIVE_SIZE > len(series) * series.var(axis=0)
    )


def earlier_alike(
    steps: Sequence[Step], spreads: Track, is_steady: Array, rows: int
) -> list[int | None]:
    """For each regime after the first, the latest before its neighbour that is close to it.

    Closeness is judged along every change in between, as a share of that change, and by the
    spread of every channel that `is_steady`.
    """
    edges = np.array([0, *(step.row for step in steps), rows])
    heights, blocks = [], np.searchsorted(spreads.blocks.starts, edges)
    logs = np.full((len(steps) + 1, is_steady.sum()), np.nan)
    if (np.diff(blocks) > 0).all():
        logs = spreads.means(blocks)[:, is_steady, 0]
    for index, step in enumerate(steps):
        blocks = np.searchsorted(step.track.blocks.starts, edges)
        own = np.full(len(steps) + 1, np.nan)
        own[np.diff(blocks) > 0] = along(step, np.unique(blocks))
        heights.append(own / (abs(own[index + 1] - own[index]) + 1e-300))
    return [
        next(
            (
                old
                for old in range(new - 2, max(-1, new - _MOST_REMEMBERED), -1)
                if all(abs(own[new] - own[old]) < 1 / 4 for own in heights[old:new])
                and not (abs(logs[new] - logs[old]) > _OTHER_SPREAD).any()
            ),
            None,
        )
        for new in range(1, len(steps) + 1)
    ]
