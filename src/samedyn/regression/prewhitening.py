"""Box and Jenkins' prewhitening: each channel's residual from its own past."""

import numpy as np

from samedyn.arguments import Array

ORDER = 4  # enough for two resonances; any filter keeps a test valid, and only power is at stake
_NOISE_FLOOR = 1e-3  # of the variance, so that a signal without noise does not leave its rounding


def fit_filters(series: Array) -> Array:
    """(channels, ORDER + 1): the Yule-Walker filters that leave about unit variance.

    `series` is centred, and (channels, rows).
    """
    rows, lags = series.shape[1], np.arange(ORDER + 1)
    covariance = np.column_stack(
        [np.einsum("cr,cr->c", series[:, lag:], series[:, : rows - lag]) / rows for lag in lags]
    ).astype(float)
    covariance[:, 0] = covariance[:, 0] * (1 + _NOISE_FLOOR) + 1e-12
    taps = np.linalg.inv(covariance[:, abs(lags[:, None] - lags)])[:, 0]
    return (taps / np.sqrt(taps[:, :1])).astype(np.float32)


def filtered(series: Array, filters: Array) -> Array:
    """All but the first `ORDER` rows, which lack their past."""
    rows = series.shape[1]
    innovations = series[:, ORDER:] * filters[:, :1]
    for lag in range(1, ORDER + 1):
        innovations += series[:, ORDER - lag : rows - lag] * filters[:, lag : lag + 1]
    return innovations
