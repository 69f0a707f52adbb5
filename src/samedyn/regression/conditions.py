"""What `given=` and `cycle=` stand for, as numbers for each row."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from numbers import Real
from typing import Any

import numpy as np

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.recording import Recording
from samedyn.recording.table import Table
from samedyn.recording.views import timeline

Given = str | int | Sequence[str | int] | None
Cycles = str | float | Sequence[str | float] | None

DAY = 86_400.0
_SECONDS = {"day": DAY, "week": 7 * DAY, "year": 365.2425 * DAY}
_FINEST = {"day": 48, "week": 168, "year": 12}  # knots
_FINEST_IN_ROWS, _FINEST_OF_AN_ANGLE = 168, 24
_A_MONDAY = datetime(2001, 1, 1)  # and the first day of a year
MOST_CONDITIONS, _MOST_CYCLES = 64, 4


@dataclass(frozen=True)
class Condition:
    """A channel, or else a `cycle`. With `knots` it lies on a circle, as a share of `period`.

    Categories are such points too, each on a knot of its own.
    """

    name: str
    column: int | None = None
    cycle: str | float | None = None
    period: float = 0.0
    knots: int = 0
    labels: tuple[str, ...] = ()

    def of(self, run: Recording, columns: Array) -> Array:
        if self.column is not None:
            values = columns[self.column]
        else:
            values = timeline(run).row_numbers(len(run))
            values = _seconds(run, values) if isinstance(self.cycle, str) else values
        return values % self.period / self.period if self.knots else values


def resolve_conditions(runs: Sequence[Recording], given: Given, cycle: Cycles) -> list[Condition]:
    """For runs whose channels match. The channels come first, and then the cycles."""
    first = runs[0]
    columns = given_columns(first, given)
    if len(columns) == len(first.channels):
        raise InputError("Every channel is given as a condition, so none is left to compare.")
    if len(columns) > MOST_CONDITIONS:
        raise InputError(f"At most {MOST_CONDITIONS} conditions can be given, not {len(columns)}.")
    cycles = [] if cycle is None else [cycle] if isinstance(cycle, str | Real) else cycle
    if not isinstance(cycles, Iterable) or len(cycles := list(cycles)) > _MOST_CYCLES:
        raise InputError(f"cycle takes up to {_MOST_CYCLES} cycles, each {_KINDS}; not {cycle!r}.")
    found = [*(_of_a_channel(first, at) for at in columns), *(_cycle(runs, c) for c in cycles)]
    return list(dict.fromkeys(found))


_KINDS = '"day", "week", "year" or a number of rows from 2 up'


def given_columns(run: Recording, given: Given) -> list[int]:
    if not isinstance(given, str | int | Iterable | None) or isinstance(given, bool):
        raise InputError(f"given takes names, patterns or numbers of channels, not {given!r}.")
    return sorted(Table(run.name, [], run.channels).find(given))


def _of_a_channel(run: Recording, column: int) -> Condition:
    name = run.channels[column]
    if labels := run.categories.get(name):
        return Condition(name, column, period=len(labels), knots=len(labels), labels=labels)
    if period := run.angles.get(name):
        return Condition(name, column, period=period, knots=_FINEST_OF_AN_ANGLE)
    return Condition(name, column)


def _cycle(runs: Sequence[Recording], cycle: Any) -> Condition:
    if isinstance(cycle, Real) and not isinstance(cycle, bool) and 2 <= float(cycle) < np.inf:
        rows = float(cycle)
        knots = min(int(rows), _FINEST_IN_ROWS)
        return Condition(f"place in the cycle of {rows:g} rows", None, rows, rows, knots)
    if not isinstance(cycle, str) or (cycle := cycle.strip().lower()) not in _SECONDS:
        raise InputError(f"A cycle is {_KINDS}, not {cycle!r}.")
    for run in runs:
        origin = stamps.origin if (stamps := timeline(run).stamps) else None
        if not isinstance(origin, datetime | timedelta if cycle == "day" else datetime):
            raise InputError(
                f"A cycle of a {cycle} needs a clock with dates, and {run.name} has none. Name its "
                "column with --time-column, or give the cycle "
                "in rows, counted from the first."
            )
    rows = _SECONDS[cycle] / (runs[0].step or 1)
    if rows < 1.99:
        raise InputError(
            f"The rows are {runs[0].step:,g} s apart, too far for a cycle of a {cycle}."
        )
    knots = min(round(rows), _FINEST[cycle])
    return Condition(f"time of the {cycle}", None, cycle, _SECONDS[cycle], knots)


def _seconds(run: Recording, numbers: Array) -> Array:
    """Since a midnight that began a week and a year, by the clock as the file has it."""
    stamps = timeline(run).stamps
    assert stamps and stamps.origin is not None
    origin = stamps.origin
    since = origin.replace(tzinfo=None) - _A_MONDAY if isinstance(origin, datetime) else origin
    return since.total_seconds() + np.interp(numbers, stamps.numbers, stamps.seconds)
