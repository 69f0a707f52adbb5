"""How a text table spells its cells: delimiter, decimal mark and thousands mark."""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import islice

from samedyn.errors import InputError
from samedyn.recording.quantities import UNIT, bare

SPACES = r"\s+"
_TELLING_CHARACTERS = 5000
_TELLING_NUMBERS, _MOST_TELLING_NUMBERS = 500, 200_000
_GROUP = "[.,' \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}]"
NUMBER = re.compile(
    rf"[-+\N{{MINUS SIGN}}]?((\d+|\d{{1,3}}({_GROUP}\d{{3}})+)([.,]\d*)?|[.,]\d+)([ed][-+]?\d+)?"
    r"|[-+]?inf(inity)?|true|false",
    re.IGNORECASE,
)
_GROUPED = re.compile(rf"[-+]?[1-9]\d{{0,2}}({_GROUP})\d{{3}}(?:\1\d{{3}})*(?:(?!\1)([.,])\d+)?")


class UnclearMark(InputError):
    """Raised where the numbers so far do not show their decimal mark."""


def split(line: str, delimiter: str) -> list[str]:
    if delimiter == SPACES:
        line, delimiter = line.replace("\t", " ").strip(), " "
    return [
        cell.strip()
        for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    ]


def find_delimiter(lines: Sequence[str]) -> str:
    """From lines that are past any preamble."""
    starts = (line[:_TELLING_CHARACTERS].rstrip("-+eE") for line in lines)
    body = [bare(re.sub(r'"[^"]*"', "0", line)) for line in starts]

    def is_in_most(pattern: str) -> bool:
        return sum(bool(re.search(pattern, line)) for line in body) > len(body) / 2

    if is_in_most(";"):
        return ";"
    if is_in_most("\t") and not is_in_most(r",\t|\t,"):
        return SPACES if is_in_most(r"\d +[-\d.]+(\s|$)") and not is_in_most("[:/]") else "\t"
    if is_in_most(r"\|"):
        return "|"
    cells = [cell for line in body for cell in line.split()]
    has_decimal_commas = is_in_most(r"\d\s+[-+\d]") and all(map(NUMBER.fullmatch, cells))
    if is_in_most(",") and (not has_decimal_commas or is_in_most(r",(\s|$)")):
        return ","
    return (
        SPACES if is_in_most(r"\S\s+\S") and not is_in_most(r"^\s*-?\d{1,3}( \d{3})+[.,]") else "\t"
    )


def decimal_in(
    lines: str, delimiter: str, stated: str | None, name: str, is_due: bool
) -> str | None:
    """By the first numbers that have a mark, or None if there are none. Each line starts with a
    newline. Unless a decision `is_due`, a few such numbers are too few."""
    # Most marks in a table of whole numbers belong to its dates and times.
    marks = [mark for mark in ".," if mark in lines and (mark != delimiter or '"' in lines)]
    if not any(re.search(rf"\{mark}(?<![:.]\d\d.)\d++(?!\.\d\d\d\d)", lines) for mark in marks):
        return None
    apart = r"\s" if delimiter == SPACES else rf"\n{re.escape(delimiter)}"
    quoted, plain = (
        rf"[-+\N{{MINUS SIGN}}]?\d*+(?:{guard}{_GROUP}\d{{3}})*{guard}[.,]\d+(?:[eEdD][-+]?\d+)?"
        for guard in ("", f"(?![{apart}])")
    )
    end = rf'(?:\s?(?:{UNIT}))? *"? *(?![^{apart}])'
    found = re.finditer(rf'[{apart}] *(?:" *({quoted})|({plain}))(?={end})', lines)
    cells = (each[1] or each[2] for each in found)
    if not (first := list(islice(cells, _TELLING_NUMBERS))):
        return None
    if len(first) < _TELLING_NUMBERS and not is_due:
        raise UnclearMark
    try:
        return decimal_of(first, delimiter, stated, name)
    except UnclearMark:
        return decimal_of([*first, *islice(cells, _MOST_TELLING_NUMBERS)], delimiter, stated, name)


def decimal_of(cells: Sequence[str], delimiter: str, stated: str | None, name: str) -> str:
    decimals: set[str] = set()
    groups: set[str] = set()
    unclear: dict[str, str] = {}
    for cell in cells:
        grouped = _GROUPED.fullmatch(cell)
        if grouped and not grouped[2] and cell.count(grouped[1]) == 1 and grouped[1] in ".,":
            unclear.setdefault(grouped[1], cell)
        elif grouped:
            groups.add(grouped[1])
            decimals.update(grouped[2] or "")
        else:
            decimals.update(mark for mark in ".," if mark in cell)
    decimal = stated or max(decimals, default=None)
    if not decimal and groups & set(".,"):
        decimal = "." if "," in groups else ","
    if not decimal and ("," in unclear or ("." in unclear and delimiter == ";")):
        raise UnclearMark(
            f"{name}: in {unclear.get(',') or unclear['.']!r} the mark could stand for decimals or "
            "for thousands. Name the decimal mark with --decimal . or --decimal ,"
        )
    decimal = decimal or "."
    if len((groups | set(unclear)) - {decimal}) > 1 or decimals - {decimal}:
        raise InputError(
            f"{name} has numbers whose decimal mark is not {decimal!r}; it mixes two styles."
        )
    return decimal


def needs_respelling(cells: Iterable[object], decimal: str) -> bool:
    """Quickly, whether any of them may be a number that Python would write otherwise."""
    marks = _GROUP if decimal == "," else _GROUP.replace(".", "")
    text = "\n" + "\n".join(map(str, cells))
    return re.search(rf"\n *[-+\N{{MINUS SIGN}}]?[\d.]*(?:{marks}|[dD][-+]?)\d", text) is not None


def respelled(cell: str, decimal: str) -> str:
    """A number with a decimal point, and without marks for thousands. Its unit stays."""
    if not NUMBER.fullmatch(number := bare(cell := cell.strip())):
        return cell
    unit = cell[len(number) :]
    if (grouped := _GROUPED.fullmatch(number)) and grouped[1] != decimal:
        if grouped[2] not in (None, decimal):
            return cell
        number = number.replace(grouped[1], "")
    if decimal == "," and "." in number:
        return f"{cell} (with a point among decimal commas)"
    return re.sub(r"(?<=\d)[dD]", "e", number.replace(decimal, ".")) + unit
