"""A first look at a group of runs: rows drawn at random, and one unbroken stretch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from samedyn.arguments import Array
from samedyn.embedding.scale import robust_scale, tamed
from samedyn.engine.rows import draw_placed_rows
from samedyn.recording import Recording
from samedyn.recording.timeline import Timeline
from samedyn.recording.views import timeline

SAMPLE_ROWS = 2048
FARTHEST = 5  # scales from the centre: enough to leave a Gaussian as it is


@dataclass(frozen=True)
class Run:
    """What is kept of a recording, so that its rows can be let go."""

    name: str
    rows: int
    timeline: Timeline

    @classmethod
    def of(cls, recording: Recording) -> "Run":
        return cls(recording.name, len(recording), timeline(recording))


@dataclass(frozen=True)
class Sample:
    """Rows in random order. `stacked` is (rows, delays, channels); `runs` and `rows` place them."""

    stacked: Array
    runs: Array
    rows: Array

    def __post_init__(self) -> None:
        # NumPy reduces a few long columns ten times faster when each lies in one piece.
        object.__setattr__(self, "stacked", np.asfortranarray(self.stacked))

    @classmethod
    def draw(
        cls, runs: Sequence[Recording], delays: Sequence[int], rng: np.random.Generator
    ) -> "Sample":
        return cls(*draw_placed_rows(runs, SAMPLE_ROWS, delays, rng))

    def __getitem__(self, kept: Array | slice) -> "Sample":
        return Sample(self.stacked[kept], self.runs[kept], self.rows[kept])

    def __len__(self) -> int:
        return len(self.rows)

    def only(self, channels: Array) -> "Sample":
        return replace(self, stacked=self.stacked[:, :, channels])

    @property
    def values(self) -> Array:
        return self.stacked[:, 0]

    @cached_property
    def time_order(self) -> Array:
        return np.lexsort((self.rows, self.runs))

    @cached_property
    def _robust(self) -> tuple[Array, Array]:
        return robust_scale(self.values, of_a_constant=0.0)

    @property
    def centre(self) -> Array:
        return self._robust[0]

    @property
    def scale(self) -> Array:
        """A standard deviation that wild values do not sway; 0 for a constant."""
        return self._robust[1]

    @cached_property
    def deviation(self) -> Array:
        """The standard deviation, with values far beyond the bulk drawn in."""
        reach = FARTHEST * self.scale
        return np.clip(self.values - self.centre, -reach, reach).std(axis=0)

    @cached_property
    def tamed(self) -> Array:
        return tamed(self.values)

    @cached_property
    def grain(self) -> Array:
        """The widest step between neighbouring values: that of a coarse sensor, or of counts."""
        return np.diff(np.sort(self.tamed, axis=0), axis=0).max(axis=0, initial=0)


def by_turns(samples: Sequence[Sample]) -> Array:
    """As many rows of each sample, so that a long group does not set the ruler alone."""
    count = min(map(len, samples))
    rows = np.stack([sample.stacked[:count] for sample in samples], axis=1)
    return np.asfortranarray(rows.reshape(-1, *rows.shape[2:]))
