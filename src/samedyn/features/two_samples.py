"""Two summarised sides, as a family is given them to test."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import call

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.mixing import MixingDiagnostics
from samedyn.engine.workers import run_tasks
from samedyn.noise.contrast import Contrast
from samedyn.noise.model import Noise
from samedyn.nulls.statistics import slowest_level
from samedyn.summary.coefficients import MeanAndDct, cosines
from samedyn.summary.estimators import MomentSums
from samedyn.summary.reference import CHANNELS, Reference
from samedyn.summary.summary import Summary

A_MINUS_B = np.array([1.0, -1.0])
_RUNS_FOR_NOISE = 64


@dataclass(frozen=True)
class TwoSamples:
    pair: Sequence[Summary]
    mixing: MixingDiagnostics
    _contrasts: dict[str, Contrast] = field(default_factory=dict, init=False, repr=False)

    @property
    def reference(self) -> Reference:
        return self.pair[0].reference

    @property
    def has_own_kernel(self) -> bool:
        """A kernel of the caller's choice defines the question, so nothing else gives evidence."""
        return len(self.reference.embedding.kernels) == 1

    def contrast(self, name: str) -> Contrast:
        if name not in self._contrasts:
            self._contrasts[name] = Contrast(
                statistics_of(self.pair, name), A_MINUS_B, self.mixing.most_cosines
            )
        return self._contrasts[name]

    @property
    def pace_noise(self) -> Noise | None:
        return self.mixing.pace_noise if self.reference.has_dynamics else None

    @cached_property
    def slowest(self) -> Noise:
        """The noise that limits any statistic of all the joint channels."""
        return slowest_level(self.contrast(CHANNELS)[self.reference.joint], self.pace_noise)

    def run_means(self, name: str) -> Array:
        """Of the runs of both sides."""
        return np.vstack([side.run_means(name) for side in self.pair])

    def run_coordinates(self, name: str) -> tuple[Array, list[Array]]:
        """Each run's mean, and each side's slow cosines within runs, which no labelling changes."""
        features, means = self.reference.features[name], self.run_means(name)
        count = int(np.clip(256 // len(means), 2, 12))

        def within(side: Summary) -> Array:
            runs = range(min(len(side.runs), _RUNS_FOR_NOISE))
            own = [cosines(side.sums[name].of_run(run), count) for run in runs]
            return features.coordinates(np.vstack(own))

        return features.coordinates(means - means.mean(axis=0)), list(map(within, self.pair))


def statistics_of(summaries: Sequence[Summary], name: str) -> list[MeanAndDct]:
    """What is compared of the sums of that name, for each group."""
    reducer = summaries[0].reference.reducers.get(name)
    if isinstance(reducer, MomentSums):  # too quick to be worth threads
        return reducer.estimated([each.coefficients(name) for each in summaries])
    tasks = [(each.coefficients, name) for each in summaries]
    return list(run_tasks(call, tasks, "Noise", local=True))
