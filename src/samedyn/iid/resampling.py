"""Random weights on the pooled rows, one row of weights for each draw of a null."""

import numpy as np

from samedyn.arguments import Array


def random_labels(count: int, n: int, m: int, rng: np.random.Generator) -> Array:
    """Rows with exactly n of n + m entries true, uniformly among all such rows.

    Coin flips and a few corrections treat all entries alike, at a tenth of a shuffle's cost.
    """
    total = n + m
    if total < 500:
        return rng.permuted(np.tile(np.arange(total) < n, (count, 1)), axis=1)
    noise = rng.integers(2**64, size=-(-count * total // 8), dtype=np.uint64).view(np.uint8)
    labels = noise[: count * total].reshape(count, total) < min(255, round(256 * n / total))
    excess = np.array([np.count_nonzero(row) for row in labels]) - n
    while (rows := np.flatnonzero(excess)).size:
        places = rng.integers(total, size=rows.size)
        flips = labels[rows, places] == (excess[rows] > 0)
        rows, places = rows[flips], places[flips]
        labels[rows, places] ^= True
        excess[rows] -= np.sign(excess[rows])
    return labels


def bootstrap_counts(count: int, size: int, total: int, rng: np.random.Generator) -> Array:
    """How often each of `total` rows comes up in `size` draws with replacement."""
    draws = rng.integers(total, size=(count, size))
    return np.array([np.bincount(row, minlength=total) for row in draws], dtype=np.float32)


def wild_multipliers(count: int, size: int, length: float, rng: np.random.Generator) -> Array:
    """Centred AR(1) paths of unit variance, whose correlation falls by e over `length` rows."""
    from scipy.signal import lfilter

    memory = np.exp(-1 / length)
    shocks = rng.standard_normal((count, size))
    shocks[:, 1:] *= np.sqrt(1 - memory**2)
    paths = lfilter([1], [1, -memory], shocks, axis=1)
    paths -= paths.mean(axis=1, keepdims=True)
    return paths / paths.std(axis=1, keepdims=True)


def wild_length(sample: Array) -> float:
    """The usual cube-root rule, from the largest lag-one correlation of any column."""
    deviations = sample - sample.mean(axis=0)
    covariance = (deviations[1:] * deviations[:-1]).sum(axis=0)
    memory = np.clip((covariance / ((deviations**2).sum(axis=0) + 1e-300)).max(), 0.01, 0.999)
    length = (2 * memory / (1 - memory**2)) ** (2 / 3) * len(sample) ** (1 / 3)
    return float(min(length, len(sample) / 4))
