"""Quotes that a line leaves open: a line break within a cell, or an inch mark."""

import re
from statistics import median

import numpy as np

from samedyn.io.dialect import NUMBER, SPACES, split
from samedyn.io.lines import COMMENT
from samedyn.phrases import listing

LINE_BREAK = "\N{LINE SEPARATOR}"  # stands for a line break within a cell

_MOST_LINES_IN_A_ROW = 200


def one_row_a_line(text: str, delimiter: str, typical: list[str]) -> tuple[str, list[str]]:
    """The text with every quoted cell on one line, and notes. No row becomes part of a cell."""
    if '"' not in text or not (odd := _lines_with_odd_quotes(text)):
        return text, []
    lines, stray, done = text.split("\n"), [], -1
    usual = median(_count_numbers(line, delimiter) for line in typical)
    mark = r"\s" if delimiter == SPACES else re.escape(delimiter)
    cell = rf'(?: *"(?:[^"]|"")*+"|(?! *")|(?="[^"]*+"))[^{mark}]*+'
    opening = re.compile(rf'((?:{cell}{mark})*+ *)"(?:[^"]|"")*+$')
    for first, last in zip(odd, [*odd[1:], None], strict=True):
        if first <= done or re.match(COMMENT, lines[first]):
            continue
        if not (match := opening.match(lines[first])):
            continue
        span = lines[first : last + 1] if last and last - first < _MOST_LINES_IN_A_ROW else []
        rows = sum(_count_numbers(line, delimiter) >= max(1, usual / 2) for line in span)
        if last and span and rows < 2:
            lines[first : last + 1] = [LINE_BREAK.join(span), *["\0"] * (last - first)]
            done = last
        else:
            lines[first] = match[1] + "\N{DOUBLE PRIME}" + lines[first][match.end(1) + 1 :]
            stray.append(first + 1)
    note = f"The open quote in line {listing(stray, 4)} was taken as text."
    return "\n".join(line for line in lines if line != "\0"), [note] * bool(stray)


def _lines_with_odd_quotes(text: str) -> list[int]:
    codes = np.frombuffer(text.encode(errors="replace"), np.uint8)
    marks = codes[(codes == ord('"')) | (codes == ord("\n"))]
    ends = np.flatnonzero(marks == ord("\n"))
    return np.flatnonzero(np.diff(ends, prepend=-1, append=len(marks)) % 2 == 0).tolist()


def _count_numbers(line: str, delimiter: str) -> int:
    cells = split(line if line.count('"') % 2 == 0 else line.replace('"', ""), delimiter)
    return sum(bool(NUMBER.fullmatch(cell)) for cell in cells)
