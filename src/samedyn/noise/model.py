"""The long-run variance of a mean, from its slow DCT coefficients.

This is the equal-weighted cosine estimator of "HAR Inference: Recommendations for Practice". A flat
spectrum makes mean and coefficients equally noisy, but real spectra fall, some from below the
slowest cosine on. So a family of shapes is weighed by Whittle's likelihood, and the draws of the
null are shared out among the likely shapes: doubt about the spectrum widens the null.
"""

from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from samedyn.arguments import Array
from samedyn.noise.spectral_shapes import shapes_of_a_mean
from samedyn.summary.coefficients import MOST_COEFFICIENTS

MOST_COSINES = 64  # Derived: Student's ratio gains next to nothing from more
# Simulated: the least likely shapes hide any noise, and would put a floor under every p-value.
_CREDIBLE = 0.98
SHARES = 25
_EDGES = np.array([0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, MOST_COEFFICIENTS])
_MOST_FREEDOM_PER_BAND = 60  # no shape fits a real spectrum better than this would demand
_MOST_DIRECTIONS = 2  # Simulated: more would trust the shape too far
_FALL_CONSIDERED = 100  # Simulated: power that has fallen so far says nothing of the slowest
_FALL_ALLOWED = 1.6  # Simulated: the fall of power up to which cosines are used


@dataclass(frozen=True)
class Noise:
    """For each of several statistics: the cosines to use, and the shapes that fit them.

    `inflation` is (statistics, SHARES, cosines): the variance of the mean over each cosine's.
    """

    cosines: Array
    inflation: Array

    def __getitem__(self, kept: Array | slice) -> "Noise":
        return Noise(self.cosines[kept], self.inflation[kept])

    @cached_property
    def typical(self) -> Array:
        return np.exp(np.log(self.inflation).mean(axis=1))

    @cached_property
    def used(self) -> Array:
        """(statistics, cosines): whether that cosine is in use."""
        return np.arange(self.inflation.shape[2]) < self.cosines[:, None]

    def variance(self, power: Array) -> Array:
        """Of the mean, from the power of each mode: (..., statistics, modes)."""
        weights = self.typical * self.used / self.cosines[:, None]
        return (power[..., : weights.shape[1]] * weights).sum(axis=-1)

    def times(self, factor: Array) -> "Noise":
        return replace(self, inflation=self.inflation * factor[:, None, None].astype(np.float32))

    def at_least(self, other: "Noise") -> "Noise":
        """The more cautious of the two, on the cosines that both allow."""
        cosines = np.minimum(self.cosines, other.cosines)
        inflation = np.broadcast_to(
            self.inflation, (len(cosines), *self.inflation.shape[1:])
        ).copy()
        shared = inflation[:, :, : other.inflation.shape[2]]
        np.maximum(shared, other.inflation[:, :, : shared.shape[2]], out=shared)
        return Noise(cosines, inflation)


def fit_noise(
    power: Array,
    runs: tuple[int, ...],
    *,
    directions: Array | float = 1,
    sources: Array | float = 1,
    least: Array | int = 5,
    most: int = MOST_COSINES,
) -> Noise:
    """From (statistics, modes) of power, summed over about `directions` in each of `sources`."""
    count = power.shape[1]
    directions, sources, least = (
        np.reshape(each, (-1, 1)) for each in (directions, sources, least)
    )
    edges = np.append(_EDGES[count > _EDGES], count)
    firsts, widths = edges[:-1], np.diff(edges)
    bands = np.add.reduceat(power, firsts, axis=1) / widths + 1e-300
    # What sets the slowest modes apart, a drift or an offset, usually lies along one direction.
    freedom = np.where(firsts < max(8, max(runs) - 1), 1, np.minimum(directions, _MOST_DIRECTIONS))
    degrees = np.minimum(sources * freedom * widths, _MOST_FREEDOM_PER_BAND) * np.ones_like(bands)

    # A peak at a higher frequency says nothing of the slowest ones.
    sure = degrees >= 8
    ceiling = np.where(sure, bands * (1 + 5 / np.sqrt(degrees)), np.inf)
    ceiling = np.minimum.accumulate(ceiling, axis=1)
    peak = np.where((bands > 1.5 * ceiling) & (firsts >= least), firsts, count).min(axis=1)
    bands = np.minimum(bands, ceiling)
    is_faint = sure & (bands * _FALL_CONSIDERED < power[:, :4].mean(axis=1, keepdims=True))
    degrees[np.cumsum(is_faint, axis=1) > 1] = 0

    runs = tuple(min(each, MOST_COEFFICIENTS) for each in runs)
    log_expected, inverse, log_inflation, log_prior = _banded(runs, tuple(edges.tolist()))
    amplitude = (bands / bands.max(axis=1, keepdims=True) * degrees) @ inverse
    misfit = degrees.sum(axis=1, keepdims=True) * np.log(amplitude) + degrees @ log_expected
    score = log_prior - misfit / 2
    weights = np.exp(score - score.max(axis=1, keepdims=True))
    weights /= weights.sum(axis=1, keepdims=True)

    falls = weights.astype(np.float32) @ log_inflation > np.log(_FALL_ALLOWED)
    flat = np.where(falls.any(axis=1), falls.argmax(axis=1), MOST_COSINES)
    cosines = np.maximum(
        np.maximum(least[:, 0], max(runs) - 1), np.minimum(flat, peak).clip(max=most)
    )
    # One sorted list of every statistic's cumulative weights serves all of them in one search.
    offsets = np.arange(len(weights))[:, None]
    places = np.searchsorted(
        (offsets + np.cumsum(weights, axis=1)).ravel(),
        offsets + _CREDIBLE * (np.arange(SHARES) + 0.5) / SHARES,
    )
    inflation = np.exp(log_inflation[places % weights.shape[1]])
    return Noise(np.minimum(cosines, inflation.shape[2]), inflation)


@cache
def _banded(runs: tuple[int, ...], edges: tuple[int, ...]) -> tuple[Array, ...]:
    """The log and the inverse of each shape's power by band, its log inflation, its log prior."""
    shapes, log_prior = shapes_of_a_mean(*runs)
    shapes = shapes[:, : edges[-1]]
    expected = (np.add.reduceat(shapes, edges[:-1], axis=1) / np.diff(edges)).T
    log_inflation = -np.log(shapes[:, :MOST_COSINES]).astype(np.float32)
    return np.log(expected), 1 / expected, log_inflation, log_prior


def dimension(noise: Array) -> Array:
    """In how many directions (..., rows, coordinates) vary, from the angles between the rows."""
    count = noise.shape[-2]
    unit = noise / np.maximum(np.linalg.norm(noise, axis=-1, keepdims=True), 1e-300)
    overlaps = (unit @ unit.swapaxes(-1, -2))[..., np.tri(count, k=-1, dtype=bool)]
    return 1 / np.maximum((overlaps**2).sum(axis=-1) / max(1, overlaps.shape[-1]), 0.01)
