"""Numbers that carry their unit in the cell, such as `61.1 °C` and `38.4%`."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.phrases import listing
from samedyn.recording.cells import some_cells
from samedyn.recording.table import Selection, Table

_SCALED = r"[pnuµμmcdhkMGT]?(?:s|m|g|V|A|VA|Ah|[vV]ar|N|Nm|W|Wh|J|Pa|Hz|K|T|l|L|B|bar|rad|Ω|[oO]hm)"
_NAMED = r"deg ?[CF]?|C|F|rpm|RPM|psi[ag]?|pp[mb]|dB[Am]?|min|h|t|lx|kph|mph|kn|gpm|cfm|ft|lb|mmHg"
_TERM = rf"(?:{_SCALED}|{_NAMED})[²³23]?"
UNIT = rf"[%‰℃℉]|%\s?(?:RH|rH|rF)|[°º]\s?[CFK]?|(?:{_TERM}|1(?=/))(?:/{_TERM})?"
# 2A and 5m are labels more often than they are amperes and metres.
_QUANTITY = re.compile(
    rf"(?!\d+[A-Za-z]$)([-+\N{{MINUS SIGN}}]?[\d.,']++(?:[eE][-+]?\d+)?)\s?({UNIT})"
)


def bare(cell: str) -> str:
    """Without its unit, if it is a number with one."""
    found = _QUANTITY.fullmatch(cell)
    return found[1] if found else cell


def unit_of(column: Array) -> str | None:
    """That of the first cell with one, where such cells outnumber the kinds of other cells."""
    if column.dtype.kind not in "OUT":
        return None
    cells = some_cells(column)
    units = [found[2] for found in map(_QUANTITY.fullmatch, cells) if found]
    others = {cell for cell in cells if not _QUANTITY.fullmatch(cell)}
    return units[0] if len(units) >= max(1, len(others)) else None


def in_unit(column: Array, unit: str) -> tuple[Array, str | None]:
    """The cells without that unit, and one that has another."""
    import pandas as pd

    codes, distinct = pd.factorize(column)
    cells, odd = [*distinct, None], None
    for at, cell in enumerate(cells):
        if isinstance(cell, str) and (found := _QUANTITY.fullmatch(cell.strip())):
            is_same = "".join(found[2].split()) == "".join(unit.split())
            cells[at], odd = (found[1], odd) if is_same else (cell, odd or cell)
    return np.array(cells, dtype=object)[codes], odd


def without_units(table: Table, selection: Selection) -> Table:
    """With the units of its cells as those of their columns, and a note."""
    found = {at: unit for at, own in enumerate(table.columns) if (unit := unit_of(own))}
    if not found or table.stored is not None:
        return table
    columns, units = list(table.columns), [table.unit(at) for at in range(len(table.columns))]
    chosen = set(table.find(selection.columns) or found) - table.excluded(selection.exclude)[0]
    for at in found.keys() - {table.find_one(by) for by in selection.grouping}:
        units[at], (columns[at], odd) = found[at], in_unit(columns[at], found[at])
        if odd and at in chosen:
            raise two_units_error(table.name, table.label(at), found[at], odd)
    notes = units_note({table.label(at): units[at] for at in found if at in chosen and units[at]})
    return replace(table, columns=columns, units=units, notes=[*table.notes, *notes])


def units_note(units: Mapping[str, str]) -> list[str]:
    each = listing(f"{name} in {unit}" for name, unit in units.items())
    return [f"Units in the cells, which are not converted: {each}."] * bool(units)


def two_units_error(owner: str, column: str, unit: str, odd: str) -> InputError:
    return InputError(
        f"{owner}: {column} has two units, {unit} and that of {odd!r}, and units are not "
        "converted. Export it in one, or leave it out with --exclude."
    )
