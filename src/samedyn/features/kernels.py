"""Kernel mean embeddings of all channels together, whose distance is the MMD."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Self

import numpy as np

from samedyn.arguments import Array
from samedyn.embedding.features import Nystrom
from samedyn.features.family import Family, Scores
from samedyn.features.survey import Survey
from samedyn.features.two_samples import TwoSamples
from samedyn.nulls.calibration import neg_log_p
from samedyn.nulls.permutation import Design
from samedyn.nulls.rotation import Rotations
from samedyn.nulls.statistics import (
    KERNEL_RIDGE,
    kernel_neg_log_p,
    metrics_of_runs,
    whitening,
)
from samedyn.segmentation.tracks import Track
from samedyn.summary.coefficients import MOST_COEFFICIENTS, cosines
from samedyn.summary.reference import DISTANCE, JOINT
from samedyn.summary.summary import Summary

_SEARCHED_COSINES = 24
_ROWS_PER_COSINE, _LEAST_TO_WHITEN, _RIDGE = 8, 16, 2e-4


class Kernels(Family):
    """The distance has sums of its own only where some channel is not among the joint ones."""

    def __init__(self, survey: Survey) -> None:
        embedding, joint = survey.embedding, survey.joint
        self.reducers = reducers = {JOINT: Nystrom(embedding, joint)} if joint.any() else {}
        if not joint.all():
            reducers[DISTANCE] = Nystrom(replace(embedding, kernels=embedding.kernels[:1]))

    @classmethod
    def fit(cls, survey: Survey) -> Self:
        return cls(survey)

    def rotated(self, sides: TwoSamples, rotations: Rotations, whole_runs: bool) -> Scores:
        if JOINT not in self.reducers:
            return Scores()
        return Scores([kernel_neg_log_p(sides.contrast(JOINT), sides.slowest, rotations)])

    def permuted(self, sides: TwoSamples, design: Design, labels: Array) -> Scores:
        views = metrics_of_runs(*sides.run_coordinates(JOINT), KERNEL_RIDGE)
        return Scores(list(neg_log_p(design.studentised(np.vstack(views), labels))))

    def of_runs(self, means: Mapping[str, Array]) -> list[Array]:
        return super().of_runs(means)[:1]

    def tracks(self, summary: Summary) -> Iterator[Track]:
        """The narrow kernel, against its own faster noise: some directions hardly fluctuate."""
        sums, features = summary.sums[JOINT], summary.reference.features[JOINT]
        narrow = sums.holding(features.coordinates(sums.values)[0])
        count = min(MOST_COEFFICIENTS, sums.rows // _ROWS_PER_COSINE)
        if len(faster := cosines(narrow, count)[_SEARCHED_COSINES:]) >= _LEAST_TO_WHITEN:
            narrow = narrow.holding(narrow.values @ whitening(faster, _RIDGE))
        # A row's features look back, so they speak of a little earlier.
        starts, names = narrow.starts - features.history // 2, summary.reference.channels
        yield Track(
            "distribution",
            replace(narrow, starts=starts, values=narrow.values[:, None]),
            weight=1,
            window=features.history + 1,
            directions=4,
            channels=names if len(names) == 1 else (),
        )
