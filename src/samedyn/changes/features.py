"""From a recording to the tracks in which its changes are sought."""

from collections.abc import Iterator

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.peaks import tame
from samedyn.engine.blocks import sweep
from samedyn.inference.tracks import Track, log_mean, log_variance
from samedyn.recording import Recording
from samedyn.recording.views import piece
from samedyn.summary.moments import LEVEL, MOTION, SPREAD
from samedyn.summary.motifs import fit_motifs
from samedyn.summary.pairs import MOST_CHANNELS, Pairs, correlation
from samedyn.summary.reference import CHANNELS, JOINT
from samedyn.summary.summary import Summary

_STRETCHES, _STRETCH_ROWS = 16, 2048
_ROWS_OF_A_VARIANCE = 4


def tracks_of(run: Recording, summary: Summary, rng: np.random.Generator) -> Iterator[Track]:
    """The level comes first. The weights say how common each kind of change is."""
    reference, sums = summary.reference, summary.sums[CHANNELS]
    channels, delays = len(reference.channels), reference.embedding.delays
    totals = tame([summary])[0].totals
    yield Track("level", totals.holding(totals.values[..., None]), weight=6)

    moments = sums.values.reshape(len(sums), channels, -1)
    spreads = sums.holding(moments[..., [LEVEL, SPREAD]])
    yield Track("spread", spreads, 1, _ROWS_OF_A_VARIANCE, log_variance)
    kernels = summary.sums[JOINT]
    narrow = kernels.values.reshape(len(kernels), len(reference.embedding.kernels), -1)[:, :1]
    yield Track("distribution", kernels.holding(narrow), 1, max(delays) + 1, directions=2)
    if 1 < channels <= MOST_CHANNELS:
        [pairs] = sweep([run], [Pairs(summary.sample)], [len(sums)])
        pairs = pairs.holding(pairs.values.reshape(len(pairs), -1, 5))
        yield Track("relation", pairs, 1, 2 * _ROWS_OF_A_VARIANCE, correlation)
    if not reference.has_dynamics:
        return

    motion = sums.holding(moments[..., MOTION : MOTION + 1])
    yield Track("motion", motion, 1, max(delays[1], _ROWS_OF_A_VARIANCE), log_mean)
    for spectra in reference.spectra:
        bins = summary.sums[spectra.name]
        each = bins.holding(bins.values.reshape(len(bins), -1, 1))
        yield Track("spectrum", each, 3 / len(reference.spectra), spectra.window)
    if motifs := fit_motifs(spread_out_rows(run), len(run), rng):
        for own, counts in zip(motifs, sweep([run], motifs, [len(sums)]), strict=True):
            yield Track("waveform", counts, 4 / len(motifs), own.window, directions=30)


def spread_out_rows(run: Recording) -> Array:
    """All rows of a short run, or long stretches from all over it, end to end."""
    if len(run) <= _STRETCHES * _STRETCH_ROWS:
        return run.values
    starts = np.linspace(0, len(run) - _STRETCH_ROWS, _STRETCHES).astype(int).tolist()
    return np.vstack([piece(run, at, at + _STRETCH_ROWS).values for at in starts])
