"""The ranges of frequency in which two groups differ, and what each amounts to."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.finding import Band, Consequence, Finding
from samedyn.checks.harmonics import with_harmonics_joined
from samedyn.effects.spans import PROMINENT, Span, find_spans
from samedyn.summary.spectra import FAINTEST
from samedyn.summary.summary import Summary

_MOST_BANDS = 64
_FARTHEST_MOVE = 0.15


def find_bands(
    pair: Sequence[Summary], pvalues: Sequence[Array], alpha: float
) -> tuple[list[Band], list[Finding]]:
    """Strongest first, from the (channels, bins) of adjusted `pvalues` at each resolution."""
    reference = pair[0].reference
    means = [
        np.array([side.coefficients(each.name).mean for side in pair]) for each in reference.spectra
    ]
    levels = [
        30 * np.log10(own.reshape(2, len(reference.channels), -1) + FAINTEST) for own in means
    ]
    found = [
        (channel, span)
        for channel in range(len(reference.channels))
        if any(own[channel].min() <= alpha for own in pvalues)
        for span in find_spans(
            [own[:, channel] for own in levels], [p[channel] for p in pvalues], alpha
        )
    ]
    found = sorted(found, key=lambda each: (each[1].pvalue, -abs(each[1].decibels)))[:_MOST_BANDS]
    bands = [as_band(pair[0], channel, span) for channel, span in found]
    findings = list(_findings(pair, found, bands))
    return bands, [
        finding
        for name in dict.fromkeys(band.channel for band in bands)
        for finding in with_harmonics_joined(
            [each for each in findings if each.channel == name],
            1 / reference.spectra[-1].window / (reference.embedding.step or 1),
        )
    ]


def as_band(summary: Summary, channel: int, span: Span) -> Band:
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
    """One for each band. A moved peak stands for all bands about its old and its new place."""
    moves = [(channel, *both) for channel, span in found if (both := _slip(span) or _leap(span))]
    told = set()
    for (channel, span), band in zip(found, bands, strict=True):
        move = next((m for m in moves if m[0] == channel and _is_about(span, *m[1:])), None)
        if move in told:
            continue
        kind, before, after = "band", None, None
        if move:
            told.add(move)
            span, (old, new) = move[1], sorted(move[1:], key=lambda each: each.louder)
            before, after = (_summit(pair, channel, each) for each in (old, new))
            kind = "moved peak"
        elif span.is_line and span.window == pair[0].reference.spectra[-1].window:
            is_in_both = span.prominence(1 - span.louder) > PROMINENT
            kind = "line" if is_in_both else ("lost line", "new line")[span.louder]
        yield Finding(
            kind=kind,
            consequence=Consequence.EVIDENCE,
            group=pair[1].name,
            channel=band.channel,
            before=before,
            after=after,
            size=None if kind == "band" else size_of(pair, channel, span),
            pvalue=band.pvalue,
            band=band,
        )


def _summit(pair: Sequence[Summary], channel: int, span: Span) -> float:
    """The middle of a span's peak, at the finest resolution, in the unit of the bands."""
    reference = pair[0].reference
    spectra = reference.spectra[-1]
    means = pair[span.louder].coefficients(spectra.name).mean.reshape(len(reference.channels), -1)
    power, frequencies = means[channel] ** 3, spectra.frequencies
    top = np.argmax(power * (np.abs(frequencies - span.peak) < 2 / span.window))
    weights = power * (np.abs(frequencies - frequencies[top]) < 2.5 / span.window)
    if span.window < spectra.window:  # over so many bins the floor would draw it to the middle
        weights *= power > power[top] / 4
    middle = np.average(frequencies, weights=weights)
    return float(middle / (reference.embedding.step or 1))


def size_of(pair: Sequence[Summary], channel: int, span: Span) -> float:
    """The change of amplitude, in the channel's deviations."""
    power = 10 ** (span.levels[:, span.start : span.stop] / 10)
    change = np.ptp(np.sqrt(power.sum(axis=1) * 2 / span.window))
    deviation = max(side.sample.deviation[channel] for side in pair) + 1e-150
    return float(change * pair[0].reference.spectra[0].scale[channel] / deviation)


def _slip(span: Span) -> tuple[Span, Span] | None:
    """The flanks of a line that moved by under a bin: one has gained what the other has lost."""
    first = max(1, span.top - 2)
    summit = first + int(span.levels[:, first : span.top + 3].sum(axis=0).argmax())
    if summit + 1 >= span.levels.shape[1]:
        return None
    below, top, above = (
        replace(span, start=at, stop=at + 1) for at in range(summit - 1, summit + 2)
    )
    low, high = sorted([below.decibels, above.decibels])
    is_a_slip = (
        min(map(top.prominence, (0, 1))) > 2 * PROMINENT
        and min(-low, high) > max(-low, high, abs(top.decibels)) / 3
    )
    return (below, above) if is_a_slip else None


def _leap(span: Span) -> tuple[Span, Span] | None:
    """With a peak of the other side that is close by, as high, and lacking on this side."""
    reach, theirs = max(4, int(_FARTHEST_MOVE * span.top)), span.levels[1 - span.louder]
    first = max(0, span.top - reach)
    top = first + int(theirs[first : span.top + reach + 1].argmax())
    other = replace(span, start=top, stop=top + 1)
    is_a_move = (
        span.louder != other.louder
        and abs(other.gains[0]) > PROMINENT / 2
        and min(each.prominence(each.louder) for each in (span, other)) > PROMINENT
        and abs(span.levels[span.louder, span.top] - theirs[top]) < PROMINENT
    )
    return (span, other) if is_a_move else None


def _is_about(span: Span, *peaks: Span) -> bool:
    low, high = sorted(each.peak for each in peaks)
    reach = 2 * (high - low)
    return span.ends[0] < high + reach and span.ends[1] > low - reach
