"""What stands out in each group, and what the groups cannot bear."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256

import numpy as np

from samedyn.checks.changes import plain_changes
from samedyn.checks.finding import Consequence, Finding
from samedyn.checks.mixing import (
    LEAST_EFFECTIVE_SIZE,
    drifts,
    few_cycles,
    slow_channels,
    whole_periods,
)
from samedyn.comparison.departures import find_departures
from samedyn.groups.panel import Panel
from samedyn.summary.reference import CHANNELS
from samedyn.wording import groups as words
from samedyn.wording.findings import worded

_SHORTER = 4  # times; a group that is so much shorter than usual does not block the others
_LEAST_BASELINES = 3  # Judgement: fewer groups have not shown what is normal
_OF_ITSELF = ("transient", "freeze")  # these stand, even if another group has one too


@dataclass(frozen=True)
class Doubts:
    """`unsteady` has the groups with an event, or too slow to show their noise, unless most are.

    Its values are the p-values of their having left the bounds of the others.
    """

    findings: list[Finding]
    unsteady: dict[int, float]


def find_doubts(panel: Panel) -> Doubts:
    """Each group is held against the most usual one, as `compare` would hold it."""
    seen, count = panel.seen, len(panel.seen.summaries)
    by_usualness = panel.by_remoteness(range(count))[::-1]
    by_steadiness = sorted(by_usualness, key=lambda at: _is_slow(panel, at))
    found, unsteady = [], {}
    for member in range(count):
        others = [at for at in by_steadiness if at != member]
        events, beyond = _events(panel, member, others)
        found += events
        # What lies between the two most usual groups is said once.
        found += _plain(panel, member, others[0], events) if member != by_steadiness[0] else ()
        doubts = [each for each in events if each.consequence == Consequence.DOUBT]
        if doubts or _is_slow(panel, member):
            is_proof = bool(doubts) and all(each.kind != "transient" for each in doubts)
            unsteady[member] = beyond if is_proof and count > _LEAST_BASELINES else 1.0
    found += [worded(each, "") for each in (*_slow(panel, found), *_of_all(panel))]
    is_a_minority = 2 * len(unsteady) < len(seen.summaries) and not panel.whole_runs
    return Doubts(list(dict.fromkeys(found)), unsteady if is_a_minority else {})


def _is_slow(panel: Panel, member: int) -> bool:
    return bool((panel.seen.mixing.effective_size[member] < LEAST_EFFECTIVE_SIZE).any())


def _events(panel: Panel, member: int, others: Sequence[int]) -> tuple[list[Finding], float]:
    """Those that stand against the most usual group, and against the two that go furthest."""
    summaries = panel.seen.summaries

    def against(other: int) -> tuple[list[Finding], float]:
        departures = find_departures(panel.case([other], [member]), panel.whole_runs)
        own = [each for each in departures.findings if each.group == summaries[member].name]
        return own, departures.from_baseline.pvalue

    found, beyond = against(others[0])
    if doubted := [each.channel for each in found if each.consequence == Consequence.DOUBT]:
        channel = panel.seen.reference.channels.index(doubted[0])
        rest = [at for at in others[1:] if not _is_slow(panel, at)]
        highest = sorted(rest, key=lambda at: -summaries[at].high[channel])
        lowest = sorted(rest, key=lambda at: summaries[at].low[channel])
        for other in dict.fromkeys(highest[:1] + lowest[:1]):
            own, pvalue = against(other)
            still = {each.channel for each in own}
            found = [each for each in found if each.channel in still or each.kind in _OF_ITSELF]
            beyond = max(beyond, pvalue)
    return [worded(each, summaries[others[0]].name) for each in found], beyond


def _plain(panel: Panel, member: int, other: int, told: Sequence[Finding]) -> list[Finding]:
    case = panel.case([other], [member])
    if case.pair[1].rows * _SHORTER < case.pair[0].rows:
        return []
    is_untold = ~np.isin(case.names, [each.channel or "" for each in told])
    found = [
        *plain_changes(case.pair, is_untold, Consequence.DOUBT),
        *drifts(case.contrast(CHANNELS), case.names, is_untold & ~case.seen.mixing.is_slow),
    ]
    return [worded(each, case.pair[0].name) for each in found]


def _slow(panel: Panel, found: Sequence[Finding]) -> Iterator[Finding]:
    """But for a channel that an event makes look slow."""
    mixing, summaries = panel.seen.mixing, panel.seen.summaries
    told = {(each.group, each.channel) for each in found if each.rows}
    rows = np.array([each.rows for each in summaries])
    is_short = rows * _SHORTER < np.median(rows)
    for among, consequence in ((~is_short, Consequence.DOUBT), (is_short, Consequence.NOTE)):
        own = replace(
            mixing, effective_size=np.where(among[:, None], mixing.effective_size, np.inf)
        )
        for each in slow_channels(summaries, own):
            if (each.group, each.channel) not in told:
                yield replace(each, consequence=consequence)


def _of_all(panel: Panel) -> Iterator[Finding]:
    summaries = panel.seen.summaries
    first: dict[tuple[int, bytes], str] = {}
    for each, rows in zip(summaries, panel.seen.stretches, strict=True):
        original = first.setdefault((each.rows, sha256(rows.tobytes("A")).digest()), each.name)
        if original != each.name and (each.low < each.high).any():
            yield Finding(kind="same rows", group=each.name, text=words.copy(each.name, original))
    yield from few_cycles(summaries, panel.seen.mixing)
    yield from whole_periods(panel.seen.mixing, panel.seen.reference.channels)
    if np.ptp([end for each in summaries for end in (each.low, each.high)], axis=0).max() == 0:
        yield Finding(kind="constant", consequence=Consequence.DOUBT)
