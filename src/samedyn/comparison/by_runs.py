"""`method="runs"`: permuting whole runs, which is exact however slowly each one mixes."""

from itertools import combinations
from math import comb

import numpy as np

from samedyn.arguments import Array
from samedyn.comparison.calibration import adjusted, draw_count, pvalue_of, strongest, surprise
from samedyn.comparison.distance import estimate_distance
from samedyn.comparison.evidence import CHANNELS, JOINT, Evidence
from samedyn.comparison.modes import contrasts, run_cosines
from samedyn.comparison.outcome import Outcome
from samedyn.comparison.rotation import CHANNEL_RIDGE, KERNEL_RIDGE, Rotations, whitened_gram
from samedyn.comparison.spectrum import MOST_COSINES
from samedyn.iid.resampling import random_labels

LEAST_RUNS = 4
LEAST_PAIRS = 6
_LOPSIDED = 2


def smallest_pvalue(runs_x: int, runs_y: int, paired: bool) -> float:
    """Swapping the sides gives the same statistic, so it is a tie wherever it is possible."""
    return (1 + (runs_x == runs_y)) / _arrangements(runs_x, runs_y, paired)


def _arrangements(runs_x: int, runs_y: int, paired: bool) -> int:
    return 2**runs_x if paired else comb(runs_x + runs_y, runs_x)


def by_runs(
    evidence: Evidence, paired: bool, alpha: float, use_channels: bool, rng: np.random.Generator
) -> Outcome:
    n, m = (len(side.runs) for side in evidence.sides)
    floor = smallest_pvalue(n, m, paired)
    limit = f"{n} pairs" if paired else f"{n} run{'s' * (n > 1)} against {m}"
    if min(n, m) < 2 or floor > alpha:
        cause = (
            f"cannot give a p-value under {floor:.2g}"
            if floor > alpha
            else "cannot show their noise"
        )
        doubt = f"{limit} {cause}. Add runs, or use the rotation method"
        return Outcome(evidence, (float(n), float(m)), doubts=(doubt,))

    draws = draw_count(alpha)
    labels = _labels(n, m, paired, draws, rng)
    means, cosines = _run_features(evidence, JOINT)
    grams = [
        gram for group in zip(means, cosines, strict=True) for gram in _grams(*group, KERNEL_RIDGE)
    ]
    joint = [surprise(_statistic(gram, labels, paired)) for gram in grams]
    # Few runs allow few p-values, so channels are compared by their statistics instead.
    channel_means, channel_cosines = _run_features(evidence, CHANNELS)
    channels = np.array(
        [
            np.max(
                [_statistic(gram, labels, paired) for gram in _grams(*group, CHANNEL_RIDGE)[:2]],
                axis=0,
            )
            for group in zip(channel_means, channel_cosines, strict=True)
        ]
    )
    pvalue = pvalue_of(
        strongest([*joint, surprise(channels.max(axis=0))] if use_channels else joint)
    )
    channel_pvalues = np.array(adjusted(channels))

    if _is_lopsided(evidence, means[0]):
        guard = _by_rotating_runs(
            [*means, *channel_means] if use_channels else list(means), len(means), n, rng, draws
        )
        pvalue, channel_pvalues = max(pvalue, guard), np.maximum(channel_pvalues, guard)
    rows = _difference(means[0], n)
    return Outcome(
        evidence,
        (float(n), float(m)),
        float(pvalue),
        estimate_distance(rows[0], rows[1:], alpha, rng),
        dict(zip(evidence.names, channel_pvalues.tolist(), strict=True)),
        notes=(f"With {limit}, the p-value cannot fall under {floor:.2g}.",) * (floor > 1e-3),
    )


def _is_lopsided(evidence: Evidence, means: Array) -> bool:
    """Whether one side's runs are much noisier, as short ones are. Permuting then misleads."""
    features, (n, m) = evidence.x.maps[JOINT], (len(side.runs) for side in evidence.sides)
    cosines = [
        np.vstack([run_cosines(run, JOINT, 8)[1] for run in side.blocks]) for side in evidence.sides
    ]
    within = [(features.coordinates(rows)[0] ** 2).sum() / max(1, len(rows)) for rows in cosines]
    few, many = sorted((means[:n], means[n:]), key=len)
    between = few.var(axis=0, ddof=1).sum() > 4 * many.var(axis=0, ddof=1).sum()
    return bool(max(within) > _LOPSIDED * min(within) or (between and max(n, m) > 1.5 * min(n, m)))


def _difference(means: Array, n: int) -> Array:
    """The difference of the sides, then rows that vary as its error does, in pairs or not."""
    x, y = (contrasts(side, np.full(len(side), 1 / len(side))) for side in (means[:n], means[n:]))
    count = min(len(x), len(y))
    return np.vstack([means[:n].mean(axis=0) - means[n:].mean(axis=0), x[:count] - y[:count]])


def _by_rotating_runs(
    groups: list[Array], kernels: int, n: int, rng: np.random.Generator, draws: int
) -> float:
    """A p-value that holds however unequal the noise of the sides is."""
    rotations = Rotations(draws, rng)
    differences = (_difference(means, n)[: MOST_COSINES + 1] for means in groups)
    each = [rotations.surprises(rows @ rows.T, np.ones(1)) for rows in differences]
    return pvalue_of(
        strongest([surprise(strongest(part)) for part in (each[:kernels], each[kernels:]) if part])
    )


def _labels(n: int, m: int, paired: bool, draws: int, rng: np.random.Generator) -> Array:
    """Which runs count as the first side: as observed, then in all or many other ways."""
    is_exhaustive = _arrangements(n, m, paired) <= 2 * draws
    if paired:
        if is_exhaustive:
            swaps = (np.arange(2**n)[:, None] >> np.arange(n)) % 2
        else:
            swaps = np.vstack([np.zeros(n), rng.integers(2, size=(draws, n))])
        return np.hstack([1 - swaps, swaps]).astype(float)
    if is_exhaustive:
        labels = np.zeros((comb(n + m, n), n + m))
        np.put_along_axis(labels, np.array(list(combinations(range(n + m), n))), 1, axis=1)
        return labels
    return np.vstack([np.arange(n + m) < n, random_labels(draws, n, m, rng)]).astype(float)


def _run_features(evidence: Evidence, index: int) -> tuple[Array, Array]:
    """Each run's mean, and slow cosines within the runs, which no labelling changes."""
    runs = [*evidence.x.blocks, *evidence.y.blocks]
    parts = [run_cosines(run, index, int(np.clip(256 // len(runs), 2, 12))) for run in runs]
    means = np.array([mean for mean, _ in parts])
    features = evidence.x.maps[index]
    cosines = np.vstack([rows for _, rows in parts])
    return features.coordinates(means - means.mean(axis=0)), features.coordinates(cosines)


def _grams(means: Array, cosines: Array, ridge: float) -> list[Array]:
    """Plain, against the noise within runs, and against the noise between them."""
    grams = [means @ means.T, whitened_gram(means, means, CHANNEL_RIDGE)]
    return [grams[0], whitened_gram(means, cosines, ridge), grams[1]] if cosines.any() else grams


def _statistic(gram: Array, labels: Array, paired: bool) -> Array:
    """The squared difference of the sides' means over its estimated variance."""
    others = 1 - labels
    tiny = 1e-9 * np.trace(gram) + 1e-300
    n, m = labels[0].sum(), others[0].sum()
    weights = labels / n - others / m
    squared = np.maximum(np.einsum("ij,ij->i", weights @ gram, weights), tiny * 1e-3)
    if paired:
        half = int(n)
        total = np.trace(gram) - 2 * np.trace(gram[:half, half:])
        return squared * n * (n - 1) / np.maximum(total - n * squared, tiny)
    # The means are centred, so either side's sum has the same length.
    length = squared / (1 / n + 1 / m) ** 2
    scatter_x, scatter_y = labels @ np.diag(gram) - length / n, others @ np.diag(gram) - length / m
    return squared / np.maximum(scatter_x / (n * n - n) + scatter_y / (m * m - m), tiny)
