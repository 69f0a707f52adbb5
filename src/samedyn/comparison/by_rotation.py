"""`method="rotation"`: each channel by the test that its mixing allows, and all together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.hints import agreement_of_runs
from samedyn.checks.mixing import drifts, few_cycles, slow_channels, too_short, whole_periods
from samedyn.comparison.case import Case, Outcome
from samedyn.comparison.combination import combined
from samedyn.effects.distance import Distance, contrast_distance, with_remainder
from samedyn.nulls.calibration import draw_count, extrapolated
from samedyn.nulls.evidence import Evidence
from samedyn.nulls.gap import gap_pvalues, separation_pvalues
from samedyn.nulls.rotation import Rotations
from samedyn.summary.reference import CHANNELS, JOINT

_WEIGHT_OF_SLOW_CHANNELS = 0.5  # Judgement: if all channels were slow
# A process with two states shows a gap of 10 deviations when it has jumped just once.
_WEIGHT_OF_A_WIDE_GAP = 0.05


def by_rotation(case: Case) -> Outcome:
    if short := list(too_short(case.pair)):
        return Outcome(findings=short)
    mixing, alpha = case.seen.mixing, case.options.alpha
    rotations = Rotations(draw_count(alpha, len(case.names)), case.rng)
    outcome = rotation_evidence(case, rotations, whole_runs=False)
    findings = [
        *slow_channels(case.pair, mixing),
        *few_cycles(case.pair, mixing),
        *drifts(case.contrast(CHANNELS), case.names, ~mixing.is_slow),
        *whole_periods(mixing, case.names),
        *(finding for side in case.pair for finding in agreement_of_runs(side)),
    ]
    return replace(outcome, distance=_distance(case, outcome.evidence), findings=findings)


def rotation_evidence(case: Case, rotations: Rotations, whole_runs: bool) -> Outcome:
    """Between `whole_runs` a slow channel is noise like any other, and needs no test of its own."""
    scores = {
        family: family.rotated(case.samples, rotations, whole_runs) for family in case.seen.families
    }
    rarest, families = combined(scores)
    each = np.zeros((len(case.names), len(rotations)))
    for own in scores.values():
        each = each if own.channels is None else np.maximum(each, own.channels)
    channels = extrapolated(each[:, 0], each.max(axis=0))
    if rarest is None:
        main = Evidence(1.0, channels, weight=0)
    else:
        main = Evidence(float(extrapolated(rarest[:1], rarest)[0]), channels)
    evidence = [main, *([] if case.has_own_kernel or whole_runs else _gaps(case))]
    floor = 1 / (draw_count(case.options.alpha) + 1)  # the same for any number of channels
    return Outcome(evidence, floor, families=families)


def _gaps(case: Case) -> list[Evidence]:
    mixing, samples = case.seen.mixing, [side.sample for side in case.pair]
    is_slow = mixing.is_slow
    of_means, of_a_quarter = gap_pvalues(
        samples, [side.rows / len(side.runs) for side in case.pair]
    )
    apart = separation_pvalues(samples, mixing.effective_size)
    of_a_quarter = np.minimum(of_a_quarter, np.where(mixing.is_ordinary, apart, 1))
    return [
        Evidence.of_channels(of_means, is_slow, _WEIGHT_OF_SLOW_CHANNELS * is_slow.mean()),
        Evidence.of_channels(of_a_quarter, np.ones_like(is_slow), _WEIGHT_OF_A_WIDE_GAP),
    ]


def _distance(case: Case, evidence: Sequence[Evidence]) -> Distance:
    """On all channels. Those without a joint test may add nothing, unless proved to differ."""
    reference, alpha = case.seen.reference, case.options.alpha
    distance = contrast_distance(case.contrast(reference.for_distance), alpha, case.rng)
    distance = with_remainder(distance, case.pair, alpha)
    apart = ~reference.joint
    if apart.any() and not any(
        (each.channels[apart] < alpha * each.weight).any() for each in evidence
    ):
        return distance.reaching_down_to(_least_distance(case, apart))
    return distance


def _least_distance(case: Case, apart: Array) -> float:
    """If the channels `apart` were alike and independent of the others, they would only damp it."""
    if apart.all():
        return 0.0
    embedding, sample = case.seen.reference.embedding, case.pair[0].sample.stacked[:256, :, apart]
    points = (sample / embedding.scale[apart]).reshape(len(sample), -1)
    lowest = contrast_distance(case.contrast(JOINT), case.options.alpha, case.rng).interval[0]
    return lowest * float(np.sqrt(embedding.kernel.matrix(points, points).mean()))
