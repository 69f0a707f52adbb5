"""The mean of a side's features, and the slowest fluctuations around it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from samedyn.arguments import Array
from samedyn.engine.blocks import Blocks

MOST_MODES = 192
_SLOWEST = 4


@dataclass(frozen=True)
class Modes:
    """One side under one feature map. Every array has the groups of features first.

    While the spectrum is flat, each row of `noise` varies as the error of `mean` does.
    """

    mean: Array
    noise: Array
    runs: int
    rows: int
    variance: Array  # of the features of one row, summed over coordinates
    effective_rows: Array

    def __getitem__(self, groups: Array | slice) -> "Modes":
        return Modes(
            self.mean[groups],
            self.noise[groups],
            self.runs,
            self.rows,
            self.variance[groups],
            self.effective_rows[groups],
        )

    @property
    def power(self) -> Array:
        return (self.noise**2).sum(axis=2)


@lru_cache(maxsize=8)
def cosine_weights(counts: tuple[int, ...], modes: int) -> Array:
    """cos(pi j (t + 1/2) / n) for j = 1..modes, averaged over each block, of mean square 1."""
    edges = np.cumsum((0, *counts)) / sum(counts)
    weights = np.diff(np.sin(np.outer(np.pi * np.arange(1, modes + 1), edges))) / np.diff(edges)
    return weights / np.sqrt(weights**2 @ np.diff(edges))[:, None]


def run_cosines(run: Blocks, index: int, count: int) -> tuple[Array, Array]:
    """A run's mean, and its first `count` cosines on the scale of that mean's error."""
    sums = run.sums[index]
    mean = sums.sum(axis=0) / run.rows
    weights = cosine_weights(tuple(run.counts.tolist()), min(count, len(sums) - 1))
    return mean, weights @ sums / run.rows


def contrasts(means: Array, shares: Array) -> Array:
    """Uncorrelated differences between runs, each varying as their weighted average does."""
    count = min(len(means) - 1, MOST_MODES)
    cosines = np.cos(
        np.pi * np.outer(np.arange(len(means)) + 0.5, np.arange(count + 1)) / len(means)
    )
    root = np.sqrt(shares)[:, None]
    basis, triangle = np.linalg.qr(root * cosines)
    return (root * basis * np.sign(np.diag(triangle)))[:, 1:].T @ means


def slow_modes(runs: Sequence[Blocks], index: int, bases: Array, variance: Array) -> Modes:
    """Differences between runs come first, then the runs' own cosines by frequency."""

    def coordinates(raw: Array) -> Array:
        return raw.reshape(len(raw), *bases.shape[:2]).transpose(1, 0, 2) @ bases

    total = sum(run.rows for run in runs)
    shares = np.array([run.rows / total for run in runs])
    parts = [
        run_cosines(run, index, _SLOWEST + int(MOST_MODES * share))
        for run, share in zip(runs, shares, strict=True)
    ]
    means = np.array([mean for mean, _ in parts])
    within = np.vstack(
        [np.sqrt(share) * rows for (_, rows), share in zip(parts, shares, strict=True)]
    )
    orders = np.concatenate([np.arange(1, len(rows) + 1) for _, rows in parts])
    owners = np.repeat(np.arange(len(runs)), [len(rows) for _, rows in parts])
    by_frequency = np.argsort(orders / shares[owners], kind="stable")
    between = contrasts(means, shares)
    noise = coordinates(np.vstack([between, within[by_frequency]])[:MOST_MODES])

    effective = _effective(variance, noise[:, : max(_SLOWEST, len(between))], total)
    if len(runs) > 1:
        # Runs that each mix well are long enough, even where they disagree with each other.
        spread = (coordinates(means - shares @ means) ** 2).sum(axis=2) @ shares
        inside = _effective(variance - spread, coordinates(within[orders <= _SLOWEST]), total)
        effective = np.maximum(effective, inside / len(runs))
    mean = coordinates((shares @ means)[None])[:, 0]
    return Modes(mean, noise, len(runs), total, variance, effective)


def _effective(variance: Array, noise: Array, rows: int) -> Array:
    """How many independent rows would give a mean as noisy as this."""
    if not noise.shape[1]:
        return np.ones_like(variance)
    power = (noise**2).sum(axis=2).mean(axis=1)
    is_moving = (variance > 1e-9) & (power > 0)
    return np.clip(np.where(is_moving, variance / np.where(is_moving, power, 1), rows), 1, rows)
