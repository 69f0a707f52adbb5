"""How each channel differs between two groups, aspect by aspect, with standard errors.

An aspect is measured on a group's sampled rows, in that group's own scale, so it does not
saturate. Regressing its influence function on the summed moments, as control variates, then
carries it over to all rows, and gives its noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from samedyn.arguments import Array
from samedyn.embedding.circle import about_own_mean
from samedyn.noise.contrast import Contrast
from samedyn.noise.model import fit_noise
from samedyn.noise.student import two_tailed_quantile, two_tails
from samedyn.summary.moments import LEVEL, SPREAD
from samedyn.summary.reference import CHANNELS
from samedyn.summary.row_sample import FARTHEST, RowSample
from samedyn.summary.summary import Summary


@dataclass(frozen=True)
class Aspects:
    """Arrays are (channels, aspects): level, spread, skew, tails, and for each delay the typical
    change over it, in deviations, and the skew of that change."""

    before: Array
    after: Array
    error: Array
    freedom: Array

    @property
    def pvalues(self) -> Array:
        return two_tails((self.after - self.before) / (self.error + 1e-150), self.freedom)

    @property
    def units(self) -> Array:
        """(channels, 2): what a change of level, and one of spread, is measured against."""
        first, second = self.before[:, SPREAD], self.after[:, SPREAD]
        first, second = np.where(first > 0, first, second), np.maximum(second, first / 100)
        return np.column_stack([first, np.sqrt(first * second)]) + 1e-150

    @property
    def sizes(self) -> Array:
        """(channels, 2): the change of level and of spread, in standard deviations."""
        return np.abs(self.after - self.before)[:, [LEVEL, SPREAD]] / self.units

    def size_bound(self, chance: float, direction: int) -> Array:
        """On both changes together, from above (1) or below (-1), wrong with about that chance."""
        reach = np.vectorize(two_tailed_quantile)(2 * chance, self.freedom[:, [LEVEL, SPREAD]])
        margin = reach * self.error[:, [LEVEL, SPREAD]] / self.units
        return np.hypot(*np.maximum(self.sizes + direction * margin, 0).T)


def compare_aspects(pair: Sequence[Summary], channels: Array, effective_size: Array) -> Aspects:
    """`effective_size` is (2, channels): how many independent rows each group's sample is worth."""
    contrast = Contrast(
        [each.coefficients(CHANNELS)[channels] for each in pair], np.array([1.0, -1.0])
    )
    values, noises, unexplained = [], [], []
    for summary, coefficients, share in zip(pair, contrast.parts, contrast.shares, strict=True):
        value, influence = _measured(summary, channels)
        sample = coefficients.sample.astype(float)
        scatter = sample.swapaxes(1, 2) @ sample
        ridge = 1e-6 * np.einsum("cii->c", scatter) + 1e-9
        scatter += ridge[:, None, None] * np.eye(sample.shape[2])
        slopes = np.linalg.solve(scatter, sample.swapaxes(1, 2) @ influence)
        missed = coefficients.mean - coefficients.sample_mean
        values.append(value + (missed[:, None] @ slopes)[:, 0])
        noises.append(share @ slopes)
        unexplained.append((influence - sample @ slopes).var(axis=1))

    def by_aspect(power: Array) -> Array:
        return power.swapaxes(1, 2).reshape(-1, power.shape[1])

    noise = fit_noise(by_aspect(np.sum(np.square(noises), axis=0)), contrast.runs, sources=1.5)
    variance = noise.variance(by_aspect(np.sum(noises, axis=0) ** 2)).reshape(len(channels), -1)
    variance += (np.array(unexplained) / effective_size[:, :, None]).sum(axis=0)
    return Aspects(values[0], values[1], np.sqrt(variance), noise.cosines.reshape(variance.shape))


def _with_own_arcs(summary: Summary) -> RowSample:
    """On the common arc, the part of a wide angle that crosses the cut would count backwards."""
    reference, sample = summary.reference, summary.sample
    if not reference.embedding.arcs:
        return sample
    stacked = sample.stacked.copy()
    for name, start, period in reference.embedding.arcs:
        at = reference.channels.index(name)
        stacked[..., at] = about_own_mean(stacked[..., at], start, period)
    return replace(sample, stacked=stacked)


def _measured(summary: Summary, channels: Array) -> tuple[Array, Array]:
    """Each aspect, and how much each sampled row adds to it: (channels, rows, aspects)."""
    sample = _with_own_arcs(summary)
    centre, scale = sample.centre[channels], sample.scale[channels]
    rows = (sample.stacked[:, :, channels] - centre) / np.where(scale > 0, scale, 1)
    rows = np.clip(rows, -FARTHEST, FARTHEST)
    mean, deviation = rows[:, 0].mean(axis=0), rows[:, 0].std(axis=0)
    z, *earlier = ((rows - mean) / (deviation + 1e-150)).swapaxes(0, 1)
    square, spread = z * z, scale * deviation
    skew, tails = (square * z).mean(axis=0), (square * square).mean(axis=0)
    values = [centre + scale * mean, spread, skew, tails]
    influence = [
        scale * deviation * z,
        spread * square / 2,
        square * (z - 1.5 * skew) - 3 * z,
        square * (square - 2 * tails) - 4 * skew * z,
    ]
    for before in earlier:
        change = z - before
        size = np.sqrt((change * change).mean(axis=0)) + 1e-9
        change /= size
        cube = change * change * change
        values += [size, cube.mean(axis=0)]
        influence += [
            size * (change * change - square) / 2,
            cube - 3 * change - 1.5 * values[-1] * change * change,
        ]
    centred = np.transpose(influence, (2, 1, 0))
    return np.transpose(values), centred - centred.mean(axis=1, keepdims=True)
