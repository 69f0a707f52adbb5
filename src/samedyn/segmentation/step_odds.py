"""The odds that a series of vectors has a step, against noise of any plausible spectrum.

A step has the spectrum of a random walk, so a noise model fitted without it swallows it. What
sets it apart is that its cosines agree in sign with one template. So each shape of noise is
weighed with and without each template, and the averages are compared: a Bayes factor. The cosines
may be vectors, which vary in several directions of one spectrum.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from samedyn.arguments import Array
from samedyn.noise.model import dimension
from samedyn.noise.spectral_shapes import shapes_under_a_step
from samedyn.series import dct_basis

Shapes = Callable[[int], Array]

_SIGNALS = np.array([1.5, 8, 60, 600], np.float32)  # a step's variance over that of its estimate
_PLACES = 64
_EDGE = 0.1
_RAMPS = (1 / 16, 1 / 8)  # of the interval
_BEFORE_A_LINE, _LINE = 15, 5  # cosines, and times their median size
_SHARE_OF_DIRECTIONS = 0.5  # the slowest swings vary in fewer directions than the others


def step_odds(series: Array, cosines: int, most_directions: int = 1) -> tuple[Array, Array]:
    """For each of (series, parts, coordinates): the log Bayes factor, and the likeliest place."""
    odds, best = _odds(series, cosines, most_directions, _step_shapes)
    return odds, _steps(series.shape[1])[0][best]


def start_odds(series: Array) -> tuple[Array, Array]:
    """For each of (series, parts): the log Bayes factor, and the likeliest of `start_shapes`."""
    return _odds(series[..., None], series.shape[1] - 1, 1, start_shapes)


def step_gains(centred: Array) -> Array:
    """Of (series, parts, coordinates): the squared CUSUM statistic after each part."""
    parts, sums = centred.shape[1], np.cumsum(centred, axis=1)[:, :-1]
    before = np.arange(1, parts)
    return np.square(sums, out=sums).sum(axis=2) * (parts / (before * (parts - before)))


def start_shapes(parts: int) -> Array:
    """One or two parts apart from the rest, and decays that have settled by the middle."""
    at = np.arange(parts)
    return np.vstack([at < 1, at < 2, np.exp(-at / np.geomspace(0.3, parts / 8, 8)[:, None])])


@lru_cache(maxsize=128)
def _steps(parts: int) -> Array:
    """The place of each step, and how many parts it takes. Few machines change within a row."""
    edge, stride = max(2, round(_EDGE * parts)), max(1, parts // _PLACES)
    widths = [1, *(width for share in _RAMPS if (width := round(share * parts)) > 1)]
    return np.transpose(
        [
            (place, width)
            for width in widths
            for place in range(edge, parts - edge + 1, max(stride, width // 2))
        ]
    )


def _step_shapes(parts: int) -> Array:
    places, widths = _steps(parts)[..., None]
    return np.clip((np.arange(parts) + 0.5 - places) / widths + 0.5, 0, 1)


def _odds(series: Array, cosines: int, most_directions: int, shapes: Shapes) -> tuple[Array, Array]:
    waves, precision, prior, templates = _tables(series.shape[1], cosines, shapes)
    coefficients, directions = _standardised(waves @ (series - series.mean(axis=1, keepdims=True)))
    directions = directions.clip(1, most_directions)
    misfit = (coefficients**2).sum(axis=2) @ precision.T + 1e-12
    without = prior + directions[:, None] / 2 * (
        np.log(precision).sum(axis=1) - cosines * np.log(misfit)
    )
    without -= np.logaddexp.reduce(without, axis=1, keepdims=True)

    along = templates @ coefficients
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
    return best + np.log(odds.mean(axis=1)), odds.argmax(axis=1)


def _standardised(coefficients: Array) -> tuple[Array, Array]:
    """(series, cosines, coordinates) of total power 1, and in how many directions each varies."""
    directions = np.ones(len(coefficients))
    if coefficients.shape[2] == 1:
        coefficients = _without_lines(coefficients[..., 0])[..., None]
    else:
        power = (coefficients[:, 2:] ** 2).mean(axis=1, keepdims=True)
        coefficients = coefficients / np.sqrt(
            power + power.mean(axis=2, keepdims=True) / 2 + 1e-300
        )
        coefficients = np.swapaxes(np.linalg.qr(coefficients.swapaxes(1, 2), mode="r"), 1, 2)
        varying = dimension(coefficients[:, coefficients.shape[1] // 4 :])
        directions = _SHARE_OF_DIRECTIONS * varying
    size = np.sqrt((coefficients**2).sum(axis=(1, 2), keepdims=True)) + 1e-300
    return (coefficients / size).astype(np.float32), directions


def _without_lines(coefficients: Array) -> Array:
    """A cycle would pass for a floor of noise, under which a slow wander looks like a step."""
    if coefficients.shape[1] <= _BEFORE_A_LINE:
        return coefficients
    earlier = sliding_window_view(np.abs(coefficients[:, :-1]), _BEFORE_A_LINE, axis=1)
    most = _LINE * np.sort(earlier, axis=2)[..., _BEFORE_A_LINE // 2]
    return np.hstack(
        [coefficients[:, :_BEFORE_A_LINE], np.clip(coefficients[:, _BEFORE_A_LINE:], -most, most)]
    )


@lru_cache(maxsize=128)
def _tables(parts: int, cosines: int, shapes: Shapes) -> tuple[Array, Array, Array, Array]:
    """Cosines; inverse spectra; their log prior; a unit template for each."""
    orders = np.arange(1, cosines + 1)
    waves = dct_basis(orders, parts)
    frequency = 2 * parts / np.pi * np.sin(np.pi * orders / parts / 2)
    spectra, prior = shapes_under_a_step(frequency)
    precision, steps = 1 / spectra, shapes(parts) @ waves.T
    templates = precision[:, None] * steps
    templates /= np.sqrt((templates * steps).sum(axis=2, keepdims=True))
    return waves, precision, prior, templates.reshape(-1, cosines).astype(np.float32)
