"""Text formats with a header of their own: LabVIEW and GROMACS."""

import re
from dataclasses import replace

import numpy as np

from samedyn.errors import InputError
from samedyn.io.delimited import parse_delimited
from samedyn.io.dialect import SPACES
from samedyn.recording.table import Table

_GRACE_SYMBOLS = {r"\xl\f{}": "λ", r"\xD\f{}": "Δ"}


def parse_lvm(text: str, name: str) -> Table:
    """Each block of rows under a header of its own is a segment."""
    delimiter = "," if re.search(r"^Separator\WComma", text, re.MULTILINE) else "\t"
    blocks = re.findall(r"^X_Value.*\n(?:(?![A-Za-z*]).*\n)*", text + "\n", re.MULTILINE)
    if not blocks:
        raise InputError(f"{name} has no X_Value row, so it is not a LabVIEW measurement file.")
    stated = re.search(r"^Decimal_Separator\W([.,])", text, re.MULTILINE)
    tables = [parse_delimited(block, name, delimiter, stated and stated[1]) for block in blocks]
    if len({tuple(table.names) for table in tables}) > 1:
        raise InputError(f"{name} has blocks with different channels; save them as separate files.")
    step = re.search(rf"^Delta_X{delimiter}(\d[^{delimiter}\n]*)", text, re.MULTILINE)
    return replace(
        tables[0],
        columns=[np.concatenate(parts) for parts in zip(*(t.columns for t in tables), strict=True)],
        step=float(step[1].replace(",", ".")) or None if step else None,
        breaks=np.cumsum([table.rows for table in tables[:-1]], dtype=int).tolist(),
    )


def parse_xvg(text: str, name: str) -> Table:
    body, _, further = text.partition("\n&")
    if re.search(r"^\s*[-\d]", further, re.MULTILINE):
        raise InputError(f"{name} holds several data sets, split by '&'; save them separately.")
    table = parse_delimited(body, name, SPACES, ".")
    for code, symbol in _GRACE_SYMBOLS.items():
        body = body.replace(code, symbol)
    legends = dict(re.findall(r'^@\s*s(\d+)\s+legend\s+"(.*)"', body, re.MULTILINE))
    unit = re.search(r'^@\s*xaxis\s+label\s+"Time.*?(\(\w+\))"', body, re.MULTILINE)
    names = [legends.get(str(index), str(index + 1)) for index in range(len(table.columns) - 1)]
    return replace(table, header=[f"Time {unit[1] if unit else '(ps)'}", *names])
