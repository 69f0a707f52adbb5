"""What a matrix of distances shows: a tree, clusters, and the odd one out."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.metrics import silhouette_score

from samedyn.arguments import Array
from samedyn.errors import InputError

_MOST_CLUSTERS = 10
_CLEAR_SILHOUETTE = 0.35
_ODD = 1.4  # times as isolated as any other


@dataclass(frozen=True)
class Structure:
    """`clusters` count from 1. `oddness` is the odd one's isolation over the median isolation."""

    tree: Array
    clusters: Array
    odd_one: int | None
    oddness: float | None


def find_structure(matrix: Array, clusters: int | None) -> Structure:
    count = len(matrix)
    if clusters is not None and clusters > count:
        raise InputError(f"{count} recordings cannot form {clusters} clusters.")
    tree = linkage(squareform(matrix), "ward")
    labels = fcluster(tree, clusters, "maxclust") if clusters else _clearest(matrix, tree)
    if count < 3 or not matrix.any():
        return Structure(tree, labels, None, None)
    isolation = np.sort(matrix, axis=1)[:, 1 : 1 + min(3, (count - 1) // 2)].mean(axis=1)
    usual = np.median(isolation)
    if isolation.max() < _ODD * np.sort(isolation)[-2]:
        return Structure(tree, labels, None, None)
    return Structure(
        tree, labels, int(isolation.argmax()), float(isolation.max() / usual) if usual else None
    )


def _clearest(matrix: Array, tree: Array) -> Array:
    """The cut with the best silhouette, or a single cluster if none is clear."""
    best, labels = _CLEAR_SILHOUETTE, np.ones(len(matrix), dtype=int)
    for count in range(2, min(_MOST_CLUSTERS, len(matrix) - 1) + 1):
        cut = fcluster(tree, count, "maxclust")
        if cut.max() > 1 and (score := silhouette_score(matrix, cut, metric="precomputed")) > best:
            best, labels = score, cut
    return labels
