"""Evidence summed over neighbouring columns, up to all of them: a scan statistic for fields."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, ClassVar, Self

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.finding import Finding
from samedyn.features.estimated import EstimatedFamily
from samedyn.features.family import Estimates, Proof, Scored
from samedyn.features.survey import Survey
from samedyn.features.two_samples import TwoSamples
from samedyn.summary.estimators import (
    Estimator,
    correlation_of,
    fisher_z,
    in_blocks,
    log_deviation,
    mean,
    products,
    totals,
)
from samedyn.summary.moments import LEVEL, SPREAD
from samedyn.summary.reference import CHANNELS

LEAST_CHANNELS = 6  # Judgement: with fewer there is little to sum
_NARROWEST = 4
_MOST_WIDTHS = 5
_FARTHEST = 3  # columns; a field that is resolved at all is correlated within so few


class Neighbours(EstimatedFamily):
    """The level and spread of each of `windows` of columns, and the correlation at each of
    `shifts`, which are (columns, rows), averaged over all columns."""

    name = "neighbours"
    weights_of_tracks: ClassVar = {"common level": 2.0, "common spread": 0.5, "neighbours": 0.5}

    def __init__(self, survey: Survey) -> None:
        self.standardise = survey.standardiser(survey.joint)
        self.names = [survey.embedding.channels[at] for at in self.standardise.kept]
        self.history, count = max(survey.delays), len(self.names)
        self.windows = _windows(count)
        starts, stops = self.windows.T[:, :, None]
        is_inside = (starts <= np.arange(count)) & (np.arange(count) < stops)
        self.averages = (is_inside / (stops - starts)).astype(np.float32)
        offsets = range(-_FARTHEST, _FARTHEST + 1)
        self.shifts = [(k, lag) for lag, k in product(survey.delays, offsets) if lag or k > 0]
        levels, squares = np.arange(2 * len(self.windows)).reshape(2, -1)
        shifted = 2 * len(levels) + np.arange(len(self.shifts))
        whole = [[levels[0], levels[0], squares[0], squares[0], at] for at in shifted]
        self.estimators = [
            Estimator("common level", levels[:, None], mean),
            Estimator("common spread", np.column_stack([levels, squares]), log_deviation),
            Estimator("neighbours", np.array(whole), fisher_z),
        ]

    @classmethod
    def fit(cls, survey: Survey) -> Self | None:
        return cls(survey) if survey.joint.sum() >= LEAST_CHANNELS else None

    def sums(self, z: Array, size: int) -> list[Array]:
        present, count = z[:, self.history :], len(z)
        shifted = np.empty((len(self.shifts), present.shape[1]), np.float32)
        for own, (offset, lag) in zip(shifted, self.shifts, strict=True):
            ahead, behind = max(offset, 0), max(-offset, 0)
            earlier = z[behind : count - ahead, self.history - lag : z.shape[1] - lag]
            own[:] = np.einsum("cr,cr->r", present[ahead : count - behind], earlier) / len(earlier)
        blocks = in_blocks(present, size)
        moments = (self.averages @ each for each in (totals(blocks), products(blocks, blocks)))
        return [*moments, totals(in_blocks(shifted, size))]

    def described(
        self, sides: TwoSamples, proof: Proof, told: Sequence[Finding]
    ) -> Iterator[Finding]:
        """But for an average that only a few of its channels have moved."""
        for finding in super().described(sides, proof, told):
            if finding.kind != "neighbours":
                among = np.isin(sides.reference.channels, finding.channels)
                moment = LEVEL if finding.kind == "common level" else SPREAD
                effects = sides.contrast(CHANNELS).effect[among, moment]
                if np.median(effects) * effects.mean() < effects.mean() ** 2 / 2:
                    continue
            yield finding

    def misfits(
        self, estimates: Estimates, alpha: float, told: Sequence[Finding]
    ) -> Iterator[Scored]:
        """The clearest of each kind."""
        for kind, own in self.by_kind(estimates).items():
            for at in own.proved(alpha)[:1]:
                about = self._about(kind, at, float(own.before[at]), float(own.after[at]))
                yield own.scores[at], Finding(kind=kind, pvalue=float(own.pvalues[at]), **about)

    def _about(self, kind: str, at: int, before: float, after: float) -> dict[str, Any]:
        if kind == "neighbours":
            offset, lag = self.shifts[at]
            values = {"before": correlation_of(before), "after": correlation_of(after)}
            return values | {"channels": tuple(self.names), "offset": offset, "count": lag}
        window = slice(*self.windows[at])
        if kind == "common spread":
            before, after = 1.0, float(np.exp(after - before))
        else:
            before, after = 0.0, after - before
        size = abs(after - before)
        return {
            "channels": tuple(self.names[window]),
            "before": before,
            "after": after,
            "size": size,
        }


def _windows(count: int) -> Array:
    """Starts and stops: all columns, then halves, quarters and so on, half overlapping."""
    found = []
    for scale in range(_MOST_WIDTHS):
        if (width := count >> scale) >= _NARROWEST:
            starts = np.linspace(0, count - width, 2 ** (scale + 1) - 1).round().astype(int)
            found += [(start, start + width) for start in np.unique(starts)]
    return np.array(found)
