"""From the rows of a reference to a model's units, predictor and gauges."""

from dataclasses import dataclass

import numpy as np

from samedyn.arguments import Array
from samedyn.embedding.scale import robust_scale
from samedyn.monitor.features import BEND, TICK, Moments, Source, Units
from samedyn.monitor.limits import Shown, fit_limits, for_powers, shares_of, with_rules
from samedyn.monitor.model import Gauge, rungs_of, sources_of, window_means, windows_of
from samedyn.monitor.prediction import Predictor
from samedyn.monitor.windows import BLOCKS, Ladder

_LEAST_WINDOWS, _LONGEST_WINDOW = 6, 4096
_SPECTRAL_WINDOWS = (16, 128, 1024)
_MOST_BINS = 2**13
_LONGER_REST = 3  # times the longest in the reference; a steady process rests for e-folds of it
# A short look at a machine in which something moves slowly has not seen how the rest wanders.
_WANDER, _SHORT_ROWS, _SLOW_WORTH = 3.3, 400, 40


@dataclass(frozen=True)
class Fitting:
    """`values` have their gaps as NaN, and a usual stretch between two has `run_rows`. Their
    slowest channel is `worth` that many independent rows. One false alarm is allowed in that many
    `references`."""

    values: Array
    run_rows: int
    worth: float
    references: float
    is_periodic: bool

    @property
    def rows(self) -> int:
        return int(np.isfinite(self.values[:, 0]).sum())

    @property
    def longest(self) -> int:
        """A window longer than a run would average out the differences between runs."""
        return max(BLOCKS * TICK, min(self.rows // _LEAST_WINDOWS, self.run_rows, _LONGEST_WINDOW))

    @property
    def spectra(self) -> tuple[int, ...]:
        widest = min(self.longest // BLOCKS, 2 * _MOST_BINS // self.values.shape[1])
        return tuple(window for window in _SPECTRAL_WINDOWS if window <= widest)

    def gauges(
        self, units: Units, predictor: Predictor, residuals: Array, spectra: tuple[int, ...]
    ) -> tuple[Gauge, ...]:
        sources = sources_of(units, predictor, spectra)
        lengths = [[n for n, _ in windows_of(own, 16) if n <= self.longest] for own in sources]
        shares = shares_of([source.layout for source in sources], list(map(len, lengths)))
        return tuple(
            self._gauge(*own, residuals) for own in zip(sources, lengths, shares, strict=True)
        )

    def _gauge(self, source: Source, lengths: list[int], shares: Array, residuals: Array) -> Gauge:
        kept = (len(self.values) - source.history) // source.block * source.block
        values = self.values[: source.history + kept]
        if isinstance(source, Moments):
            usual, series = _series(
                source, source.of_blocks(values, 0, np.nan, residuals[:kept]), lengths
            )
        else:
            usual, series = _series(source, source.of_blocks(values, 0, np.nan), lengths)
        wander = _WANDER * min(1, _SLOW_WORTH / self.worth) * min(1, _SHORT_ROWS / self.rows) ** 0.5
        alike = 1 if isinstance(source, Moments) else source.block
        shown = Shown(self.rows, lengths, series, _excess(values, source), alike, self.is_periodic)
        limits = fit_limits(shown, shares / self.references, wander)
        if not isinstance(source, Moments):
            return Gauge(usual, for_powers(limits))
        rules = np.array(lengths), _flatlines(values), _drifts(source.units, self.references)
        return Gauge(usual, with_rules(limits, source.layout, *rules))


def _series(source: Source, blocks: Array, lengths: list[int]) -> tuple[Array, list[Array]]:
    """The mean features, and those of all full windows of each length. Gaps are closed up."""
    blocks = blocks[np.isfinite(blocks).all(axis=1)]
    usual = blocks.mean(axis=0)
    ladder = Ladder.empty(rungs_of(source, len(lengths)), usual)
    return usual, [means[BLOCKS - 1 :] for means in window_means(source, ladder, blocks)]


def _excess(values: Array, source: Source) -> Array:
    """A channel that comes in bursts gives all its features a tail, even if none has shown it."""
    levels = np.arcsinh(source.units.scaled(values[np.isfinite(values[:, 0])]) / BEND)
    squares = (levels - levels.mean(axis=0)) ** 2
    excess = np.maximum((squares**2).mean(axis=0) / (3 * squares.mean(axis=0) ** 2 + 1e-300) - 1, 0)
    return np.append(excess, excess.mean())[source.layout.channels]


def _flatlines(values: Array) -> Array:
    """The rows from which on a channel that stands still is frozen."""
    moved = (np.flatnonzero(np.r_[True, own[1:] != own[:-1], True]) for own in values.T)
    longest = np.array([np.diff(own).max() for own in moved])
    return np.where(longest > 1, _LONGER_REST * (longest + 1), TICK)


def _drifts(units: Units, references: float) -> Array:
    """Twice as far as a trend would go, in bounded units. It covers one in each reference."""
    return units.is_drifting * np.arcsinh(2 * (1 + references))


def fit_units(values: Array, is_drifting: Array) -> Units:
    """A constant channel gets a scale on which any change is gross."""
    centre, scale = robust_scale(values[np.isfinite(values[:, 0])], of_a_constant=0)
    scale = np.where(scale > 0, scale, 1e-6 * np.where(centre != 0, np.abs(centre), 1))
    increments = np.diff(values / scale, axis=0)
    gain = 1 / np.maximum(np.nanstd(increments, axis=0), 1e-6)
    return Units(centre, scale, is_drifting, np.where(is_drifting, gain, 1))
