"""Where a text table's data starts, and what the lines above it call its columns."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from samedyn.io.dialect import NUMBER
from samedyn.recording.calendar import is_iso_moment
from samedyn.recording.cells import is_missing
from samedyn.recording.quantities import bare
from samedyn.recording.units import seconds_in

Row = Sequence[str]

_UNIT = re.compile(
    r"[(\[].*[)\]]|[-%1]|.*[°²³/^].*|[munpkMGµ]?(s|m|g|V|A|N|W|J|Pa|Hz|K|T|l|L|Nm|bar|rad|Ohm)|"
    r"deg|degC|C|F|rpm|psi|ppm|dB|a\.?u\.?|units?|counts?|[vV]olts?|[aA]mp(ere)?s?"
)


class Layout:
    """Judged from the first `rows` of a file and some from its `body`, split into cells."""

    def __init__(self, rows: Sequence[Row], body: Sequence[Row], has_header: bool | None) -> None:
        self.rows, self.has_header = rows, has_header
        self.width = Counter(map(len, body)).most_common(1)[0][0]
        columns = [
            [row[i] for row in body if i < len(row) and not is_missing(row[i])]
            for i in range(self.width)
        ]
        self._columns = columns
        self.filled = [i for i, cells in enumerate(columns) if cells]
        self.numeric = [i for i in self.filled if _most(columns[i], NUMBER.fullmatch)]
        others = (i for i in self.filled if i not in self.numeric)
        self._with_units = [i for i in others if _most(columns[i], lambda c: bare(c) != c)]
        self.numeric = sorted([*self.numeric, *self._with_units])
        self.dated = [i for i in self.filled if _most(columns[i], lambda cell: cell[0].isdigit())]
        self.is_whole = all(
            bare(cell).lstrip("-").isdecimal() for i in self.numeric for cell in columns[i]
        )
        looks = {i: set(map(_look, columns[i])) for i in self.dated if i not in self.numeric}
        self.stamps = {i: own for i, own in looks.items() if min(s.count("0") for s in own) > 1}
        self.is_a_table = bool(self.numeric or (self.stamps and self.width > 1))

    def holds_iso_moments(self, column: int) -> bool:
        return all(map(is_iso_moment, self._columns[column][:5]))

    def _is_stamped(self, row: Row) -> bool:
        """A row with its time is data, whatever stands for its values."""
        stamps = self.stamps.items()
        return len(row) >= self.width > 1 and any(_look(row[i]) in own for i, own in stamps)

    def _count(self, row: Row) -> tuple[int, int]:
        """Numbers, and words where numbers or dates belong."""
        cells = {
            i: bare(row[i]) if i in self._with_units else row[i]
            for i in {*self.numeric, *self.dated}
            if i < len(row) and not is_missing(row[i])
        }
        numbers = sum(bool(NUMBER.fullmatch(cells.get(i, ""))) for i in self.numeric)
        words = [
            i
            for i, cell in cells.items()
            if not (NUMBER.fullmatch(cell) or (i not in self.numeric and cell[0].isdigit()))
        ]
        # A word in the first column marks a header or a line of settings, whatever follows it.
        return numbers, len(words) + len(row) * (0 in words and len(row) > 1)

    def is_data(self, row: Row) -> bool:
        numbers, words = self._count(row)
        is_marked_missing = any(cell and is_missing(cell) for cell in row)
        return numbers > words or (
            not words
            and len(row) >= self.width
            and (is_marked_missing or self.dated != self.numeric)
        )

    def first_data_row(self) -> int | None:
        rows = zip(self.rows, [*self.rows[1:], *self.rows[-1:]], strict=True)
        starts = (self._is_full(pair[0]) or all(map(self._is_stamped, pair)) for pair in rows)
        first = next((i for i, is_start in enumerate(starts) if is_start), None)
        if first is None:
            return None
        # Rows between a header and the first clean one are data too, with gaps or stray words.
        index = first
        while index and self._could_be_data(self.rows[index - 1]):
            index -= 1
            row = self.rows[index]
            if (self.is_data(row) or self._is_stamped(row)) and first == index + 1:
                first = index
        return index if index and self.names_every_column(self.rows[index - 1]) else first

    def _is_full(self, row: Row) -> bool:
        if not self.numeric:
            return False
        is_filled = 2 * self._count(row)[0] >= len(self.numeric) and len(row) > self.numeric[-1]
        return is_filled and self.is_data(row) and not self._is_numbering(row)

    def _could_be_data(self, row: Row) -> bool:
        is_wide = len(row) >= self.width and not self._is_numbering(row)
        has_numbers = 2 * self._count(row)[0] >= len(self.numeric) > 0
        return is_wide and (self.is_data(row) or has_numbers or self._is_stamped(row))

    def _is_numbering(self, row: Row) -> bool:
        """0, 1, 2 ... above fractions: the header that pandas writes for unnamed columns."""
        cells = list(row[1:] if row and not row[0] else row)
        starts = (0,) if len(cells) < 3 else (0, 1)
        is_run = any(cells == [str(start + i) for i in range(len(cells))] for start in starts)
        return is_run and row is self.rows[0] and not self.is_whole and self.has_header is not False

    def names_every_column(self, row: Row) -> bool:
        return all(i < len(row) and row[i] for i in self.numeric if i or len(self.numeric) == 1)

    def header(self, above: Sequence[Row]) -> tuple[list[str] | None, list[str] | None, int]:
        """Names, units, and how many of the rows above the data they took."""
        rows = [self._padded(row) for row in above[-3:]]
        if (
            len(rows) == 3
            and self.width > 2
            and not any(rows[-1][1:])
            and all(map(self.names_every_column, rows[:2]))
        ):
            return _joined(rows[0], rows[1]), None, 3  # pandas gives the index's name a row
        if not rows or any(re.fullmatch(r"-?\d+[.,]\d+", cell) for cell in rows[-1][1:]):
            return None, None, 0  # a broken row of data is no header
        last, before = rows[-1], rows[-2] if len(rows) > 1 else []
        if (
            before
            and self.names_every_column(before)
            and _are_units(last)
            and not _are_units(before)
        ):
            names, _, used = self.header(above[:-1])
            return names, last, used + 1
        if not self.names_every_column(last) and sum(map(bool, last)) <= max(
            1, len(self.numeric) // 2
        ):
            return None, None, 0
        named = [name for name in last if name]
        if len(set(named)) < len(named) and any(before[1:]):
            names = _joined(before, last)
            # Above an index, the first column holds the names of the header rows themselves.
            is_index = [row[0] for row in self.rows[-2:]] == [
                str(len(self.rows) - len(above) - k) for k in (2, 1)
            ]
            return [""] * is_index + names[is_index:], None, 2
        return last, None, 1

    def _padded(self, row: Row) -> list[str]:
        # R leaves out the name of its column of row names.
        lacks_first = len(row) == self.width - 1 > 0 and self.width - 1 in self.filled and all(row)
        cells = [""] * (lacks_first and self._counts_rows()) + list(row)
        return cells + [""] * (self.width - len(cells))

    def _counts_rows(self) -> bool:
        return all(row[0].isdecimal() for row in self.rows[-3:]) or 0 not in self.numeric


def _most(cells: Sequence[str], test: Callable[[str], object]) -> bool:
    return sum(bool(test(cell)) for cell in cells) > len(cells) / 2


def _look(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


def is_unit(cell: str) -> bool:
    return bool(_UNIT.fullmatch(cell) or seconds_in(cell))


def _are_units(row: Row) -> bool:
    cells = [cell for cell in row if cell]
    return 2 * sum(map(is_unit, cells)) >= len(cells) > 0


def _joined(upper: Row, lower: Row) -> list[str]:
    """Two header rows as one; an empty upper cell continues the one to its left."""
    names, group = [], ""
    for top, bottom in zip(upper, lower, strict=False):
        group = top or group
        names.append("_".join(filter(None, (group, bottom))))
    return names
