"""The part of a distance that the landmarks do not see, from the exact kernel on sampled rows.

It is negligible with few channels, and large with many, or where a side lies far from the
landmarks. Without it such differences would pass for equivalence.
"""

from dataclasses import dataclass

import numpy as np

from samedyn.arguments import Array
from samedyn.comparison.distance import Distance
from samedyn.embedding.embedding import Embedding, standardized
from samedyn.embedding.features import Features
from samedyn.engine.pairs import kernel_product

_GROUPS = 16
_ROWS = 640


@dataclass(frozen=True)
class Remainder:
    """Of the squared distance, with its standard error from `groups` nearly independent parts."""

    squared: float
    error: float
    groups: int

    def added_to(self, distance: Distance, alpha: float, rng: np.random.Generator) -> Distance:
        margin = self.error * np.quantile(
            np.abs(rng.standard_t(self.groups - 1, int(200 / alpha))), 1 - alpha
        )
        squared = self.squared if self.squared > 2 * self.error else 0.0
        value, (low, high) = distance.value, distance.interval
        # Its error is independent of the landmarks' part, so the two add in squares.
        below = np.hypot(value**2 - low**2, min(margin, squared))
        above = np.hypot(high**2 - value**2, margin + max(self.squared, 0) - squared)
        total = value**2 + squared
        return Distance(
            total**0.5, (float(max(total - below, 0) ** 0.5), float((total + above) ** 0.5))
        )


def remainder(
    embedding: Embedding, features: Features, samples: list[Array], places: list[Array]
) -> Remainder:
    """Rows of a side with one value in `places` may depend on each other; others hardly do."""
    labels = [np.unique(own[:_ROWS], return_inverse=True)[1] for own in places]
    groups = min(_GROUPS, *(own.max() + 1 for own in labels))
    if groups < 2:
        return Remainder(0.0, 0.0, 2)
    members = [np.eye(groups)[own * groups // (own.max() + 1)] for own in labels]
    weights = np.vstack([members[0] / members[0].sum(axis=0), -members[1] / members[1].sum(axis=0)])
    rows = np.concatenate([sample[:_ROWS] for sample in samples])
    points = standardized(rows, embedding.centre, embedding.scale)
    seen = features.coordinates(weights.T @ features.raw(rows))[0]
    products = (
        weights.T @ kernel_product(embedding.kernel, points, points, weights, rough=True)
        - seen @ seen.T
    )
    np.fill_diagonal(products, 0)
    by_group = products.sum(axis=1) / (groups - 1)
    pairs = products[np.triu_indices(groups, 1)]
    variance = 4 * by_group.var(ddof=1) / groups if groups > 2 else pairs[0] ** 2
    return Remainder(
        float(by_group.mean()), float(np.sqrt(max(variance, pairs.var() / len(pairs)))), groups
    )
