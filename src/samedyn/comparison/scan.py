"""Searching a run for the stretch that differs most from the rest of it."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from samedyn.arguments import Array
from samedyn.comparison.evidence import CHANNELS
from samedyn.comparison.modes import cosine_weights
from samedyn.engine.blocks import Blocks

LEVEL, SPREAD, MOTION = range(3)
_PARTS = 64
_LEAST_PARTS = 16
_NOISE_COSINES = 20


@dataclass(frozen=True)
class Scan:
    """A run in parts between `edges`, and its most unusual stretch for each (channel, series).

    `noise` is the variance of one part without that stretch; for level and spread, times its rows.
    """

    edges: Array
    low: Array
    high: Array
    window: Array
    contrast: Array
    noise: Array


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


def scan_run(run: Blocks) -> Scan | None:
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
    scores[np.diff(windows)[:, 0] < 2, :, MOTION] = 0  # a discrete signal may rest that long
    best = np.abs(scores).argmax(axis=0)
    contrast = np.take_along_axis(scores, best[None], axis=0)[0]
    rest = series - np.moveaxis(contrasts[best], -1, 0) * contrast
    cosines = cosine_weights((1,) * parts, min(_NOISE_COSINES, parts - 1))
    power = np.tensordot(cosines, rest, axes=1) ** 2 / parts
    # Slow processes show their noise in the first cosines, oscillating ones from part to part.
    noise = np.max([power[:8].mean(axis=0), power.mean(axis=0), rest.var(axis=0)], axis=0)
    noise[:, :MOTION] *= counts.mean()
    edges = np.append(run.starts[firsts], run.starts[-1] + run.counts[-1])
    return Scan(edges, low, high, windows[best], contrast, noise)
