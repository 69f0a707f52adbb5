"""One-off events within a run. Each inflates the noise that it is judged against."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.finding import Consequence, Finding, place
from samedyn.checks.peaks import Peaks
from samedyn.embedding.scale import robust_scale
from samedyn.engine.blocks import Blocks
from samedyn.inference.extremes import far_limit
from samedyn.inference.steps import Events, likeliest_events, settling
from samedyn.summary.moments import LEVEL, SPREAD
from samedyn.summary.reference import CHANNELS
from samedyn.summary.summary import Summary

_PARTS = 64
_LEAST_PARTS = 16
_MOST_RUNS_SEARCHED = 8
_LEAST_EVIDENCE = np.log(200)
_LEAST_SIZE = 0.7  # of a level, in deviations
_LEAST_GROWTH = np.log(1.25)  # of a spread
_SETTLED = 0.05


@dataclass(frozen=True)
class Series:
    """A run, or the average of all runs, in parts: (channels, level and spread, parts)."""

    summary: Summary
    run: int | None
    edges: Array
    values: Array


def events(groups: Sequence[Peaks]) -> Iterator[Finding]:
    every = [list(_series(group)) for group in groups]
    count = sum(len(series.values) for group in every for series in group)
    for index, group in enumerate(every):
        others = [s for at, own in enumerate(every) if at != index for s in own]
        for series in group:
            alike = [each for each in others if (each.run is None) == (series.run is None)]
            found = likeliest_events(series.values.reshape(-1, series.values.shape[2]))
            for at in np.flatnonzero(found.evidence > _LEAST_EVIDENCE + np.log(count / 2)).tolist():
                if event := _event(series, alike, found, at):
                    yield event


def _series(group: Peaks) -> Iterator[Series]:
    summary, totals = group.summary, group.totals
    sums, runs = summary.sums[CHANNELS], totals.runs[totals.firsts]
    # Rows that lack their delayed copies are in the totals alone.
    totals = totals[np.isin(_keys(totals, totals), _keys(sums, totals))]
    moments = sums.values.reshape(len(sums), totals.values.shape[1], -1)[..., [LEVEL, SPREAD]]
    levels = totals.means * sums.counts[:, None]
    blocks = sums.holding(np.dstack([levels, moments]))
    if len(runs) <= _MOST_RUNS_SEARCHED:
        for run in runs:
            yield from _in_parts(summary, int(run), blocks.of_run(run))
    if len(runs) > 1:
        yield from _in_parts(summary, None, _aligned(blocks, min(run.rows for run in summary.runs)))


def _keys(blocks: Blocks, longest: Blocks) -> Array:
    return blocks.runs * (longest.rows + 1) + blocks.starts + blocks.counts


def _aligned(blocks: Blocks, rows: int) -> Blocks:
    """The sums over all runs of their first `rows`, by row."""
    kept = blocks[blocks.starts < rows]
    kept = kept[np.argsort(kept.starts, kind="stable")]
    cells = kept.starts // kept.counts.max()
    return kept.merged(np.flatnonzero(np.diff(cells, prepend=-1)))


def _in_parts(summary: Summary, run: int | None, blocks: Blocks) -> Iterator[Series]:
    count = min(_PARTS, blocks.rows // 4, len(blocks))
    if count < _LEAST_PARTS:
        return
    parts = blocks.in_parts(count)
    level, mean, square = parts.means.T
    variance = np.maximum(square - mean**2, 0)
    # The floor keeps a part that happens to be quiet from counting for much.
    spread = np.log(variance + 0.1 * variance.mean(axis=1, keepdims=True) + 1e-6)
    end = min(each.rows for each in summary.runs) if run is None else summary.runs[run].rows
    yield Series(summary, run, np.r_[0, parts.starts[1:], end], np.stack([level, spread], axis=1))


def _event(series: Series, others: Sequence[Series], found: Events, at: int) -> Finding | None:
    """The event that was found, if it is sizeable and out of kind with all else."""
    (channel, aspect), start, stop = divmod(at, 2), found.starts[at], found.stops[at]
    values = series.values[channel, aspect]
    theirs = [each.values[channel, aspect] for each in others]
    usual = np.median(np.concatenate(theirs or [values]))
    if stop == len(values) and abs(values[:start].mean() - usual) > abs(
        values[start:].mean() - usual
    ):
        start, stop = 0, start  # of the two sides of a step, the one that is unlike the others
    is_a_start = start == 0 and (found.decays[at] or stop <= 2)
    inside, rest = values[start:stop], np.delete(values, np.s_[start:stop])
    height = abs((inside[0] if is_a_start else inside.mean()) - np.median(rest))
    # Every run may have such a start, so the others count only from where it ends.
    swings = np.concatenate(
        [abs(s - np.median(s)) for s in (rest, *(t[stop * is_a_start :] for t in theirs))]
    )
    limit = far_limit(np.sort(swings)[-len(swings) // 3 :], 0, 1)
    scale = series.summary.sample.scale[channel]
    least = _LEAST_GROWTH if aspect == SPREAD else _LEAST_SIZE * scale / 2
    if height * max(1, len(inside) / 2) ** 0.5 < limit or height < least:
        return None
    if is_a_start:
        return transient(series.summary, series.run, channel, series.edges[stop])
    if series.run is None or any(own.min() <= inside.mean() <= own.max() for own in theirs):
        return None
    start, stop = (stop, len(values)) if start == 0 else (start, stop)  # a step is told in order
    return _step(
        series.summary, series.run, channel, aspect, series.edges[start], series.edges[stop]
    )


def _step(summary: Summary, run: int, channel: int, aspect: int, *rows: int) -> Finding | None:
    (before, usual_scale), (after, scale) = _outside_and_inside(summary, run, channel, *rows)
    unit = usual_scale or scale or abs(after - before)
    if abs(after - before) > _LEAST_SIZE * unit and (
        aspect == LEVEL or abs(after - before) > scale + unit
    ):
        kind, size = "step", abs(after - before) / unit
    elif abs(np.log((scale + 1e-150) / (usual_scale + 1e-150))) > _LEAST_GROWTH:
        kind, before, after, size = (
            "spread step",
            usual_scale,
            scale,
            abs(scale - usual_scale) / unit,
        )
    else:
        return None
    where = place(summary, channel, run, *rows)
    return Finding(
        kind=kind, consequence=Consequence.DOUBT, **where, before=before, after=after, size=size
    )


def _outside_and_inside(
    summary: Summary, run: int, channel: int, start: int, stop: int
) -> list[tuple[float, float]]:
    """The centre and scale of a run outside those rows, and within them."""
    sample, totals = summary.sample[summary.sample.runs == run], summary.totals.of_run(run)
    found = []
    for is_inside in (False, True):
        values = sample.values[
            ((start <= sample.rows) & (sample.rows < stop)) == is_inside, channel
        ]
        if len(values) < 2:
            values = totals.means[
                ((start <= totals.starts) & (totals.starts < stop)) == is_inside, channel
            ]
        centre, scale = robust_scale(values[:, None], of_a_constant=0)
        found.append((float(np.clip(values, *(centre + [-3, 3] * scale)).mean()), float(scale[0])))
    return found


def transient(summary: Summary, run: int | None, channel: int, least: int) -> Finding | None:
    """A start that is unlike the rest for at least `least` rows, in one run or in all."""
    end = min(each.rows for each in summary.runs) if run is None else summary.runs[run].rows
    blocks = _aligned(summary.totals, end) if run is None else summary.totals.of_run(run)
    late = summary.sample.values[summary.sample.rows >= end // 2, channel]
    if len(blocks) < 4 or not late.size:
        return None
    centre, scale = (float(each[0]) for each in robust_scale(late[:, None]))
    middles = blocks.starts + np.diff(blocks.starts, append=end) / 2
    height, rows = settling(middles, blocks.means[:, channel], _SETTLED * scale)
    is_level = abs(height) > _LEAST_SIZE * scale
    rows = int(min(ceil(max(least, rows) if is_level else 2 * least), end))
    first = float(blocks.means[0, channel])
    where = place(summary, channel, run or 0, 0, rows)
    if run is None:
        where.update(run=None, recording=None)
    return Finding(
        kind="transient",
        consequence=Consequence.DOUBT,
        **where,
        before=first if is_level else None,
        after=centre,
        size=abs(first - centre) / scale,
        count=rows,
    )
