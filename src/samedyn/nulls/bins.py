"""The max-T test of thousands of single numbers at once, such as the bins of spectra."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samedyn.arguments import Array
from samedyn.noise.contrast import Contrast
from samedyn.noise.student import tail_neg_log_p
from samedyn.nulls.calibration import adjusted
from samedyn.nulls.permutation import Design
from samedyn.nulls.rotation import Rotations

_MOST_COSINES = 32
_MOST_VALUES = 2**20
_MOST_FITTED = 2048


@dataclass(frozen=True)
class Bins:
    """On one scale: `observed` is (channels, bins), and `largest` (channels, draws)."""

    observed: Array
    largest: Array


def rotate_bins(
    contrast: Contrast, allowance: Array, rotations: Rotations, doubts_the_shape: bool = False
) -> Bins:
    """Of a contrast with a group for each of (channels, bins), beyond each one's `allowance`.

    The rotations show how far the largest of so many related ratios goes by chance. An observed
    ratio that stands out is then held to the noise of its own bin, which may be slow. Where
    slow noise is common, as in residuals, a test that `doubts_the_shape` allows for more of it.
    """
    count = min(contrast.noise.shape[1], max(_MOST_COSINES, max(contrast.runs) - 1), rotations.most)
    effect, rows = contrast.effect[:, 0], contrast.noise[:, :count, 0]
    whole = np.column_stack([effect, rows]).reshape(*allowance.shape, -1)
    largest = tail_neg_log_p(_largest_ratios(whole, rotations), count)

    effect = np.maximum(np.abs(effect) - allowance.ravel(), 0) / np.sqrt(
        _imbalance(contrast, count)
    )
    observed = tail_neg_log_p(effect / np.sqrt((rows**2).mean(axis=1) + 1e-100), count)
    ordinary = np.log(len(effect))
    standing_out = np.flatnonzero(observed > ordinary)
    for at in range(0, len(standing_out), _MOST_FITTED):
        some = standing_out[at : at + _MOST_FITTED]
        observed[some] = np.clip(
            _own_neg_log_p(contrast[some], effect[some], doubts_the_shape), ordinary, observed[some]
        )
    observed = observed.reshape(allowance.shape)
    largest[:, 0] = observed.max(axis=1)
    return Bins(observed, largest)


def permute_bins(means: Array, design: Design, labels: Array) -> Bins:
    """Of the means of whole runs, (runs, channels, bins)."""
    observed, largest, step = [], [], 1 + 2 * _MOST_VALUES // len(labels)
    for bins in (means - means.mean(axis=0)).transpose(1, 2, 0)[..., None]:
        batches = (
            design.studentised(bins[at : at + step], labels) for at in range(0, len(bins), step)
        )
        firsts, tops = zip(*((own[:, 0].copy(), own.max(axis=0)) for own in batches), strict=True)
        observed.append(np.concatenate(firsts))
        largest.append(np.max(tops, axis=0))
    return Bins(np.array(observed), np.array(largest))


def by_channel(bins: Sequence[Bins]) -> Array:
    """(channels, draws): the largest of any."""
    return np.max([each.largest for each in bins], axis=0)


def pvalues_of(bins: Sequence[Bins]) -> list[Array]:
    """Each adjusted for all."""
    return [adjusted(each.observed, by_channel(bins).max(axis=0)) for each in bins]


def _largest_ratios(whole: Array, rotations: Rotations) -> Array:
    """(channels, draws): Student's largest ratio among (channels, bins, effect and noise)."""
    count = whole.shape[2] - 1
    unit = (whole / (np.linalg.norm(whole, axis=2, keepdims=True) + 1e-100)).astype(np.float32)
    turns, step = rotations.normals[: count + 1], 1 + _MOST_VALUES // len(rotations)
    lengths = np.zeros((len(unit), len(rotations)), np.float32)
    for own, longest in zip(unit, lengths, strict=True):
        for at in range(0, len(own), step):
            turned = own[at : at + step] @ turns
            np.maximum(longest, np.abs(turned, out=turned).max(axis=0), out=longest)
    share = np.minimum(lengths**2 / rotations.squared_lengths[count], 1 - 1e-6)
    return np.sqrt(count * share / (1 - share))


def _imbalance(contrast: Contrast, count: int) -> Array:
    """Under the null all parts move alike, so a short one is as noisy as a long one shows."""
    rows = np.array([part.rows for part in contrast.parts])
    own = np.array([(part.noise[:, :count, 0] ** 2).mean(axis=1) for part in contrast.parts])
    pooled = rows**2.0 @ own / rows.sum() * (contrast.weights**2 / rows).sum()
    return np.maximum(pooled / (contrast.weights**2 @ own + 1e-100), 1)


def _own_neg_log_p(contrast: Contrast, effect: Array, doubts_the_shape: bool) -> Array:
    """Against the slow spectrum of each bin's own noise: its typical shape, or all likely ones."""
    noise = contrast.model
    inflation = noise.inflation if doubts_the_shape else noise.typical[:, None]
    power = contrast.noise[:, : noise.used.shape[1], 0] ** 2 * noise.used / noise.cosines[:, None]
    ratios = effect[:, None] / np.sqrt((inflation @ power[..., None])[..., 0] + 1e-100)
    for count in np.unique(noise.cosines).tolist():
        ratios[noise.cosines == count] = tail_neg_log_p(ratios[noise.cosines == count], count)
    return np.log(ratios.shape[1]) - np.logaddexp.reduce(-ratios, axis=1)
