"""Signals whose period is a whole number of rows.

Such a recording visits the same few phases for ever, so two recordings of one system can hold
different values, however long they are.
"""

import numpy as np

from samedyn.arguments import Array
from samedyn.comparison.evidence import JOINT, Evidence, Side
from samedyn.engine.rows import stretch

_LONGEST_PERIOD = 256
_LEAST_CYCLES = 4


def phase_lock(evidence: Evidence) -> tuple[Array, str] | None:
    """The channels whose phase alone could decide this comparison, and that in words."""
    difference = evidence.joint[0]
    observed = np.linalg.norm(difference.mean)
    noise = np.sqrt((difference.rows[1:] ** 2).sum(axis=1).mean())
    stretches = [stretch(max(side.runs, key=len), 4096) for side in evidence.sides]
    periods = np.array([_locked_periods(rows) for rows in stretches])
    for side, rows, own in zip(evidence.sides, stretches, periods, strict=True):
        for period in np.unique(own[own > 0])[:3].tolist():
            effect = _phase_effect(side, rows, period, evidence.embedding.delays)
            if effect > max(0.2 * noise, 1e-5) and observed < 2 * effect + 5 * noise:
                return periods.max(axis=0) > 0, (
                    f"channel {evidence.names[np.argmax(own == period)]} of {side.label} repeats "
                    f"every {period} rows exactly, so the phase at which a recording starts fixes "
                    "which values it holds. Sample out of step with the cycle, or compare four or "
                    "more runs a side"
                )
    return None


def _locked_periods(rows: Array) -> Array:
    """For each channel, a period at which it repeats more closely than it moves in a row, or 0."""
    count = len(rows)
    periods = np.arange(2, min(_LONGEST_PERIOD, count // _LEAST_CYCLES) + 1)
    deviations = rows - rows[0]
    deviations -= deviations.mean(axis=0)
    spectrum = np.fft.rfft(deviations / (deviations.std(axis=0) + 1e-150), 2 * count, axis=0)
    products = np.fft.irfft(np.abs(spectrum) ** 2, axis=0)[: count * 3 // 4 + 1]
    unexplained = 1 - products / (count - np.arange(len(products)))[:, None]
    if not periods.size:
        return np.zeros(rows.shape[1], dtype=int)
    multiples = (len(products) - 1) // periods
    firsts = np.cumsum(multiples) - multiples
    lags = np.repeat(periods, multiples) * (
        1 + np.arange(multiples.sum()) - np.repeat(firsts, multiples)
    )
    residual = np.add.reduceat(unexplained[lags], firsts) / multiples[:, None]
    by_chance = np.clip(15 * np.sqrt(periods) / count, 0.1, 0.6)[:, None]
    squared_step = 2 * (unexplained[1] - residual)
    best = np.clip(residual.min(axis=0), 0, 1)
    is_locked = (1 - residual > by_chance) & (residual < squared_step)
    is_locked &= residual <= best + 0.01 + 0.2 * np.minimum(best, 1 - best)
    return np.where(is_locked.any(axis=0), periods[is_locked.argmax(axis=0)], 0)


def _phase_effect(side: Side, rows: Array, period: int, delays: tuple[int, ...]) -> float:
    """The largest MMD between the mean cycle and itself, sampled a fraction of a row later."""
    cycle = rows[: len(rows) // period * period].reshape(-1, period, rows.shape[1]).mean(axis=0)
    harmonics = np.fft.rfft(cycle, axis=0)
    features, means = side.maps[JOINT], []
    for fraction in np.arange(8) / 8:
        turn = np.exp(2j * np.pi * fraction * np.arange(len(harmonics)) / period)
        shifted = np.fft.irfft(harmonics * turn[:, None], period, axis=0)
        stacked = np.stack([np.roll(shifted, delay, axis=0) for delay in delays], axis=1)
        means.append(features.coordinates(features.raw(stacked))[0].mean(axis=0))
    points = np.array(means)
    return float(np.linalg.norm(points[:, None] - points, axis=2).max())
