"""Conditions on rows, such as `state=RUN` and `speed>100`. They are parsed, never evaluated."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.phrases import listing
from samedyn.recording.categories import labels_in
from samedyn.recording.cells import is_text, numbers_in
from samedyn.recording.recording import channel_key

Where = str | Sequence[str] | None

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_CONDITION = re.compile(r"""\s*("[^"]+"|'[^']+'|[^=!<>]+?)\s*(==?|!=|[<>]=?)\s*([^=!<>]+?)\s*""")


@dataclass(frozen=True)
class Condition:
    """`=` and `!=` take any of several `values`."""

    text: str
    column: str
    sign: str
    values: tuple[str, ...]

    @property
    def numbers(self) -> Array | None:
        found = numbers_in(np.array(self.values, dtype=object))
        return None if np.isnan(found).any() else found

    def test(self, cells: Array, markers: Array) -> tuple[Array, Array]:
        """Where it holds, and where the cell is missing, so that it cannot be told."""
        numbers = self.numbers
        if numbers is not None and (self.sign in _ORDERS or not is_text(cells)):
            values = numbers_in(cells)
            values = np.where(np.isin(values, markers), np.nan, values)
            is_unknown = np.isnan(values)
            if self.sign in _ORDERS:
                return _ORDERS[self.sign](values, numbers[0]), is_unknown
            is_among = np.isin(values, numbers)
        else:
            codes, labels = labels_in(cells)
            keys = set(map(channel_key, self.values))
            is_unknown = np.array([label is None for label in labels])[codes]
            is_among = np.array([channel_key(label or "") in keys for label in labels])[codes]
        return (is_among != (self.sign == "!=")) & ~is_unknown, is_unknown

    def what_there_is(self, cells: Array) -> str:
        values = numbers_in(cells)
        if is_text(cells) or np.isnan(values).all():
            return f"{self.column} is {listing(filter(None, labels_in(cells)[1]), 12) or 'empty'}"
        return f"{self.column} runs from {np.nanmin(values):g} to {np.nanmax(values):g}"


def conditions_of(where: Where) -> list[Condition]:
    """All must hold."""
    items = [where] if isinstance(where, str) else [] if where is None else where
    if not isinstance(items, Sequence) or not all(isinstance(item, str) for item in items):
        raise InputError(f"where takes text such as 'state=RUN', or a list of such; not {where!r}.")
    apart = r"(?i)\s+and\s+|\s*&&?\s*"
    parts = ([item] if _CONDITION.fullmatch(item) else re.split(apart, item) for item in items)
    return [_parsed(text) for each in parts for text in each if text]


def _parsed(text: str) -> Condition:
    if not (found := _CONDITION.fullmatch(text)):
        raise InputError(
            "--where takes a column, one of = != < <= > >= and a value, as in state=RUN, "
            f"'state=RUN|IDLE' or 'speed>100'; not {text!r}."
        )
    column, *values = (_unquoted(part) for part in (found[1], *found[3].split("|")))
    condition = Condition(text.strip(), column, found[2], tuple(values))
    if found[2] in _ORDERS and (len(values) > 1 or condition.numbers is None):
        raise InputError(f"--where {text}: {found[2]} needs one number, with a decimal point.")
    return condition


def _unquoted(text: str) -> str:
    return re.sub(r"""^(["'])(.*)\1$""", r"\2", text.strip())
