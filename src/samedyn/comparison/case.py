"""What every method is given, and what it hands back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

import numpy as np

from samedyn.checks.finding import Finding
from samedyn.comparison.options import Options
from samedyn.effects.distance import Distance
from samedyn.features.conditioning import Conditioned
from samedyn.features.family import Family, Tested
from samedyn.features.observation import Observation
from samedyn.features.two_samples import TwoSamples
from samedyn.noise.contrast import Contrast
from samedyn.nulls.evidence import Evidence
from samedyn.recording import Recording
from samedyn.summary.summary import Summary


@dataclass(frozen=True)
class Case:
    """Two sides, as runs and as they were observed, and how to test them."""

    sides: Sequence[Sequence[Recording]]
    seen: Observation
    options: Options
    rng: np.random.Generator
    conditioned: Conditioned | None = None

    @property
    def pair(self) -> Sequence[Summary]:
        return self.seen.summaries

    @property
    def names(self) -> Sequence[str]:
        return self.seen.reference.channels

    @cached_property
    def samples(self) -> TwoSamples:
        return TwoSamples(self.pair, self.seen.mixing)

    @property
    def has_own_kernel(self) -> bool:
        return self.samples.has_own_kernel

    def contrast(self, name: str) -> Contrast:
        return self.samples.contrast(name)


@dataclass(frozen=True)
class Outcome:
    """`evidence` is empty where the method declines, and no p-value is under `floor`.

    `families` has what each of them found.
    """

    evidence: Sequence[Evidence] = ()
    floor: float = 1.0
    distance: Distance | None = None
    findings: Sequence[Finding] = ()
    effective_size: tuple[float, float] | None = None
    lag: int | None = None
    families: Mapping[Family, Tested] = field(default_factory=dict)


Method: TypeAlias = Callable[[Case], Outcome]
