"""One-off events: transients, steps, freezes and blow-ups.

An event inflates the noise that it is measured against, so a test of stationary systems can
miss it. Each is found as the stretch of a run that differs most from the rest of that run.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from samedyn.arguments import Array
from samedyn.comparison.evidence import CHANNELS, Evidence, Side
from samedyn.comparison.modes import cosine_weights
from samedyn.embedding.scale import robust_scale
from samedyn.engine.blocks import Blocks
from samedyn.recording.views import piece, row_number

_PARTS = 64
_LEAST_PARTS = 16
_NOISE_COSINES = 20
_LEVEL, _SPREAD, _MOTION = range(3)
_LEAST_MOTION_NOISE = 0.06


@dataclass(frozen=True)
class Event:
    side: int
    channel: int
    strength: float  # 1 is the threshold
    sentence: str
    burn_in: int | None = None
    is_violent: bool = False


@dataclass(frozen=True)
class _Scan:
    """One run's most unusual stretch for each (channel, series)."""

    edges: Array
    low: Array
    high: Array
    window: Array
    contrast: Array
    noise: Array  # variance of one part, from the run without that stretch, times its rows


def find_events(evidence: Evidence) -> list[Event]:
    """The strongest candidate of each run and channel, strongest first; strength 1 is an event."""
    scans = [[_scan(run) for run in side.blocks] for side in evidence.sides]
    series = len(evidence.names) * sum(map(len, scans))
    events = []
    for index, side in enumerate(evidence.sides):
        others = [scan.noise for scan in scans[1 - index] if scan]
        # What the other side does all the time is no event.
        usual = np.median(others, axis=0) if others else 0.0
        for run, scan in enumerate(scans[index]):
            if scan is None:
                continue
            parts = len(scan.edges) - 1
            noise = np.maximum(scan.noise, usual) / np.diff(scan.edges).mean()
            noise[:, _MOTION] = np.maximum(scan.noise[:, _MOTION], _LEAST_MOTION_NOISE**2)
            strength = np.abs(scan.contrast) / np.sqrt(noise + 1e-12)
            strength /= _threshold(np.diff(scan.window)[..., 0] / parts, series)
            for channel in np.flatnonzero(strength.max(axis=1) > 0.5).tolist():
                events.append(_describe(side, index, run, scan, channel, strength[channel]))
    return sorted(events, key=lambda event: -event.strength)


def _threshold(share: Array, series: int) -> Array:
    """Brief stretches need more: bursts of a stationary process are far from Gaussian."""
    return (6.5 + 2.5 * (share < 1 / 8)) * (1 + 0.05 * np.log(series / 2))


@cache
def _windows(parts: int) -> tuple[Array, Array]:
    """Candidate stretches as (start, stop), and their unit contrasts against the rest."""
    spans = [(0, stop) for stop in range(1, parts // 2 + 1)]
    spans += [(start, parts) for start in range(parts // 2 + 1, parts)]
    for length in (3, 4, 6, 8, 12, 16, 24, 32, 44):
        spans += [(start, start + length) for start in range(1, parts - length, 1 + length // 12)]
    windows = np.array(spans)
    inside = (windows[:, :1] <= np.arange(parts)) & (np.arange(parts) < windows[:, 1:])
    contrasts = inside - inside.mean(axis=1, keepdims=True)
    return windows, contrasts / np.linalg.norm(contrasts, axis=1, keepdims=True)


def _scan(run: Blocks) -> _Scan | None:
    parts = min(_PARTS, run.rows // 4, len(run.counts))
    if parts < _LEAST_PARTS:
        return None
    firsts = np.arange(parts) * len(run.counts) // parts
    counts = np.add.reduceat(run.counts, firsts)
    low, high = np.minimum.reduceat(run.low, firsts), np.maximum.reduceat(run.high, firsts)
    moments = run.sums[CHANNELS].reshape(len(run.counts), low.shape[1], -1)[:, :, :2]
    span = high - low
    usual = np.quantile(span, 0.75, axis=0)
    motion = span / (span + np.where(usual > 0, usual, span.mean(axis=0)) / 2 + 1e-300)
    series = np.dstack([np.add.reduceat(moments, firsts) / counts[:, None, None], motion])

    windows, contrasts = _windows(parts)
    scores = np.tensordot(contrasts, series, axes=1)
    scores[np.diff(windows)[:, 0] < 2, :, _MOTION] = 0  # a discrete signal may rest that long
    best = np.abs(scores).argmax(axis=0)
    contrast = np.take_along_axis(scores, best[None], axis=0)[0]
    rest = series - np.moveaxis(contrasts[best], -1, 0) * contrast
    cosines = cosine_weights((1,) * parts, min(_NOISE_COSINES, parts - 1))
    power = np.tensordot(cosines, rest, axes=1) ** 2 / parts
    # Slow processes show their noise in the first cosines, oscillating ones from part to part.
    noise = np.max([power[:8].mean(axis=0), power.mean(axis=0), rest.var(axis=0)], axis=0)
    noise[:, :_MOTION] *= counts.mean()
    edges = np.append(run.starts[firsts], run.starts[-1] + run.counts[-1])
    return _Scan(edges, low, high, windows[best], contrast, noise)


def _describe(
    side: Side, index: int, run: int, scan: _Scan, channel: int, strength: Array
) -> Event:
    series = int(strength.argmax())
    parts = len(scan.edges) - 1
    low, high = scan.low[:, channel], scan.high[:, channel]
    first, last = scan.window[channel, series]
    inside = (first <= np.arange(parts)) & (np.arange(parts) < last)
    if (
        first <= parts // 8 and parts / 3 < last < parts
    ):  # a change late in the run: the end is what is new
        first, last, inside = last, parts, ~inside
    growth = (np.median((high - low)[inside]) + 1e-150) / (
        np.median((high - low)[~inside]) + 1e-150
    )
    reach = (high[inside].max() - low[inside].min()) / (
        high[~inside].max() - low[~inside].min() + 1e-150
    )
    recording = side.runs[run]
    start, stop = (
        row_number(recording, scan.edges[edge] - (edge == parts)) for edge in (first, last)
    )
    where = f"from about row {start:,}" + (f" to {stop:,}" if last < parts else " on")
    burn_in = None
    if first == 0 and growth > 0.1:
        burn_in = int(min(2 * scan.edges[last], scan.edges[-1] // 2))
        what = f"starts with a transient, until about row {stop:,}"
    elif growth < 0.1:
        what = f"freezes {where}"
    elif reach > 4:
        what = f"blows up {where}"
    elif strength[_LEVEL] > 0.6 * strength.max():
        middles = (low + high) / 2
        direction = "up" if middles[inside].mean() > middles[~inside].mean() else "down"
        what = f"steps {direction} {where}"
    else:
        what = f"{'grows' if growth > 1 else 'shrinks'} in spread {where}"
    sentence = f"in {side.name_of(run)}, channel {recording.channels[channel]} {what}"
    is_violent = growth < 0.1 or reach > 4
    return Event(index, channel, float(strength.max()), sentence, burn_in, bool(is_violent))


def find_excursions(evidence: Evidence) -> tuple[list[Event], list[str]]:
    """Values vastly beyond the other side's, however brief: as events, or as notes if stray."""
    events, notes = [], []
    for index, side in enumerate(evidence.sides):
        other = evidence.sides[1 - index]
        centre, scale = robust_scale(other.sample[:, 0])
        span = other.high - other.low
        # The heavier the other side's tails, the further a value must lie to be out of kind.
        limit = np.where(span > 0, span * np.clip(span / scale, 4, 1e100), np.inf)
        for run, blocks in enumerate(side.blocks):
            beyond = np.maximum(blocks.high - centre, centre - blocks.low) > limit
            for channel in np.flatnonzero(beyond.any(axis=0) & ~beyond.all(axis=0)).tolist():
                found = np.flatnonzero(beyond[:, channel])
                start, recording = blocks.starts[found[0]], side.runs[run]
                values = piece(recording, start, start + blocks.counts[found[0]]).values[:, channel]
                wild = np.flatnonzero(np.abs(values - centre[channel]) > limit[channel])
                place = f"in {side.name_of(run)}, channel {recording.channels[channel]}"
                row = row_number(recording, start + wild[0])
                if len(found) == 1 and len(wild) == 1 and start + wild[0] < len(recording) - 1:
                    notes.append(
                        f"One wild value, {values[wild[0]]:.4g}, is at row {row:,} {place}. "
                        "It weighs no more than any other row."
                    )
                elif found[-1] < len(beyond) / 4 and found[0] == 0:
                    end = int(blocks.starts[found[-1] + 1])
                    until = row_number(recording, end)
                    sentence = f"{place} starts with a transient, until about row {until:,}"
                    events.append(Event(index, channel, np.inf, sentence, 2 * end, True))
                else:
                    sentence = f"{place} blows up from row {row:,} on"
                    events.append(Event(index, channel, np.inf, sentence, None, True))
    return events, notes[:3]
