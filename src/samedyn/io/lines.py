"""The lines of a text table that have content, apart from comments, blanks and closing prose."""

import re
from itertools import islice

from samedyn.io.dialect import NUMBER, SPACES, split
from samedyn.recording.cells import SPREADSHEET_ERROR, is_missing

SAMPLE_LINES = 100
# A spreadsheet's #N/A or ##### at the start of a row is a missing value, not a comment.
COMMENT = rf"[ \t]*(?:(?!{SPREADSHEET_ERROR}|#{{3,}}[,;\t][-\d#])#|//|%|@)"
EMPTY = re.compile(r'[ \t,;|]*|""(?:[,;\t|]"")+')
RESTART = "#\x1e"  # a line that a format's reader puts where the recording starts anew

_MOST_SKIPPED_LINES = 1_000_000
_LEAST_HEAD_CHARACTERS, _MOST_HEAD_CHARACTERS = 2**18, 2_000_000
_TELLING_CHARACTERS = 10_000
_MOST_FOOTER_LINES = 5


def next_lines(text: str, start: int, count: int) -> tuple[list[re.Match[str]], str]:
    """The next lines with content, and the last comment above them."""
    lines: list[re.Match[str]] = []
    comment, size = "", 0
    for line in islice(re.compile(r"[^\n]+").finditer(text, start), _MOST_SKIPPED_LINES):
        if marker := re.match(COMMENT, line[0]):
            comment = comment if lines else line[0][marker.end() :].strip()
        elif not EMPTY.fullmatch(line[0]):
            lines.append(line)
            size += len(line[0])
        if len(lines) == count or (size > _MOST_HEAD_CHARACTERS and len(lines) > 3):
            break
    return lines, comment


def head_of(text: str) -> tuple[str, bool]:
    """The lines that tell how a table is written, and whether more would add nothing."""
    if not (end := text.find("\n", _LEAST_HEAD_CHARACTERS) + 1):
        return text, False
    lines = next_lines(text, 0, 2 * SAMPLE_LINES)[0]
    size = sum(len(line[0]) for line in lines)
    if len(lines) < 2 * SAMPLE_LINES and (size <= _MOST_HEAD_CHARACTERS or len(lines) < 4):
        return text, False
    return text[: max(end, lines[-1].end() + 1)], True


def typical_lines(text: str) -> list[str]:
    """Lines from past any preamble."""
    head = next_lines(text, 0, SAMPLE_LINES)[0]
    chosen = head[len(head) // 2 :]
    if len(head) == SAMPLE_LINES:
        middle = text.find("\n", (head[0].start() + len(text)) // 2)
        lines = next_lines(text, middle, SAMPLE_LINES)[0]
        if len(lines) > SAMPLE_LINES / 2 and middle > 0:
            chosen = lines
    later = thinned([line[0] for line in chosen])
    return [line for line in later if re.search(r"\d", line)] or later


def thinned(lines: list[str]) -> list[str]:
    """Of long lines, a few tell as much as many short ones."""
    stride = min(sum(map(len, lines)) // _TELLING_CHARACTERS, len(lines) // 5)
    return lines[:: max(1, stride)]


def end_of_table(text: str, delimiter: str, width: int) -> tuple[int, int]:
    """Where closing prose begins, and its lines. A row of markers such as ERR is data.

    Each line starts with a newline.
    """
    end, count = len(text), 0
    while (before := text.rfind("\n", 0, end)) >= 0:
        line = text[before + 1 : end]
        if not EMPTY.fullmatch(line) and not re.match(COMMENT, line):
            cells = [cell for cell in split(line, delimiter) if cell] or [""]
            is_prose = re.search(r"[^\W\d]{2}:? +\w", line) and not NUMBER.fullmatch(cells[0])
            is_row = len(cells) > 1 and (delimiter != SPACES or cells[0][0].isdigit())
            is_end_mark = width > 1 and not re.search(r"[\d,;\t]", line)
            is_footer = (
                (is_prose or is_end_mark)
                and not is_row
                and not (width == 1 and is_missing(cells[0]))
            )
            if not is_footer or count == _MOST_FOOTER_LINES:
                break
            count += 1
        end = before
    return end, count
