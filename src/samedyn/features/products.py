"""Products of one channel and the past of another, where the relations' own family cannot serve."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Self

import numpy as np

from samedyn.checks.finding import Consequence, Finding
from samedyn.features.family import Family, Proof, Scores
from samedyn.features.survey import Survey
from samedyn.features.two_samples import TwoSamples
from samedyn.nulls.bins import pvalues_of, rotate_bins
from samedyn.nulls.calibration import neg_log_p
from samedyn.nulls.rotation import Rotations
from samedyn.summary.products import Products

_NAME = "products"
_MOST_LAGGED = 6  # channels, whose products are as many as the square of that


class CycleProducts(Family):
    """Of channels with one whole period, beyond what their starting phase could do."""

    def __init__(self, products: Products) -> None:
        self.products, self.reducers = products, {_NAME: products}

    @classmethod
    def fit(cls, survey: Survey) -> Self | None:
        pairs = survey.mixing.pairs_in_step if survey.mixing else []
        return cls(Products(survey.pooled, pairs, survey.delays)) if pairs else None

    def rotated(self, sides: TwoSamples, rotations: Rotations, whole_runs: bool) -> Scores:
        cycles = sides.mixing.cycles
        allowance = [
            np.max(
                [
                    first.allowance(self.products.of_pair(index), second)
                    for first, second in zip(cycles[a], cycles[b], strict=True)
                ],
                axis=0,
            )
            for index, (a, b) in enumerate(self.products.pairs.tolist())
        ]
        bins = rotate_bins(sides.contrast(_NAME), np.array(allowance), rotations)
        return Scores([neg_log_p(bins.largest.max(axis=0))], bins=[bins])

    def described(
        self, sides: TwoSamples, proof: Proof, told: Sequence[Finding]
    ) -> Iterator[Finding]:
        """A product also moves with the size of either channel, which is then told already."""
        tested, names = proof.families[self], sides.reference.channels
        differing = {each.channel for each in told}
        for (a, b), own in zip(self.products.pairs, pvalues_of(tested.bins)[0], strict=True):
            pvalues = np.maximum(own, tested.pvalue)
            if pvalues.min() > proof.alpha or differing & {names[a], names[b]}:
                continue
            at = int(np.argmax(pvalues <= proof.alpha))
            before, after = (
                float(np.corrcoef(rows[:, 0, a], rows[:, at, b])[0, 1])
                for rows in (side.sample.stacked for side in sides.pair)
            )
            yield Finding(
                kind="coupling" if at else "relation",
                consequence=Consequence.EVIDENCE,
                group=sides.pair[1].name,
                channel=names[a],
                partner=names[b],
                before=before,
                after=after,
                count=self.products.delays[at] or None,
                pvalue=float(pvalues[at]),
            )


class LaggedProducts(Family):
    """The first autocovariances, which are nearly sufficient for a linear simulator."""

    def __init__(self, products: Products) -> None:
        self.reducers = {_NAME: products}

    @classmethod
    def fit(cls, survey: Survey) -> Self | None:
        if not survey.has_dynamics or len(survey.joint) > _MOST_LAGGED:
            return None
        channels, delays = range(len(survey.joint)), tuple(sorted({1, *survey.delays[:2]}))
        return cls(Products(survey.pooled, list(product(channels, channels)), delays))
