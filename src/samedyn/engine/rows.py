"""Fetching rows: chosen ones, a stretch, or the mean and deviation of all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samedyn.arguments import Array
from samedyn.engine.dask_arrays import with_rows_held
from samedyn.engine.workers import run_tasks
from samedyn.recording import Recording
from samedyn.recording.views import piece, source_of

STRETCH_ROWS = 2**15
_CHUNK_VALUES = 2**18


def chunk_rows(run: Recording) -> int:
    return max(256, _CHUNK_VALUES // (len(run.channels) + 1))


def take(runs: Sequence[Recording], rows: Sequence[Array]) -> list[Array]:
    """The values of `rows[i]`, an index array of any shape, in `runs[i]`."""
    taken, tasks, targets = [], [], []
    for run, wanted in zip(runs, rows, strict=True):
        if not run._lazy:
            taken.append(_pick(run, wanted))
            continue
        flat = wanted.ravel()
        values = np.empty((flat.size, len(run.channels)))
        taken.append(values.reshape(*wanted.shape, len(run.channels)))
        order = np.argsort(flat, kind="stable")
        chunk = flat[order] // (8 * chunk_rows(run))
        for group in np.split(order, np.flatnonzero(np.diff(chunk)) + 1) if flat.size else []:
            first, last = flat[group[0]], flat[group[-1]]
            tasks.append((piece(run, first, last + 1), flat[group] - first))
            targets.append((values, group))
    for (values, group), part in zip(targets, run_tasks(_pick, tasks, "Sampling"), strict=True):
        values[group] = part
    return taken


def _pick(run: Recording, rows: Array) -> Array:
    source = source_of(run)
    if not isinstance(source, np.ndarray):
        return run.values[rows]
    try:
        picked = run._changed(_source=source[rows.ravel()]).values
    except ValueError:  # a bad value: read the stretch, so that the message has the right row
        return run.values[rows]
    return picked.reshape(*rows.shape, len(run.channels))


def draw_rows(
    runs: Sequence[Recording], count: int, delays: Sequence[int], rng: np.random.Generator
) -> Array:
    """At most `count` random rows with their delayed copies: (rows, delays, channels)."""
    return draw_placed_rows(runs, count, delays, rng)[0]


def draw_placed_rows(
    runs: Sequence[Recording], count: int, delays: Sequence[int], rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """The same, and each row's run and place in that run."""
    reach = max(delays)
    spans = [
        (index, start + reach, stop)
        for index, run in enumerate(runs)
        for start, stop in run.segments
        if stop - start > reach
    ]
    owner, first, stop = np.array(spans).T
    ends = np.cumsum(stop - first)
    drawn = np.sort(rng.choice(ends[-1], min(count, ends[-1]), replace=False))
    span = np.searchsorted(ends, drawn, side="right")
    rows = (stop[span] - (ends[span] - drawn))[:, None] - np.array(delays)
    used, firsts = np.unique(owner[span], return_index=True)
    parts = take([runs[index] for index in used], np.split(rows, firsts[1:]))
    order = rng.permutation(len(drawn))
    return np.concatenate(parts)[order], owner[span][order], rows[order, 0]


def stretch(run: Recording, most: int) -> Array:
    """Consecutive rows from the middle of the longest segment."""
    return piece(run, *_middle(run, most)).values


def with_stretch_held(run: Recording) -> Recording:
    """For a run whose `stretch` is about to be looked at several times."""
    return with_rows_held(run, *_middle(run, STRETCH_ROWS))


def _middle(run: Recording, most: int) -> tuple[int, int]:
    start, stop = max(run.segments, key=lambda segment: segment[1] - segment[0])
    start += max(0, stop - start - most) // 2
    return start, min(stop, start + most)


@dataclass(frozen=True)
class Overview:
    """Per channel, over all rows."""

    low: Array
    high: Array
    mean: Array
    deviation: Array


def overview(runs: Sequence[Recording]) -> Overview:
    tasks = [
        (piece(run, start, start + chunk_rows(run)),)
        for run in runs
        for start in range(0, len(run), chunk_rows(run))
    ]
    low, high, means, variances = np.stack(list(run_tasks(_overview, tasks, "Checking")), axis=1)
    counts = [len(chunk) for (chunk,) in tasks]
    mean = np.average(means, axis=0, weights=counts)
    variance = np.average(variances + (means - mean) ** 2, axis=0, weights=counts)
    return Overview(low.min(axis=0), high.max(axis=0), mean, np.sqrt(variance))


def _overview(run: Recording) -> Array:
    columns = np.ascontiguousarray(run.values.T)
    return np.array([columns.min(1), columns.max(1), columns.mean(1), columns.var(1)])


def constant_values(runs: Sequence[Recording]) -> Array:
    """The value of each channel that never changes in these runs, and NaN for the others."""
    glance = stretch(runs[0], 256)
    if (glance != glance[0]).any(axis=0).all():
        return np.full(glance.shape[1], np.nan)
    found = overview(runs)
    return np.where(found.low == found.high, found.low, np.nan)
