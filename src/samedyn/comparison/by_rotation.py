"""`method="rotation"`: each channel by the test that its pace allows, and all of them together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.hints import agreement_of_runs
from samedyn.checks.mixing import drifts, slow_channels, too_short, whole_periods
from samedyn.comparison.case import Case, Outcome
from samedyn.comparison.cycles import channels_beyond_phase, pair_neg_log_p
from samedyn.comparison.spectra import bin_pvalues, by_channel, rotated_spectra
from samedyn.effects.distance import Distance, contrast_distance, with_remainder
from samedyn.nulls.bins import Bins
from samedyn.nulls.calibration import draw_count, extrapolated, neg_log_p, strongest
from samedyn.nulls.evidence import Evidence
from samedyn.nulls.gap import gap_pvalues
from samedyn.nulls.rotation import Rotations
from samedyn.nulls.statistics import channel_neg_log_ps, kernel_neg_log_p, slowest_level
from samedyn.summary.reference import CHANNELS, JOINT

_WEIGHT_OF_SLOW_CHANNELS = 0.5  # if all channels were slow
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
        *drifts(case.contrast(CHANNELS), case.names, ~mixing.is_slow),
        *whole_periods(mixing, case.names),
        *(finding for side in case.pair for finding in agreement_of_runs(side)),
    ]
    return replace(outcome, distance=_distance(case, outcome.evidence), findings=findings)


def rotation_evidence(case: Case, rotations: Rotations, whole_runs: bool) -> Outcome:
    """Between `whole_runs` a slow channel is noise like any other, and needs no test of its own."""
    spectra = rotated_spectra(case, rotations)
    evidence = [
        _rotated(case, rotations, ~case.seen.mixing.is_slow | whole_runs, spectra),
        *([] if case.has_own_kernel or whole_runs else _gaps(case)),
    ]
    floor = 1 / (draw_count(case.options.alpha) + 1)  # the same for any number of channels
    return Outcome(evidence, floor, bins=bin_pvalues(spectra))


def _rotated(case: Case, rotations: Rotations, tested: Array, spectra: Sequence[Bins]) -> Evidence:
    """Of the kernels, the moments of the channels `tested` and the spectra, whichever is rarest."""
    joint = case.seen.reference.joint
    each, families = np.zeros((len(tested), len(rotations))), []
    if joint.any():
        mixing = slowest_level(case.contrast(CHANNELS)[joint])
        families.append(kernel_neg_log_p(case.contrast(JOINT), mixing, rotations))
    if tested.any():
        each[tested] = channel_neg_log_ps(channels_beyond_phase(case)[tested], rotations)
        if not case.has_own_kernel:
            families.append(neg_log_p(strongest(each[tested])))
    if products := case.seen.reference.products:
        families.append(pair_neg_log_p(case, products, rotations))
    if spectra:
        families.append(neg_log_p(by_channel(spectra).max(axis=0)))
        each = np.maximum(each, neg_log_p(by_channel(spectra)))
    channels = extrapolated(each[:, 0], each.max(axis=0))
    if not families:
        return Evidence(1.0, channels, weight=0)
    rarest = strongest(families)
    return Evidence(float(extrapolated(rarest[:1], rarest)[0]), channels)


def _gaps(case: Case) -> list[Evidence]:
    is_slow = case.seen.mixing.is_slow
    of_means, of_a_quarter = gap_pvalues(
        [side.sample for side in case.pair], [side.rows / len(side.runs) for side in case.pair]
    )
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
