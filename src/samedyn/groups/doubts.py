"""What stands out in each group, and what the groups cannot bear."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from samedyn.checks.changes import plain_changes
from samedyn.checks.finding import Consequence, Finding
from samedyn.checks.pace import drifts, slow_channels, whole_periods
from samedyn.comparison.departures import find_departures
from samedyn.groups.field import Field
from samedyn.summary.reference import CHANNELS
from samedyn.wording.findings import worded

_SHORTER = 4  # times; a group that is so much shorter than usual does not block the others


def doubts_of(field: Field, members: Sequence[int]) -> list[Finding]:
    """Each of `members` is held against the most usual group, as `compare` would hold it."""
    seen = field.seen
    summaries, names = seen.summaries, seen.reference.channels
    *_, second, usual = field.by_remoteness(range(len(summaries)))
    found = []
    for member in members:
        other = second if member == usual else usual
        own = _against(field, other, member)
        # What lies between the two most usual groups is said once.
        kept = (each for each in own if member != usual or each.rows)
        found += [worded(each, summaries[other].name) for each in kept]
    told = {(each.group, each.channel) for each in found if each.rows}
    rows = np.array([each.rows for each in summaries])
    is_short = rows * _SHORTER < np.median(rows)
    for among, consequence in ((~is_short, Consequence.DOUBT), (is_short, Consequence.NOTE)):
        pace = replace(seen.pace, worth=np.where(among[:, None], seen.pace.worth, np.inf))
        slow = (
            each
            for each in slow_channels(summaries, pace)
            if (each.group, each.channel) not in told
        )
        found += [worded(replace(each, consequence=consequence), "") for each in slow]
    found += [worded(each, "") for each in whole_periods(seen.pace, names)]
    if all(
        (each.low == summaries[0].high).all() and (each.high == each.low).all()
        for each in summaries
    ):
        found.append(worded(Finding(kind="constant", consequence=Consequence.DOUBT), ""))
    return list(dict.fromkeys(found))


def _against(field: Field, other: int, member: int) -> Iterator[Finding]:
    case = field.case([other], [member])
    name = case.pair[1].name
    found = [f for f in find_departures(case, field.whole_runs).findings if f.group == name]
    yield from found
    is_untold = ~np.isin(case.names, [each.channel or "" for each in found])
    if case.pair[1].rows * _SHORTER >= case.pair[0].rows:
        yield from plain_changes(case.pair, is_untold, Consequence.DOUBT)
        yield from drifts(case.contrast(CHANNELS), case.names, is_untold & ~case.seen.pace.is_slow)
