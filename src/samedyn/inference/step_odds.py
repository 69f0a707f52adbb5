"""The odds that a series of vectors has a step, against noise of any plausible spectrum.

As in `steps`, a step is told from slow noise by its cosines agreeing with one template. Here they
may be vectors, which vary in several directions of one spectrum.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from samedyn.arguments import Array
from samedyn.inference.noise import dimension

_SIGNALS = np.array([1.5, 8, 60, 600], np.float32)  # a step's variance over that of its estimate
_PLACES = 64
_EDGE = 0.1
_SHARE_OF_DIRECTIONS = 0.5  # the slowest swings vary in fewer directions than the others


def step_odds(series: Array, cosines: int, most_directions: int = 1) -> tuple[Array, Array]:
    """For each of (series, parts, coordinates): the log Bayes factor, and the likeliest place."""
    parts = series.shape[1]
    waves, places, precision, prior, templates = _tables(parts, cosines)
    modes, directions = _standardised(waves @ (series - series.mean(axis=1, keepdims=True)))
    directions = directions.clip(1, most_directions)
    misfit = (modes**2).sum(axis=2) @ precision.T + 1e-12
    without = prior + directions[:, None] / 2 * (
        np.log(precision).sum(axis=1) - cosines * np.log(misfit)
    )
    without -= np.logaddexp.reduce(without, axis=1, keepdims=True)

    along = templates @ modes
    explained = np.einsum("ntr,ntr->nt", along, along).reshape(*misfit.shape, -1)
    explained = np.minimum(explained / misfit[..., None], 1).astype(np.float32)
    scores = np.log1p(explained[:, None] * (-_SIGNALS / (1 + _SIGNALS))[:, None, None])
    scores *= cosines
    scores += np.log1p(_SIGNALS)[:, None, None]
    scores *= -directions[:, None, None, None].astype(np.float32) / 2
    scores += without[:, None, :, None].astype(np.float32)
    best = scores.max(axis=(1, 2, 3))
    scores -= best[:, None, None, None]
    odds = np.exp(scores.clip(min=-60, out=scores), out=scores).sum(axis=(1, 2)) / len(_SIGNALS)
    return best + np.log(odds.mean(axis=1)), places[odds.argmax(axis=1)]


def _standardised(modes: Array) -> tuple[Array, Array]:
    """(series, cosines, coordinates) of total power 1, and in how many directions each varies."""
    directions = np.ones(len(modes))
    if modes.shape[2] > 1:
        power = (modes[:, 2:] ** 2).mean(axis=1, keepdims=True)
        modes = modes / np.sqrt(power + power.mean(axis=2, keepdims=True) / 2 + 1e-300)
        modes = np.swapaxes(np.linalg.qr(modes.swapaxes(1, 2), mode="r"), 1, 2)
        varying = dimension(modes[:, modes.shape[1] // 4 :])
        directions = _SHARE_OF_DIRECTIONS * varying
    size = np.sqrt((modes**2).sum(axis=(1, 2), keepdims=True)) + 1e-300
    return (modes / size).astype(np.float32), directions


@lru_cache(maxsize=128)
def _tables(parts: int, cosines: int) -> tuple[Array, Array, Array, Array, Array]:
    """Cosines; the places of steps; inverse spectra; their log prior; a unit template for each."""
    orders = np.arange(1, cosines + 1)
    waves = np.cos(np.pi * np.outer(orders, np.arange(parts) + 0.5) / parts)
    frequency = 2 * parts / np.pi * np.sin(np.pi * orders / parts / 2)
    shapes, prior = _shapes(frequency)
    precision = 1 / shapes

    edge = max(2, round(_EDGE * parts))
    places = np.arange(edge, parts - edge + 1, max(1, parts // _PLACES))
    steps = (np.arange(parts) >= places[:, None]) @ waves.T
    templates = precision[:, None] * steps
    templates /= np.sqrt((templates * steps).sum(axis=2, keepdims=True))
    return waves, places, precision, prior, templates.reshape(-1, cosines).astype(np.float32)


def _shapes(frequency: Array) -> tuple[Array, Array]:
    """Spectra, and their log prior."""

    def falling(corners: Sequence[float], order: int, floors: Sequence[float]) -> list[Array]:
        falls = [1 / (1 + (frequency / corner) ** order) for corner in corners]
        return [fall / fall[0] + floor for fall in falls for floor in floors]

    kinds = [
        (0.35, [np.ones_like(frequency)]),
        (0.25, falling((0.5, 2, 6, 18, 50), 2, [0]) + falling((0.5, 2, 6, 18), 4, [1e-5])),
        (0.12, falling((6, 18), 2, (0.01, 0.1, 0.5)) + falling((6, 18), 4, (1e-3, 0.05))),
        # A very slow wander under noise is what a small step looks like, so it must be rare.
        (0.008, falling((0.5, 2), 2, (1e-3, 0.01, 0.1)) + falling((0.5, 2), 4, (1e-3, 0.05))),
        # The time averages of a periodic signal are quietest at the lowest frequencies.
        (0.2, [1 + (frequency / corner) ** order for corner in (2, 5, 12) for order in (2, 4)]),
    ]
    prior = [share / len(own) for share, own in kinds for _ in own]
    return np.array([shape for _, own in kinds for shape in own]), np.log(prior)
