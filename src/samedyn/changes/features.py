"""From a recording to the tracks in which its changes are sought."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.peaks import without_wild_values
from samedyn.engine.blocks import Blocks, sweep
from samedyn.nulls.statistics import whitening
from samedyn.recording import Recording
from samedyn.recording.views import piece
from samedyn.segmentation.tracks import ROWS_OF_A_VARIANCE, Track, level_and_spread, log_mean
from samedyn.summary.coefficients import MOST_COEFFICIENTS, cosines
from samedyn.summary.moments import LEVEL, MOTION, SPREAD
from samedyn.summary.pairs import MOST_CHANNELS, Pairs, correlation
from samedyn.summary.patterns import fit_patterns
from samedyn.summary.reference import CHANNELS, JOINT
from samedyn.summary.summary import Summary

_STRETCHES, _STRETCH_ROWS = 16, 2048
_SEARCHED_COSINES = 24
_ROWS_PER_COSINE, _LEAST_TO_WHITEN, _RIDGE = 8, 16, 2e-4


def tracks_of(run: Recording, summary: Summary, rng: np.random.Generator) -> Iterator[Track]:
    """Level and spread come first. The weights say how common each kind of change is."""
    reference, sums = summary.reference, summary.sums[CHANNELS]
    channels, delays = len(reference.channels), reference.embedding.delays
    totals = without_wild_values([summary])[0].totals
    moments = sums.values.reshape(len(sums), channels, -1)
    yield from level_and_spread(
        totals.holding(totals.values[..., None]),
        sums.holding(moments[..., [LEVEL, SPREAD]]),
        summary.sample.scale,
    )
    kernels = _centred(_kernel_sums(summary), max(delays))
    yield Track("distribution", kernels, 1, max(delays) + 1, directions=4)
    if 1 < channels <= MOST_CHANNELS:
        [pairs] = sweep([run], [Pairs(summary.sample)], [len(sums)])
        pairs = pairs.holding(pairs.values.reshape(len(pairs), -1, 5))
        yield Track("relation", pairs, 1, 2 * ROWS_OF_A_VARIANCE, correlation)
    if not reference.has_dynamics:
        return

    motion = sums.holding(moments[..., MOTION : MOTION + 1])
    yield Track("motion", motion, 1, max(delays[1], ROWS_OF_A_VARIANCE), log_mean)
    for spectra in reference.spectra:
        bins = summary.sums[spectra.name]
        each = bins.holding(bins.values.reshape(len(bins), -1, 1))
        yield Track("spectrum", each, 3 / len(reference.spectra), spectra.window)
    if patterns := fit_patterns(spread_out_rows(run), len(run), rng):
        for own, counts in zip(patterns, sweep([run], patterns, [len(sums)]), strict=True):
            yield Track("waveform", counts, 0.3 / len(patterns), own.window, directions=30)


def _centred(blocks: Blocks, delay: int) -> Blocks:
    """A row's features look back, so they speak of a little earlier."""
    return replace(blocks, starts=blocks.starts - delay // 2)


def _kernel_sums(summary: Summary) -> Blocks:
    """Of the narrow kernel, against its own faster noise: some directions hardly fluctuate."""
    sums, features = summary.sums[JOINT], summary.reference.features[JOINT]
    narrow = sums.holding(features.coordinates(sums.values)[0])
    faster = cosines(narrow, min(MOST_COEFFICIENTS, sums.rows // _ROWS_PER_COSINE))[
        _SEARCHED_COSINES:
    ]
    if len(faster) >= _LEAST_TO_WHITEN:
        narrow = narrow.holding(narrow.values @ whitening(faster, _RIDGE))
    return narrow.holding(narrow.values[:, None])


def spread_out_rows(run: Recording) -> Array:
    """All rows of a short run, or long stretches from all over it, end to end."""
    if len(run) <= _STRETCHES * _STRETCH_ROWS:
        return run.values
    starts = np.linspace(0, len(run) - _STRETCH_ROWS, _STRETCHES).astype(int).tolist()
    return np.vstack([piece(run, at, at + _STRETCH_ROWS).values for at in starts])
