"""Channels that wrap, such as a dihedral or a wind direction, and their periods."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from samedyn.arguments import Array, positive
from samedyn.errors import InputError

Angles = Mapping[Any, float | str | None] | Sequence[str | int] | str | None

_MULTIPLE_OF_PI = re.compile(r"([-+]?)([\d.]*)\*?(?:pi|π)")
# A degree sign counts only at the end, since °C does not wrap.
_UNITS = {
    re.compile(r"(?i)(?:(?:^|[\s_(\[])(?:deg|degrees?)|°)[)\]]?$"): 360.0,
    re.compile(r"(?i)(?:^|[\s_(\[])(?:rad|radians?)[)\]]?$"): math.tau,
}


def stated_periods(angles: Angles) -> dict[str, float | None]:
    """By the name, pattern or number that was given. None leaves the period to the unit."""
    pairs: list[tuple[Any, Any]]
    if isinstance(angles, Mapping):
        pairs = list(angles.items())
    elif isinstance(angles, str | Sequence | None):
        items = angles.split(",") if isinstance(angles, str) else map(str, angles or ())
        parts = (item.rpartition("=") for item in items)
        pairs = [(name, last) if sign else (last, None) for name, sign, last in parts]
    else:
        raise InputError(f"angles maps channels to periods, as in {{'phi': 360}}; not {angles!r}.")
    return {
        str(name): None if period is None else _period(str(name), period) for name, period in pairs
    }


def _period(name: str, period: Any) -> float:
    try:
        period = as_angle(period) if isinstance(period, str) else period
    except ValueError:
        raise InputError(
            f"The period of {name} must be a number such as 360 or 2pi, not {period!r}."
        ) from None
    return positive(f"The period of {name}", period)


def as_angle(text: str) -> float:
    """A number, or a multiple of pi."""
    if multiple := _MULTIPLE_OF_PI.fullmatch("".join(text.lower().split())):
        return float(multiple[1] + (multiple[2] or "1")) * math.pi
    return float(text)


def period_by_unit(name: str, unit: str) -> float:
    for pattern, period in _UNITS.items():
        if pattern.search(unit or name):
            return period
    raise InputError(
        f"The unit of {name} does not say where it wraps. Give its period, as in --angles "
        f"{name}=360 or {name}=2pi (angles={{{name!r}: 360}})."
    )


def on_arc(values: Array, start: float, period: float) -> Array:
    """Turned by whole periods to lie from `start` on. Those that do already stay exactly so."""
    return values - period * np.floor((values - start) / period)


def on_the_circle(change: Callable[[Array], Array], values: Array, period: float) -> Array:
    """A linear `change`, such as a mean or a filter, of the angles' unit vectors.

    The result lies from 0 up, or around 0 if any of `values` is negative.
    """
    radians = values * (math.tau / period)
    angles = np.arctan2(change(np.sin(radians)), change(np.cos(radians))) * (period / math.tau)
    return angles if (values < 0).any() else angles % period
