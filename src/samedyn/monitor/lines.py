"""Later lines of a text table as rows. A bad line is a missing row, and spoils no other."""

import re
from dataclasses import dataclass, replace

import numpy as np

from samedyn.errors import InputError
from samedyn.io.content import as_text
from samedyn.io.text_form import TextForm
from samedyn.monitor.intake import Batch, Columns, laid_out
from samedyn.monitor.recent import ELAPSED, KIND, SECONDS
from samedyn.wording import monitor as words


@dataclass(frozen=True)
class LineReader:
    """The rows begin at byte `start`, and `head` holds the bytes up to the end of the first few.

    Those few are the `context` of every chunk, so that one line reads as it would among many.
    Where they are all whole numbers, the decimal mark is open.
    """

    form: TextForm
    columns: Columns
    context: str
    head: bytes
    start: int
    is_mark_open: bool

    def batch(self, lines: bytes) -> Batch:
        if not lines.strip():
            return self._missing(0)
        try:
            return self._parsed(lines)
        except InputError:
            cut = lines.rfind(b"\n", 0, len(lines) // 2) + 1 or lines.find(b"\n") + 1
        if cut == len(lines):
            shown = lines.strip()[:60].decode(errors="replace")
            return replace(self._missing(1), notes=(words.bad_line(shown),))
        first, second = self.batch(lines[:cut]), self.batch(lines[cut:])
        return Batch(np.vstack([first.rows, second.rows]), notes=(*first.notes, *second.notes))

    def _parsed(self, lines: bytes) -> Batch:
        text = as_text(lines, self.form.name)
        if '"' in text and any(line.count('"') % 2 for line in text.split("\n")):
            raise InputError("A quote is left open.")
        form = self.form
        if self.is_mark_open and re.search(r"\d,\d", text):
            form = replace(form, dialect=replace(form.dialect, decimal=",", thousands=None))
        table = form.parse(self.context + text)
        # Where empty lines make a gap would depend on how they come.
        batch = self.columns.batch(replace(table, breaks=()))
        return batch.between(self.form.parse(self.context).rows, table.rows)

    def _missing(self, count: int) -> Batch:
        rows = laid_out(np.full((count, len(self.columns.signals)), np.nan))
        if self.columns.clock:  # its time is missing too, and not to be counted from the rate
            rows[:, KIND], rows[:, SECONDS] = ELAPSED, np.nan
        return Batch(rows)
