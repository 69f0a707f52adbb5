"""Tasks on the rows of Dask arrays: each chunk is computed once, and only its sums come back."""

import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from typing import Any

import numpy as np

from samedyn.progress import listener
from samedyn.recording import Recording
from samedyn.recording.stored import Stored, is_dask
from samedyn.recording.views import source_of, with_source

Task = tuple[Any, ...]

_VALUES_PER_BATCH = 2**22  # some tenths of a second, beside which Dask's own cost is small


def dask_rows(argument: Any) -> Stored | None:
    source = source_of(argument) if isinstance(argument, Recording) else None
    return source if isinstance(source, Stored) and is_dask(source.base) else None


def in_one_graph(function: Callable[..., Any], tasks: Sequence[Task], label: str) -> Iterator[Any]:
    import dask

    starts: dict[int, Any] = {}

    def batch_of(task: Task) -> object:
        """Small chunks share a batch, and a large one has several."""
        if not (rows := dask_rows(task[0])):
            return id(task)
        if id(rows.base) not in starts:
            starts[id(rows.base)] = np.cumsum((0, *rows.base.chunks[0]))
        own, last = starts[id(rows.base)], rows.window[-1]
        chunk = own[np.searchsorted(own, last, side="right") - 1]
        most = _VALUES_PER_BATCH // len(task[0].channels)
        return id(rows.base), chunk // most, (last - chunk) // most

    calls = [_delayed(function, list(batch)) for _, batch in groupby(tasks, batch_of)]
    if report := listener.get():
        calls = _followed(calls, partial(report, label))
    return chain.from_iterable(map(pickle.loads, dask.compute(*calls)))


def _followed(calls: Sequence[Any], report: Callable[[int, int], None]) -> list[Any]:
    """The calls, once they have run. A local scheduler calls back, and a cluster gives futures."""
    import dask
    from dask.callbacks import Callback

    def after_a_task(key: Any, result: Any, graph: Any, state: Any, worker: Any) -> None:
        stages = "finished", "running", "ready", "waiting"
        report(len(state["finished"]), sum(len(state[stage]) for stage in stages))

    with Callback(posttask=after_a_task):
        started = list(dask.persist(*calls))
    distributed = sys.modules.get("distributed")
    if distributed and (futures := distributed.futures_of(started)):
        for done, future in enumerate(distributed.as_completed(futures), start=1):
            if future.status == "error":
                future.result()  # raises now, not after the rest of the work
            report(done, len(futures))
    return started


def _delayed(function: Callable[..., Any], batch: Sequence[Task]) -> Any:
    import dask

    sources = [rows for task in batch if (rows := dask_rows(task[0]))]
    if not sources:
        return dask.delayed(partial(run_batch, function, batch), name="samedyn")()
    start, stop = min(s.window.start for s in sources), max(s.window.stop for s in sources)
    shells = [
        (with_source(run, slice(rows.window.start - start, rows.window.stop - start)), *rest)
        for (run, *rest), rows in zip(batch, sources, strict=True)
    ]
    # Dask would fuse a whole array's graph by itself, and so compute a shared chunk twice.
    blocks = sources[0].base[start:stop].to_delayed(optimize_graph=False).tolist()
    return dask.delayed(partial(_on_blocks, function, shells), name="samedyn")(blocks)


def run_batch(function: Callable[..., Any], batch: Sequence[Task]) -> bytes:
    """The results, pickled as one: Dask would spend far longer on each small array by itself."""
    return pickle.dumps([function(*task) for task in batch])


def _on_blocks(function: Callable[..., Any], shells: Sequence[Task], blocks: list[Any]) -> bytes:
    """Each task's recording holds a slice of the joined `blocks` in place of its rows."""
    rows = _joined([_joined(own, 1) if isinstance(own, list) else own for own in blocks], 0)
    batch = [(with_source(run, rows[source_of(run)]), *rest) for run, *rest in shells]
    return run_batch(function, batch)


def _joined(parts: list[Any], axis: int) -> Any:
    join = np.ma.concatenate if any(map(np.ma.isMaskedArray, parts)) else np.concatenate
    return parts[0] if len(parts) == 1 else join(parts, axis)


def with_rows_held(run: Recording, start: int, stop: int) -> Recording:
    """The chunks of a Dask array that have those rows are computed once, and then kept."""
    if not (rows := dask_rows(run)):
        return run
    import dask.array as da

    ends, wanted = np.cumsum(rows.base.chunks[0]), rows.window[start:stop]
    first, last = np.searchsorted(ends, [wanted[0], wanted[-1]], side="right").tolist()
    spans = (0, first), (first, last + 1), (last + 1, len(ends))
    parts = [rows.base.blocks[a:b] for a, b in spans if a < b]
    parts[first > 0] = parts[first > 0].persist()
    return with_source(run, replace(rows, base=da.concatenate(parts)))
