"""The ranges of frequency in which two groups differ."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.finding import Band, Consequence, Finding
from samedyn.summary.spectra import FAINTEST
from samedyn.summary.summary import Summary

_MOST_BANDS = 64
_NEIGHBOURS = 12
_WIDEST_LINE = 7  # bins; the window spreads a pure tone over four
_PROMINENT = 5  # decibels
_SKIRT = 30  # decibels under a line, beyond which it is the window that is seen
_FARTHEST_MOVE = 0.15


@dataclass(frozen=True, eq=False)
class Span:
    """Bins `start` to `stop` of one channel's two spectra, `levels`, which are in decibels."""

    levels: Array
    start: int
    stop: int
    pvalue: float

    @property
    def window(self) -> int:
        return 2 * self.levels.shape[1]

    @property
    def ends(self) -> tuple[float, float]:
        """In cycles per row. Bin 0 is at one cycle a window, and stands for all under it."""
        return (self.start + 0.5) / self.window * bool(self.start), min(
            (self.stop + 0.5) / self.window, 0.5
        )

    @cached_property
    def gains(self) -> Array:
        return (self.levels[1] - self.levels[0])[self.start : self.stop]

    @property
    def louder(self) -> int:
        return int(self.gains[0] > 0)

    @cached_property
    def top(self) -> int:
        return self.start + int(self.levels[self.louder, self.start : self.stop].argmax())

    def prominence(self, side: int) -> float:
        """Of the top over the bins on either hand of it."""
        own, top = self.levels[side], self.top
        hands = own[max(0, top - _NEIGHBOURS) : max(0, top - 1)], own[top + 2 : top + _NEIGHBOURS]
        floors = [np.quantile(hand, 0.25) for hand in hands if hand.size]
        return float(own[top] - max(floors)) if top > 1 else 0.0

    @property
    def is_line(self) -> bool:
        is_narrow = len(self.gains) <= min(_WIDEST_LINE, self.window / 8)
        return is_narrow and self.prominence(self.louder) > min(
            _PROMINENT, abs(self.gains).max() / 2
        )

    @property
    def decibels(self) -> float:
        return float(self.gains[self.top - self.start] if self.is_line else self.gains.mean())

    @property
    def peak(self) -> float:
        """Between bins, from the parabola through three."""
        near = self.levels[self.louder, max(0, self.top - 1) : self.top + 2]
        is_summit = len(near) == 3 and near[1] > max(near[0], near[2])
        offset = (near[2] - near[0]) / (4 * near[1] - 2 * near[0] - 2 * near[2]) if is_summit else 0
        return float(self.top + 1 + offset) / self.window


def find_bands(
    pair: Sequence[Summary], pvalues: Sequence[Array], alpha: float
) -> tuple[list[Band], list[Finding]]:
    """Strongest first, from the (channels, bins) of adjusted `pvalues` at each resolution."""
    reference = pair[0].reference
    means = [np.array([side.modes(each.name).mean for side in pair]) for each in reference.spectra]
    levels = [
        30 * np.log10(own.reshape(2, len(reference.channels), -1) + FAINTEST) for own in means
    ]
    found = [
        (channel, span)
        for channel in range(len(reference.channels))
        if any(own[channel].min() <= alpha for own in pvalues)
        for span in _spans(
            [own[:, channel] for own in levels], [p[channel] for p in pvalues], alpha
        )
    ]
    found = sorted(found, key=lambda each: (each[1].pvalue, -abs(each[1].decibels)))[:_MOST_BANDS]
    bands = [_band(pair[0], channel, span) for channel, span in found]
    return bands, list(_findings(pair, found, bands))


def _spans(levels: Sequence[Array], pvalues: Sequence[Array], alpha: float) -> list[Span]:
    """Each difference once: at the finest resolution if it is narrow, and whole if it is broad."""
    gains = levels[-1][1] - levels[-1][0]
    frequencies = np.arange(1, len(gains) + 1) / (2 * len(gains))

    def bins_of(span: Span) -> Array:
        return (span.ends[0] <= frequencies) & (frequencies <= span.ends[1])

    kept: list[Span] = []
    for own, chances in zip(levels[::-1], pvalues[::-1], strict=True):
        finer = list(kept)
        is_told = np.any([np.zeros(len(gains), bool), *map(bins_of, finer)], axis=0)
        for span in _runs_of_bins(own, chances, alpha):
            inside, usual = bins_of(span), span.gains.mean()
            untold = inside & ~is_told if (inside & ~is_told).sum() > inside.sum() / 4 else inside
            if finer and np.median(gains[untold]) / usual < 0.5:
                continue  # only what a short window smears
            kept = [
                each
                for each in kept
                if not (
                    each in finer and each.louder == span.louder and inside[bins_of(each)].any()
                )
                or (each.is_line and abs(each.decibels - usual) > _PROMINENT)
            ] + [span]
    return kept


def _runs_of_bins(levels: Array, pvalues: Array, alpha: float) -> Iterator[Span]:
    """Bins that differ in one direction. A single bin between two such does not part them."""
    signs = np.sign(levels[1] - levels[0])
    proved = np.flatnonzero(pvalues <= alpha)
    turns = np.cumsum(np.diff(signs, prepend=0) != 0)[proved]
    for bins in np.split(proved, 1 + np.flatnonzero((np.diff(proved) > 2) | (np.diff(turns) > 0))):
        if bins.size:
            span = Span(levels, int(bins[0]), int(bins[-1]) + 1, float(pvalues[bins].min()))
            own = levels[span.louder]
            core = bins[own[bins] > own[span.top] - _SKIRT].tolist() or [span.top]
            line = replace(span, start=min(core[0], span.top), stop=max(core[-1], span.top) + 1)
            yield line if line.is_line and np.ptp(span.gains) > _SKIRT / 2 else span


def _band(summary: Summary, channel: int, span: Span) -> Band:
    step = summary.reference.embedding.step
    low, high, peak = (each / (step or 1) for each in (*span.ends, span.peak))
    return Band(
        channel=summary.reference.channels[channel],
        low=low,
        high=high,
        decibels=span.decibels,
        pvalue=span.pvalue,
        peak=peak,
        unit="Hz" if step else "cycles per row",
    )


def _findings(
    pair: Sequence[Summary], found: Sequence[tuple[int, Span]], bands: Sequence[Band]
) -> Iterator[Finding]:
    """One for each band, or for two that are the old and the new place of a peak."""
    left = dict(enumerate(found))
    for index, (channel, span) in enumerate(found):
        if left.pop(index, None) is None:
            continue
        places = [at for at, (c, other) in left.items() if c == channel and _is_a_move(span, other)]
        kind, before, after = "band", None, None
        if places:
            other = min(places, key=lambda at: abs(left[at][1].peak - span.peak))
            del left[other]
            old, new = (other, index) if span.louder else (index, other)
            kind, before, after = "moved peak", bands[old].peak, bands[new].peak
        elif span.is_line:
            is_in_both = span.prominence(1 - span.louder) > _PROMINENT
            kind = "line" if is_in_both else ("lost line", "new line")[span.louder]
        power = 10 ** (span.levels[:, span.start : span.stop] / 10)
        gained = np.sqrt(abs((power[1] - power[0]).sum()) * 2 / span.window)
        deviation = max(side.sample.deviation[channel] for side in pair) + 1e-150
        yield Finding(
            kind=kind,
            consequence=Consequence.EVIDENCE,
            group=pair[1].name,
            channel=bands[index].channel,
            before=before,
            after=after,
            size=None
            if kind == "band"
            else float(gained * pair[0].reference.spectra[0].scale[channel] / deviation),
            pvalue=span.pvalue,
            band=bands[index],
        )


def _is_a_move(span: Span, other: Span) -> bool:
    """Whether each side has a peak that the other lacks, close together and of one height."""
    heights = [each.levels[each.louder, each.top] for each in (span, other)]
    return (
        span.louder != other.louder
        and min(each.prominence(each.louder) for each in (span, other)) > _PROMINENT
        and abs(heights[0] - heights[1]) < 2 * _PROMINENT
        and abs(span.peak - other.peak) < max(_FARTHEST_MOVE * span.peak, 4 / span.window)
    )
