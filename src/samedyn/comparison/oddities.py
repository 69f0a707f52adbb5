"""What one side does that is out of kind with the other, judged from the blocks' extremes."""

import numpy as np

from samedyn.arguments import Array
from samedyn.comparison.events import Event, place
from samedyn.comparison.evidence import Evidence, Side
from samedyn.embedding.scale import robust_scale
from samedyn.engine.blocks import Blocks
from samedyn.phrases import rounded
from samedyn.recording.views import piece, row_number

_LEAST_FROZEN_ROWS = 12
_GROSS = 3


def find_oddities(evidence: Evidence) -> tuple[list[Event], list[str]]:
    """Events, and notes on stray values."""
    events, notes = [], []
    for side in (0, 1):
        excursions, strays = _excursions(evidence, side)
        events += [*excursions, *_odd_runs(evidence, side), *_freezes(evidence, side)]
        notes += strays
    return events, notes[:3]


def _excursions(evidence: Evidence, side: int) -> tuple[list[Event], list[str]]:
    """Values vastly beyond the other side's, however brief."""
    own, other = evidence.sides[side], evidence.sides[1 - side]
    centre, scale = robust_scale(other.sample[:, 0])
    span = other.high - other.low
    # The heavier the other side's tails, the further a value must lie to be out of kind.
    limit = np.where(span > 0, span * np.clip(span / scale, 4, 1e100), np.inf)
    beyond = [np.maximum(run.high - centre, centre - run.low) > limit for run in own.blocks]
    is_always = np.vstack(beyond).mean(axis=0) > 0.95  # a plain difference, and no event
    events, notes = [], []
    for run, (recording, blocks) in enumerate(zip(own.runs, own.blocks, strict=True)):
        for channel in np.flatnonzero(beyond[run].any(axis=0) & ~is_always).tolist():
            found = np.flatnonzero(beyond[run][:, channel])
            start, where = blocks.starts[found[0]], place(evidence, side, run, channel)
            values = piece(recording, start, start + blocks.counts[found[0]]).values[:, channel]
            wild = np.flatnonzero(np.abs(values - centre[channel]) > limit[channel])
            row = row_number(recording, start + wild[0])
            if len(found) == len(wild) == 1 and start + wild[0] < len(recording) - 1:
                notes.append(
                    f"One wild value, {values[wild[0]]:.4g}, is at row {row:,} {where}. "
                    "It weighs no more than any other row."
                )
            elif found[0] == 0 and found[-1] + 1 < len(blocks.starts) / 4:
                end = int(blocks.starts[found[-1] + 1])
                what = f"starts with a transient, until about row {row_number(recording, end):,}"
                events.append(Event(side, channel, f"{where} {what}", burn_in=2 * end))
            else:
                events.append(Event(side, channel, f"{where} blows up from row {row:,} on"))
    return events, notes


def _run_ranges(side: Side) -> tuple[Array, Array]:
    low = np.array([run.low.min(axis=0) for run in side.blocks])
    return low, np.array([run.high.max(axis=0) for run in side.blocks])


def _odd_runs(evidence: Evidence, side: int) -> list[Event]:
    """Whole runs that are dead, or lie apart from another side whose runs agree."""
    other = evidence.sides[1 - side]
    (low, high), (their_low, their_high) = _run_ranges(evidence.sides[side]), _run_ranges(other)
    bulk = np.ptp(np.quantile(other.sample[:, 0], [0.1, 0.9], axis=0), axis=0)
    is_dead = high - low < 0.02 * np.minimum(bulk, (their_high - their_low).min(axis=0))
    is_dead &= np.array([run.rows >= _LEAST_FROZEN_ROWS for run in evidence.sides[side].blocks])[
        :, None
    ]
    is_apart = (low > other.high) | (high < other.low)
    is_apart &= (their_low.max(axis=0) < their_high.min(axis=0)) & ~is_apart.all(axis=0)
    kinds = (
        (is_dead, "is flat throughout, or on a far smaller scale"),
        (is_apart, f"lies wholly outside {other.label}'s range"),
    )
    return [
        Event(side, channel, f"{place(evidence, side, run, channel)} {what}")
        for found, what in kinds
        for run, channel in np.argwhere(found).tolist()
    ]


def _rests(run: Blocks, channel: int) -> list[tuple[int, int]]:
    """Length and first row of each stretch at one value, longest first."""
    low, is_flat = run.low[:, channel], run.low[:, channel] == run.high[:, channel]
    firsts = np.flatnonzero(np.append(True, ~(is_flat[1:] & is_flat[:-1] & (low[1:] == low[:-1]))))
    lengths = np.add.reduceat(run.counts * is_flat, firsts)
    return [(int(lengths[at]), int(run.starts[firsts[at]])) for at in np.argsort(-lengths)[:2]]


def _freezes(evidence: Evidence, side: int) -> list[Event]:
    """A rest at one value far longer than any other, on either side."""
    own, other = evidence.sides[side], evidence.sides[1 - side]
    events = []
    for run, blocks in enumerate(own.blocks):
        least = max(_LEAST_FROZEN_ROWS, blocks.rows / 100)
        repeats = blocks.counts[1:] @ (blocks.high[1:] == blocks.low[:-1])
        for channel in np.flatnonzero(repeats >= least - blocks.counts[0]).tolist():
            (length, start), *rest = _rests(blocks, channel)
            if not least <= length < blocks.rows:
                continue
            rivals = [*rest, *(_rests(theirs, channel)[0] for theirs in other.blocks)]
            if length > 6 * max(1, *(rival for rival, _ in rivals)):
                row = row_number(own.runs[run], start)
                what = f"freezes for {length:,} rows from row {row:,}"
                events.append(Event(side, channel, f"{place(evidence, side, run, channel)} {what}"))
    return events


def gross_difference(evidence: Evidence) -> str | None:
    """A channel too plainly unlike to be called undistinguished, whatever the test can prove."""
    quantiles = np.array(
        [np.quantile(s.sample[:, 0], [0.25, 0.5, 0.75], axis=0) for s in evidence.sides]
    )
    spread = (quantiles[:, 2] - quantiles[:, 0]) / 1.35
    deviation = np.array([side.sample[:, 0].std(axis=0) for side in evidence.sides]) + 1e-100
    shift = np.abs(quantiles[0, 1] - quantiles[1, 1]) / deviation.max(axis=0)
    wider = np.minimum(spread / (spread[::-1] + 1e-100), deviation / deviation[::-1]).max(axis=0)
    channel = int(np.maximum(shift, wider).argmax())
    if max(shift[channel], wider[channel]) < _GROSS:
        return None
    how = f"moved by {rounded(shift[channel])} sd"
    if wider[channel] > shift[channel]:
        how = (
            f"is {rounded(wider[channel])} times as wide in {'AB'[deviation[:, channel].argmax()]}"
        )
    return (
        f"channel {evidence.names[channel]} {how}, but there is too little data to rule out chance"
    )
