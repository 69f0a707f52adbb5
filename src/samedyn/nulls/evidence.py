"""Sources of evidence, which share one alpha by a weighted Bonferroni correction."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samedyn.arguments import Array


@dataclass(frozen=True)
class Evidence:
    """A p-value, each channel's adjusted one, and a claim on alpha beside the main test's 1."""

    pvalue: float
    channels: Array
    weight: float = 1.0

    @classmethod
    def of_channels(cls, pvalues: Array, among: Array, weight: float) -> "Evidence":
        """From a p-value for each channel, of which those in the mask `among` were looked at."""
        channels = np.where(among, np.minimum(pvalues * among.sum(), 1), 1)
        return cls(float(channels.min()), channels, weight * bool(among.any()))


def weighted_bonferroni(sources: Sequence[Evidence], floor: float, count: int) -> Evidence:
    """Each source is judged at its share of alpha, so that all of them spend it once.

    `count` is the number of channels.
    """
    total = sum(source.weight for source in sources)
    pvalue, channels = 1.0, np.ones(count)
    for source in sources:
        if source.weight:
            pvalue = min(pvalue, source.pvalue * total / source.weight)
            channels = np.minimum(channels, source.channels * total / source.weight)
    return Evidence(float(max(pvalue, floor)), np.maximum(channels, floor))
