"""What one group does far beyond another, judged from the extremes of their blocks."""

from collections.abc import Iterator

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.finding import Consequence, Finding, place
from samedyn.checks.peaks import Peaks, limit_of
from samedyn.checks.transients import transient
from samedyn.embedding.scale import quantiles
from samedyn.engine.extremes import SIGNS
from samedyn.noise.extremes import PARTS
from samedyn.summary.summary import Summary

_MOST_STRETCHES = 50
_REACH_OF_THE_BULK = 3  # Judgement: the three-sigma rule
_RARE = 0.98  # an episode lasts while blocks keep passing this quantile of the other group's
_SHORTEST_PAUSE = 1 / 256  # of the rows: anything briefer lies within one episode


def episodes(own: Peaks, other: Peaks) -> Iterator[Finding]:
    """Stretches of `own` that are out of kind with `other`, and with the quiet part of itself."""
    centre, scale = other.centre, other.summary.sample.scale[:, None]
    looks = len(centre) * max(1, own.summary.rows / other.summary.rows)
    # A group that is further out all the time differs plainly, and has no episodes for that.
    usual = [np.maximum(_usual_peak(each) - centre, 0) for each in (own, other)]
    own_scale = own.summary.sample.scale[:, None]
    wider = np.minimum(own_scale, scale * np.minimum(usual[0] / (usual[1] + 1e-150), 1e100))
    usual = [usual[0] + np.maximum(scale, wider) + 1e-150, usual[1] + scale + 1e-150]
    stretch = np.clip(usual[0] / usual[1], 1, 1e100)
    reach = (other.top - centre) * stretch
    limit = np.minimum(limit_of(other.summary, other.parts, looks), 1e200) * stretch
    for channel in np.flatnonzero((own.top - centre > limit).any(axis=1)).tolist():
        out = own.blocks[:, channel] - centre[channel]
        rare = quantiles(other.blocks[:, channel], [_RARE])[0] - centre[channel]
        spans = _spans(own.summary, (out > rare * stretch[channel]).any(axis=1))
        # Once one stretch is out of kind, those that get half as far beyond are of its kind.
        is_well_out = (out > (reach + limit)[channel] / 2).any(axis=1)
        beyond = np.flatnonzero((out > reach[channel]).any(axis=1))
        spans = [
            (beyond[beyond >= start][0], beyond[beyond < stop][-1] + 1)
            for start, stop in spans
            if is_well_out[start:stop].any()
        ]
        yield _as_a_transient(own.summary, channel, spans) or _described(
            own, other, channel, spans, out
        )


def _usual_peak(peaks: Peaks) -> Array:
    """Of a quiet part. Episodes may be in nearly every part, so the bulk bounds it too."""
    bulk = peaks.centre + _REACH_OF_THE_BULK * peaks.summary.sample.scale[:, None]
    return np.minimum(np.sort(peaks.parts, axis=0)[len(peaks.parts) // 4], bulk)


def _spans(summary: Summary, is_out: Array) -> list[tuple[int, int]]:
    """First block and stop of each stretch. A pause far shorter than a stretch does not end it."""
    found, runs = np.flatnonzero(is_out), summary.extremes.runs
    pause = max(1, _SHORTEST_PAUSE * len(is_out))
    spans = [(int(found[0]), int(found[0]) + 1)]
    for block in found[1:].tolist():
        start, stop = spans[-1]
        if block - stop <= max(pause, (stop - start) / 4) and runs[block] == runs[start]:
            spans[-1] = start, block + 1
        else:
            spans.append((block, block + 1))
    return spans


def _as_a_transient(summary: Summary, channel: int, spans: list[tuple[int, int]]) -> Finding | None:
    """If every stretch is the brief start of a run."""
    blocks, (starts, stops) = summary.extremes, np.transpose(spans)
    ends = blocks.starts[stops - 1] + blocks.counts[stops - 1]
    run = int(blocks.runs[starts[ends.argmax()]])
    if blocks.starts[starts].any() or ends.max() > summary.runs[run].rows / 8:
        return None
    is_shared = 1 < len(summary.runs) == len(spans)
    return next(transient(summary, None if is_shared else run, channel, ends.max()), None)


def _described(
    own: Peaks, other: Peaks, channel: int, spans: list[tuple[int, int]], out: Array
) -> Finding:
    blocks = own.summary.extremes
    start, stop = max(spans, key=lambda span: out[slice(*span)].max())
    direction = int(out[start:stop].max(axis=0).argmax())
    places = [
        place(
            own.summary,
            channel,
            blocks.runs[a],
            blocks.starts[a],
            blocks.starts[b - 1] + blocks.counts[b - 1],
        )
        for a, b in [(start, stop), *spans[:_MOST_STRETCHES]]
    ]
    # Episodes that crowd into a few parts of the recording have one cause.
    parts = {block * PARTS // len(blocks) for span in spans for block in range(*span)}
    sizes, is_last = out[start:stop].max(axis=1), stop in (len(blocks), *blocks.firsts)
    is_growing = (
        is_last
        and len(spans) == 1
        and sizes[len(sizes) // 2 :].max() > 3 * sizes[: (len(sizes) + 1) // 2].max()
    )
    unit = other.summary.sample.scale[channel] or own.summary.sample.scale[channel]
    return Finding(
        kind="blow-up" if is_growing else "episodes",
        consequence=Consequence.DOUBT,
        **places[0],
        stretches=tuple(each["rows"] for each in places[1:] if each["run"] == places[0]["run"]),
        before=float(other.top[channel, direction] * SIGNS[direction]),
        after=float(own.top[channel, direction] * SIGNS[direction]),
        size=float(out.max() / unit) if unit else None,
        count=min(len(spans), len(parts)),
    )
