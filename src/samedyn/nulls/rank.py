"""A Monte Carlo test: the rank of one run among others, exact however slowly they mix.

Row 0 is the one in question. Every step treats all rows alike, and scores each against the others.
"""

import numpy as np

from samedyn.arguments import Array
from samedyn.nulls.calibration import neg_log_p, strongest

_RIDGES = (0.01, 1.0)  # of a feature's variance: a deterministic system's relations are that exact
# Judgement: it moves power only, since any score ranks exactly.
_HEAD_START_OF_DIRECTIONS = np.log(4)


def rank_statistic(points: Array, towards: Array | None = None, plain: int = 0) -> Array:
    """How unusual each of (runs, features) is: overall, in one feature, or `towards` the mean
    features of rival systems. Those must not have come from these runs. The first `plain`
    features also count by themselves, since the others may saturate."""
    centre, scale = points.mean(axis=0), feature_scale(points)
    z = (points - centre) / scale
    values, vectors = np.linalg.eigh(z @ z.T)
    overall, directed = [np.abs(z).max(axis=1)], []
    overall += [np.abs(z[:, :plain]).max(axis=1)] if plain else []
    for ridge in _RIDGES:
        inverse = vectors / (np.maximum(values, 0) + ridge * len(z))
        # What is left of each run's weight gives its distance as if the fit had not seen it.
        left = ridge * len(z) * np.einsum("rk,rk->r", inverse, vectors) - 1 / len(z)
        overall.append(1 / np.maximum(left, 1e-12))
        if towards is not None and len(towards):
            along = (
                inverse @ (vectors.T @ (z @ ((towards - centre) / scale).T)) * overall[-1][:, None]
            )
            along = np.abs(along - np.median(along, axis=0))
            directed.append((along / (np.median(along, axis=0) + 1e-100)).max(axis=1))
    families = [neg_log_p(strongest(neg_log_p(np.array(overall))))]
    if directed:
        families.append(
            neg_log_p(strongest(neg_log_p(np.array(directed)))) + _HEAD_START_OF_DIRECTIONS
        )
    return strongest(families)


def feature_scale(points: Array) -> Array:
    """A feature that moves by no more than float32 rounds counts for nothing."""
    return points.std(axis=0) + 1e-5 * np.abs(points).max(axis=0) + 1e-7


def left_out_scores(points: Array) -> Array:
    """Each feature of each run, in deviations of the other runs from their mean."""
    count, z = len(points), (points - points.mean(axis=0)) / feature_scale(points)
    return z * np.sqrt(count * (count - 2) / (count - 1) / np.maximum(count - 1 - z**2, 1e-6))
