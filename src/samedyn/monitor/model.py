"""All that a monitor has learnt."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from samedyn.arguments import Array
from samedyn.monitor.features import TICK, Bins, Moments, Source, Units
from samedyn.monitor.limits import Limits
from samedyn.monitor.prediction import Predictor
from samedyn.monitor.windows import BLOCKS, Ladder

_LEAST_GAP_ROWS = 9


def gap_rows(lags: int) -> int:
    """Missing rows that stand for a gap: more than a prediction looks back."""
    return max(_LEAST_GAP_ROWS, lags + 1)


@dataclass(frozen=True, eq=False)
class Gauge:
    """One source's `usual` features, and its limits."""

    usual: Array
    limits: Limits

    @property
    def count(self) -> int:
        """Of its windows."""
        return len(self.limits.centre)


@dataclass(frozen=True, eq=False)
class Model:
    """The first gauge is that of the moments, and the others those of the `spectra`."""

    channels: tuple[str, ...]
    step: float | None
    clock: str | None
    units: Units
    deviation: Array
    predictor: Predictor
    spectra: tuple[int, ...]
    gauges: tuple[Gauge, ...]

    @cached_property
    def sources(self) -> list[Source]:
        return sources_of(self.units, self.predictor, self.spectra)

    @cached_property
    def moments(self) -> Moments:
        return Moments(self.units, self.predictor)

    @cached_property
    def spans(self) -> Array:
        """The ticks that each window reaches back, until it is next scored."""
        return np.array([self._reach(window) // TICK for window in self.windows])

    @cached_property
    def windows(self) -> list["Window"]:
        return [
            Window(index, place, *own)
            for index, (source, gauge) in enumerate(zip(self.sources, self.gauges, strict=True))
            for place, own in enumerate(windows_of(source, gauge.count))
        ]

    @cached_property
    def reach(self) -> int:
        """The rows that the longest window sees."""
        return max(map(self._reach, self.windows))

    def _reach(self, window: "Window") -> int:
        return window.rows + window.hop - TICK + self.sources[window.source].history


@dataclass(frozen=True)
class Window:
    """The one at `place` among those of a source: `rows` long, and scored every `hop` rows."""

    source: int
    place: int
    rows: int
    hop: int


def sources_of(units: Units, predictor: Predictor, spectra: Sequence[int]) -> list[Source]:
    return [Moments(units, predictor), *(Bins(units, window) for window in spectra)]


def windows_of(source: Source, count: int) -> list[tuple[int, int]]:
    """A single block of the moments is a window too, for gross faults."""
    hops = [source.block << rung for rung in range(count)]
    return ([(TICK, TICK)] * (source.block == TICK) + [(BLOCKS * hop, hop) for hop in hops])[:count]


def rungs_of(source: Source, windows: int) -> int:
    return windows - (source.block == TICK)


def window_means(source: Source, ladder: Ladder, blocks: Array) -> Iterator[Array]:
    for means in [blocks] * (source.block == TICK) + list(ladder.climb(blocks)):
        yield source.shaped(means)
