"""How long work tells whoever is listening how far it has come."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

listener: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("listener", default=None)


def counted(items: Iterable[Item], label: str, total: int | None = None) -> Iterator[Item]:
    report = listener.get()
    total = len(items) if isinstance(items, Sized) else total
    for done, item in enumerate(items, start=1):
        yield item
        if report:
            report(label, done, total or done)
