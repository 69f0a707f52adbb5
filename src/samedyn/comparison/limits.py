"""From a tolerance to limits on the distance and on each channel, and whether they are kept."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.mixing import diagnose_mixing
from samedyn.comparison.case import Case
from samedyn.comparison.effect import Effect
from samedyn.comparison.margins import swing_of, within_margin
from samedyn.comparison.tolerance import Like, Margin, Shift
from samedyn.effects.aspects import Aspects, compare_aspects
from samedyn.effects.distance import Distance, contrast_distance, with_remainder
from samedyn.effects.yardsticks import equivalent_shift, shift_distances
from samedyn.errors import InputError
from samedyn.features.two_samples import A_MINUS_B
from samedyn.noise.contrast import Contrast
from samedyn.recording import Recording
from samedyn.recording.views import piece
from samedyn.summary.reference import CHANNELS
from samedyn.summary.row_sample import RowSample
from samedyn.summary.summary import Summary, summarise
from samedyn.wording.verdicts import Measure

_MOST_PIECES = 12
_LEAST_ROWS = 32
_FARTHEST_PAIRS = 6
_MOST_RUNS_OF_A = 32
_YARDSTICK_ROWS = 768
_SATURATED = 0.9  # of the distance made by moving a channel out of the kernel's sight
_BORROWED = 2  # Judgement: times its own bound


@dataclass(frozen=True)
class Limits:
    """On the distance and, in deviations, on each channel. Where the kernel cannot tell the
    limit from any larger move, `combined` limits the channels' changes together instead."""

    distance: float | None
    channels: Array | None = None
    combined: float | None = None
    margin: Margin | None = None


def find_limits(case: Case, normal: Sequence[Recording]) -> Limits | None:
    tolerance, kernel = case.options.tolerance, case.seen.reference.embedding.kernel
    if isinstance(tolerance, Shift):
        return _of_a_shift(case, tolerance.deviations)
    if isinstance(tolerance, Margin):
        return Limits(None, margin=tolerance)
    if isinstance(tolerance, Like):
        return _learnt(case, normal)
    assert not isinstance(tolerance, str | Mapping)
    if tolerance and kernel.bound is not None and tolerance >= (most := np.sqrt(2 * kernel.bound)):
        raise InputError(
            f"No distance can exceed {most:.3g}, so a tolerance of {tolerance:g} would pass "
            f"anything. For standard deviations, write {tolerance:g}sd (sd.Shift({tolerance:g}))."
        )
    return None if tolerance is None else Limits(float(tolerance))


def measures(
    case: Case,
    limits: Limits,
    distance: Distance | None,
    differs: Array,
    effects: Mapping[str, Effect],
) -> list[Measure]:
    """Each quantity beside its limit. A channel passes its limit only if it `differs` at all."""
    if distance is None:
        return []
    if limits.distance is None:
        assert limits.margin
        aspects = _aspects(case.pair, case.seen.mixing.effective_size)
        return list(within_margin(case, limits.margin, aspects, differs, effects))
    found = [Measure(None, distance.value, *distance.interval, limits.distance)]
    swings = list(_swings(case, limits, differs, effects))
    if limits.channels is None or case.has_own_kernel:
        return found + swings
    alpha, count = case.options.alpha, len(case.names)
    aspects = _aspects(case.pair, case.seen.mixing.effective_size)
    sizes = np.hypot(*aspects.sizes.T)
    # Any one channel can make them different, but it takes all to make them equivalent.
    low, high = aspects.size_bound(alpha / 2 / count, -1) * differs, aspects.size_bound(alpha, 1)
    if limits.combined:
        size, least, most = np.linalg.norm([sizes, low, high], axis=1)
        found = [Measure("", size, least, most, limits.combined)]
    return (
        found
        + swings
        + [
            Measure(*each)
            for each in zip(case.names, sizes, low, high, limits.channels, strict=True)
        ]
    )


def _swings(
    case: Case, limits: Limits, differs: Array, effects: Mapping[str, Effect]
) -> Iterator[Measure]:
    """A gain is no part of what is left at equal conditions, so it is held to the limit apart."""
    if not effects:
        return
    sample, deviations = case.pair[0].sample, limits.channels
    if deviations is None:
        shift = equivalent_shift(case.seen.reference.embedding, sample, limits.distance or 0)
        deviations = np.full(len(case.names), shift or np.inf)
    for at, name in enumerate(case.names):
        sizes = swing_of(case, name, effects[name], differs[at]) / (sample.deviation[at] + 1e-150)
        yield Measure(name, sizes[0], sizes[1], sizes[2], deviations[at], "swing")


def _aspects(pair: Sequence[Summary], effective_size: Array) -> Aspects:
    return compare_aspects(pair, np.arange(effective_size.shape[1]), effective_size)


def _of_a_shift(case: Case, deviations: float) -> Limits:
    embedding, shifts = case.seen.reference.embedding, np.array([deviations, 30])
    distance, utmost = shift_distances(embedding, case.pair[0].sample, shifts, _YARDSTICK_ROWS)
    if distance == 0:
        raise InputError("Side A does not vary, so a shift in standard deviations means nothing.")
    combined = deviations if distance > _SATURATED * utmost else None
    return Limits(float(distance), np.full(len(case.names), deviations), combined)


def _learnt(case: Case, normal: Sequence[Recording]) -> Limits:
    """The largest differences between two normal recordings that their data cannot rule out."""
    reference, alpha, runs = case.seen.reference, case.options.alpha, _normal_runs(case, normal)
    effective_size = diagnose_mixing([run.sample for run in runs], []).effective_size

    def farthest(means: Array) -> list[tuple[int, int]]:
        pairs = combinations(range(len(runs)), 2)
        return sorted(pairs, key=lambda p: -np.linalg.norm(means[p[0]] - means[p[1]]))[
            :_FARTHEST_PAIRS
        ]

    def largest_distance(*pair: Summary) -> float:
        contrast = Contrast([run.coefficients(reference.for_distance) for run in pair], A_MINUS_B)
        return with_remainder(contrast_distance(contrast, alpha, case.rng), pair, alpha).interval[1]

    pairs = farthest(np.array([run.coefficients(reference.for_distance).mean[0] for run in runs]))
    distance = max(largest_distance(runs[a], runs[b]) for a, b in pairs)
    # For each channel, the runs with its lowest and highest level, and spread.
    moments = np.array([run.coefficients(CHANNELS).mean[:, :2].ravel() for run in runs])
    pairs += zip(moments.argmin(axis=0).tolist(), moments.argmax(axis=0).tolist(), strict=True)
    bounds = [
        _aspects([runs[a], runs[b]], effective_size[[a, b]]).size_bound(alpha, 1)
        for a, b in {tuple(sorted(pair)) for pair in pairs}
    ]
    own = np.max(bounds, axis=0)
    # A few recordings may happen to agree in one channel, so each borrows from the others.
    channels = np.minimum(own.max(), _BORROWED * own)
    utmost = shift_distances(reference.embedding, case.pair[0].sample, np.array([30]), 192)[0]
    return Limits(
        distance,
        channels,
        float(np.linalg.norm(channels)) if distance > _SATURATED * utmost else None,
    )


def _normal_runs(case: Case, normal: Sequence[Recording]) -> list[Summary]:
    """Each by itself, with those of side A."""
    if len(normal) == 1:
        length = np.median([len(run) for side in case.sides for run in side])
        count = int(np.clip(len(normal[0]) // length, 2, _MOST_PIECES))
        edges = np.linspace(0, len(normal[0]), count + 1).astype(int)
        normal = [piece(normal[0], start, stop) for start, stop in pairwise(edges)]
    reference, a = case.seen.reference, case.pair[0]
    delays = reference.embedding.delays
    if min(max(b - a for a, b in run.segments) for run in normal) < _LEAST_ROWS + max(delays):
        raise InputError("The normal recordings are too short to learn a tolerance from.")
    samples = [RowSample.draw([run], delays, case.rng) for run in normal]
    runs = summarise(reference, {str(at): [run] for at, run in enumerate(normal)}, samples)
    own = (a.of_runs([run]) for run in range(min(len(a.runs), _MOST_RUNS_OF_A)))
    return runs + [run for run in own if len(run.sample) >= _LEAST_ROWS]
