"""What a method hands back, before it becomes a verdict."""

from dataclasses import dataclass, field

from samedyn.comparison.distance import Distance
from samedyn.comparison.evidence import Evidence


@dataclass(frozen=True)
class Outcome:
    """`doubts` rule out every verdict but `different`; a p-value of 1 rules that out too."""

    evidence: Evidence
    effective_samples: tuple[float, float]
    pvalue: float = 1.0
    distance: Distance | None = None
    channel_pvalues: dict[str, float] = field(default_factory=dict)
    doubts: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    lag: int | None = None
