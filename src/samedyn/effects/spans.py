"""From the bins of two spectra that differ to spans of them, each told once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from samedyn.arguments import Array

PROMINENT = 5  # decibels
_NEIGHBOURS = 12
_WIDEST_LINE = 7  # bins; the window spreads a pure tone over four
_SKIRT = 30  # decibels under a line, beyond which it is the window that is seen
_FLANK = 0.6  # of a proved bin's gain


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
            PROMINENT, abs(self.gains).max() / 2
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


def find_spans(levels: Sequence[Array], pvalues: Sequence[Array], alpha: float) -> list[Span]:
    """Each difference once: at the finest resolution if it is narrow, and whole if it is broad."""
    gains = levels[-1][1] - levels[-1][0]
    frequencies = np.arange(1, len(gains) + 1) / (2 * len(gains))

    def bins_of(span: Span) -> Array:
        return (span.ends[0] <= frequencies) & (frequencies <= span.ends[1])

    kept: list[Span] = []
    for own, chances in zip(levels[::-1], pvalues[::-1], strict=True):
        finer = list(kept)
        differs = _with_flanks(own, chances <= alpha) if own is levels[-1] else chances <= alpha
        is_told = np.any([np.zeros(len(gains), bool), *map(bins_of, finer)], axis=0)
        for span in _runs_of_bins(own, chances, differs):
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
                or (each.is_line and abs(each.decibels - usual) > PROMINENT)
            ] + [span]
    return kept


def _runs_of_bins(levels: Array, pvalues: Array, differs: Array) -> Iterator[Span]:
    """Bins that differ in one direction. A single bin between two such does not part them."""
    gains, found = levels[1] - levels[0], np.flatnonzero(differs)
    turns = np.cumsum(np.diff(np.sign(gains), prepend=0) != 0)[found]
    for bins in np.split(found, 1 + np.flatnonzero((np.diff(found) > 2) | (np.diff(turns) > 0))):
        if bins.size:
            span = Span(levels, int(bins[0]), int(bins[-1]) + 1, float(pvalues[bins].min()))
            own = levels[span.louder]
            core = bins[own[bins] > own[span.top] - _SKIRT].tolist() or [span.top]
            line = replace(span, start=min(core[0], span.top), stop=max(core[-1], span.top) + 1)
            yield line if line.is_line and np.ptp(span.gains) > _SKIRT / 2 else span


def _with_flanks(levels: Array, is_proved: Array) -> Array:
    """Chance decides which bins of a change are proved, so neighbours much like them join."""
    mask, gains, tops = is_proved.copy(), levels[1] - levels[0], levels.max(axis=0)
    for proved in np.flatnonzero(is_proved).tolist():
        is_alike = (gains / gains[proved] > _FLANK) & (tops > tops[proved] - PROMINENT)
        for step in (-1, 1):
            at = proved + step
            while 0 <= at < len(mask) and is_alike[at] and not mask[at]:
                mask[at], at = True, at + step
    return mask
