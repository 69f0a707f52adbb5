"""`method="rank"`: one run against many of its length, among which it should not stand out."""

from dataclasses import replace

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.finding import Consequence, Finding
from samedyn.comparison.by_rotation import by_rotation
from samedyn.comparison.case import Case, Outcome
from samedyn.comparison.options import MOST_RANKED
from samedyn.nulls.calibration import adjusted, extrapolated, pvalue_of
from samedyn.nulls.evidence import Evidence
from samedyn.nulls.rank import left_out_scores, rank_statistic
from samedyn.summary.reference import CHANNELS, JOINT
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
    joint, *channels = _points(case)
    pvalue = pvalue_of(rank_statistic(_together(case, joint, channels)))
    largest = np.max([np.abs(left_out_scores(own)).max(axis=2) for own in channels], axis=0)
    of_channels = np.maximum(adjusted(largest[0], largest.max(axis=1)), pvalue)
    notes = [Finding(kind="floor", text=words.floor_of_a_rank(n + m - 1))] * (floor > 1e-3)
    return Outcome(
        [Evidence(pvalue, of_channels)],
        floor,
        outcome.distance,
        notes,
        effective_size,
        bins=outcome.bins,
    )


def held_to_its_rank(case: Case, outcome: Outcome) -> Outcome:
    """Too few runs for an exact rank still show how runs differ, which need not be as a Gaussian
    would. So the one run must also lead them, and by enough."""
    if not outcome.evidence or case.has_own_kernel:
        return outcome
    joint, *channels = _points(case)
    statistic = rank_statistic(_together(case, joint, channels))
    least = float(extrapolated(statistic[:1], statistic)[0])
    main, *others = outcome.evidence
    main = replace(main, pvalue=max(main.pvalue, least), channels=np.maximum(main.channels, least))
    return replace(outcome, evidence=[main, *others])


def _together(case: Case, joint: Array, channels: list[Array]) -> Array:
    used = [joint] if case.has_own_kernel else [joint, *channels]
    return np.hstack([own.reshape(len(own), -1) for own in used])


def _points(case: Case) -> list[Array]:
    """Of kernels, moments and each spectrum: (runs, groups, features), the one run first."""
    reference, sides = case.seen.reference, sorted(case.pair, key=lambda side: len(side.runs))
    names = [JOINT if JOINT in reference.features else reference.for_distance, CHANNELS]
    found = []
    for name in (*names, *(each.name for each in reference.spectra)):
        means = np.vstack([(sums := side.sums[name]).merged(sums.firsts).means for side in sides])
        means = means[:MOST_RANKED]
        found.append(means.reshape(len(means), 1 if name == names[0] else len(case.names), -1))
    return found
