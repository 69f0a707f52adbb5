"""The effective sample size of a mean, after Geyer's "Practical Markov Chain Monte Carlo"."""

from math import ceil

import numpy as np

from samedyn.arguments import Array
from samedyn.series import autocovariance


def long_run_variance(series: Array) -> Array:
    """n times the variance of the mean of each column, by Geyer's initial monotone sequence."""
    count = len(series)
    covariance = autocovariance(series - series.mean(axis=0))[: count // 2 * 2]
    pairs = np.minimum.accumulate(np.maximum(covariance[::2] + covariance[1::2], 0), axis=0)
    return 2 * pairs.sum(axis=0) - covariance[0] if count > 1 else np.zeros(series.shape[1:])


def effective_sample_size(means: Array, variance: Array, rows: int) -> Array:
    """The usual effective sample size of a mean, from the means of equal consecutive blocks."""
    noise = long_run_variance(means) / len(means)
    return np.maximum(variance / np.maximum(noise, 1e-300 + np.abs(variance) / rows), 1)


def effective_size_of_rows(values: Array, parts: int) -> Array:
    """The same for each column of consecutive rows, through the means of about that many parts."""
    size = ceil(len(values) / parts)
    means = values[: len(values) // size * size].reshape(-1, size, values.shape[1]).mean(axis=1)
    return effective_sample_size(means, values.var(axis=0), len(values))
