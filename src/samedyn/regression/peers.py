"""Each channel regressed on all the others: Hawkins' regression-adjusted variables."""

from math import ceil

import numpy as np

from samedyn.arguments import Array

_RIDGE = 1e-4  # of a channel's variance: no relation is taken to hold better than to 1%
_ROWS_PER_TERM = 10  # the usual rule of thumb
_MOST_TERMS = 128  # bounds the cost of a row


def residual_weights(scatter: Array) -> Array:
    """Column j turns a row of terms into term j's least-squares residual from the other terms."""
    precision = np.linalg.inv(scatter)
    return precision / np.diag(precision)


def fit_peers(series: Array) -> Array:
    """The `residual_weights` of centred (channels, rows).

    Too many channels for the rows are taken in groups of neighbouring columns.
    """
    channels, rows = series.shape
    weights, most = np.eye(channels), np.clip(rows // _ROWS_PER_TERM, 1, _MOST_TERMS)
    for group in np.array_split(np.arange(channels), ceil(channels / most)):
        own = series[group].astype(float)
        scatter = own @ own.T / rows
        scatter += np.diag(_RIDGE * np.diag(scatter) + 1e-12)
        weights[np.ix_(group, group)] = residual_weights(scatter)
    return weights
