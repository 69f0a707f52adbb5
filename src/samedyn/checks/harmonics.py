"""Lines at multiples of one frequency, which have one cause, such as a flaw that strikes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.finding import Finding

_LEAST_LINES = 4
_LEAST_DENSITY = 1 / 3
_LEAST_SHARE = 0.75  # of the power of all new lines
_LEAST_SPACING = 4  # bins; with less, any line is close to some multiple


def with_harmonics_joined(findings: Sequence[Finding], bin_width: float) -> list[Finding]:
    """Of one channel: a single finding in place of its new lines, where they are a series."""
    lines = [
        each
        for each in findings
        if each.kind in ("new line", "line") and each.band and each.band.decibels > 0
    ]
    peaks = np.array([each.band.peak for each in lines if each.band]) / bin_width
    power = np.array([each.size or 0 for each in lines]) ** 2
    fitting = [
        (spacing, is_member)
        for spacing, is_member in _series(peaks)
        if is_member.sum() >= _LEAST_LINES and power @ is_member >= _LEAST_SHARE * power.sum()
    ]
    if not fitting:
        return list(findings)
    spacing, is_member = fitting[0]
    members = [each for each, kept in zip(lines, is_member, strict=True) if kept]
    series = replace(
        members[0],
        kind="harmonics",
        after=spacing * bin_width,
        size=float(np.sqrt(power @ is_member)),
        count=len(members),
    )
    return [series, *(each for each in findings if each not in members)]


def _series(peaks: Array) -> Iterator[tuple[float, Array]]:
    """Spacings, widest first, and which of `peaks` lie within half a bin of their multiples."""
    gaps = np.diff(np.sort(peaks), prepend=0)
    for guess in np.sort(gaps[gaps > _LEAST_SPACING])[::-1]:
        steps = np.round(gaps / guess)
        is_whole = np.abs(gaps - steps * guess) < np.sqrt(steps)
        orders = np.round(peaks * steps[is_whole].sum() / gaps[is_whole].sum()).clip(min=1)
        spacing = float(np.median(peaks / orders))
        fits = np.abs(peaks - orders * spacing) < 0.5
        # Pairs of sidebands lie at multiples of twice their distance, but at very few of them.
        if fits.any() and fits.sum() > _LEAST_DENSITY * np.ptp(orders[fits]):
            yield spacing, fits
