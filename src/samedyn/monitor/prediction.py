"""What a channel should be, given the others and the past. What is left over is watched."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np

from samedyn.arguments import Array
from samedyn.embedding.scale import robust_scale
from samedyn.kernels.base import median_bandwidth
from samedyn.regression.peers import residual_weights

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
    there are others, and then, where there are `lags`, each one's from those and from the past.

    `weights` have rows for every lag up to `lags`, which are zero between far delays.
    """

    lags: int
    landmarks: Array  # of the last two rows, in units of `width`
    width: float
    weights: Array

    def residuals(self, rows: Array) -> Array:
        used, weights = self._in_use
        return self.terms(rows, used) @ weights

    @cached_property
    def _in_use(self) -> tuple[list[int], Array]:
        channels = self.landmarks.shape[1] // 2
        of_lags = self.weights[: channels * (self.lags + 1)].reshape(self.lags + 1, -1)
        used = np.flatnonzero(of_lags.any(axis=1) | (np.arange(self.lags + 1) <= _MOST_LAGS))
        return used.tolist(), self.weights[self.places(used.tolist())]

    def places(self, used: Sequence[int]) -> Array:
        """The rows of `weights` that belong to the terms of those lags."""
        channels = self.landmarks.shape[1] // 2
        straight = channels * np.array(used)[:, None] + np.arange(channels)
        return np.append(straight, channels * (self.lags + 1) + np.arange(len(self.landmarks) + 1))

    def terms(self, rows: Array, used: Sequence[int]) -> Array:
        """Of all but the first `lags` rows: the lags `used`, kernels on the past, and 1."""
        (count, channels), straight = rows.shape, rows.shape[1] * len(used)
        terms = np.empty((straight + len(self.landmarks) + 1, count - self.lags))
        for at, lag in enumerate(used):
            terms[at * channels : (at + 1) * channels] = rows[self.lags - lag : count - lag].T
        if len(self.landmarks):
            past, kernels = terms[channels : 3 * channels] / self.width, terms[straight:-1]
            np.matmul(self.landmarks, past, out=kernels)
            kernels -= (self.landmarks**2).sum(axis=1, keepdims=True) / 2
            kernels -= (past * past).sum(axis=0) / 2
            np.exp(kernels, out=kernels)
        terms[-1] = 1
        return terms.T


def fit_predictor(
    rows: Array,
    dynamics: bool,
    may_bend: bool,
    rng: np.random.Generator,
    delays: Sequence[int] = (),
) -> tuple[Predictor, Array]:
    """With residuals of unit scale, each from a fit that has not seen its part of `rows`."""
    channels, affordable = rows.shape[1], np.isfinite(rows[:, 0]).sum() // _ROWS_PER_TERM
    wanted = np.clip(_MOST_TERMS // channels, 2, _MOST_LAGS)
    latest = int(np.clip(affordable // channels - 1, 1, wanted)) * dynamics
    lags = max(used := sorted({*range(latest + 1), *delays}))
    plain = Predictor(lags, np.empty((0, 2 * channels)), 1.0, np.empty(0))
    groups = np.array_split(np.arange(channels), ceil(channels * len(used) / max(affordable, 4)))
    weights, residuals = _fitted(plain, used, rows, groups)
    is_affordable = channels * len(used) + 4 * _LANDMARKS <= affordable
    if may_bend and latest >= 2 and channels <= _MOST_CHANNELS_TO_BEND and is_affordable:
        past = plain.terms(rows, used)[:, channels : 3 * channels]
        past = rng.permutation(past[np.isfinite(past).all(axis=1)])[:256]
        width = median_bandwidth(past)
        bent = Predictor(lags, past[:_LANDMARKS] / width, width, np.empty(0))
        own, left = _fitted(bent, used, rows, groups)
        if (np.nanvar(left, axis=0) < _WORTH_BENDING * np.nanvar(residuals, axis=0)).any():
            plain, weights, residuals = bent, own, left
    centre, scale = robust_scale(residuals[np.isfinite(residuals).all(axis=1)], of_a_constant=0)
    weights[-1] -= centre
    scale = np.maximum(scale, _FAINTEST)
    places = plain.places(used)
    every = np.zeros((places[-1] + 1, weights.shape[1]))
    every[places] = weights / scale
    fitted = Predictor(lags, plain.landmarks, plain.width, every)
    return fitted, (residuals - centre) / scale


def _fitted(
    blank: Predictor, lags: Sequence[int], rows: Array, groups: list[Array]
) -> tuple[Array, Array]:
    """Too many channels for the rows are predicted in `groups`, each from its own."""
    terms, channels = blank.terms(rows, lags), rows.shape[1]
    folds = np.array_split(np.flatnonzero(np.isfinite(terms).all(axis=1)), _FOLDS)
    scatters = np.array([terms[fold].T @ terms[fold] for fold in folds])
    depths = [1] * (channels > 1) + [len(lags)] * bool(blank.lags)

    def solved(scatter: Array) -> Array:
        scatter = scatter + _RIDGE * scatter[-1, -1] * np.eye(len(scatter))
        weights = np.zeros((len(scatter), len(depths), channels))
        for kind, depth in enumerate(depths):
            rest = np.arange(-1 - len(blank.landmarks) * (depth > 1), 0)
            for group in groups:
                used = np.append(group + channels * np.arange(depth)[:, None], rest)
                own = residual_weights(scatter[np.ix_(used, used)])
                weights[used[:, None], kind, group] = own[:, : len(group)]
        return weights.reshape(len(scatter), -1)

    whole, residuals = scatters.sum(axis=0), np.full((len(terms), len(depths) * channels), np.nan)
    for fold, scatter in zip(folds, scatters, strict=True):
        residuals[fold] = terms[fold] @ solved(whole - scatter)
    return solved(whole), residuals
