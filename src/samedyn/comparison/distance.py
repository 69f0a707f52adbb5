"""How far apart two sides are: the MMD without its bias, its interval, and yardsticks."""

from dataclasses import dataclass

import numpy as np

from samedyn.arguments import Array
from samedyn.comparison.evidence import JOINT, Side
from samedyn.comparison.modes import run_cosines
from samedyn.comparison.rotation import Difference
from samedyn.comparison.spectrum import dimension
from samedyn.embedding.embedding import Embedding, standardized
from samedyn.engine.pairs import kernel_product, paired_values
from samedyn.kernels.stationary import Stationary

_DRAWS = 4000
_SHIFTS = np.array([0.3, 0.8, 1.5, 2.5])
_YARDSTICK_CHANNELS = 5
_YARDSTICK_ROWS = 256


@dataclass(frozen=True)
class Distance:
    value: float
    interval: tuple[float, float]


def rotation_distance(difference: Difference, alpha: float, rng: np.random.Generator) -> Distance:
    spectrum, noise = difference.spectrum, difference.rows[1:]
    typical = spectrum.typical
    doubt = (spectrum.draw(rng.random(_draws(alpha))) / typical).mean(axis=1)
    return estimate_distance(difference.mean, noise * np.sqrt(typical)[:, None], alpha, rng, doubt)


def _draws(alpha: float) -> int:
    return max(_DRAWS, int(20 / alpha))


def estimate_distance(
    mean: Array, noise: Array, alpha: float, rng: np.random.Generator, doubt: Array | float = 1.0
) -> Distance:
    """From an observed difference, and rows that each vary as its error does.

    With true distance d, |mean|^2 is (d + error along it)^2 plus the error across it. The
    interval holds every d under which the observed value lies in neither tail.
    """
    observed, bias = float(mean @ mean), float((noise**2).sum(axis=1).mean())
    value = float(np.sqrt(max(observed - bias, 0)))
    if bias <= 1e-24:
        return Distance(value, (value, value))
    count, directions, draws = len(noise), max(1.0, dimension(noise[:32])), _draws(alpha)
    along = max(bias / directions, float(np.mean((noise @ mean) ** 2)) / max(observed, 1e-300))
    across, freedom = max(bias - along, 0), max(directions - 1, 0.5)
    # The sizes of both errors are themselves estimates.
    error = np.sqrt(along * doubt) * rng.standard_t(count, draws)
    rest = across * doubt * rng.f(freedom, max(freedom, 1) * count, draws)

    def distance_at(squared: float, quantile: float) -> float:
        rank, low, high = int(quantile * draws), 0.0, np.sqrt(squared) + 2 * np.abs(error).max()
        for _ in range(22):
            middle = (low + high) / 2
            if np.partition((middle + error) ** 2 + rest, rank)[rank] < squared:
                low = middle
            else:
                high = middle
        return float(low)

    # A difference that is smaller than its own noise by chance is no sharper evidence.
    lower, upper = distance_at(observed, 1 - alpha / 2), distance_at(max(observed, bias), alpha / 2)
    return Distance(value, (min(lower, value), max(upper, value)))


def between_halves(side: Side) -> float:
    """The distance from the first halves of a side's runs to their second halves."""
    features = side.maps[JOINT]
    gap, bias = np.zeros(features.size), 0.0
    for run in side.blocks:
        first = np.cumsum(run.counts) <= run.rows / 2
        if not first.any():
            continue
        share, sums = run.rows / side.rows, run.sums[JOINT]
        means = [sums[half].sum(axis=0) / run.counts[half].sum() for half in (first, ~first)]
        gap += share * (means[0] - means[1])
        # The even cosines are blind to a difference between the halves.
        even = features.coordinates(run_cosines(run, JOINT, 16)[1][1::2])[0]
        bias += 4 * share**2 * (even**2).sum() / max(1, len(even))
    return float(np.sqrt(max((features.coordinates(gap[None])[0] ** 2).sum() - bias, 0)))


def shift_distances(embedding: Embedding, sample: Array, shifts: Array) -> Array:
    """The distance made by moving one typical channel by each of `shifts` standard deviations."""
    deviations = sample[:, 0].std(axis=0)
    moving = np.flatnonzero(deviations)
    if len(sample) < 2 or not moving.size:
        return np.zeros(len(shifts))
    sample, kernel = sample[: _YARDSTICK_ROWS * (3 if len(shifts) == 1 else 1)], embedding.kernel

    def mean_kernel(a: Array, b: Array) -> float:
        """Over pairs of different rows, which leaves no bias."""
        a, b = (standardized(rows, embedding.centre, embedding.scale) for rows in (a, b))
        total = kernel_product(kernel, a, b, np.ones((len(b), 1)), rough=True).sum()
        return (total - paired_values(kernel, a, b).sum()) / (len(a) * (len(a) - 1))

    def squared_distance(moved: Array) -> float:
        own = base if isinstance(kernel, Stationary) else mean_kernel(moved, moved)
        return base + own - 2 * mean_kernel(sample, moved)

    base = mean_kernel(sample, sample)
    steps = np.diag(deviations)[moving[:: -(-len(moving) // _YARDSTICK_CHANNELS)]]
    squares = [[squared_distance(sample + shift * step) for shift in shifts] for step in steps]
    return np.sqrt(np.maximum(np.median(squares, axis=0), 0))


def equivalent_shift(embedding: Embedding, sample: Array, distance: float) -> float | None:
    """The shift of one channel that gives `distance`; None where none up to 2.5 does."""
    reached = np.maximum.accumulate(shift_distances(embedding, sample, _SHIFTS))
    if distance >= reached[-1]:
        return None
    return float(np.interp(distance, np.append(0, reached), np.append(0, _SHIFTS)))
