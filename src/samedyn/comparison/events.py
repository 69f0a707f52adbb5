"""One-off events within a run: transients, steps, freezes and blow-ups.

An event inflates the noise that it is measured against, so a test of stationary systems can
miss it.
"""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from samedyn.arguments import Array
from samedyn.comparison.evidence import Evidence
from samedyn.comparison.scan import LEVEL, MOTION, Scan, scan_run
from samedyn.recording.views import row_number

_LEAST_MOTION_NOISE = 0.06


@dataclass(frozen=True)
class Event:
    side: int
    channel: int
    sentence: str
    strength: float = np.inf  # 1 is the threshold
    burn_in: int | None = None
    is_violent: bool = True


def place(evidence: Evidence, side: int, run: int, channel: int) -> str:
    return f"in {evidence.sides[side].name_of(run)}, channel {evidence.names[channel]}"


def find_events(evidence: Evidence) -> list[Event]:
    """The strongest candidate of each run and channel, strongest first."""
    scans = [[scan_run(run) for run in side.blocks] for side in evidence.sides]
    series = len(evidence.names) * sum(map(len, scans))
    noises = [[scan.noise for scan in side if scan] for side in scans]
    # What the other side or the other runs do all the time is no event.
    usual = reduce(
        np.maximum, (np.quantile(side, 0.75, axis=0) for side in noises if side), np.zeros(1)
    )
    events = []
    for side, own in enumerate(scans):
        for run, scan in enumerate(own):
            if scan is None:
                continue
            noise = np.maximum(scan.noise, usual)
            noise[:, :MOTION] /= np.diff(scan.edges).mean()
            noise[:, MOTION] = np.maximum(noise[:, MOTION], _LEAST_MOTION_NOISE**2)
            strength = np.abs(scan.contrast) / np.sqrt(noise + 1e-12)
            strength /= _threshold(np.diff(scan.window)[..., 0] / len(scan.low), series)
            for channel in np.flatnonzero(strength.max(axis=1) > 0.5).tolist():
                events.append(_described(evidence, side, run, channel, scan, strength[channel]))
    return sorted(events, key=lambda event: -event.strength)


def _threshold(share: Array, series: int) -> Array:
    """Brief stretches need more: bursts of a stationary process are far from Gaussian."""
    return (6.5 + 2.5 * (share < 1 / 8)) * (1 + 0.05 * np.log(series / 2))


def _described(
    evidence: Evidence, side: int, run: int, channel: int, scan: Scan, strength: Array
) -> Event:
    parts, low, high = len(scan.low), scan.low[:, channel], scan.high[:, channel]
    first, last = scan.window[channel, strength.argmax()]
    if first <= parts // 8 and parts / 3 < last < parts:
        first, last = last, parts  # a change late in the run: the end is what is new
    inside = (first <= np.arange(parts)) & (np.arange(parts) < last)
    usual_span = np.median((high - low)[~inside]) + 1e-100
    growth = (np.median((high - low)[inside]) + 1e-100) / usual_span
    step = ((low + high)[inside].mean() - (low + high)[~inside].mean()) / 2
    other = evidence.sides[1 - side]
    familiar = max(np.ptp([low[~inside], high[~inside]]), other.high[channel] - other.low[channel])
    explodes = np.ptp([low[inside], high[inside]]) > 4 * familiar

    recording = evidence.sides[side].runs[run]
    start, stop = (row_number(recording, scan.edges[at] - (at == parts)) for at in (first, last))
    where = f"from about row {start:,}" + (f" to {stop:,}" if last < parts else " on")
    burn_in = None
    if growth < 0.1:
        what = f"freezes {where}"
    elif first == 0:
        burn_in = int(min(2 * scan.edges[last], scan.edges[-1] // 2))
        what = f"starts with a transient, until about row {stop:,}"
    elif explodes:
        what = f"blows up {where}"
    elif strength[LEVEL] > 0.6 * strength.max() or abs(step) > 0.5 * usual_span * max(1, growth):
        what = f"steps {'up' if step > 0 else 'down'} {where}"
    else:
        what = f"{'grows' if growth > 1 else 'shrinks'} in spread {where}"
    sentence = f"{place(evidence, side, run, channel)} {what}"
    return Event(side, channel, sentence, strength.max(), burn_in, bool(growth < 0.1 or explodes))
