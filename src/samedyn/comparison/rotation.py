"""The rotation test: the difference of two means, against the slow cosines of that difference."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from samedyn.arguments import Array
from samedyn.comparison.calibration import strongest, surprise
from samedyn.comparison.modes import Modes
from samedyn.comparison.spectrum import MOST_COSINES, Spectrum, dimension, fit_spectrum

_LOPSIDED = 5
_QUIETEST = 0.25
_FEW_COSINES = 16
_PLAIN_FALL = 1.4
KERNEL_RIDGE = 0.002
CHANNEL_RIDGE = 0.02
_HEAD_START_OF_THE_LEVEL = np.log(2)  # the commonest change gets twice the share of alpha


class Rotations:
    """Random directions, shared by all statistics. The first is the observed one."""

    def __init__(self, draws: int, rng: np.random.Generator) -> None:
        self.normals = rng.standard_normal((draws + 1, MOST_COSINES + 1), dtype=np.float32)
        self.normals[0] = np.eye(MOST_COSINES + 1)[0]
        self.squared_lengths = np.cumsum(self.normals**2, axis=1)
        self.uniforms = rng.random(draws + 1)

    def surprises(self, gram: Array, inflation: Array) -> Array:
        """The surprise of u' gram u over unit vectors u, with each cosine's variance inflated."""
        size = len(gram)
        u = self.normals[:, :size].copy()
        u[:, 1:] *= np.sqrt(inflation)
        unit_gram = (gram / (np.trace(gram) + 1e-300)).astype(np.float32)
        forms = np.einsum("ij,ij->i", u @ unit_gram, u) / self.squared_lengths[:, size - 1]
        return surprise(forms.astype(float))


@dataclass(frozen=True)
class Difference:
    """One group of features: how the sides' means differ, and the noise in that."""

    mean: Array
    sides: Array  # (side, mode, coordinate)
    runs: tuple[int, int]
    lengths: tuple[int, int]

    def coordinate(self, index: int) -> "Difference":
        return Difference(self.mean[[index]], self.sides[:, :, [index]], self.runs, self.lengths)

    @cached_property
    def level(self) -> "Difference":
        """For a channel, the first of its moments."""
        return self.coordinate(0)

    @cached_property
    def noise(self) -> Array:
        # A minus sign: what leaks from a tone into both sides' cosines cancels as in the means.
        return self.sides[0] - self.sides[1]

    @cached_property
    def _slow_power(self) -> Array:
        return (self.sides[:, :12] ** 2).sum(axis=(1, 2)) + 1e-150

    @property
    def is_lopsided(self) -> bool:
        return bool(self._slow_power.max() > _LOPSIDED * self._slow_power.min())

    @cached_property
    def spectrum(self) -> Spectrum:
        sides = self._slow_power.sum() ** 2 / (self._slow_power**2).sum()
        power, least = (self.sides**2).sum(axis=(0, 2)), 3 if self.is_lopsided else 5
        if max(self.runs) == 1 and max(self.lengths) >= 3 * min(self.lengths):
            power, sides = self._with_help_from_the_long_side(power, sides)
        return fit_spectrum(power, dimension(self.noise[:12]), sides, self.runs, least)

    def _with_help_from_the_long_side(self, power: Array, sides: float) -> tuple[Array, float]:
        """The short side's few slow cosines say little of their shape, and the long one has many.

        They are blended in at the same frequencies, the more the larger their power.
        """
        times = round(max(self.lengths) / min(self.lengths))
        count = len(power) // times
        if count < 4:
            return power, sides
        long = (self.sides[int(np.argmax(self.lengths)), : count * times] ** 2).sum(axis=1)
        matched, own = long.reshape(count, times).sum(axis=1) + 1e-300, power[:count] + 1e-300
        if matched.mean() < own.mean() / 3:  # a faster system says nothing of a slower one
            return power, sides
        share = min(0.75, matched.mean() / (matched.mean() + own.mean() / 3))
        blended = (1 - share) * own + share * matched * own.mean() / matched.mean()
        return np.append(blended, power[count:]), max(sides, min(2, 1 / (1 - share)))

    @property
    def rows(self) -> Array:
        return np.vstack([self.mean, self.noise[: self.spectrum.cosines]])


def differences(x: Modes, y: Modes) -> list[Difference]:
    count = min(x.noise.shape[1], y.noise.shape[1])
    sides = np.stack([x.noise[:, :count], y.noise[:, :count]], axis=1)
    pairs = zip(x.mean - y.mean, sides, strict=True)
    return [Difference(mean, noise, (x.runs, y.runs), (x.rows, y.rows)) for mean, noise in pairs]


def slowest_level(channels: Sequence[Difference]) -> Spectrum | None:
    """The spectrum of the channel with the slowest level, if it is plainly slow.

    Among the many fast directions of a kernel's features, one slow one is easy to overlook.
    """
    spectra = [channel.level.spectrum for channel in channels]
    slow = [s for s in spectra if s.cosines <= _FEW_COSINES and s.typical[-1] > _PLAIN_FALL]
    return min(slow, key=lambda s: (s.cosines, -s.typical[-1]), default=None)


def kernel_surprises(
    difference: Difference, rotations: Rotations, pace: Spectrum | None, independent_noise: float
) -> list[Array]:
    """Of the plain MMD and, where that is safe, of the MMD against its own noise.

    The means of pure tones hardly fluctuate, yet a kernel's harmonics can beat more slowly than
    any cosine. So the noise is never taken to be far below that of independent rows.
    """
    noise = (difference.rows[1:] ** 2).sum(axis=1).mean()
    if 0 < noise < _QUIETEST * independent_noise:
        rows = difference.rows
        inflation = min(_QUIETEST * independent_noise / noise, 1e12)
        return [rotations.surprises(rows @ rows.T, np.full(1, inflation))]
    whitened = _whitened_surprises(difference, rotations, KERNEL_RIDGE, pace)
    return [_plain_surprises(difference, rotations, pace), *whitened]


def channel_surprises(difference: Difference, rotations: Rotations) -> Array:
    """For one channel: of its level, its spread, and all its moments together."""
    pace = slowest_level([difference])
    whitened = _whitened_surprises(difference, rotations, CHANNEL_RIDGE, pace)
    if not whitened:
        return _plain_surprises(difference, rotations, pace)
    level = _plain_surprises(difference.level, rotations) + _HEAD_START_OF_THE_LEVEL
    spread = _plain_surprises(difference.coordinate(1), rotations)
    return surprise(strongest([level, spread, *whitened]))


def _inflation(uniforms: Array, *spectra: Spectrum | None) -> Array:
    """Draws under the most cautious of `spectra`, for the cosines that all of them allow."""
    draws = [spectrum.draw(uniforms) for spectrum in spectra if spectrum]
    used = min(each.shape[1] for each in draws)
    return reduce(np.maximum, [each[:, :used] for each in draws])


def _plain_surprises(
    difference: Difference, rotations: Rotations, pace: Spectrum | None = None
) -> Array:
    inflation = _inflation(rotations.uniforms, difference.spectrum, pace)
    rows = difference.rows[: inflation.shape[1] + 1]
    return rotations.surprises(rows @ rows.T, inflation)


def _whitened_surprises(
    difference: Difference, rotations: Rotations, ridge: float, pace: Spectrum | None
) -> list[Array]:
    used = min(spectrum.cosines for spectrum in (difference.spectrum, pace) if spectrum)
    rows = difference.rows[: used + 1]
    following = difference.noise[used : used + max(16, 2 * used)]
    # Where one side has nearly all the noise, its skew would pass for signal.
    if difference.is_lopsided or len(following) < 8 or not following.any():
        return []
    gram = whitened_gram(np.vstack([rows, following]), following, ridge)
    # Whitening can bring out a faint slow direction that the plain spectrum hides. The cosines
    # that did the whitening join its spectrum as if each had been left out.
    power = np.diag(gram)[1:].copy()
    power[used:] /= 1 - power[used:]
    own = replace(fit_spectrum(power, dimension(rows[1:13]), runs=difference.runs), cosines=used)
    inflation = np.maximum(
        _inflation(rotations.uniforms, own, pace), difference.spectrum.typical[:used]
    )
    return [rotations.surprises(gram[: used + 1, : used + 1], inflation)]


def whitened_gram(rows: Array, noise: Array, ridge: float) -> Array:
    """rows (S + ridge tr(S) I)^-1 rows', with S the scatter of `noise`."""
    scatter = noise.T @ noise
    scatter += (ridge * np.trace(scatter) + 1e-300) * np.eye(len(scatter))
    return rows @ np.linalg.solve(scatter, rows.T)
