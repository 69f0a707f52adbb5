"""One-off events in a series: a step, a stretch at another level, or a start that decays.

A step has the spectrum of a random walk, so a noise model fitted without it swallows it. What
sets it apart is that its cosines agree in sign with one template. So each shape of noise is
weighed with and without each template, and the averages are compared: a Bayes factor.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from samedyn.arguments import Array

_EXPECTED_SIGNAL = 200.0  # the variance of a template's height, over that of its estimate


@dataclass(frozen=True)
class Events:
    """For each series: the log Bayes factor, the likeliest stretch, and whether it is a decay."""

    evidence: Array
    starts: Array
    stops: Array
    decays: Array


def likeliest_events(series: Array) -> Events:
    """In each row of (series, parts)."""
    parts = series.shape[1]
    spans, templates, template_prior = _templates(parts)
    precision, shape_prior = _shapes(parts)
    cosines = (series - series[:, :1]) @ _cosines(parts).T
    cosines /= np.abs(cosines).max(axis=1, keepdims=True) + 1e-300
    misfit = cosines**2 @ precision.T + 1e-12
    without = shape_prior + (np.log(precision).sum(axis=1) - (parts - 1) * np.log(misfit)) / 2
    without -= _log_sum(without)[:, None]

    weighted = (cosines[:, None] * precision / np.sqrt(misfit)[:, :, None]).astype(np.float32)
    explained = (weighted @ templates.T) ** 2 * _shrinkage(parts)
    scores = np.log1p(-explained, out=explained)
    scores *= -(parts - 1) / 2
    scores += without[:, :, None].astype(np.float32)
    best = scores.max(axis=(1, 2))
    odds = np.exp(scores - best[:, None, None]).sum(axis=1) * template_prior
    evidence = best + np.log(odds.sum(axis=1)) - np.log1p(_EXPECTED_SIGNAL) / 2
    starts, stops, decays = spans[odds.argmax(axis=1)].T
    return Events(evidence, starts, stops, decays > 0)


def _log_sum(logs: Array) -> Array:
    top = logs.max(axis=1)
    return top + np.log(np.exp(logs - top[:, None]).sum(axis=1))


@cache
def _cosines(parts: int) -> Array:
    return np.cos(np.pi * np.outer(np.arange(1, parts), np.arange(parts) + 0.5) / parts)


@cache
def _shrinkage(parts: int) -> Array:
    lengths = _shapes(parts)[0] @ _templates(parts)[1].T ** 2
    return (_EXPECTED_SIGNAL / (1 + _EXPECTED_SIGNAL) / lengths).astype(np.float32)


@cache
def _shapes(parts: int) -> tuple[Array, Array]:
    """Inverse spectra, and their log prior: flat, or falling from some corner to some floor."""
    frequency = 2 * parts / np.pi * np.sin(np.pi * np.arange(1, parts) / parts / 2)
    shapes = [np.ones(parts - 1)]
    for corner in (0.5, 2, 6, 18):
        for order, floors in ((2, (0, 0.01, 0.1, 0.5)), (4, (1e-5, 1e-3, 0.05))):
            fall = 1 / (1 + (frequency / corner) ** order)
            shapes += [fall / fall[0] + floor for floor in floors]
    prior = np.append(0.3, np.full(len(shapes) - 1, 0.7 / (len(shapes) - 1)))
    return 1 / np.array(shapes), np.log(prior)


@cache
def _templates(parts: int) -> tuple[Array, Array, Array]:
    """Each one's (start, stop, is a decay), its cosines, and its prior."""
    at = np.arange(parts)
    steps = [(start, parts) for start in range(1, parts)]
    stretches = [
        (start, start + length)
        for length in np.unique(np.geomspace(2, 0.8 * parts, 12).astype(int))
        for start in range(1, parts - length, 1 + length // 10)
    ]
    times = np.geomspace(0.3, parts / 8, 8)
    curves = [(start <= at) & (at < stop) for start, stop in steps + stretches]
    curves += [np.exp(-at / time) for time in times]
    spans = [(*span, 0) for span in steps + stretches] + [(0, int(1 + 2 * t), 1) for t in times]
    counts = np.array([len(steps), len(stretches), len(times)])
    cosines = (np.array(curves, float) @ _cosines(parts).T).astype(np.float32)
    return np.array(spans), cosines, np.repeat([0.45, 0.35, 0.2] / counts, counts)


def settling(times: Array, levels: Array, left: float) -> tuple[float, float]:
    """Of the decay that fits best: its height, and when no more than `left` of it remains."""
    scales = np.geomspace(max(times[0], 0.5), times[-1] / 3, 60)[:, None]
    curves = np.exp(-times / scales)
    curves -= curves.mean(axis=1, keepdims=True)
    heights = curves @ levels / (curves**2).sum(axis=1)
    best = np.argmax(heights * (curves @ levels))
    return float(heights[best]), float(
        scales[best, 0] * np.log(max(abs(heights[best]) / left, np.e))
    )
