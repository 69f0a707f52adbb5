"""Telling a header of numbers, such as depths or wavelengths, from a first row of data."""

import re
from collections.abc import Sequence

import numpy as np

from samedyn.io.layout import Row

_PLAIN = re.compile(r"[-+]?\d+(?:[.,](\d+))?")
_LEAST_ROWS = 8


def names_columns(row: Row, below: Sequence[Row]) -> bool | None:
    """Whether `row` is a header; None where it may be either."""
    if len(row) < 2:
        return False
    is_led = not _PLAIN.fullmatch(row[0]) and not row[0][:1].isdigit()  # as in time,0.5,1.0
    chosen = [at for at in range(is_led, len(row)) if row[at]]
    cells = [[each[at] for at in chosen] for each in (row, *below) if len(each) > max([0, *chosen])]
    numbers = np.array([[_number(cell) for cell in each] for each in cells]).reshape(len(cells), -1)
    top, body = numbers[0], numbers[1:][np.isfinite(numbers[1:]).all(axis=1)]
    if len(top) < 2 or len(body) < _LEAST_ROWS or abs(np.sign(np.diff(top)).sum()) < len(top) - 1:
        return False
    spread = np.ptp(body, axis=0)
    moves = np.abs(np.diff(body[:_LEAST_ROWS], axis=0)).max(axis=0)
    if (np.abs(top - body[0]) <= 2 * moves).all() and (moves <= spread / 4).all():
        return False  # a simulation starts from round numbers, and moves on smoothly
    places = np.array([[_decimal_places(cell) for cell in each] for each in cells])
    is_even = len(top) > 2 and np.allclose(np.diff(top), top[1] - top[0], atol=0)
    is_rounder = (places[0] + (not is_even) < np.median(places[1:], axis=0)).all()
    is_far = (np.abs(top - np.median(body, axis=0)) > 2 * spread).all() and spread.all()
    is_named = is_led and below[0][0][:1].isdigit() and row[0][:1] != "#"
    if sum(map(bool, (is_rounder, is_far, is_even, is_named))) > 1:
        return True
    is_common = np.mean(np.isclose(np.diff(body, 2), 0).all(axis=1)) > 0.1
    return None if is_rounder or is_far or (is_even and not is_common) else False


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return np.nan


def _decimal_places(cell: str) -> int:
    fraction = re.search(r"[.,](\d+)", cell)
    return len(fraction[1]) if fraction else 0
