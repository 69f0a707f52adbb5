"""How much noisier the mean is than each slow cosine.

A flat spectrum makes them equally noisy, but real spectra fall, some from below the slowest
cosine on. A family of shapes is weighed by Whittle's likelihood, and every draw of the null
takes its own shape, so that doubt about the spectrum widens the null.
"""

from dataclasses import dataclass
from functools import cache
from math import gamma, pi, sin

import numpy as np

from samedyn.arguments import Array
from samedyn.comparison.modes import MOST_MODES

MOST_COSINES = 64
_EDGES = np.array([0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, MOST_MODES])
_MOST_FREEDOM_PER_BAND = 60  # no shape fits a real spectrum better than this would demand
_MOST_DIRECTIONS = 2
_FALL_CONSIDERED = 100
_FALL_ALLOWED = 1.6
# The least likely shapes hide any amount of noise, and would put a floor under every p-value.
_CREDIBLE = 0.98


@dataclass(frozen=True)
class Spectrum:
    """The shapes that fit one group of features, and how many cosines to use."""

    cosines: int
    inflations: Array  # (shapes, modes): the variance of the mean over that of each mode
    weights: Array

    def draw(self, uniforms: Array) -> Array:
        """The inflation of the cosines in use, one row for each uniform number."""
        shapes = np.searchsorted(np.cumsum(self.weights), _CREDIBLE * uniforms)
        return self.inflations[np.minimum(shapes, len(self.weights) - 1), : self.cosines]

    @property
    def typical(self) -> Array:
        return np.exp(self.weights @ np.log(self.inflations[:, : self.cosines])).astype(np.float32)

    @property
    def chance_of_climbing(self) -> float:
        """That the power still rises steeply at the slowest cosines."""
        return float(self.weights @ (self.inflations[:, 3] > 3))


def fit_spectrum(
    power: Array,
    directions: float,
    sides: float = 1,
    runs: tuple[int, int] = (1, 1),
    least: int = 5,
) -> Spectrum:
    """From the power of each mode, which sums over about `directions` on each of `sides`."""
    shapes, log_prior = _family(*(min(count, MOST_MODES) for count in runs))
    edges = np.append(_EDGES[len(power) > _EDGES], len(power))
    widths = np.diff(edges)
    bands = np.add.reduceat(power, edges[:-1]) / widths + 1e-300
    # What sets the slowest modes apart, a drift or an offset, usually lies along one direction.
    freedom = sides * np.where(
        edges[:-1] < max(8, max(runs) - 1), 1, min(directions, _MOST_DIRECTIONS)
    )
    degrees = np.minimum(freedom * widths, _MOST_FREEDOM_PER_BAND)

    # A peak at a higher frequency says nothing of the slowest ones.
    sure = degrees >= 8
    ceiling = np.minimum.accumulate(np.where(sure, bands * (1 + 5 / np.sqrt(degrees)), np.inf))
    peaks = edges[:-1][(bands > 1.5 * ceiling) & (edges[:-1] >= least)]
    bands = np.minimum(bands, ceiling)
    far_down = np.cumsum(sure & (bands * _FALL_CONSIDERED < power[:4].mean())) > 1
    degrees = np.where(far_down, 0, degrees)

    expected = np.add.reduceat(shapes[:, : len(power)], edges[:-1], axis=1) / widths
    amplitude = (bands / bands.max() / expected) @ degrees
    score = log_prior - (degrees.sum() * np.log(amplitude) + np.log(expected) @ degrees) / 2
    weights = np.exp(score - score.max())
    likely = weights > 1e-6
    weights, inflations = (
        weights[likely] / weights[likely].sum(),
        1 / shapes[likely, :MOST_COSINES].astype(np.float32),
    )

    fall = np.exp(weights @ np.log(inflations))
    flat = int(np.argmax(np.append(fall, np.inf) > _FALL_ALLOWED))
    between_runs = min(max(runs) - 1, MOST_COSINES)
    cosines = max(least, between_runs, min(flat, *peaks[:1], MOST_COSINES))
    return Spectrum(min(cosines, len(power)), inflations, weights)


def dimension(noise: Array) -> float:
    """In how many directions these rows vary, from the angles between them."""
    unit = noise / np.maximum(np.linalg.norm(noise, axis=1, keepdims=True), 1e-300)
    overlaps = (unit @ unit.T)[np.tri(len(noise), k=-1, dtype=bool)]
    return 1 / max(float(np.mean(overlaps**2)), 0.01) if overlaps.size else 1.0


@cache
def _family(runs_x: int, runs_y: int) -> tuple[Array, Array]:
    """Spectra relative to the variance of the mean, mildest first, and their log prior."""
    shapes, prior = _single_run_family()
    if max(runs_x, runs_y) > 1:
        # Runs may have offsets of their own, which only the differences between runs reveal.
        modes = np.arange(1, MOST_MODES + 1)
        seen = ((modes < runs_x) / runs_x + (modes < runs_y) / runs_y) / (1 / runs_x + 1 / runs_y)
        excess = np.append(0, np.geomspace(0.5, 1e5, 15))[:, None, None]
        shapes = ((shapes + excess * seen) / (1 + excess)).reshape(-1, MOST_MODES)
        prior = np.outer([0.4, *[0.6 / 15] * 15], prior).ravel()
    order = np.argsort(-shapes[:, :8].sum(axis=1), kind="stable")
    return shapes[order], np.log(prior[order])


@cache
def _single_run_family() -> tuple[Array, Array]:
    """Shapes and their prior. Slow corners weigh more: missing one costs a false alarm."""
    modes = np.arange(1, MOST_MODES + 1)
    corners = np.geomspace(0.4, 600, 22)
    slowness = np.maximum(1, 10 / corners)
    relaxations = [_relaxation(corner, modes) for corner in corners]
    smooth = [1 / (1 + (modes / c) ** order) for c in corners[corners > 3] for order in (4, 8)]
    floors = [1e-3, 3e-3, 0.01, 0.03, 0.06, 0.12, 0.25, 0.5]

    def over_noise(chosen: Array, floors: list[float]) -> list[tuple[Array, float]]:
        pairs = zip(np.array(relaxations)[chosen], slowness[chosen], strict=True)
        return [
            (floor + (1 - floor) * shape, weight) for shape, weight in pairs for floor in floors
        ]

    kinds: list[tuple[float, list[tuple[Array, float]]]] = [
        (0.22, [(np.ones(MOST_MODES), 1)]),
        (0.38, list(zip(relaxations, np.sqrt(slowness), strict=True))),
        (0.08, [(shape, 1) for shape in smooth]),
        (0.25, over_noise(corners > 6, floors)),
        # A very slow component that barely rises above its floor cannot be seen, only feared.
        (0.02, over_noise(corners <= 6, floors[:-2])),
        (0.01, [(floor + (1 - floor) * shape, 1) for shape in smooth for floor in floors]),
        (0.04, [(_long_memory(hurst, modes), 1) for hurst in np.arange(0.7, 0.96, 0.05)]),
    ]
    shapes, prior = [], []
    for share, members in kinds:
        total = sum(weight for _, weight in members)
        shapes += [shape for shape, _ in members]
        prior += [share * weight / total for _, weight in members]
    return np.array(shapes), np.array(prior)


def _relaxation(corner: float, modes: Array) -> Array:
    """Exponentially decaying correlation, whose spectrum halves at cosine `corner`."""
    x = pi * corner
    total = x**2 + (pi * modes) ** 2
    cosines = x**2 / total * (1 - 2 * x * (1 - (-1) ** modes * np.exp(-x)) / total)
    return cosines / (1 - (1 - np.exp(-x)) / x)


def _long_memory(hurst: float, modes: Array) -> Array:
    """Fractional Gaussian noise."""
    return sin(pi * hurst) * gamma(2 * hurst + 1) * (pi * modes) ** (1 - 2 * hurst)
