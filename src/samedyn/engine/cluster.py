"""Running the engine's tasks on a Dask cluster. Dask loads only if the caller uses it."""

import pickle
import sys
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import uuid4

import numpy as np

from samedyn.engine.dask_arrays import Task, dask_rows, in_one_graph, run_batch
from samedyn.errors import InputError
from samedyn.progress import counted
from samedyn.recording import Recording
from samedyn.recording.stored import Columns, Stored
from samedyn.recording.views import source_of, with_source

_CONNECT_SECONDS = 3
_MESSAGES_PER_THREAD = 8
_MOST_TASKS, _MOST_TASKS_ON_FILES = 16, 128  # in a message; rows in memory travel with it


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


def on_dask(
    function: Callable[..., Any], tasks: Sequence[Task], label: str
) -> Iterator[Any] | None:
    """The results in order, or None where there is no Dask array and no active client."""
    if any(dask_rows(task[0]) for task in tasks):
        return in_one_graph(function, tasks, label)
    client = _active_client() if len(tasks) > 1 else None
    return (
        None if client is None else counted(_submitted(client, function, tasks), label, len(tasks))
    )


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


@dataclass(frozen=True)
class _Shared:
    """Stands in a task for an argument that travels once."""

    key: int


def _submitted(client: Any, function: Callable[..., Any], tasks: Sequence[Task]) -> Iterator[Any]:
    """A few messages at a time, so that rows in memory are never all in flight."""
    threads = max(1, sum(client.nthreads().values()))
    most = _MOST_TASKS_ON_FILES if all(_is_in_a_file(t[0]) for t in tasks) else _MOST_TASKS
    size = int(np.clip(len(tasks) // (_MESSAGES_PER_THREAD * threads), 1, most))

    def submit(call: Callable[..., Any], *arguments: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return client.submit(call, *arguments, key=f"samedyn-{uuid4().hex}")

    # Submitted rather than scattered, so that the scheduler can replace what a lost worker held.
    held = {key: submit(partial(_itself, value)) for key, value in _shared(tasks).items()}
    waiting: deque[Any] = deque()
    for start in range(0, len(tasks), size):
        batch = tasks[start : start + size]
        needed = {id(value): held[id(value)] for t in batch for value in t if id(value) in held}
        batch = [tuple(_Shared(id(v)) if id(v) in held else _portable(v) for v in t) for t in batch]
        # Inside `partial`, the tasks are spared Dask's search for futures.
        waiting.append(submit(partial(_with_shared, function, batch), needed))
        if len(waiting) > 4 * threads:
            yield from pickle.loads(waiting.popleft().result())
    while waiting:
        yield from pickle.loads(waiting.popleft().result())


def _shared(tasks: Sequence[Task]) -> dict[int, Any]:
    """The bulky arguments that several tasks have in common, by identity."""
    uses = Counter(id(value) for task in tasks for value in task)
    return {
        id(value): value
        for task in tasks
        for value in task
        if uses[id(value)] > 1 and isinstance(value, np.ndarray | tuple | list)
    }


def _with_shared(
    function: Callable[..., Any], batch: Sequence[Task], shared: dict[int, Any]
) -> Any:
    whole = [tuple(shared[v.key] if isinstance(v, _Shared) else v for v in task) for task in batch]
    return run_batch(function, whole)


def _is_in_a_file(value: Any) -> bool:
    source = source_of(value) if isinstance(value, Recording) else None
    return isinstance(source, Stored) and isinstance(source.base, Columns)


def _portable(value: Any) -> Any:
    """A file goes by its path, but an open HDF5 dataset cannot travel, so its rows do."""
    source = source_of(value) if isinstance(value, Recording) else None
    if isinstance(source, Stored) and not _is_in_a_file(value):
        return with_source(value, np.asarray(source))
    return value


def _itself(value: Any) -> Any:
    return value
