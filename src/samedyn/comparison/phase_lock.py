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


def phase_lock(evidence: Evidence) -> str | None:
    """Why the phase alone could decide this comparison, if it could."""
    difference = evidence.joint[0]
    observed = np.linalg.norm(difference.mean)
    noise = np.sqrt((difference.rows[1:] ** 2).sum(axis=1).mean())
    for side in evidence.sides:
        rows = stretch(max(side.runs, key=len), 4096)
        if found := _locked_period(rows):
            channel, period = found
            effect = _phase_effect(side, rows, period, evidence.embedding.delays)
            if effect > max(0.2 * noise, 1e-5) and observed < 2 * effect + 5 * noise:
                return (
                    f"channel {evidence.names[channel]} of {side.label} repeats every {period} rows "
                    "exactly, so the phase at which a recording starts fixes which values it holds. "
                    "Sample out of step with the cycle, or compare four or more runs a side"
                )
    return None


def _locked_period(rows: Array) -> tuple[int, int] | None:
    """A channel and a period at which it repeats more closely than it moves in one row."""
    count = len(rows)
    periods = np.arange(2, min(_LONGEST_PERIOD, count // _LEAST_CYCLES) + 1)
    deviations = rows - rows[0]
    deviations -= deviations.mean(axis=0)
    spectrum = np.fft.rfft(deviations / (deviations.std(axis=0) + 1e-150), 2 * count, axis=0)
    products = np.fft.irfft(np.abs(spectrum) ** 2, axis=0)[: count * 3 // 4 + 1]
    unexplained = 1 - products / (count - np.arange(len(products)))[:, None]
    if not periods.size or unexplained[len(products) // 2 :].min() > 0.6:
        return None
    residual = np.array([unexplained[period::period].mean(axis=0) for period in periods])
    step = 2 * (unexplained[1] - residual)
    is_locked = (residual < 0.6) & (residual < 0.7 * step)
    is_locked &= residual <= 1.2 * np.abs(residual.min(axis=0)) + 0.01
    if not is_locked.any():
        return None
    index, channel = np.argwhere(is_locked)[0]
    return int(channel), int(periods[index])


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
