"""`method="rank"`: one run against many of its length, among which it should not stand out."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.finding import Consequence, Finding
from samedyn.comparison.by_rotation import by_rotation
from samedyn.comparison.case import Case, Outcome
from samedyn.comparison.options import MOST_RANKED
from samedyn.features.estimated import EstimatedFamily
from samedyn.features.family import Family, Tested
from samedyn.nulls.bins import Bins
from samedyn.nulls.calibration import adjusted, extrapolated, pvalue_of
from samedyn.nulls.evidence import Evidence
from samedyn.nulls.rank import left_out_scores, rank_statistic
from samedyn.wording import methods as words


def by_rank(case: Case) -> Outcome:
    """The distance, and the bands of a difference that the rank has shown, are the rotation's."""
    outcome, (n, m) = by_rotation(case), (len(side.runs) for side in case.pair)
    floor, effective_size = 1 / min(n + m, MOST_RANKED), (float(n), float(m))
    if floor > case.options.alpha:
        text = words.too_few_to_rank(n + m - 1, case.options.alpha)
        return Outcome(
            findings=[Finding(kind="few runs", consequence=Consequence.DOUBT, text=text)]
        )
    if not outcome.evidence:
        return outcome
    points = _points(case)
    pvalue = pvalue_of(_statistic(case, points))
    channels = [own for family, arrays in points.items() if family.is_by_channel for own in arrays]
    largest = np.max([np.abs(left_out_scores(own)).max(axis=2) for own in channels], axis=0)
    of_channels = np.maximum(adjusted(largest[0], largest.max(axis=1)), pvalue)
    notes = [Finding(kind="floor", text=words.floor_of_a_rank(n + m - 1))] * (floor > 1e-3)
    return Outcome(
        [Evidence(pvalue, of_channels)],
        floor,
        outcome.distance,
        notes,
        effective_size,
        families={**outcome.families, **_single_statistics(points, largest)},
    )


def _single_statistics(points: Mapping[Family, list[Array]], rivals: Array) -> dict[Family, Tested]:
    """Those between channels are named by their own rank, beside the channels' `rivals`."""
    scores = {
        family: np.abs(left_out_scores(own[0][:, 0]))
        for family, own in points.items()
        if isinstance(family, EstimatedFamily)
    }
    largest = np.hstack([rivals, *scores.values()]).max(axis=1)
    return {
        family: Tested([Bins(own[:1], largest[None])], float(adjusted(own[0], largest).min()))
        for family, own in scores.items()
    }


def held_to_its_rank(case: Case, outcome: Outcome) -> Outcome:
    """Too few runs for an exact rank still show how runs differ, which need not be as a Gaussian
    would. So the one run must also lead them, and by enough."""
    if not outcome.evidence or case.has_own_kernel:
        return outcome
    statistic = _statistic(case, _points(case))
    least = float(extrapolated(statistic[:1], statistic)[0])
    main, *others = outcome.evidence
    main = replace(main, pvalue=max(main.pvalue, least), channels=np.maximum(main.channels, least))
    return replace(outcome, evidence=[main, *others])


def _statistic(case: Case, points: Mapping[Family, list[Array]]) -> Array:
    used = [f for f in points if not (case.has_own_kernel and f.is_by_channel)]
    return rank_statistic(np.hstack([own.reshape(len(own), -1) for f in used for own in points[f]]))


def _points(case: Case) -> dict[Family, list[Array]]:
    """Each family's features by run, the one run first."""
    sides = sorted(case.pair, key=lambda side: len(side.runs))
    means = {
        name: np.vstack([side.run_means(name) for side in sides])[:MOST_RANKED]
        for name in sides[0].tested
    }
    return {family: family.of_runs(means) for family in case.seen.families}
