"""One pass over recordings: sums of features in consecutive blocks of rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from math import ceil
from typing import Protocol

import numpy as np

from samedyn.arguments import Array
from samedyn.engine.rows import chunk_rows
from samedyn.engine.tiles import TILE_VALUES
from samedyn.engine.workers import run_tasks
from samedyn.recording import Recording
from samedyn.recording.views import piece

_CELL_ROWS = 512  # float32 adds no more values than this; float64 takes over from there


class FeatureMap(Protocol):
    @property
    def size(self) -> int: ...

    def prepare(self, stacked: Array) -> Array:
        """From (delays, channels, rows) to an array with the rows last."""

    def evaluate(self, prepared: Array, scratch: Array | None = None) -> Array:
        """From a slice of prepared rows to (size, rows), perhaps in the flat array `scratch`."""


@dataclass(frozen=True)
class Blocks:
    """One run in blocks, none of which crosses a gap. Arrays have the blocks first."""

    starts: Array
    counts: Array
    low: Array
    high: Array
    sums: tuple[Array, ...]  # one for each feature map

    @property
    def rows(self) -> int:
        return int(self.counts.sum())


def sweep(
    runs: Sequence[Recording],
    maps: Sequence[FeatureMap],
    delays: Sequence[int],
    blocks: Sequence[int],
) -> list[Blocks]:
    """Sums each of `maps` over about `blocks[i]` blocks of `runs[i]`."""
    reach = max(delays)
    tasks, places = [], []
    for index, (run, count) in enumerate(zip(runs, blocks, strict=True)):
        size = _block_rows(len(run), count, chunk_rows(run))
        chunk = size * max(1, chunk_rows(run) // size)
        for start, stop in run.segments:
            for first in range(start + reach, stop, chunk):
                tasks.append(
                    (piece(run, first - reach, min(first + chunk, stop)), maps, delays, size)
                )
                places.append((index, first))
    parts: list[list[tuple[Array, ...]]] = [[] for _ in runs]
    results = run_tasks(_sum_chunk, tasks, "Embedding")
    for (index, first), (starts, *rest) in zip(places, results, strict=True):
        parts[index].append((first + starts, *rest))
    joined = [[np.concatenate(column) for column in zip(*part, strict=True)] for part in parts]
    return [
        Blocks(starts, counts, low, high, tuple(sums))
        for starts, counts, low, high, *sums in joined
    ]


def _block_rows(rows: int, blocks: int, most: int) -> int:
    size = min(ceil(rows / blocks), max(most, 32 * _CELL_ROWS))
    return size if size <= _CELL_ROWS else _CELL_ROWS * ceil(size / _CELL_ROWS)


def _sum_chunk(
    run: Recording, maps: Sequence[FeatureMap], delays: Sequence[int], size: int
) -> tuple[Array, ...]:
    columns = np.ascontiguousarray(run.values.T)
    reach, end = max(delays), columns.shape[1]
    shifted = [columns[:, reach - delay : end - delay] for delay in delays]
    stacked = np.stack(shifted) if reach else columns[None]
    starts = np.arange(0, end - reach, size)
    return (
        starts,
        np.diff(starts, append=end - reach),
        np.minimum.reduceat(stacked[0], starts, axis=1).T,
        np.maximum.reduceat(stacked[0], starts, axis=1).T,
        *(_block_sums(features, features.prepare(stacked), size) for features in maps),
    )


def _block_sums(features: FeatureMap, prepared: Array, size: int) -> Array:
    rows, cell = prepared.shape[-1], min(size, _CELL_ROWS)
    whole = rows - rows % cell
    step = cell * max(1, TILE_VALUES // (features.size * cell))
    ones = np.ones(cell, np.float32)
    scratch = np.empty(features.size * step, prepared.dtype)
    cells = np.empty((ceil(rows / cell), features.size))
    for start in range(0, whole, step):
        stop = min(start + step, whole)
        values = features.evaluate(prepared[..., start:stop], scratch)
        if cell > 3:
            sums = (values.reshape(-1, cell) @ ones).reshape(features.size, -1)
        else:  # a matrix product does not pay on so few columns
            sums = reduce(np.add, (values[:, offset::cell] for offset in range(cell)))
        cells[start // cell : stop // cell] = sums.T
    if whole < rows:
        cells[-1] = features.evaluate(prepared[..., whole:]).sum(axis=1, dtype=float)
    return cells if size == cell else np.add.reduceat(cells, range(0, len(cells), size // cell))
