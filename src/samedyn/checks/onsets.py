"""A stretch of one group that is far louder or quieter, at some frequency, than another ever is.

A tone that sets in partway swells the slow noise of its own bin, and so hides from the test.
"""

from collections.abc import Iterator

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.bands import as_band, size_of
from samedyn.checks.excursions import LONGEST, SHORTEST, densest
from samedyn.checks.finding import Consequence, Finding, place
from samedyn.effects.spans import Span
from samedyn.engine.blocks import Blocks
from samedyn.noise.extremes import far_limit
from samedyn.noise.student import two_tailed_quantile
from samedyn.summary.spectra import FAINTEST
from samedyn.summary.summary import Summary

_PARTS = 16
_CHANCE = 6e-6  # Simulated: for all channels; in each, the stretch is the best of thousands


def onsets(own: Summary, other: Summary, among: Array) -> Iterator[Finding]:
    """One for each channel of the mask `among` at most, at the finest resolution that shows it."""
    chance = _CHANCE / len(among)
    left = among & (len(own.runs) == 1)
    for spectra in own.reference.spectra[::-1]:
        blocks, usual = own.sums[spectra.name], other.sums[spectra.name]
        if not left.any() or min(len(blocks), len(usual)) < _PARTS:
            continue
        parts = _in_parts(blocks, blocks.rows / _PARTS)
        normal = _in_parts(usual, min(blocks.rows, usual.rows) / _PARTS).means + FAINTEST
        seen, edges = parts.means + FAINTEST, np.r_[0, parts.starts[1:], own.runs[0].rows]
        is_louder, is_quieter = (seen**way > far_limit(normal**way, 0, 1) for way in (1, -1))
        for is_out in (is_louder, is_quieter):
            for channel in np.flatnonzero(left & (is_out[1:] & is_out[:-1]).any(axis=(0, 2))):
                if found := _onset(
                    seen[:, channel], normal[:, channel], is_out[:, channel], chance
                ):
                    (start, stop, span), left[channel] = found, False
                    yield Finding(
                        kind="onset",
                        consequence=Consequence.DOUBT,
                        **place(own, int(channel), 0, edges[start], edges[stop]),
                        size=size_of([other], int(channel), span),
                        band=as_band(own, int(channel), span),
                    )


def _onset(
    seen: Array, normal: Array, is_out: Array, chance: float
) -> tuple[int, int, Span] | None:
    """From (parts, bins): the parts and bins of a stretch that stands out from the rest too."""
    lasting = np.flatnonzero((is_out[1:] & is_out[:-1]).any(axis=0))
    distances = np.abs(seen - normal.mean(axis=0))[:, lasting] / normal.mean(axis=0)[lasting]
    best = int(lasting[(distances * is_out[:, lasting]).sum(axis=0).argmax()])
    # Half way out is enough to belong to it.
    height = (seen[:, best] - normal[:, best].mean()) / (
        seen[is_out[:, best], best].mean() - normal[:, best].mean()
    )
    start, stop = densest(height > 0.5)
    if not SHORTEST <= (stop - start) / len(seen) <= LONGEST:
        return None
    inside, rest = height[start:stop], np.delete(height, np.s_[start:stop])
    scatter = (inside.var() * len(inside) + rest.var() * len(rest)) / (len(height) - 2)
    clear = two_tailed_quantile(chance, len(height) - 2)
    if inside.mean() - rest.mean() < clear * np.sqrt(scatter * (1 / len(inside) + 1 / len(rest))):
        return None
    levels = 30 * np.log10([normal.mean(axis=0), seen[start:stop].mean(axis=0)])
    gains = levels[1] - levels[0]
    return start, stop, Span(levels, *_run_about(best, gains / gains[best] > 0.5), pvalue=1.0)


def _in_parts(blocks: Blocks, windows: float) -> Blocks:
    return blocks.in_parts(min(round(blocks.rows / windows), len(blocks)))


def _run_about(at: int, mask: Array) -> tuple[int, int]:
    gaps = np.r_[-1, np.flatnonzero(~mask), len(mask)]
    return int(gaps[gaps < at][-1]) + 1, int(gaps[gaps > at][0])
