"""Langsrud's rotation test: an effect against rows that vary as its error does."""

from dataclasses import dataclass

import numpy as np

from samedyn.arguments import Array
from samedyn.noise.model import MOST_COSINES, SHARES, Noise
from samedyn.nulls.calibration import neg_log_p


@dataclass(frozen=True)
class Statistics:
    """Squared lengths of `effect`, (statistics, coordinates), each with its rows of noise."""

    effect: Array
    rows: Array
    noise: Noise


class Rotations:
    """Random directions, shared by all statistics. The first column is the observed one."""

    most = MOST_COSINES

    def __init__(self, draws: int, rng: np.random.Generator) -> None:
        self.normals = rng.standard_normal((MOST_COSINES + 1, draws + 1), dtype=np.float32)
        self.normals[:, 0] = np.arange(MOST_COSINES + 1) == 0
        self.squared_lengths = np.tri(MOST_COSINES + 1, dtype=np.float32) @ self.normals**2

    def __len__(self) -> int:
        return self.normals.shape[1]

    def neg_log_ps(self, statistics: Statistics) -> Array:
        """(statistics, draws): how rare each is under each rotation of its effect and noise."""
        noise = statistics.noise
        count = noise.cosines.max()
        rows = statistics.rows[:, :count] * noise.used[:, :count, None]
        rows = np.concatenate([statistics.effect[:, None], rows], axis=1)
        if rows.shape[2] > rows.shape[1]:  # only the angles and lengths of the rows matter
            rows = np.swapaxes(np.linalg.qr(rows.swapaxes(1, 2), mode="r"), 1, 2)
        scales = np.ones((SHARES, len(rows), count + 1), np.float32)
        scales[:, :, 1:] = np.sqrt(noise.inflation[:, :, :count]).swapaxes(0, 1)
        whole = (scales**2 * (rows**2).sum(axis=2)).sum(axis=2).max(axis=0)
        rows = (rows / np.sqrt(whole + 1e-300)[:, None, None]).astype(np.float32)

        # Each equal share of the draws has its own shape of spectrum.
        inflated = rows.transpose(2, 0, 1) * scales[:, None]
        normals = self.normals[: count + 1].reshape(count + 1, SHARES, -1)
        turned = inflated.reshape(SHARES, -1, count + 1) @ normals.swapaxes(0, 1)
        turned = turned.reshape(SHARES, rows.shape[2], len(rows), -1)
        lengths = np.einsum("qdsn,qdsn->sqn", turned, turned).reshape(len(rows), -1)
        lengths = (lengths / self.squared_lengths[noise.cosines]).astype(float)
        # A length cannot pass the whole, so its lead shows only in how little it leaves over.
        return neg_log_p(-np.log1p(-np.minimum(lengths, 1 - 1e-7)))
