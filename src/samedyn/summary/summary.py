"""All that one pass reads off a group of runs. It is sliced and joined without reading again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import pairwise
from math import ceil
from typing import Any, TypeVar

import numpy as np

from samedyn.arguments import Array
from samedyn.engine.blocks import Blocks, sweep
from samedyn.engine.extremes import PEAK, TOTAL, Extremes
from samedyn.recording import Recording
from samedyn.summary.glance import Run, Sample
from samedyn.summary.modes import Modes, slow_modes, spectral_modes
from samedyn.summary.reference import CHANNELS, Reference

_BLOCKS_PER_GROUP = 2048  # coarser blocks alias fast oscillations into the slow cosines
_BLOCKS_PER_RUN = 64
_BLOCKS_OF_MANY_RUNS = 2**14
_KERNEL_SAMPLE_ROWS = 1024

Placed = TypeVar("Placed", Blocks, Sample)


@dataclass(frozen=True, eq=False)
class Summary:
    """Blocks and sampled rows name their run by its place in `runs`."""

    name: str
    reference: Reference
    runs: Sequence[Run]
    sample: Sample
    extremes: Blocks
    sums: dict[str, Blocks]
    _modes: dict[str, Modes] = field(default_factory=dict, init=False, repr=False)

    @property
    def rows(self) -> int:
        return self.extremes.rows

    @cached_property
    def low(self) -> Array:
        return -self.extremes.values[..., PEAK][..., 0].max(axis=0)

    @cached_property
    def high(self) -> Array:
        return self.extremes.values[..., PEAK][..., 1].max(axis=0)

    @property
    def totals(self) -> Blocks:
        """The sums of the channels as they are."""
        return self.extremes.holding(self.extremes.values[..., TOTAL])

    def modes(self, name: str) -> Modes:
        if name in self._modes:
            return self._modes[name]
        if features := self.reference.features.get(name):
            rows = self.sample.stacked[: None if name == CHANNELS else _KERNEL_SAMPLE_ROWS]
            return self._modes.setdefault(name, slow_modes(self.sums[name], features, rows))
        return self._modes.setdefault(name, spectral_modes(self.sums[name], self.rows))

    def between(self, run: int, start: int, stop: int) -> "Summary":
        """The blocks of one run that start within those rows."""

        def inside(runs: Array, rows: Array) -> Array:
            return (runs == run) & (start <= rows) & (rows < stop)

        return self._keeping(inside)

    def of_runs(self, runs: Sequence[int]) -> "Summary":
        return self._keeping(lambda own, _: np.isin(own, runs))

    def _keeping(self, is_kept: Callable[[Array, Array], Array]) -> "Summary":
        return replace(
            self,
            sample=self.sample[is_kept(self.sample.runs, self.sample.rows)],
            extremes=self.extremes[is_kept(self.extremes.runs, self.extremes.starts)],
            sums={name: own[is_kept(own.runs, own.starts)] for name, own in self.sums.items()},
        )


def summarise(
    reference: Reference, groups: dict[str, Sequence[Recording]], samples: Sequence[Sample]
) -> list[Summary]:
    """One pass over all rows of all `groups`."""
    extremes, *sums = sweep(
        [run for runs in groups.values() for run in runs],
        [Extremes(), *reference.reducers.values()],
        [count for runs in groups.values() for count in _block_counts(runs)],
    )

    def own(blocks: Blocks, first: int, stop: int) -> Blocks:
        kept = blocks[slice(*np.searchsorted(blocks.runs, [first, stop]))]
        return replace(kept, runs=kept.runs - first)

    spans = pairwise(np.cumsum([0, *map(len, groups.values())]))
    return [
        Summary(
            name,
            reference,
            [Run.of(run) for run in runs],
            sample,
            own(extremes, *span),
            {key: own(blocks, *span) for key, blocks in zip(reference.reducers, sums, strict=True)},
        )
        for (name, runs), sample, span in zip(groups.items(), samples, spans, strict=True)
    ]


def _block_counts(runs: Sequence[Recording]) -> list[int]:
    total, least = (
        sum(map(len, runs)),
        np.clip(_BLOCKS_OF_MANY_RUNS // len(runs), 4, _BLOCKS_PER_RUN),
    )
    return [max(least, ceil(_BLOCKS_PER_GROUP * len(run) / total)) for run in runs]


def join(name: str, parts: Sequence[Summary]) -> Summary:
    """One group with the runs of all `parts`."""
    offsets = np.cumsum([0, *(len(part.runs) for part in parts[:-1])])

    def joined(each: Sequence[Placed]) -> Placed:
        moved = [replace(own, runs=own.runs + at) for own, at in zip(each, offsets, strict=True)]
        columns: Any = ([getattr(own, key.name) for own in moved] for key in fields(each[0]))
        return type(each[0])(*map(np.concatenate, columns))

    # Each part gives sampled rows in proportion to its length, and they take turns.
    density = min(len(part.sample) / part.rows for part in parts)
    samples = [part.sample[: ceil(density * part.rows)] for part in parts]
    turns = np.concatenate([np.arange(len(sample)) / len(sample) for sample in samples])
    return Summary(
        name,
        parts[0].reference,
        [run for part in parts for run in part.runs],
        joined(samples)[np.argsort(turns, kind="stable")],
        joined([part.extremes for part in parts]),
        {key: joined([part.sums[key] for part in parts]) for key in parts[0].sums},
    )
