"""Printing and progress. Text goes out as text: Rich never sees it as markup."""

import json
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from samedyn.engine.cluster import connected
from samedyn.phrases import printable
from samedyn.progress import showing_progress

EXIT_CODES = {"different": 1, "inconclusive": 3}
COLOURS = {"different": "red", "inconclusive": "yellow", "equivalent": "green"}
_LABEL_WIDTH = 10


def print_json(content: Any) -> None:
    print(json.dumps(content, indent=2, allow_nan=False), flush=True)


def print_headline(headline: str, rest: str = "", colour: str = "") -> None:
    headline, rest = printable(headline), printable(f" {rest}".rstrip())
    if sys.stdout.isatty():
        from rich.console import Console
        from rich.text import Text

        Console(highlight=False).print(Text.assemble((headline, f"bold {colour}"), rest))
    else:
        print(headline + rest, flush=True)


def print_verdict(verdict: str, reason: str) -> None:
    print_headline(f"{verdict.replace('_', ' ').capitalize()}.", reason, COLOURS.get(verdict, ""))
    print()


def print_facts(facts: Iterable[tuple[str, str]], notes: Iterable[str] = ()) -> None:
    """Wrapped on a terminal, and a line each in a pipe, where they may be searched."""
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    for label, text in [*facts, *(("Note", note) for note in notes)]:
        lines = textwrap.wrap(
            printable(text), max(width - _LABEL_WIDTH, 20), break_on_hyphens=False
        )
        print(label.ljust(_LABEL_WIDTH) + ("\n" + " " * _LABEL_WIDTH).join(lines), flush=True)


def print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        print(printable("  ".join(cells).rstrip()), flush=True)


@contextmanager
def working(scheduler: str | None = None) -> Iterator[None]:
    with connected(scheduler) if scheduler else nullcontext(), showing_progress():
        yield
