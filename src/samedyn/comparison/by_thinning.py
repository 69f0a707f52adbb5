"""`method="thinning"`: the paper's test, on every a*-th row."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.finding import Consequence, Finding
from samedyn.checks.mixing import LEAST_ROWS
from samedyn.comparison.by_rotation import by_rotation
from samedyn.comparison.case import Case, Outcome
from samedyn.embedding import Embedding
from samedyn.embedding.embedding import standardized
from samedyn.engine.rows import take
from samedyn.iid.bounds import kernel_bound, theorem_three
from samedyn.iid.mmd import quadratic_estimate
from samedyn.iid.mmd_test import mmd_significance
from samedyn.iid.serial import warn_if_dependent
from samedyn.mixing.mixing_time import describe_tone, mixing_time
from samedyn.noise.contrast import Contrast
from samedyn.nulls.calibration import draw_count
from samedyn.nulls.evidence import Evidence, weighted_bonferroni
from samedyn.recording import Recording
from samedyn.summary.moments import LEVEL
from samedyn.summary.reference import CHANNELS
from samedyn.summary.summary import Summary
from samedyn.wording import methods as words

MOST_KEPT_ROWS = 5000
_LEAST_ROWS_TO_FIND_A_LAG = 32
_FAINT_AND_SLOW = 1.8  # Simulated: times the lag, a memory that pairs of rows did not show


def by_thinning(case: Case) -> Outcome:
    """The p-value is the paper's. Distance and channels come from all rows, by rotation."""
    options, rotation, lag = case.options, by_rotation(case), case.options.lag
    doubts = [each for each in rotation.findings if each.consequence == Consequence.DOUBT]

    def declined(text: str, *others: Finding) -> Outcome:
        doubt = Finding(kind="no lag", consequence=Consequence.DOUBT, text=text)
        return Outcome(findings=[doubt, *others], lag=lag)

    for side, runs in zip(case.pair, case.sides, strict=True):
        if tone := describe_tone(runs):
            return declined(words.does_not_mix(side.name, tone))
    if lag is None:
        found = [_lag_of(*each, case.rng) for each in zip(case.pair, case.sides, strict=True)]
        if obstacle := next((item for item in found if isinstance(item, str)), None):
            return declined(obstacle, *doubts)
        if doubts:
            return Outcome(findings=doubts)
        lag = max(map(int, found))
        if _memory(case.contrast(case.seen.reference.for_distance)[:1]) > _FAINT_AND_SLOW * lag:
            return declined(words.faint_slow_component(lag))
        # With many channels, dependence that HSIC misses in each adds up in their MMD.
        safety = 1.25 + 0.4 * np.log(len(case.names))
        lag = max(lag, round(safety * (_memory(case.contrast(CHANNELS).coordinate(LEVEL)) - 1)))

    embedding, step = case.seen.reference.embedding, case.sides[0][0].step
    x, y = (_kept_rows(runs, lag, embedding) for runs in case.sides)
    if (kept := min(len(x), len(y))) < LEAST_ROWS:
        return declined(words.too_few_kept(lag, step, kept))
    if options.lag is not None:
        warn_if_dependent({"thinned A": x, "thinned B": y}, "Raise the lag, or leave it out.")
    kernel, draws = embedding.kernels[-1], draw_count(options.alpha)
    if options.bound:
        biased = quadratic_estimate(x, y, kernel, "biased")
        test = theorem_three(biased, len(x), len(y), kernel_bound(kernel), options.alpha)
    else:
        test = mmd_significance(x, y, kernel, draws, options.alpha, case.rng)
    channels = weighted_bonferroni(rotation.evidence, rotation.floor, len(case.names)).channels
    return replace(
        rotation,
        evidence=[Evidence(test.pvalue, channels)],
        floor=0.0 if options.bound else 1 / (draws + 1),
        findings=[Finding(kind="thinned", text=words.thinned(lag, step, len(x), len(y)))],
        effective_size=(float(len(x)), float(len(y))),
        lag=lag,
    )


def _memory(contrast: Contrast) -> float:
    """The most rows that are worth one independent row, on any side and in any features."""
    variances = [part.sample.var(axis=1).sum(axis=1) / part.rows for part in contrast.parts]
    return float((contrast.model.variance(contrast.power) / np.maximum(variances, 1e-12)).max())


def _lag_of(side: Summary, runs: Sequence[Recording], rng: np.random.Generator) -> int | str:
    """a*, or why there is none."""
    if (side.low == side.high).all():
        return 1
    if max(b - a for run in runs for a, b in run.segments) < _LEAST_ROWS_TO_FIND_A_LAG:
        return words.too_short_for_a_lag(side.name)
    mixing = mixing_time(list(runs), rng=rng)
    return mixing.lag or words.not_seen_to_mix(side.name, mixing.reason)


def _kept_rows(runs: Sequence[Recording], lag: int, embedding: Embedding) -> Array:
    reach = max(embedding.delays)
    # Stacked rows must not share a value, and the exact test is quadratic in what is kept.
    stride = max(lag + reach, ceil(sum(map(len, runs)) / MOST_KEPT_ROWS))
    rows = []
    for run in runs:
        kept: list[int] = []
        for start, stop in run.segments:  # a gap may be short, so it does not count as waiting
            kept += range(max(start + reach, kept[-1] + stride if kept else 0), stop, stride)
        rows.append(np.array(kept)[:, None] - np.array(embedding.delays))
    return standardized(np.concatenate(take(runs, rows)), embedding.centre, embedding.scale)
