"""A gap between two groups, against the slowest process that the assumptions allow.

That is a first-order process whose memory is as long as the longer recording. Under it both
statistics here follow a scaled Student's distribution; the tests hold them to a simulation.
"""

from collections.abc import Sequence
from math import exp, lgamma

import numpy as np

from samedyn.arguments import Array
from samedyn.embedding.scale import quantiles
from samedyn.noise.student import two_tails
from samedyn.summary.row_sample import RowSample

_FREEDOM = 12  # Simulated: all four are fitted to that slowest process
_SCALE_OF_MEANS = 2.55
_SCALE_OF_A_QUARTER = 3.9
_COST_OF_UNEQUAL_LENGTHS = 0.3


def gap_pvalues(samples: Sequence[RowSample], lengths: Sequence[float]) -> tuple[Array, Array]:
    """For each column of two samples: of the gap between their means, in pooled deviations, and
    of how far a quarter of one lies from the other, in the deviations of that other."""
    x, y = (sample.winsorised for sample in samples)
    # Rounding hides whatever a channel does between two of its values.
    first, second = (sample.quantisation_step for sample in samples)
    quantisation_step = np.where(first * second > 0, np.minimum(first, second), first + second)
    variances = np.array([x.var(axis=0), y.var(axis=0)]) + quantisation_step**2 / 12
    # A short stretch of a slow process is narrower than a long one.
    stretched = variances * max(lengths) / np.array(lengths)[:, None]
    deviations = np.sqrt(np.maximum(variances, np.minimum(stretched, variances.max(axis=0))))

    unequal = 1 + _COST_OF_UNEQUAL_LENGTHS * (1 - min(lengths) / max(lengths))
    pooled = np.sqrt((deviations**2).mean(axis=0)) * unequal
    of_means = (x.mean(axis=0) - y.mean(axis=0)) / (_SCALE_OF_MEANS * pooled + 1e-150)
    reaches = [quantiles(np.abs(b - quantiles(a, [0.5])), [0.75])[0] for a, b in ((x, y), (y, x))]
    of_a_quarter = (reaches / (_SCALE_OF_A_QUARTER * deviations + 1e-150)).max(axis=0)
    return two_tails(of_means, _FREEDOM), two_tails(of_a_quarter, _FREEDOM)


def separation_pvalues(samples: Sequence[RowSample], sizes: Array) -> Array:
    """For each column, the rank-sum test of samples that do not overlap, and 1 where they do.

    `sizes` are their effective sample sizes. Those are estimates, so only half of each counts.
    """
    x, y = (sample.winsorised for sample in samples)
    is_apart = (x.max(axis=0) < y.min(axis=0)) | (y.max(axis=0) < x.min(axis=0))
    pvalues = np.ones(len(is_apart))
    for at in np.flatnonzero(is_apart):
        n, m = np.minimum(sizes[:, at], [len(x), len(y)]) / 2
        pvalues[at] = min(1, 2 * exp(lgamma(n + 1) + lgamma(m + 1) - lgamma(n + m + 1)))
    return pvalues
