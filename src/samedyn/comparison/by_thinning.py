"""`method="thinning"`: the paper's test, on every a*-th row."""

from dataclasses import replace
from math import ceil

import numpy as np

from samedyn.arguments import Array
from samedyn.comparison.by_rotation import LEAST_EFFECTIVE_ROWS
from samedyn.comparison.calibration import draw_count
from samedyn.comparison.evidence import Evidence, Side
from samedyn.comparison.outcome import Outcome
from samedyn.embedding import Embedding
from samedyn.embedding.embedding import standardized
from samedyn.engine.rows import take
from samedyn.iid.bounds import kernel_bound, theorem_three
from samedyn.iid.mmd import quadratic_estimate
from samedyn.iid.mmd_test import mmd_test
from samedyn.mixing.mixing_time import describe_tone, mixing_time, rows_in_words

MOST_KEPT_ROWS = 5000
_LEAST_ROWS_TO_FIND_A_LAG = 32


def by_thinning(
    evidence: Evidence,
    rotation: Outcome,
    lag: int | None,
    use_bound: bool,
    alpha: float,
    rng: np.random.Generator,
) -> Outcome:
    """The p-value is the paper's. Distance and channels come from all rows, by `rotation`."""

    def declined(doubt: str) -> Outcome:
        return Outcome(evidence, rotation.effective_samples, doubts=(doubt,), lag=lag)

    for side in evidence.sides:
        if tone := describe_tone(side.runs):
            return declined(f"{side.label} does not mix: {tone}. Use the rotation method")
    if lag is None:
        found = [_lag_of(side, rng) for side in evidence.sides]
        if obstacle := next((item for item in found if isinstance(item, str)), None):
            return declined(" ".join([obstacle, *(d[0].upper() + d[1:] for d in rotation.doubts)]))
        if rotation.doubts:
            return declined(rotation.doubts[0])
        lag = max(map(int, found))
        memory = max(
            s.rows / worth
            for s, worth in zip(evidence.sides, rotation.effective_samples, strict=True)
        )
        if memory > 1.8 * lag:
            return declined(
                f"rows {lag} apart look independent in pairs, but their average does not: a faint "
                "slow component remains. Use the rotation method"
            )
        # With many channels, dependence that HSIC misses in each adds up in their MMD.
        safety = 1.25 + 0.4 * np.log(len(evidence.names))
        lag = max(lag, round(safety * (_longest_memory(evidence) - 1)))

    x, y = (_kept_rows(side, lag, evidence.embedding) for side in evidence.sides)
    spacing = rows_in_words(lag, evidence.x.runs[0].step)
    if (kept := min(len(x), len(y))) < LEAST_EFFECTIVE_ROWS:
        return declined(
            f"a lag of {spacing} leaves only {kept} rows, and {LEAST_EFFECTIVE_ROWS} are needed. "
            f"Record at least {ceil(40 / kept)} times as long"
        )

    kernel = evidence.embedding.kernels[-1]
    if use_bound:
        biased = quadratic_estimate(x, y, kernel, "biased")
        test = theorem_three(biased, len(x), len(y), kernel_bound(kernel), alpha)
    else:
        test = mmd_test(x, y, kernel=kernel, n_resamples=draw_count(alpha), alpha=alpha, rng=rng)
    is_whole = rotation.evidence is evidence
    return replace(
        rotation if is_whole else Outcome(evidence, rotation.effective_samples),
        effective_samples=(float(len(x)), float(len(y))),
        pvalue=test.pvalue,
        doubts=(),
        notes=(f"Thinned at a lag of {spacing}, which kept {len(x):,} and {len(y):,} rows.",),
        lag=lag,
    )


def _longest_memory(evidence: Evidence) -> float:
    """How many rows of the slowest channel's level are worth one independent row."""
    memories = [
        side.rows * np.mean(noise[: level.spectrum.cosines] ** 2)
        for level in (channel.level for channel in evidence.channels)
        for side, noise in zip(evidence.sides, level.sides, strict=True)
    ]
    return float(max(memories))


def _lag_of(side: Side, rng: np.random.Generator) -> int | str:
    """a*, or why there is none."""
    if (side.low == side.high).all():
        return 1
    if max(b - a for run in side.runs for a, b in run.segments) < _LEAST_ROWS_TO_FIND_A_LAG:
        return f"{side.label} is too short to show how fast it mixes; give the lag if you know it."
    mixing = mixing_time(list(side.runs), rng=rng)
    return mixing.lag or f"{side.label} was not seen to mix. {mixing.reason}"


def _kept_rows(side: Side, lag: int, embedding: Embedding) -> Array:
    reach = max(embedding.delays)
    # Stacked rows must not share a value, and the exact test is quadratic in what is kept.
    stride = max(lag + reach, ceil(side.rows / MOST_KEPT_ROWS))
    rows = []
    for run in side.runs:
        kept: list[int] = []
        for start, stop in run.segments:  # a gap may be short, so it does not count as waiting
            kept += range(max(start + reach, kept[-1] + stride if kept else 0), stop, stride)
        rows.append(np.array(kept)[:, None] - np.array(embedding.delays))
    return standardized(np.concatenate(take(side.runs, rows)), embedding.centre, embedding.scale)
