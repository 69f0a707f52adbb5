"""The one reader of text. A whole file is a stream that has ended.

How the table is written is found from its head, and stays so. Later lines are judged one by one,
or wait for those that decide, so the rows do not depend on where the bytes were cut.
"""

from collections.abc import Iterable
from dataclasses import replace
from enum import Enum, auto
from itertools import chain, pairwise

from samedyn.errors import InputError
from samedyn.io.decoding import Decoder, require_text
from samedyn.io.delimited import find_form, turned_if_wide
from samedyn.io.dialect import UnclearMark, decimal_in
from samedyn.io.instruments import Style, style_of
from samedyn.io.lines import SAMPLE_LINES, end_of_table, head_of, next_lines
from samedyn.io.quotes import one_row_a_line
from samedyn.io.request import Request
from samedyn.io.text_form import DROPOUT_ROWS, Skipped, TextForm
from samedyn.recording.table import Table, stacked

_LEAST_LIVE_ROWS = 5
_MOST_WAITING_CHARACTERS = 2**22


class Flow(Enum):
    """What follows the text that was just given."""

    MORE = auto()
    PAUSE = auto()  # nothing for now, so what has come must do for a decision
    END = auto()


class TextReader:
    """Where it `is_live`, a line that cannot be read is a missing row and not an error."""

    def __init__(
        self,
        name: str,
        suffix: str,
        request: Request,
        *,
        is_live: bool = False,
        dropout_rows: int = DROPOUT_ROWS,
    ) -> None:
        self._name, self._suffix, self._request = name, suffix, request
        self._is_live, self._dropout_rows = is_live, dropout_rows
        self._style = Style(name, "")
        self._form: TextForm | None = None
        self._described: Table | None = None
        self._waiting = ""  # below the head, each of its lines starts with a newline
        self._warm_up = 0
        self._skipped = Skipped(dropout_rows)

    @property
    def has_begun(self) -> bool:
        return self._form is not None

    def rows(self, lines: str, flow: Flow) -> Table | None:
        """The rows that these whole lines complete, if any."""
        if self._form is not None:
            lines = self._style.plain(lines)
        elif (below := self._below_the_header(self._waiting + lines, flow)) is not None:
            self._waiting, lines = "", below
        else:
            self._waiting += lines
            return None
        if not (body := self._decided(self._waiting + (lines and "\n" + lines[:-1]), flow)):
            return None
        assert self._form is not None
        table = self._form.table(body, self._skipped)
        if self._described is None:
            self._described = self._style.described(
                replace(self._form.blank, columns=table.columns)
            )
        table = replace(
            self._described, columns=table.columns, breaks=table.breaks, remarks=table.remarks
        )
        if count := min(table.rows, self._style.warm_up - self._warm_up):
            self._warm_up += count
            table = table.between(count, table.rows)
        return table if table.rows else None

    def whole(self, tables: Iterable[Table | None]) -> Table:
        """All that `rows` gave up to the end, with notes on what was skipped."""
        parts = [table for table in tables if table]
        if not parts or self._described is None:
            cause = "holds only warm-up; the sampler had not finished it"
            raise InputError(f"{self._name} {cause if self._warm_up else 'has no rows of data'}.")
        notes = [*self._described.notes, *self._skipped.notes(), *self._style.notes]
        self._described = None
        return replace(stacked(parts), notes=notes)

    def _below_the_header(self, text: str, flow: Flow) -> str | None:
        """Finds the form. None while more lines could tell it better."""
        head, is_full = head_of(text)
        is_final = is_full or flow is Flow.END
        if not is_final and flow is Flow.MORE:
            return None
        try:
            require_text(head, self._name)
            style, plain, form, start = self._form_of(head, text if flow is Flow.END else None)
        except InputError:
            if is_final or len(next_lines(head, 0, SAMPLE_LINES)[0]) == SAMPLE_LINES:
                raise
            return None
        below = plain.split("\n", start)[-1]
        if not is_final and len(next_lines(below, 0, _LEAST_LIVE_ROWS)[0]) < _LEAST_LIVE_ROWS:
            return None
        self._style, self._skipped.lines, self._skipped.empty = style, start, form.empty_above
        self._form = form.for_a_live_source() if self._is_live else form
        return below + style.plain(text[len(head) :])

    def _form_of(self, head: str, whole: str | None) -> tuple[Style, str, TextForm, int]:
        style = style_of(self._name, self._suffix, head)
        plain, request = style.first(head), self._request
        try:
            found = find_form(plain, self._name, replace(request, **style.options), whole)
        except InputError:
            if request.otherwise is None:
                raise
            found = find_form(plain, self._name, replace(request.otherwise, **style.options), whole)
        return style, plain, *found

    def _decided(self, text: str, flow: Flow) -> str:
        """The lines whose meaning no later one can change. The others wait."""
        form, is_last = self._form, flow is Flow.END
        assert form is not None
        text, unclosed, strays = one_row_a_line(text, form.delimiter, form.numbers, is_last)
        self._skipped.stray_quotes += [self._skipped.lines + at for at in strays]
        end, self._skipped.footer = end_of_table(text, form.delimiter, form.width)
        if flow is Flow.MORE and not self._is_live and end < form.least_stretch:
            end = 0
        if not form.is_mark_settled:
            is_due = flow is not Flow.MORE or end > _MOST_WAITING_CHARACTERS
            try:
                mark = decimal_in(text[:end], form.delimiter, form.decimal, self._name, is_due)
                self._form = replace(form, decimal=mark, is_mark_settled=True) if mark else form
            except UnclearMark:
                if is_due:
                    raise
                end = 0
        self._waiting = text[end:] + unclosed
        return text[:end]


def read_text(parts: Iterable[bytes], name: str, suffix: str, request: Request) -> Table:
    decoder, reader = Decoder(name, request.encoding, True), TextReader(name, suffix, request)
    if request.selection.transpose:
        return parse_text(decoder.lines(b"".join(parts), True), name, request, suffix)
    return reader.whole(
        reader.rows(decoder.lines(data or b"", then is None), Flow.MORE if then else Flow.END)
        for data, then in pairwise(chain(parts, [None]))
    )


def parse_text(
    text: str, name: str, request: Request, suffix: str = "", dropout_rows: int = DROPOUT_ROWS
) -> Table:
    if request.selection.transpose and (turned := turned_if_wide(text, request)):
        upright = replace(request, selection=replace(request.selection, transpose=False))
        return replace(parse_text(turned, name, upright), is_upright=True)
    reader = TextReader(name, suffix, request, dropout_rows=dropout_rows)
    return reader.whole([reader.rows(text, Flow.END)])
