"""What a family of features declares. The questions are given a list of families, and loop."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.finding import Band, Finding
from samedyn.engine.blocks import Reducer
from samedyn.features.survey import Survey
from samedyn.features.two_samples import TwoSamples
from samedyn.nulls.bins import Bins
from samedyn.nulls.permutation import Design
from samedyn.nulls.rotation import Rotations
from samedyn.segmentation.tracks import Track
from samedyn.summary.summary import Summary


@dataclass(frozen=True)
class Scores:
    """A family's statistics under common draws of the null, of which entry 0 is the observed.

    `overall` are on the scale of -log p, and compete with those of the other families. `channels`
    is (channels, draws). `bins` are single statistics, which findings may name.
    """

    overall: Sequence[Array] = ()
    channels: Array | None = None
    bins: Sequence[Bins] = ()


@dataclass(frozen=True)
class Tested:
    """A family's `Scores.bins`, and its own p-value, adjusted for the other families."""

    bins: Sequence[Bins] = ()
    pvalue: float = 1.0


@dataclass(frozen=True)
class Proof:
    """What a test has shown: each channel's adjusted p-value, and what each family found."""

    alpha: float
    channels: Array
    families: Mapping["Family", Tested]


@dataclass(frozen=True)
class Estimates:
    """Some statistics on two sides, how far apart for their noise, and adjusted p-values."""

    before: Array
    after: Array
    scores: Array
    pvalues: Array

    def __getitem__(self, kept: Array | slice) -> "Estimates":
        return Estimates(*(each[kept] for each in vars(self).values()))

    def proved(self, alpha: float) -> list[int]:
        """The clearest first."""
        found = np.flatnonzero(self.pvalues <= alpha)
        return found[np.argsort(-self.scores[found], kind="stable")].tolist()


Scored = tuple[float, Finding]


class Family(ABC):
    """A family overrides the ways of deciding that it can serve; in the others it is silent."""

    share: ClassVar[float] = 1.0  # of alpha, relative to the other families
    is_by_channel: ClassVar[bool] = False  # whether `of_runs` has a group for each channel
    reducers: Mapping[str, Reducer]

    @classmethod
    @abstractmethod
    def fit(cls, survey: Survey) -> Self | None:
        """None where it has nothing to look at."""

    def rotated(self, sides: TwoSamples, rotations: Rotations, whole_runs: bool) -> Scores:
        return Scores()

    def permuted(self, sides: TwoSamples, design: Design, labels: Array) -> Scores:
        return Scores()

    def of_runs(self, means: Mapping[str, Array]) -> list[Array]:
        """For a rank: arrays of (runs, groups, features), from each reducer's means by run."""
        return [means[name].reshape(len(means[name]), 1, -1) for name in self.reducers]

    def tracks(self, summary: Summary) -> Iterable[Track]:
        """In which changes are sought. Their weights say how common each kind of change is."""
        return ()

    def described(
        self, sides: TwoSamples, proof: Proof, told: Sequence[Finding]
    ) -> Iterable[Finding | Band]:
        """How the second side differs from the first, beyond what has been `told`."""
        return ()

    def misfits(
        self, estimates: Estimates, alpha: float, told: Sequence[Finding]
    ) -> Iterable[Scored]:
        """The same from the features `of_runs`, laid end to end, if `names_misfits`."""
        return ()

    @property
    def names_misfits(self) -> bool:
        return type(self).misfits is not Family.misfits
