"""By how much an output differs at equal conditions."""

from dataclasses import dataclass, fields
from typing import Any

from samedyn.checks.finding import plain


@dataclass(frozen=True, kw_only=True)
class LocalEffect:
    """B less A where the main condition is from `low` to `high`, which `text` says in words.

    For categories, angles and cycles, those two are shares of the circle. `interval` is for this
    range alone; `differs` allows for the number of ranges.
    """

    low: float
    high: float
    text: str
    value: float
    interval: tuple[float, float]
    differs: bool

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON."""
        return {each.name: plain(getattr(self, each.name)) for each in fields(self)}


@dataclass(frozen=True, kw_only=True)
class Effect:
    """One output's change from A to B, at the conditions that both have met.

    - `value`, `interval`: in the channel's unit, with its 1 - alpha interval.
    - `usual`: A's mean there. `percent`, `percent_interval`: the change against that; None for an
      output that swings about zero.
    - `gain`, `gain_interval`: how far B moves with the conditions where A moves by 1.
    - `kind`: "offset" or "gain", where the change is shown to be that and not the other.
    - `condition`, `ranges`: the main condition, and a `LocalEffect` for each range of it.
    - `explained`: the share of the output's variance that the conditions explain.
    - `text`: all that in words.
    """

    value: float
    interval: tuple[float, float]
    usual: float
    percent: float | None
    percent_interval: tuple[float, float] | None
    gain: float
    gain_interval: tuple[float, float]
    kind: str | None
    condition: str
    ranges: tuple[LocalEffect, ...]
    explained: float
    text: str = ""

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON."""
        return {each.name: plain(getattr(self, each.name)) for each in fields(self)}
