"""Text formats with a header of their own."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from math import ceil

import numpy as np

from samedyn.errors import InputError
from samedyn.io.delimited import parse_delimited
from samedyn.io.dialect import SPACES
from samedyn.io.quotes import LINE_BREAK
from samedyn.io.request import Request
from samedyn.phrases import listing
from samedyn.recording.angles import as_angle
from samedyn.recording.names import parsed
from samedyn.recording.table import TIME, Table

Parser = Callable[[str, str, Request], Table]

_GRACE_SYMBOLS = {r"\xl\f{}": "λ", r"\xD\f{}": "Δ", r"\xm\f{}": "µ", r"\8m\4": "µ"}
_HEAD_CHARACTERS = 20_000


def parse_text(text: str, name: str, suffix: str, request: Request) -> Table:
    return (own_format(text, suffix) or parse_delimited)(text, name, request)


def own_format(text: str, suffix: str) -> Parser | None:
    """The parser of the format that the ending names or the first lines show."""
    head = text[:_HEAD_CHARACTERS]
    shown = (parse for mark, parse in _MARKS.items() if re.search(mark, head, re.MULTILINE))
    return _SUFFIXES.get(suffix) or next(shown, None)


def _parse_lvm(text: str, name: str, request: Request) -> Table:
    """LabVIEW. Each block of rows under a header of its own is a segment."""
    delimiter = "," if re.search(r"(?m)^Separator\WComma", text) else "\t"
    blocks = list(re.finditer(r"(?m)^(X_Value.*)\n((?:(?![A-Za-z*]).*\n)*+)", text + "\n"))
    if not blocks:
        raise InputError(f"{name} has no X_Value row, so it is not a LabVIEW measurement file.")
    if len({block[1] for block in blocks}) > 1:
        raise InputError(f"{name} has blocks with different channels; save them as separate files.")
    stated = re.search(r"(?m)^Decimal_Separator\W([.,])", text)
    request = replace(
        request, delimiter=delimiter, decimal=stated[1] if stated else request.decimal
    )
    has_times = not re.match(r"[\t,]", blocks[0][2])
    step = _lvm_step(text, name, delimiter, has_times)
    rows = [re.findall(r"(?m)^[\t, ]*[^\t, \n].*", block[2]) for block in blocks]
    body = "\n".join([blocks[0][1], *(row for block in rows for row in block)])
    table = parse_delimited(body.replace('"', "\N{DOUBLE PRIME}"), name, request)
    breaks = list(accumulate(map(len, rows[:-1])))
    if len(rows) > 1 and max(map(len, rows)) == 1:  # a loop that writes a header for each sample
        breaks, step = [], None
    if axis := re.search(r"(?m)^X_Dimension[\t,](?!Time|Unknown)(\w+)", text):
        header = [axis[1] if label == "X_Value" else label for label in table.names]
        return replace(table, header=header, breaks=breaks)
    return replace(table, step=step, breaks=breaks)


def _lvm_step(text: str, name: str, delimiter: str, has_times: bool) -> float | None:
    def entries(key: str) -> list[list[str]]:
        return [line.split(delimiter) for line in re.findall(rf"(?m)^{key}[\t,](.*)", text)]

    counts = entries("Samples")
    steps: dict[float, None] = {}
    for at, block in enumerate(entries("Delta_X")):
        sizes = counts[at] if at < len(counts) else []
        used = [step for i, step in enumerate(block) if step and sizes[i : i + 1] != ["0"]]
        # A time column shared by all channels outranks the steps of the others.
        is_shared = has_times and not re.search(r"(?m)^X_Columns\WMulti", text[:_HEAD_CHARACTERS])
        steps |= dict.fromkeys(float(s.replace(",", ".")) for s in used[: 1 if is_shared else None])
    if steps and max(steps) > 1.005 * min(steps):
        raise InputError(
            f"{name} has blocks or channels with different steps: "
            f"{listing(f'{step:g} s' for step in steps).replace(', ', ', then ')}. Save each rate "
            "as a file of its own."
        )
    return next(iter(steps), None) or None


def _parse_xvg(text: str, name: str, request: Request) -> Table:
    """GROMACS and Grace. The first column is whatever the x axis is called."""
    body, _, further = text.partition("\n&")
    if re.search(r"(?m)^\s*[-\d]", further):
        raise InputError(f"{name} holds several data sets, split by '&'; save them separately.")
    table = parse_delimited(
        body, name, replace(request, delimiter=SPACES, decimal=".", header=False)
    )
    settings = "\n".join(re.findall(r"(?m)^@.*", body))
    for code, symbol in _GRACE_SYMBOLS.items():
        settings = settings.replace(code, symbol)
    legends = dict(
        re.findall(r'(?m)^@\s*(?:s(?=\d+\s+legend)|legend string )(\d+)[^"]*"(.*)"', settings)
    )
    names = [legends.get(str(index), str(index + 1)) for index in range(len(table.columns) - 1)]
    label = re.search(r'(?m)^@\s*xaxis\s+label\s+"(.+)"', settings)
    first = table.columns[0]
    is_forward = bool(names) and first.dtype.kind != "O" and np.mean(np.diff(first) >= 0) > 0.9
    axis = label[1] if label else "Time (ps)" if is_forward else "x"
    is_time = parsed(axis).is_time and parsed(axis).unit != "K"
    units = ["ps" if is_time and not parsed(axis).unit else "", *[""] * len(names)]
    return replace(table, header=[axis, *names], units=units, stated={0: TIME} if is_time else {})


def _parse_colvar(text: str, name: str, request: Request) -> Table:
    """PLUMED. A restart repeats the header, and may repeat some of the time."""
    _, *parts = re.split(r"(?m)^#! FIELDS(.*)", text)
    fields = [line.split() for line in parts[::2]]
    if any(names != fields[0] for names in fields):
        raise InputError(f"{name} changes its FIELDS at a restart; save the parts separately.")
    rows = [re.findall(r"(?m)^[ \t]*[^#\s].*", part) for part in parts[1::2]]
    body = "\n".join([" ".join(fields[0]), *(row for part in rows for row in part)])
    table = parse_delimited(body, name, replace(request, delimiter=SPACES, decimal="."))
    breaks = sorted(set(accumulate(map(len, rows))) - {0, table.rows})
    notes = [f"Split into segments at the restart before row {listing(breaks, 4)}."] * bool(breaks)
    units = ["ps" * (field == "time") for field in table.names]
    times = table.columns[table.names.index("time")] if "time" in table.names else np.empty(0)
    if len(times) > 1 and times.dtype.kind != "O":
        step = np.median(np.diff(times))
        unit = f"The time steps by {step:g}, taken as picoseconds, which is PLUMED's default."
        notes += [unit] * bool(step > 0)
    if angles := _plumed_periods(parts[1], fields[0]):
        names = listing(fields[0][at] for at in angles)
        notes.append(f"Taken as angles, since the file gives the range they wrap in: {names}.")
    return replace(table, units=units, breaks=breaks, angles=angles, notes=[*table.notes, *notes])


def _plumed_periods(head: str, fields: list[str]) -> dict[int, float]:
    settings = dict(re.findall(r"(?m)^#! SET (\S+) +(\S+)", head))
    periods = {}
    for at, name in enumerate(fields):
        with suppress(KeyError, ValueError):
            periods[at] = as_angle(settings[f"max_{name}"]) - as_angle(settings[f"min_{name}"])
    return {at: period for at, period in periods.items() if 0 < period < np.inf}


def _parse_stan(text: str, name: str, request: Request) -> Table:
    """CmdStan and RStan, which can save the draws of the warm-up before the real ones."""
    settings = dict(re.findall(r"(?m)^#\s*(\w+) ?= ?(\w+)", text[:_HEAD_CHARACTERS]))
    table = parse_delimited(text, name, request)
    if settings["save_warmup"].lower() not in ("1", "true") or "fixed_param" in settings.values():
        return table
    if (end := text.find("\n# Adaptation terminated")) > 0:
        count = len(re.findall(r"(?m)^[^#\s]", text[:end])) - 1
    else:
        warm_up = settings.get("num_warmup", settings.get("warmup", 0))
        count = ceil(int(warm_up) / int(settings.get("thin", 1)))
    if count >= table.rows:
        raise InputError(f"{name} holds only warm-up; the sampler had not finished it.")
    notes = [f"Left out {count:,} draws of warm-up; rows count from the first after it."]
    columns = [column[count:] for column in table.columns]
    return replace(table, columns=columns, notes=[*table.notes, *notes * bool(count)])


def _parse_campbell(text: str, name: str, request: Request) -> Table:
    """Its four lines of header: the station, the names, the units, the processing."""
    return parse_delimited(re.sub(r".*\n(.*\n).*\n.*\n", r"\1", text, count=1), name, request)


def _parse_cassy(text: str, name: str, request: Request) -> Table:
    """CASSY Lab defines each column as `"Name" symbol / unit`."""
    above, _, rest = text.partition("DEF=")
    line, _, body = rest.partition("\n")
    columns = re.findall(r'"([^"]*)" *([^\t/]*)(?:/ *([^\t]*))?', line)
    names = [
        (title or symbol.strip()) + f"{LINE_BREAK}({unit.strip()})" * bool(unit)
        for title, symbol, unit in columns
    ]
    table = parse_delimited("\t".join(names) + "\n" + body, name, replace(request, delimiter="\t"))
    skipped = above.count("\n")
    return replace(table, notes=[f"Skipped {skipped} line(s) above the table.", *table.notes])


_SUFFIXES: dict[str, Parser] = {".lvm": _parse_lvm, ".xvg": _parse_xvg}
_MARKS: dict[str, Parser] = {
    r"\ALabVIEW Measurement": _parse_lvm,
    r"^@\s*(TYPE xy|xaxis\s+label)": _parse_xvg,
    r"^#! FIELDS ": _parse_colvar,
    r"^#\s*save_warmup ?= ?\w": _parse_stan,
    r'\A"?TOA5"?,': _parse_campbell,
    r'^DEF="': _parse_cassy,
}
