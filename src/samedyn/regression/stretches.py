"""The rows of some groups in stretches, each with the past that its terms need."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from samedyn.arguments import Array
from samedyn.embedding.scale import robust_scale
from samedyn.engine.workers import run_tasks
from samedyn.recording import Recording
from samedyn.recording.views import piece
from samedyn.regression.conditions import Condition

FOLDS = 10
_FARTHEST_OUTPUT = 8  # scales; a wild value must not bend the fit


@dataclass(frozen=True)
class Stretch:
    """Rows of one segment. The first `lead` only give the others their past.

    `place` is that of the next among the group's `rows`, and `age` its place in the segment.
    """

    run: Recording
    group: int
    lead: int
    age: int
    place: int
    rows: int

    @property
    def folds(self) -> Array:
        return (self.place + np.arange(len(self.run) - self.lead)) * FOLDS // self.rows


@dataclass(frozen=True, eq=False)
class Reader:
    """From rows to scaled (conditions, rows), and (outputs, rows) without wild values."""

    conditions: Sequence[Condition]
    outputs: Sequence[int]
    centre: Array
    scale: Array
    low: Array | float = -np.inf
    high: Array | float = np.inf

    def __call__(self, run: Recording) -> tuple[Array, Array]:
        columns = np.ascontiguousarray(run.values.T)
        inputs = np.array([each.of(run, columns) for each in self.conditions])
        return (inputs - self.centre[:, None]) / self.scale[:, None], columns[self.outputs].clip(
            self.low, self.high
        )


def stretches_of(groups: Sequence[Sequence[Recording]], lead: int, size: int) -> Iterator[Stretch]:
    for group, runs in enumerate(groups):
        place, rows = 0, sum(map(len, runs))
        for run in runs:
            for start, stop in run.segments:
                for at in range(start, stop, size):
                    own = min(lead, at - start)
                    part = piece(run, at - own, min(at + size, stop))
                    yield Stretch(part, group, own, at - start, place + at, rows)
            place += len(run)


def spread_out(stretches: Sequence[Stretch], rows: int) -> list[int]:
    """The places of about that many rows in all: from all over each group, and of each alike."""
    groups: dict[int, list[int]] = {}
    for at, each in enumerate(stretches):
        groups.setdefault(each.group, []).append(at)
    chosen = []
    for own in groups.values():
        count = min(len(own), ceil(len(own) * rows / len(groups) / stretches[own[0]].rows))
        chosen += [own[at] for at in ((np.arange(count) + 0.5) * len(own) / count).astype(int)]
    return chosen


def read_stretches(
    stretches: Sequence[Stretch], conditions: Sequence[Condition]
) -> tuple[Reader, list[Array], list[Array]]:
    count = len(stretches[0].run.channels)
    columns = sorted(set(range(count)) - {each.column for each in conditions})
    reader = Reader(conditions, columns, np.zeros(len(conditions)), np.ones(len(conditions)))
    inputs, outputs = zip(
        *run_tasks(reader, [(each.run,) for each in stretches], "Sampling"), strict=True
    )
    centre, scale = robust_scale(np.hstack(inputs).T)
    is_numeric = np.array([not each.knots for each in conditions])
    middle, reach = robust_scale(np.hstack(outputs).T)
    # A rare state is no wild value.
    low, high = np.quantile(np.hstack(outputs), [0.002, 0.998], axis=1, method="nearest")
    reader = replace(
        reader,
        centre=centre * is_numeric,
        scale=np.where(is_numeric, scale, 1),
        low=np.minimum(middle - _FARTHEST_OUTPUT * reach, low)[:, None],
        high=np.maximum(middle + _FARTHEST_OUTPUT * reach, high)[:, None],
    )
    return (
        reader,
        [(own - reader.centre[:, None]) / reader.scale[:, None] for own in inputs],
        [own.clip(reader.low, reader.high) for own in outputs],
    )


def usable_rows(stretches: Sequence[Stretch], memory: int) -> tuple[Array, Array, Array]:
    """Of the stretches end to end: the rows with that much past, their groups and their folds."""
    rows, folds, start = [], [], 0
    for each in stretches:
        young = max(0, memory - each.age)
        rows.append(start + np.arange(each.lead + young, len(each.run)))
        folds.append(each.folds[young:])
        start += len(each.run)
    groups = np.repeat([each.group for each in stretches], list(map(len, rows)))
    return np.concatenate(rows), groups, np.concatenate(folds)
