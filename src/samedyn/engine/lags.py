"""Features of chosen rows, and their covariance with the rows some lags later."""

import numpy as np

from samedyn.arguments import Array
from samedyn.engine.blocks import FeatureMap
from samedyn.engine.workers import run_tasks

_ROWS_PER_TASK = 32768
_ROWS_PER_TILE = 1024


def project(features: FeatureMap, basis: Array, sample: Array) -> Array:
    """Raw features of a (rows, delays, channels) sample, times `basis`, in float32."""
    starts = range(0, len(sample), _ROWS_PER_TASK)
    tasks = [(features, basis, sample[start : start + _ROWS_PER_TASK]) for start in starts]
    return np.vstack(list(run_tasks(_project, tasks, "Embedding", local=True)))


def _project(features: FeatureMap, basis: Array, sample: Array) -> Array:
    prepared = features.prepare(np.ascontiguousarray(sample.transpose(1, 2, 0)))
    basis = basis.astype(prepared.dtype)
    projected = np.empty((len(sample), basis.shape[1]), np.float32)
    for start in range(0, len(sample), _ROWS_PER_TILE):
        rows = slice(start, start + _ROWS_PER_TILE)
        projected[rows] = features.evaluate(prepared[..., rows]).T @ basis
    return projected


def lagged_hsic(features: Array, origins: Array, later: Array) -> Array:
    """|Cov(features[origins], features[later[:, lag]])|^2 for each lag: the biased HSIC."""
    first = features[origins]
    first -= first.mean(axis=0)
    values = [
        ((first.T @ features.take(rows, axis=0)).astype(float) ** 2).sum() for rows in later.T
    ]
    return np.array(values) / len(origins) ** 2
