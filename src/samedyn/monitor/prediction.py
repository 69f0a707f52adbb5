"""What a channel should be, given the others and the past. What is left over is watched."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from samedyn.arguments import Array
from samedyn.embedding.scale import robust_scale
from samedyn.kernels.base import median_bandwidth

_MOST_LAGS, _MOST_TERMS = 8, 16  # with few channels; with many, terms are shared out among them
_ROWS_PER_TERM = 5
_LANDMARKS, _MOST_CHANNELS_TO_BEND = 48, 6
_WORTH_BENDING = 0.5  # of the squares that a straight fit leaves
_FOLDS = 8
_RIDGE = 1e-6
_FAINTEST = 1e-3  # of a channel's scale, so that a reference without noise allows for rounding


@dataclass(frozen=True, eq=False)
class Predictor:
    """Residuals are `terms` times `weights`: each channel's from the others' present values, where
    there are others, and then, where there are `lags`, each one's from those and from the past."""

    lags: int
    landmarks: Array  # of the last two rows, in units of `width`
    width: float
    weights: Array

    def terms(self, rows: Array) -> Array:
        """Of all but the first `lags` rows: the present, the past, kernels on the past, and 1."""
        (count, channels), straight = rows.shape, rows.shape[1] * (self.lags + 1)
        terms = np.empty((straight + len(self.landmarks) + 1, count - self.lags))
        for lag in range(self.lags + 1):
            terms[lag * channels : (lag + 1) * channels] = rows[self.lags - lag : count - lag].T
        if len(self.landmarks):
            past, kernels = terms[channels : 3 * channels] / self.width, terms[straight:-1]
            np.matmul(self.landmarks, past, out=kernels)
            kernels -= (self.landmarks**2).sum(axis=1, keepdims=True) / 2
            kernels -= (past * past).sum(axis=0) / 2
            np.exp(kernels, out=kernels)
        terms[-1] = 1
        return terms.T


def fit_predictor(
    rows: Array, dynamics: bool, may_bend: bool, rng: np.random.Generator
) -> tuple[Predictor, Array]:
    """With residuals of unit scale, each from a fit that has not seen its part of `rows`."""
    channels, affordable = rows.shape[1], np.isfinite(rows[:, 0]).sum() // _ROWS_PER_TERM
    wanted = np.clip(_MOST_TERMS // channels, 2, _MOST_LAGS)
    lags = int(np.clip(affordable // channels - 1, 1, wanted)) * dynamics
    plain = Predictor(lags, np.empty((0, 2 * channels)), 1.0, np.empty(0))
    groups = np.array_split(np.arange(channels), ceil(channels * (lags + 1) / max(affordable, 4)))
    weights, residuals = _fitted(plain, rows, groups)
    is_affordable = channels * (lags + 1) + 4 * _LANDMARKS <= affordable
    if may_bend and lags >= 2 and channels <= _MOST_CHANNELS_TO_BEND and is_affordable:
        past = plain.terms(rows)[:, channels : 3 * channels]
        past = rng.permutation(past[np.isfinite(past).all(axis=1)])[:256]
        width = median_bandwidth(past)
        bent = Predictor(lags, past[:_LANDMARKS] / width, width, np.empty(0))
        own, left = _fitted(bent, rows, groups)
        if (np.nanvar(left, axis=0) < _WORTH_BENDING * np.nanvar(residuals, axis=0)).any():
            plain, weights, residuals = bent, own, left
    centre, scale = robust_scale(residuals[np.isfinite(residuals).all(axis=1)], of_a_constant=0)
    weights[-1] -= centre
    scale = np.maximum(scale, _FAINTEST)
    fitted = Predictor(lags, plain.landmarks, plain.width, weights / scale)
    return fitted, (residuals - centre) / scale


def _fitted(blank: Predictor, rows: Array, groups: list[Array]) -> tuple[Array, Array]:
    """Too many channels for the rows are predicted in `groups`, each from its own."""
    terms, channels = blank.terms(rows), rows.shape[1]
    folds = np.array_split(np.flatnonzero(np.isfinite(terms).all(axis=1)), _FOLDS)
    scatters = np.array([terms[fold].T @ terms[fold] for fold in folds])
    depths = [1] * (channels > 1) + [blank.lags + 1] * bool(blank.lags)

    def solved(scatter: Array) -> Array:
        scatter = scatter + _RIDGE * scatter[-1, -1] * np.eye(len(scatter))
        weights = np.zeros((len(scatter), len(depths), channels))
        for kind, depth in enumerate(depths):
            rest = np.arange(-1 - len(blank.landmarks) * (depth > 1), 0)
            for group in groups:
                used = np.append(group + channels * np.arange(depth)[:, None], rest)
                # A column of the inverse holds that term's regression on all the others.
                inverse = np.linalg.inv(scatter[np.ix_(used, used)])[:, : len(group)]
                weights[used[:, None], kind, group] = inverse / np.diag(inverse)
        return weights.reshape(len(scatter), -1)

    whole, residuals = scatters.sum(axis=0), np.full((len(terms), len(depths) * channels), np.nan)
    for fold, scatter in zip(folds, scatters, strict=True):
        residuals[fold] = terms[fold] @ solved(whole - scatter)
    return solved(whole), residuals
