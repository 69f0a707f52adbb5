"""How the pace and the size of a cycle wander, by complex demodulation."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from samedyn.arguments import Array
from samedyn.mixing.tones import Lines

_MOST_PARTS = 128
_STRONG = 0.1  # of the power of a channel's strongest line
_BEYOND_NOISE = 9  # Judgement: in variance, so three times as far as noise would move it


@dataclass(frozen=True)
class Wander:
    """Over `cycles` of one channel, in equal parts: the gain of phase, and the log amplitude."""

    channel: int
    cycles: int
    pace: Array
    size: Array


def find_wander(rows: Array, lines: Sequence[Lines]) -> Wander | None:
    """At the sharpest of the `lines` of those rows, unless it is as steady as its noise allows."""
    sharpest = min(lines, key=lambda own: own.errors[0])
    slowest = min(own.frequencies[own.power > _STRONG * own.power[0]].min() for own in lines)
    values, cycles = rows[:, sharpest.channel], int(len(rows) * slowest)
    values = values - values.mean()
    turned = values * np.exp(-2j * np.pi * sharpest.frequencies[0] * np.arange(len(values)))
    # Over whole cycles the other harmonics cancel.
    edges = np.arange(0, cycles + 1, ceil(cycles / _MOST_PARTS)) / slowest
    parts = np.diff(np.interp(edges, np.arange(len(values) + 1), np.append(0, np.cumsum(turned))))
    if len(parts) < 4:
        return None
    floor = np.median(np.abs(np.fft.rfft(values)) ** 2) / np.log(2) / len(parts)
    if parts.var() < _BEYOND_NOISE * floor + 1e-4 * np.abs(parts.mean()) ** 2:
        return None
    pace = np.angle(parts[1:] * parts[:-1].conj())
    return Wander(sharpest.channel, cycles, pace, np.log(np.abs(parts[1:]) + 1e-300))
