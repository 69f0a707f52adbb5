"""Sensors that freeze, and runs that are dead."""

from collections.abc import Iterator, Sequence

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.finding import Consequence, Finding, place
from samedyn.engine.extremes import PEAK
from samedyn.summary.summary import Summary

_LEAST_FROZEN_ROWS = 12  # Judgement: all three say what is plain in a plot
_LONGER_THAN_ANY_OTHER = 6
_FAINT = 0.05


def freezes(summaries: Sequence[Summary]) -> Iterator[Finding]:
    """A rest at one value that is far longer than any other, in any group."""
    flatlines = [_flatlines(summary) for summary in summaries]
    for index, (summary, own) in enumerate(zip(summaries, flatlines, strict=True)):
        blocks, longest = summary.extremes, own.max(axis=0)
        least = max(_LEAST_FROZEN_ROWS, summary.rows / len(summary.runs) / 100)
        for channel in np.flatnonzero((longest >= least) & (longest < summary.rows)).tolist():
            last, length = own[:, channel].argmax(), int(longest[channel])
            stop = blocks.starts[last] + blocks.counts[last]
            is_elsewhere = (blocks.runs != blocks.runs[last]) | (blocks.starts < stop - length)
            is_elsewhere[last + 1 :] = True
            others = [rest[:, channel].max() for at, rest in enumerate(flatlines) if at != index]
            rival = max(1, own[is_elsewhere, channel].max(initial=0), *others)
            if length > _LONGER_THAN_ANY_OTHER * rival:
                yield Finding(
                    kind="freeze",
                    consequence=Consequence.DOUBT,
                    **place(summary, channel, blocks.runs[last], stop - length, stop),
                    after=float(blocks.values[last, channel, PEAK][1]),
                    count=length,
                )


def _flatlines(summary: Summary) -> Array:
    """(blocks, channels): for how many rows the value has stood still by the end of each block."""
    blocks = summary.extremes
    low, high = -blocks.values[..., PEAK][..., 0], blocks.values[..., PEAK][..., 1]
    is_flat = low == high
    goes_on = is_flat & np.roll(is_flat, 1, axis=0) & (low == np.roll(low, 1, axis=0))
    goes_on[blocks.firsts] = False
    ends = np.cumsum(blocks.counts)[:, None]
    began = np.maximum.accumulate((ends - blocks.counts[:, None]) * ~goes_on, axis=0)
    return (ends - began) * is_flat


def faint_runs(summary: Summary, others: Sequence[Summary]) -> Iterator[Finding]:
    """Some of a group's runs, whose whole range is a small part of that of any run elsewhere."""
    own = _run_ranges(summary)
    usual = np.min([np.minimum(_run_ranges(o).min(axis=0), o.sample.scale) for o in others], axis=0)
    # A far shorter run may simply have missed what the others show.
    shortest = min(run.rows for other in others for run in other.runs)
    is_long = np.array(
        [[run.rows >= max(shortest / 2, _LEAST_FROZEN_ROWS)] for run in summary.runs]
    )
    is_faint = (own < _FAINT * usual) & is_long
    for run, channel in np.argwhere(is_faint & ~is_faint.all(axis=0)):
        yield Finding(
            kind="faint",
            consequence=Consequence.DOUBT,
            **place(summary, channel, run, 0, summary.runs[run].rows),
            after=float(own[run, channel]),
        )


def _run_ranges(summary: Summary) -> Array:
    blocks = summary.extremes
    return np.maximum.reduceat(blocks.values[..., PEAK], blocks.firsts).sum(axis=2)
