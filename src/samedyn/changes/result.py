"""The answer to a search for changes."""

from dataclasses import dataclass, field, fields
from typing import Any

from samedyn.checks.finding import Finding, plain
from samedyn.comparison.result import Verdict
from samedyn.display import Displayed
from samedyn.phrases import question_of
from samedyn.recording import Recording
from samedyn.recording.timeline import Time

LEAST_ROWS = 20


@dataclass(frozen=True, kw_only=True)
class Change:
    """One change point.

    - `row`, `time`: the first row of the new regime, as `--rows` counts it, and on the clock.
    - `interval`: the first and the last row at which it may plausibly lie.
    - `pvalue`: adjusted for all places, channels and kinds of change.
    - `channel`, `text`: where it shows most, and what changed, in words.
    - `findings`: those of `compare` between the regime before it (A) and the one after (B).
    - `returns_to`: the place in `segments` of an earlier regime that the new one looks like.
    """

    row: int
    time: Time | None
    interval: tuple[int, int]
    pvalue: float
    channel: str | None
    text: str
    findings: tuple[Finding, ...] = ()
    returns_to: int | None = None

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON."""
        return {each.name: plain(getattr(self, each.name)) for each in fields(self)}


@dataclass(frozen=True, kw_only=True)
class ChangePoints(Displayed):
    """What `change_points` found.

    - `verdict`: `different` where there is a change, `inconclusive` where the recording is too
      short to search, and otherwise `not_distinguished`.
    - `changes`: each `Change`, in order; `rows`, `intervals` and `pvalues` list their fields.
    - `reason`, `notes`: the answer in words, and caveats.
    - `segments`: the regimes as `Recording`s, ready for `compare`.
    - `conditions`, `adjusted`: with `given` or `cycle`, their names, and the regimes' outputs
      brought to equal conditions.
    - `drifting`: the channels that wander slowly within a regime.
    - `suggested_burn_in`: rows to drop, where a start-up transient was seen.
    - `question` ("distribution" or "dynamics"), `alpha`, `dynamics`, `min_rows`, `burn_in`, `seed`:
      what was run. `delays`: those that were given, if any.
    """

    changes: tuple[Change, ...]
    reason: str
    notes: tuple[str, ...]
    drifting: tuple[str, ...]
    suggested_burn_in: int | None
    alpha: float
    dynamics: bool
    min_rows: int
    seed: int
    delays: tuple[int, ...] = ()
    burn_in: int = 0
    conditions: tuple[str, ...] = ()
    segments: tuple[Recording, ...] = field(repr=False, compare=False)
    adjusted: tuple[Recording, ...] = field(default=(), repr=False, compare=False)

    @property
    def verdict(self) -> Verdict:
        if self.changes:
            return Verdict.DIFFERENT
        is_searched = sum(map(len, self.segments)) >= self._rows_needed
        return Verdict.NOT_DISTINGUISHED if is_searched else Verdict.INCONCLUSIVE

    @property
    def _rows_needed(self) -> int:
        return max(LEAST_ROWS, 2 * self.min_rows)

    @property
    def question(self) -> str:
        return question_of(self.dynamics)

    @property
    def rows(self) -> list[int]:
        return [change.row for change in self.changes]

    @property
    def intervals(self) -> list[tuple[int, int]]:
        return [change.interval for change in self.changes]

    @property
    def pvalues(self) -> list[float]:
        return [change.pvalue for change in self.changes]

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON, with a `schema` number and without the segments' rows."""
        derived = ["verdict", "question", "rows", "intervals", "pvalues"]
        names = [*derived, *(f.name for f in fields(self) if f.repr)]
        return {"schema": 1} | {name: plain(getattr(self, name)) for name in names}

    def _details(self) -> list[str]:
        return [
            f"Row {c.row} ({c.interval[0]} to {c.interval[1]}): {c.text} (p = {c.pvalue:.2g})"
            for c in self.changes
        ]
