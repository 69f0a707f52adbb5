"""A source as batches of the rows that have not been judged."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.io.arriving import Parts, arriving
from samedyn.io.request import Request
from samedyn.io.streams import is_stream
from samedyn.io.text import Flow
from samedyn.monitor.batch import Batch, joined
from samedyn.monitor.bookmark import Bookmark, Overlap
from samedyn.monitor.model import Model
from samedyn.monitor.reading import Reading
from samedyn.monitor.tables import TableIntake
from samedyn.recording.table import Table
from samedyn.wording import monitor as words

_MOST_WAITING_VALUES = 2**24


class Feed:
    """`bookmark` lies after the batch that was given last. A batch may be empty.

    `last` is the row that an earlier watch judged last.
    """

    def __init__(
        self, model: Model, reading: Reading, request: Request, bookmark: str, last: Array
    ) -> None:
        self._model, self._reading, self._request, self._last = model, reading, request, last
        self.bookmark = Bookmark.parse(bookmark, last)
        window = request.selection.window
        if min(window.start or 0, window.stop or 0) < 0:
            raise InputError("A watch does not know where its source ends; count --rows from 0.")
        self._start, self._stop = window.start or 0, 2**62 if window.stop is None else window.stop

    def of(self, path: Path, follow: bool, will_go_on: bool) -> Iterator[Batch]:
        """Where the watch `will_go_on` later, a file's last line or row may be half written."""
        may_grow = will_go_on and not follow and not is_stream(path)
        for parts in arriving(path, self._request, follow=follow, may_grow=may_grow):
            count = yield from self._unjudged(parts, may_grow)
            if count >= self._stop:
                return

    def _unjudged(self, parts: Parts, may_grow: bool) -> Generator[Batch, None, int]:
        """Returns the rows that the source had. Rows wait until it is known which were judged."""
        earlier, own = self.bookmark, Bookmark()
        intake = TableIntake(
            self._model, self._reading, self._request, earlier.date_order, earlier.held
        )
        overlap: Overlap | None = Overlap(earlier, self._last)
        waiting: list[Batch] = []
        for table, flow in parts:
            table = table and _under(earlier.header, table)
            batch = intake.batch(table, Flow.PAUSE if may_grow and flow is Flow.END else flow)
            own.add((batch := batch.between(0, self._stop - own.rows)).rows)
            is_last, judged = flow is Flow.END or own.rows >= self._stop, 0
            if overlap and own.rows:
                waiting = _bounded([*waiting, batch] if len(batch.rows) else waiting)
                found = overlap.judged(batch.rows, flow is Flow.PAUSE, is_last)
                if found is None:
                    yield Batch(batch.rows[:0])
                    continue
                batch, judged = _after(joined(waiting), own.rows, found, earlier.rows)
                if found < earlier.rows and overlap.is_a_shorter_copy:
                    yield batch.between(0, 0)
                    break
                overlap, waiting = None, []
            if len(batch.rows):
                self._last = batch.rows[-1].copy()
            if own.rows:
                own.header = list(intake.header) if intake.header else None
                own.date_order, own.held, self.bookmark = intake.date_order, dict(intake.held), own
            first = own.rows - len(batch.rows)
            seen, cut = np.clip([judged - first, self._start - first], 0, len(batch.rows)).tolist()
            yield replace(
                batch.between(max(seen, cut), len(batch.rows)), skipped=max(0, cut - seen)
            )
            if is_last:
                break
        return own.rows


def _bounded(waiting: list[Batch]) -> list[Batch]:
    while sum(each.rows.size for each in waiting[1:]) > _MOST_WAITING_VALUES:
        waiting = waiting[1:]
    return waiting


def _after(batch: Batch, rows: int, judged: int, bookmarked: int) -> tuple[Batch, int]:
    """The last of that many `rows`, with a note on those that are skipped, and their count."""
    judged = max(judged, rows - len(batch.rows))
    # Going on in the same file is no news, and neither is what was said of it then.
    notes = (words.judged_before(judged),) * (judged != bookmarked) if judged else batch.notes
    return replace(batch, notes=notes), judged


def _under(header: list[str] | None, table: Table) -> Table:
    """A logger whose file was cut short goes on without a header."""
    if table.header or not header or len(table.columns) != len(header):
        return table
    return replace(table, header=header)
