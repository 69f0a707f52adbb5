"""Running the engine's tasks on Dask. It is imported only where the caller already uses it."""

import sys
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from samedyn.errors import InputError
from samedyn.recording import Recording
from samedyn.recording.stored import Columns, Stored, is_dask
from samedyn.recording.views import source_of, with_source

Task = tuple[Any, ...]

_CONNECT_SECONDS = 3
_MOST_TASKS_PER_MESSAGE = 16


@contextmanager
def connected(address: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "A scheduler needs the 'distributed' extra. In your copy of samedyn, run: "
            'pip install ".[distributed]"'
        ) from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=3 * _CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(f"The Dask scheduler at {address} has no workers.") from None
        yield


def on_dask(function: Callable[..., Any], tasks: Sequence[Task]) -> Iterator[Any] | None:
    """The results in order, or None where there is no Dask array and no active client."""
    if any(_holds_dask_array(task[0]) for task in tasks):
        return _in_one_graph(function, tasks)
    client = _active_client() if len(tasks) > 1 else None
    return None if client is None else _submitted(client, function, tasks)


def _holds_dask_array(argument: Any) -> bool:
    return isinstance(argument, Recording) and is_dask(source_of(argument))


def _active_client() -> Any:
    if "distributed" not in sys.modules:
        return None
    from distributed import default_client
    from distributed.worker import thread_state

    try:
        # A worker that waited for other workers could wait for itself.
        client = None if hasattr(thread_state, "execution_state") else default_client()
    except ValueError:
        return None
    return client if client and client.status == "running" else None


def _in_one_graph(function: Callable[..., Any], tasks: Sequence[Task]) -> Iterator[Any]:
    """Each chunk of the array is computed once, where it lies, and only its sums come back."""
    import dask

    held = _shared(tasks, partial(dask.delayed, traverse=False))
    calls = []
    for run, *rest in tasks:
        shell = dask.delayed(with_source(run, None), traverse=False)
        arguments = [held.get(id(value), value) for value in rest]
        # Dask would fuse a whole array's graph by itself, and so compute a shared chunk twice.
        source = source_of(run)
        blocks = source.to_delayed(optimize_graph=False).tolist() if is_dask(source) else [source]
        calls.append(dask.delayed(_with_rows)(function, shell, blocks, *arguments))
    return iter(dask.compute(*calls, optimize_graph=False))


def _with_rows(
    function: Callable[..., Any], shell: Recording, blocks: list[Any], *rest: Any
) -> Any:
    rows = _joined([_joined(own, 1) if isinstance(own, list) else own for own in blocks], 0)
    return function(with_source(shell, rows), *rest)


def _joined(parts: list[Any], axis: int) -> Any:
    join = np.ma.concatenate if any(map(np.ma.isMaskedArray, parts)) else np.concatenate
    return parts[0] if len(parts) == 1 else join(parts, axis)


def _submitted(client: Any, function: Callable[..., Any], tasks: Sequence[Task]) -> Iterator[Any]:
    """A few messages at a time, so that rows in memory are never all in flight."""
    threads = max(1, sum(client.nthreads().values()))
    size = int(np.clip(len(tasks) // (16 * threads), 1, _MOST_TASKS_PER_MESSAGE))

    def submit(*call: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return client.submit(*call, pure=False)

    # Submitted rather than scattered, so that the scheduler can replace what a lost worker held.
    held = _shared(tasks, lambda value: submit(_itself, value))
    waiting: deque[Any] = deque()
    for start in range(0, len(tasks), size):
        group = [
            [held[id(value)] if id(value) in held else _portable(value) for value in task]
            for task in tasks[start : start + size]
        ]
        waiting.append(submit(_run_group, function, group))
        if len(waiting) > 4 * threads:
            yield from waiting.popleft().result()
    while waiting:
        yield from waiting.popleft().result()


def _shared(tasks: Sequence[Task], hold: Callable[[Any], Any]) -> dict[int, Any]:
    """The bulky arguments that several tasks have in common, by identity."""
    values = {id(value): value for task in tasks for value in task}
    uses = Counter(id(value) for task in tasks for value in task)
    bulky = (np.ndarray, tuple, list)
    return {
        key: hold(value)
        for key, value in values.items()
        if uses[key] > 1 and isinstance(value, bulky)
    }


def _portable(value: Any) -> Any:
    """A file goes by its path, but an open HDF5 dataset cannot travel, so its rows do."""
    source = source_of(value) if isinstance(value, Recording) else None
    if isinstance(source, Stored) and not isinstance(source.base, Columns):
        return with_source(value, np.asarray(source))
    return value


def _itself(value: Any) -> Any:
    return value


def _run_group(function: Callable[..., Any], group: Sequence[Task]) -> list[Any]:
    return [function(*task) for task in group]


def with_rows_held(run: Recording, start: int, stop: int) -> Recording:
    """The chunks of a Dask array that have those rows are computed once, and then kept."""
    source = source_of(run)
    if not is_dask(source):
        return run
    import dask.array as da

    ends = np.cumsum(source.chunks[0])
    first, last = np.searchsorted(ends, [start, stop - 1], side="right").tolist()
    parts = [
        source.blocks[a:b]
        for a, b in ((0, first), (first, last + 1), (last + 1, len(ends)))
        if a < b
    ]
    parts[first > 0] = parts[first > 0].persist()
    return with_source(run, da.concatenate(parts))
