"""What the starting phase can do to a signal whose period is a whole number of rows.

Such a recording visits the same few phases for ever, so two recordings of one system can hold
different values, however long they are.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from math import remainder

import numpy as np

from samedyn.arguments import Array

_FRACTIONS = 8
_NARROWEST_FEATURE = 0.4  # of a standard deviation: the width of the narrow kernel
_BEYOND_NOISE = 4  # Derived: noise passes four times its amplitude once in 1e7
_LEAST_STEPS = 4
_DITHER = 0.6  # steps of noise, from which on rounding leaves no bias
_NEIGHBOURS = np.r_[-8:0, 1:9]


@dataclass(frozen=True)
class Cycle:
    """One channel's consecutive `values`, which go through `turns` cycles in `period` rows."""

    values: Array
    period: int
    turns: int

    @cached_property
    def _phases(self) -> Array:
        return np.arange(len(self.values)) * self.turns % self.period

    def _folded(self, values: Array, first: int = 0) -> Array:
        """The mean at each phase, of values that begin at row `first`."""
        members = np.eye(self.period)[self._phases[first:]]
        return (members / np.maximum(members.sum(axis=0), 1)).T @ values

    @cached_property
    def mean(self) -> Array:
        return self._folded(self.values)

    @cached_property
    def is_coarse(self) -> bool:
        """Whether neither noise nor features blur its steps from phase to phase, or its rounding.

        Only noise that changes from one cycle to the next counts, and not a wandering loudness.
        """
        noise = (self.values[self.period :] - self.values[: -self.period]).var() / 2
        blur = noise + _NARROWEST_FEATURE**2 * self.values.var()
        return bool(
            self.quantisation_step or ((self.mean - np.roll(self.mean, 1)) ** 2).max() > 1.5 * blur
        )

    @cached_property
    def quantisation_step(self) -> float:
        """The sensor's step, if no noise dithers it: each phase then keeps its rounding error."""
        gaps, noise = np.diff(np.unique(self.values)), (self.values - self.mean[self._phases]).std()
        if len(gaps) < _LEAST_STEPS:  # a switch, whose values are not rounded ones
            return 0.0
        if noise > 1e-9 * gaps.min():
            return float(gaps.min()) * bool(noise < _DITHER * gaps.min())
        return float(reduce(_common_step, gaps))

    def allowance(self, features: Callable[..., Array], *partners: "Cycle") -> Array:
        """How far the mean of each of `features(values)` could move with the starting phase.

        The values of `partners`, which keep step with this cycle, are passed after its own.
        """
        cycles = (self, *partners)
        shifts = zip(*(cycle.shifted() for cycle in cycles), strict=True)
        means = [features(*values).mean(axis=0) for values in shifts]
        as_seen = features(*(cycle.values for cycle in cycles))
        return np.maximum(np.ptp(means, axis=0), self._aliased(as_seen))

    def shifted(self) -> Iterator[Array]:
        """The values as they would be with the cycle begun a fraction of a step later."""
        harmonics = np.fft.rfft(self.mean)
        roundings = (
            np.random.default_rng(0).uniform(-1, 1, (_FRACTIONS, self.period))
            * self.quantisation_step
        )
        for fraction, rounding in zip(np.arange(_FRACTIONS) / _FRACTIONS, roundings, strict=True):
            turn = np.exp(2j * np.pi * fraction * np.arange(len(harmonics)) / self.period)
            change = np.fft.irfft(harmonics * turn, self.period) + rounding - self.mean
            yield self.values + self._loudness * change[self._phases]

    @cached_property
    def _loudness(self) -> Array:
        """For each row, that of its own cycle against the mean one, as far as it lasts."""
        cycles = np.arange(len(self.values)) // self.period
        shape = (self.mean - self.mean.mean())[self._phases]
        energy = self.period * self.mean.var() + 1e-300
        excess = np.bincount(cycles, shape * (self.values - self.mean[self._phases])) / energy
        lasting = (excess[1:] @ excess[:-1]) / (excess @ excess + 1e-300)
        return 1 + max(lasting, 0) * excess[cycles]

    @cached_property
    def folded_amplitude(self) -> float:
        """How far the starting phase could move any harmonic, through those too high to sample."""
        return float(self._aliased(self.values[:, None])[0])

    def _aliased(self, features: Array) -> Array:
        """An edge lies anywhere between two rows. The highest harmonics show what is at stake."""
        first = len(self.values) - len(features)
        cycle = self._folded(features, first)
        orders = np.arange(max(2, self.period // 4) + 1, self.period // 2 + 1)
        highest = np.abs(np.fft.rfft(cycle, axis=0))[orders] / self.period
        error = _noise_near(
            features - cycle[self._phases[first:]], orders * self.turns / self.period
        )
        return 2 * np.max(highest * (highest > _BEYOND_NOISE * error), axis=0, initial=0)


def _common_step(first: float, second: float) -> float:
    """By Euclid's algorithm."""
    while second > 1e-6 * first:
        first, second = second, abs(remainder(first, second))
    return first


def _noise_near(series: Array, frequencies: Array) -> Array:
    """(frequencies, columns): the amplitude that this noise gives a line by chance."""
    count = len(series)
    bins = np.round(frequencies * count).astype(int)[:, None] + _NEIGHBOURS
    amplitudes = np.abs(np.fft.fft(series, axis=0))[bins % count] / count
    return np.sqrt((amplitudes**2).mean(axis=1))
