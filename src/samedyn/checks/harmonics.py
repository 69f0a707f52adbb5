"""Lines at multiples of one frequency, which have one cause, such as a flaw that strikes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.finding import Finding

_LEAST_LINES = 4
_LEAST_SHARE = 0.75
_LEAST_SPACING = 4  # bins; with less, any line is close to some multiple


def with_harmonics_joined(findings: Sequence[Finding], bin_width: float) -> list[Finding]:
    """Of one channel: a single finding in place of its new lines, where they are a series."""
    lines = [
        each
        for each in findings
        if each.kind in ("new line", "line") and each.band and each.band.decibels > 0
    ]
    peaks = np.array([each.band.peak for each in lines if each.band]) / bin_width
    spacing, is_member = _series(peaks)
    if is_member.sum() < max(_LEAST_LINES, _LEAST_SHARE * len(lines)):
        return list(findings)
    members = [each for each, kept in zip(lines, is_member, strict=True) if kept]
    series = replace(
        members[0],
        kind="harmonics",
        after=spacing * bin_width,
        size=float(np.linalg.norm([each.size or 0 for each in members])),
        count=len(members),
    )
    return [series, *(each for each in findings if each not in members)]


def _series(peaks: Array) -> tuple[float, Array]:
    """The widest spacing at whose multiples, to half a bin, the most of `peaks` lie."""
    gaps = np.diff(np.sort(peaks), prepend=0)
    best, members = 0.0, np.zeros(len(peaks), bool)
    for guess in np.sort(gaps[gaps > _LEAST_SPACING])[::-1]:
        steps = np.round(gaps / guess)
        is_whole = np.abs(gaps - steps * guess) < np.sqrt(steps)
        orders = np.round(peaks * steps[is_whole].sum() / gaps[is_whole].sum()).clip(min=1)
        spacing = float(np.median(peaks / orders))
        if (fits := np.abs(peaks - orders * spacing) < 0.5).sum() > members.sum():
            best, members = spacing, fits
    return best, members
