"""Everything that is read off the rows, in one sample and one pass."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np

from samedyn.arguments import Array
from samedyn.comparison.modes import Modes, slow_modes
from samedyn.comparison.rotation import Difference, differences
from samedyn.embedding import Embedding
from samedyn.embedding.features import ChannelMoments, Features, Nystrom
from samedyn.engine.blocks import Blocks, sweep
from samedyn.recording import Recording

SAMPLE_ROWS = 2048
JOINT, CHANNELS = 0, 1
_BLOCKS_PER_SIDE = 2048  # coarser blocks alias fast oscillations into the slow cosines
_LEAST_BLOCKS_PER_RUN = 64


@dataclass(frozen=True)
class Side:
    """One side's runs and what was read off them. `sample` is (rows, delays, channels)."""

    label: str
    runs: Sequence[Recording]
    sample: Array
    places: Array  # each sampled row's run, and rank in time
    blocks: Sequence[Blocks]
    maps: Sequence[Features]

    @property
    def rows(self) -> int:
        return sum(run.rows for run in self.blocks)

    @cached_property
    def low(self) -> Array:
        return np.min([run.low.min(axis=0) for run in self.blocks], axis=0)

    @cached_property
    def high(self) -> Array:
        return np.max([run.high.max(axis=0) for run in self.blocks], axis=0)

    @cached_property
    def joint(self) -> Modes:
        return self._modes(JOINT, self.sample[:512])

    @cached_property
    def channels(self) -> Modes:
        return self._modes(CHANNELS, self.sample)

    def _modes(self, index: int, sample: Array) -> Modes:
        features = self.maps[index]
        variance = features.coordinates(features.raw(sample)).var(axis=1).sum(axis=1)
        return slow_modes(self.blocks, index, features.bases, variance)

    def name_of(self, run: int) -> str:
        return self.label if len(self.runs) == 1 else f"{self.label} ({self.runs[run].name})"


@dataclass(frozen=True)
class Evidence:
    x: Side
    y: Side
    embedding: Embedding

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.x, self.y

    @property
    def names(self) -> tuple[str, ...]:
        return self.embedding.channels

    @cached_property
    def joint(self) -> list[Difference]:
        """One for each kernel; the first is the kernel of the distance."""
        return differences(self.x.joint, self.y.joint)

    @cached_property
    def channels(self) -> list[Difference]:
        return differences(self.x.channels, self.y.channels)


def gather(
    sides: Sequence[Sequence[Recording]],
    samples: Sequence[Array],
    places: Sequence[Array],
    embedding: Embedding,
) -> Evidence:
    maps = (Nystrom(embedding), ChannelMoments(pooled(samples)))
    counts = [count for runs in sides for count in block_counts(runs)]
    blocks = sweep([*sides[0], *sides[1]], maps, embedding.delays, counts)
    x = Side("A", sides[0], samples[0], places[0], blocks[: len(sides[0])], maps)
    y = Side("B", sides[1], samples[1], places[1], blocks[len(sides[0]) :], maps)
    return Evidence(x, y, embedding)


def block_counts(runs: Sequence[Recording]) -> list[int]:
    total = sum(map(len, runs))
    return [max(_LEAST_BLOCKS_PER_RUN, ceil(_BLOCKS_PER_SIDE * len(run) / total)) for run in runs]


def pooled(samples: Sequence[Array]) -> Array:
    """Rows of the two sides by turns, so that a long side does not set the ruler alone."""
    count = min(map(len, samples))
    both = np.stack([sample[:count] for sample in samples], axis=1)
    return both.reshape(2 * count, *both.shape[2:])
