"""Angles as numbers: the circle is cut open where the recordings are least, and not at 0 or pi.

Every statistic then works in the angle's own unit, and none depends on where its zero lies.
"""

from collections.abc import Sequence
from math import tau

import numpy as np

from samedyn.arguments import Array
from samedyn.engine.rows import draw_rows
from samedyn.kernels import Kernel, Periodic, TensorProduct
from samedyn.recording import Recording
from samedyn.recording.angles import on_arc
from samedyn.recording.views import Arcs, on_arcs

_ROWS = 4096
_PLACES = 72
_BLUR = 0.05  # of the squared chord: cuts within some 13 degrees of a row are alike


def cut_open(
    sides: Sequence[Sequence[Recording]], kernel: Kernel | None = None, arcs: Arcs | None = None
) -> list[list[Recording]]:
    """The runs, whose channels match, with each angle on one arc: that of `arcs`, if given."""
    arcs = _arcs(sides, kernel) if arcs is None else arcs
    return [[on_arcs(run, arcs) for run in side] if arcs else list(side) for side in sides]


def _arcs(sides: Sequence[Sequence[Recording]], kernel: Kernel | None) -> Arcs:
    names = sides[0][0].channels
    periods = _periods_of(kernel, names) | dict(sides[0][0].angles)
    if not periods:
        return {}
    rng, count = np.random.default_rng(0), max(64, _ROWS // len(sides))
    rows = np.vstack([draw_rows(side, count, [0], rng)[:, 0] for side in sides])
    return {
        name: (_start_of_the_arc(rows[:, names.index(name)], period), period)
        for name, period in periods.items()
    }


def _periods_of(kernel: Kernel | None, names: Sequence[str]) -> dict[str, float]:
    if isinstance(kernel, Periodic):
        return dict.fromkeys(names, kernel.period)
    periods: dict[str, float] = {}
    if isinstance(kernel, TensorProduct):
        ends = np.cumsum(kernel.sizes or [1] * len(kernel.parts)).tolist()
        for part, start, stop in zip(kernel.parts, [0, *ends], ends, strict=False):
            periods |= _periods_of(part, names[start:stop])
    return periods


def _start_of_the_arc(values: Array, period: float) -> float:
    """Where their density is least, on the turn that leaves most of them as they are."""
    turns = values / period
    places = mean_direction(values, period)[0] / period + np.arange(_PLACES) / _PLACES
    density = (1 / (_BLUR + 2 - 2 * np.cos(tau * (turns - places[:, None])))).sum(axis=1)
    cut = places[density.argmin()]
    numbers, counts = np.unique(np.floor(turns - cut), return_counts=True)
    return float((cut + numbers[counts.argmax()]) * period)


def mean_direction(values: Array, period: float) -> tuple[float, float]:
    """The circular mean, and the mean resultant length."""
    resultant = np.exp(1j * tau * values / period).mean()
    return float(np.angle(resultant) * period / tau), float(abs(resultant))


def about_own_mean(values: Array, start: float, period: float) -> Array:
    """On the arc about their own mean direction, which lies on the arc from `start`.

    Angles that are spread all round have no mean, and stay as they are.
    """
    direction, length = mean_direction(values, period)
    if length < 0.25:
        return values
    start += (direction - start) % period - period / 2
    return on_arc(values, start, period)
