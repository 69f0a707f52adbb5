"""How a text table spells its cells: delimiter, decimal mark and thousands mark."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass

from samedyn.errors import InputError

SPACES = r"\s+"
_TELLING_CHARACTERS = 5000
_GROUP = "[.,' \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}]"
NUMBER = re.compile(
    rf"[-+\N{{MINUS SIGN}}]?((\d+|\d{{1,3}}({_GROUP}\d{{3}})+)([.,]\d*)?|[.,]\d+)([ed][-+]?\d+)?"
    r"|[-+]?inf(inity)?|true|false",
    re.IGNORECASE,
)
_GROUPED = re.compile(rf"[-+]?[1-9]\d{{0,2}}({_GROUP})\d{{3}}(?:\1\d{{3}})*(?:(?!\1)([.,])\d+)?")


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    decimal: str
    thousands: str | None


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
    body = [re.sub(r'"[^"]*"', "0", line) for line in starts]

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


def find_marks(cells: Sequence[str], delimiter: str, decimal: str | None, name: str) -> Dialect:
    """`cells` are the numbers of the first rows."""
    decimals: set[str] = set()
    groups, unclear = set(), {}
    for cell in cells:
        grouped = _GROUPED.fullmatch(cell)
        if grouped and not grouped[2] and cell.count(grouped[1]) == 1 and grouped[1] in ".,":
            unclear[grouped[1]] = cell
        elif grouped:
            groups.add(grouped[1])
            decimals.update(grouped[2] or "")
        else:
            decimals.update(mark for mark in ".," if mark in cell)
    if decimal is None:
        decimal = _decimal(decimals, groups, unclear, delimiter, name)
    thousands = (groups | set(unclear)) - {decimal}
    if len(thousands) > 1 or decimals - {decimal}:
        raise InputError(
            f"{name} has numbers whose decimal mark is not {decimal!r}; it mixes two styles."
        )
    return Dialect(delimiter, decimal, thousands.pop() if thousands else None)


def _decimal(
    decimals: set[str], groups: set[str], unclear: dict[str, str], delimiter: str, name: str
) -> str:
    if decimals:
        return max(decimals)
    if groups & set(".,"):
        return "." if "," in groups else ","
    if "," in unclear or ("." in unclear and delimiter == ";"):
        raise InputError(
            f"{name}: in {unclear.get(',') or unclear['.']!r} the mark could stand for decimals or "
            "for thousands. Name the decimal mark with --decimal . or --decimal ,"
        )
    return "."
