"""The answer to a comparison."""

from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import Any

from samedyn.checks.finding import Band, Finding, plain
from samedyn.comparison.effect import Effect
from samedyn.display import Displayed
from samedyn.embedding import Embedding


class Verdict(StrEnum):
    """`not_distinguished` is no proof of sameness; only `equivalent`, with a tolerance, is."""

    DIFFERENT = "different"
    NOT_DISTINGUISHED = "not_distinguished"
    EQUIVALENT = "equivalent"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True, kw_only=True)
class Comparison(Displayed):
    """What `compare` found. Pairs of values are for side A (`x`) and side B (`y`).

    - `verdict`, `reason`: the answer, and why, in words to act on.
    - `pvalue`: of the null of no difference; 1 where no test could be trusted.
    - `method`, `question` ("distribution" or "dynamics"), `alpha`, `baseline`, `seed`: what
      was run.
    - `rows`, `runs`, `effective_samples`: the data, and how many independent rows its
      slowest channel was worth; under "runs" the runs, and under "thinning" the rows kept.
    - `distance`, `interval`: the MMD in `embedding`'s kernel and its 1 - alpha interval; None
      where the data cannot support them.
    - `shift`: the move of one channel, in standard deviations, that gives the same distance;
      None where no move up to 2.5 does.
    - `halves`: the distance between the two halves of each side.
    - `tolerance`: the distance that was to count as a difference, if any.
    - `channel_pvalues`: adjusted for the number of channels, smallest first.
    - `changes`: how the channels that differ do so, in words.
    - `findings`: all that stands out, as `Finding`s; evidence and doubts first, the largest first.
    - `bands`: with dynamics, the ranges of frequency that differ, as `Band`s, strongest first.
    - `lag`: the a* of thinning, in rows.
    - `suggested_burn_in`: rows to drop, where a start-up transient was seen.
    - `conditions`, `effects`, `overlap`: with `given` or `cycle`, their names; each output's
      `Effect`; and the share of B's rows at conditions that A has shown. All else is then about
      the outputs at equal conditions.
    - `notes`: caveats, and what was left out.
    """

    verdict: Verdict
    reason: str
    pvalue: float
    method: str
    question: str
    alpha: float
    seed: int
    rows: tuple[int, int]
    runs: tuple[int, int]
    effective_samples: tuple[float, float]
    distance: float | None = None
    interval: tuple[float, float] | None = None
    shift: float | None = None
    halves: tuple[float, float] | None = None
    tolerance: float | None = None
    channel_pvalues: dict[str, float] = field(default_factory=dict)
    changes: dict[str, str] = field(default_factory=dict)
    lag: int | None = None
    suggested_burn_in: int | None = None
    notes: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    bands: tuple[Band, ...] = ()
    baseline: bool = False
    conditions: tuple[str, ...] = ()
    effects: dict[str, Effect] = field(default_factory=dict)
    overlap: float | None = None
    embedding: Embedding = field(repr=False, compare=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"effects": {}} | state)  # results were pickled without it

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON, with a `schema` number."""
        return {"schema": 1} | {each.name: plain(getattr(self, each.name)) for each in fields(self)}

    def _details(self) -> list[str]:
        lines = [f"{name}: {change}" for name, change in self.changes.items()]
        if self.interval and self.distance is not None:
            lines.append("Distance {:.2g} ({:.2g} to {:.2g})".format(self.distance, *self.interval))
        return lines
