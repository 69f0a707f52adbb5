"""What every method is given, and what it hands back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from operator import call
from typing import TypeAlias

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.finding import Finding
from samedyn.comparison.options import Options
from samedyn.effects.distance import Distance
from samedyn.engine.workers import run_tasks
from samedyn.features.observation import Observation
from samedyn.noise.contrast import Contrast
from samedyn.nulls.evidence import Evidence
from samedyn.recording import Recording
from samedyn.summary.summary import Summary

A_MINUS_B = np.array([1.0, -1.0])


@dataclass(frozen=True)
class Case:
    """Two sides, as runs and as they were observed, and how to test them."""

    sides: Sequence[Sequence[Recording]]
    seen: Observation
    options: Options
    rng: np.random.Generator
    _contrasts: dict[str, Contrast] = field(default_factory=dict, init=False, repr=False)

    @property
    def pair(self) -> Sequence[Summary]:
        return self.seen.summaries

    @property
    def names(self) -> Sequence[str]:
        return self.seen.reference.channels

    @property
    def has_own_kernel(self) -> bool:
        """A kernel of the caller's choice defines the question, so nothing else gives evidence."""
        return len(self.seen.reference.embedding.kernels) == 1

    def contrast(self, features: str) -> Contrast:
        if features not in self._contrasts:
            tasks = [(side.coefficients, features) for side in self.pair]
            parts = list(run_tasks(call, tasks, "Noise", local=True))
            self._contrasts[features] = Contrast(parts, A_MINUS_B)
        return self._contrasts[features]


@dataclass(frozen=True)
class Outcome:
    """`evidence` is empty where the method declines, and no p-value is under `floor`.

    `bins` holds the adjusted p-values of the spectra, (channels, bins) at each resolution.
    """

    evidence: Sequence[Evidence] = ()
    floor: float = 1.0
    distance: Distance | None = None
    findings: Sequence[Finding] = ()
    effective_size: tuple[float, float] | None = None
    lag: int | None = None
    bins: Sequence[Array] = ()


Method: TypeAlias = Callable[[Case], Outcome]
