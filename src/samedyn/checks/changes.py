"""How the channels differ between two groups."""

from collections.abc import Iterator, Sequence

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.finding import Consequence, Finding
from samedyn.effects.aspects import Aspects
from samedyn.summary.moments import LEVEL, MOTION, SPREAD
from samedyn.summary.summary import Summary

PLAIN_SIZE = 3.0  # Judgement: the three-sigma rule
_VISIBLE_SIZE = 0.1  # Judgement: in deviations
_SUPPORTED = 0.005  # Derived: 5% shared among the ten aspects
_LIKELY = 0.05


def sizes(pair: Sequence[Summary]) -> Array:
    """(channels, 2): the change of level and of spread, in the steadier group's deviations."""
    x, y = (each.sample for each in pair)
    steadier = np.where(x.deviation * y.deviation > 0, np.minimum(x.deviation, y.deviation), np.inf)
    unit = np.minimum(steadier, np.maximum(x.deviation, y.deviation)) + 1e-150
    return np.abs([y.centre - x.centre, y.deviation - x.deviation]).T / unit[:, None]


def changes_in(
    pair: Sequence[Summary],
    channel: int,
    aspects: Aspects,
    index: int,
    pvalue: float,
    is_slow: bool,
    is_explained: bool,
) -> list[Finding]:
    """Of a channel that is known to differ: those of `aspects[index]` that are supported.

    A weakly supported one is named only if nothing else accounts for the difference.
    """
    delays = pair[0].reference.embedding.delays[1:]
    kinds = ["level", "spread", "skew", "tails", *["motion", "asymmetry"] * len(delays)]
    pvalues, own_sizes = aspects.pvalues[index], aspects.sizes[index]
    is_supported = pvalues < _SUPPORTED
    if not (is_explained or is_supported.any()):
        is_supported[[LEVEL, SPREAD]] = (pvalues[[LEVEL, SPREAD]] < _LIKELY) & (
            own_sizes > _VISIBLE_SIZE
        )
    if is_slow:  # its noise is not known, and only a gap can have proved it different
        is_supported[:] = False
    # However narrow one side is, a move within the other's spread is not plain to see.
    ends = np.array([aspects.before[index], aspects.after[index]])
    is_visible = np.ptp(ends[:, LEVEL]) > ends[:, SPREAD].max(), True
    is_supported[[LEVEL, SPREAD]] |= (own_sizes > PLAIN_SIZE) & is_visible
    is_supported[MOTION:] &= np.cumsum(is_supported[MOTION:]) == 1  # at the shortest delay
    is_supported[SPREAD + 1 :] &= bool(aspects.before[index, SPREAD] * aspects.after[index, SPREAD])
    about = {
        "consequence": Consequence.EVIDENCE,
        "group": pair[1].name,
        "channel": pair[0].reference.channels[channel],
        "pvalue": pvalue,
    }
    found = [
        Finding(
            kind=kinds[aspect],
            before=float(aspects.before[index, aspect]),
            after=float(aspects.after[index, aspect]),
            size=_finite(own_sizes[aspect]) if aspect <= SPREAD else None,
            count=delays[(aspect - MOTION) // 2] if aspect >= MOTION else None,
            **about,  # type: ignore[arg-type]
        )
        for aspect in np.flatnonzero(is_supported)
    ]
    return found if found or is_explained else [Finding(kind="shape", **about)]  # type: ignore[arg-type]


def _finite(size: float) -> float | None:
    """A change between two constants has no size in deviations."""
    return float(size) if size < 1e100 else None


def plain_changes(
    pair: Sequence[Summary], among: Array, consequence: Consequence
) -> Iterator[Finding]:
    """Changes that anyone would see in a plot, whatever the test can prove."""
    x, y = pair
    widest = np.maximum(x.sample.deviation, y.sample.deviation)
    moved = np.abs(y.sample.centre - x.sample.centre) > PLAIN_SIZE * widest
    is_apart = (x.high < y.low) | (y.high < x.low)
    grew = (sizes(pair)[:, SPREAD] > PLAIN_SIZE - 1) & (
        np.maximum(x.sample.scale, y.sample.scale)
        > PLAIN_SIZE * np.minimum(x.sample.scale, y.sample.scale)
    )
    for channel in np.flatnonzero(among & (moved | is_apart | grew)).tolist():
        aspect = LEVEL if moved[channel] or is_apart[channel] else SPREAD
        before, after = (
            float((s.sample.deviation if aspect else s.sample.centre)[channel]) for s in pair
        )
        size = sizes(pair)[channel, aspect]
        if aspect == SPREAD:  # in the unit of a proved change, beside which it is ranked
            size = abs(after - before) / np.sqrt(max(before * after, widest[channel] ** 2 / 100))
        yield Finding(
            kind="apart" if is_apart[channel] else ("level", "spread")[aspect],
            consequence=consequence,
            group=y.name,
            channel=x.reference.channels[channel],
            before=before,
            after=after,
            size=_finite(size),
        )
