"""Running independent tasks on a thread per core, or on Dask.

Tasks are cut by the size of the data alone and their results come back in order, so a sum
does not depend on who computed its parts.
"""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from threading import Lock
from typing import Any, TypeVar

from samedyn.engine.cluster import on_dask
from samedyn.errors import InputError
from samedyn.progress import counted

Result = TypeVar("Result")


def thread_count() -> int:
    setting = os.environ.get("SAMEDYN_THREADS")
    if setting is None:
        has_affinity = hasattr(os, "sched_getaffinity")
        return len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    if not setting.isdecimal() or int(setting) < 1:
        raise InputError(f"SAMEDYN_THREADS must be a positive whole number, not {setting!r}.")
    return int(setting)


class _Blas:
    """The limit is process-wide, so concurrent callers share one."""

    def __init__(self) -> None:
        from threadpoolctl import ThreadpoolController

        self.controller = ThreadpoolController()
        self.lock = Lock()
        self.users = 0
        self.limit: Any = None


_blas = cache(_Blas)


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Keeps our threads from oversubscribing the cores, and rounding the same on any machine."""
    blas = _blas()
    with blas.lock:
        if not blas.users:
            blas.limit = blas.controller.limit(limits=1, user_api="blas")
        blas.users += 1
    try:
        yield
    finally:
        with blas.lock:
            blas.users -= 1
            if not blas.users:
                blas.limit.restore_original_limits()


def run_tasks(
    function: Callable[..., Result],
    tasks: Sequence[tuple[Any, ...]],
    label: str,
    *,
    local: bool = False,
) -> Iterator[Result]:
    """`function(*task)` for each task, in order. `local` tasks are not worth sending anywhere."""
    with single_threaded_blas():
        results = None if local else on_dask(partial(_alone, function), tasks, label)
        yield from results or counted(_on_threads(function, tasks), label, len(tasks))


def _alone(function: Callable[..., Result], *task: Any) -> Result:
    with single_threaded_blas():
        return function(*task)


def _on_threads(
    function: Callable[..., Result], tasks: Sequence[tuple[Any, ...]]
) -> Iterator[Result]:
    threads = min(thread_count(), len(tasks))
    if threads <= 1:
        yield from (function(*task) for task in tasks)
        return
    # A short queue bounds the memory of waiting results, and lets Ctrl-C end the work soon.
    with ThreadPoolExecutor(threads) as pool:
        waiting: deque[Future[Result]] = deque()
        for task in tasks:
            waiting.append(pool.submit(function, *task))
            if len(waiting) > 3 * threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
