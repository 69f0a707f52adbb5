"""The shapes that the slow end of a spectrum may have, and how likely each is beforehand."""

from functools import cache
from math import gamma, pi, sin

import numpy as np

from samedyn.arguments import Array
from samedyn.summary.modes import MOST_MODES


@cache
def family(runs_x: int, runs_y: int) -> tuple[Array, Array]:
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
