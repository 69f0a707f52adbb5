"""The local shapes of each channel's waveform, as a bag of patterns."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from samedyn.features.family import Family
from samedyn.features.survey import Survey
from samedyn.segmentation.tracks import Track
from samedyn.summary.patterns import BagOfPatterns, fit_patterns
from samedyn.summary.summary import Summary


class Waveforms(Family):
    def __init__(self, bags: Sequence[BagOfPatterns]) -> None:
        self.reducers = {f"patterns {at}": bag for at, bag in enumerate(bags)}

    @classmethod
    def fit(cls, survey: Survey) -> Self | None:
        if not survey.has_dynamics:
            return None
        rows = sum(map(len, survey.runs))
        bags = fit_patterns(np.vstack(survey.stretches), rows, survey.rng)
        return cls(bags) if bags else None

    def tracks(self, summary: Summary) -> Iterator[Track]:
        weight, names = 0.3 / len(self.reducers), summary.reference.channels
        for name, bag in self.reducers.items():
            counts = summary.sums[name]
            yield Track("waveform", counts, weight, bag.history + 1, directions=30, channels=names)
