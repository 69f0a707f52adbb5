"""How long work tells whoever is listening how far it has come."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Item = TypeVar("Item")

_QUIET_SECONDS = 0.7

listener: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("listener", default=None)


def counted(items: Iterable[Item], label: str, total: int | None = None) -> Iterator[Item]:
    report = listener.get()
    total = len(items) if isinstance(items, Sized) else total
    for done, item in enumerate(items, start=1):
        yield item
        if report:
            report(label, done, total or done)


@contextmanager
def showing_progress() -> Iterator[None]:
    """A bar on a terminal or in a notebook, once the work has lasted long enough to need one."""
    if listener.get() or not ("ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())):
        yield
        return
    bars: list[Any] = []
    started = time.monotonic()

    def report(label: str, done: int, total: int) -> None:
        if not bars and time.monotonic() - started > _QUIET_SECONDS:
            bars.append(_started_bar())
        for bar in bars:
            bar.update(bar.task_ids[0], description=label, completed=done, total=total)

    token = listener.set(report)
    try:
        yield
    finally:
        listener.reset(token)
        for bar in bars:
            bar.stop()


def _started_bar() -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = TextColumn("{task.description}"), BarColumn(), TaskProgressColumn()
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    bar.add_task("")
    bar.start()
    return bar
