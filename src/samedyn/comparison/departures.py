"""What a side does that a steady system would not, and how much of that is evidence."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.baseline import beyond_baseline
from samedyn.checks.episodes import episodes
from samedyn.checks.events import events
from samedyn.checks.excursions import excursions
from samedyn.checks.finding import Consequence, Finding
from samedyn.checks.flatlines import faint_runs, freezes
from samedyn.checks.mixing import LEAST_EFFECTIVE_SIZE, LEAST_ROWS
from samedyn.checks.onsets import onsets
from samedyn.checks.peaks import wild_values, without_wild_values
from samedyn.comparison.case import Case
from samedyn.noise.extremes import chance_of_episodes
from samedyn.nulls.evidence import Evidence

_SEVERAL = 4  # Derived: the fewest with a chance under 5%
# Four episodes against none have a chance of 0.04, so they need nearly all of alpha. The main
# test can spare it there, because those episodes swell its noise.
_WEIGHT_OF_EPISODES = 8
_WEIGHT_OF_A_BASELINE = 1  # Judgement: half of alpha
_PRECEDENCE = ("freeze", "faint", "transient", "blow-up", "step", "spread step", "episodes")


@dataclass(frozen=True)
class Departures:
    """`repeated` is evidence about dynamics; `from_baseline` needs A to be a baseline."""

    findings: Sequence[Finding]
    repeated: Evidence
    from_baseline: Evidence


def find_departures(case: Case, whole_runs: bool) -> Departures:
    a, b = case.pair
    peaks = without_wild_values([a, b])
    far = [*episodes(*peaks), *episodes(*peaks[::-1])] if min(a.rows, b.rows) >= LEAST_ROWS else []
    found = [*freezes(case.pair), *faint_runs(a, [b]), *faint_runs(b, [a]), *events(peaks), *far]
    found = _one_for_each_channel(found)

    def untold(but: str = "") -> Array:
        return ~np.isin(case.names, [each.channel or "" for each in found if each.kind != but])

    for (own, other), effective_size in zip(
        (peaks[::-1], peaks), case.seen.mixing.effective_size, strict=True
    ):
        found += excursions(own, other, untold() & (effective_size >= LEAST_EFFECTIVE_SIZE))
        found += onsets(
            own.summary,
            other.summary,
            untold("spread step") & (effective_size >= LEAST_EFFECTIVE_SIZE),
        )
    if whole_runs:  # a start that all runs of both sides share is part of what is permuted
        shared = Counter(each.channel for each in found if each.run is None)
        found = [
            replace(f, consequence=Consequence.NOTE)
            if f.run is None and shared[f.channel] > 1
            else f
            for f in found
        ]

    repeated = np.ones(len(case.names))
    for each in far:
        if each.kind == "episodes" and (count := each.count or 0) >= _SEVERAL:
            rows = (a.rows, b.rows) if each.group == a.name else (b.rows, a.rows)
            repeated[case.names.index(each.channel)] = chance_of_episodes(count, *rows)
    everywhere = np.ones(len(case.names), bool)
    return Departures(
        [*found, *(wild for own in peaks for wild in wild_values(own))],
        Evidence.of_channels(
            repeated, everywhere, _WEIGHT_OF_EPISODES * bool((repeated < 1).any())
        ),
        _from_baseline(
            case,
            beyond_baseline(*peaks) if found or case.options.baseline else 1.0 * everywhere,
            found,
        ),
    )


def _from_baseline(case: Case, chances: Array, found: Sequence[Finding]) -> Evidence:
    """A channel that is slow in A has not shown what is normal, whatever the user says."""
    for each in found:
        if each.kind in ("freeze", "faint", "onset") and each.group == case.pair[1].name:
            chances[case.names.index(each.channel)] = 0
    is_shown = (case.seen.mixing.effective_size[0] >= LEAST_EFFECTIVE_SIZE) & (
        case.pair[0].rows >= LEAST_ROWS
    )
    return Evidence.of_channels(
        chances, is_shown, _WEIGHT_OF_A_BASELINE * bool((chances[is_shown] < 1).any())
    )


def _one_for_each_channel(found: Sequence[Finding]) -> list[Finding]:
    """One event is often seen in several ways. The most telling of them stands for it."""

    def rank(finding: Finding) -> int:
        return (
            -1
            if finding.kind == "episodes" and finding.count != 1
            else _PRECEDENCE.index(finding.kind)
        )

    kept: dict[tuple[object, ...], Finding] = {}
    for each in sorted(found, key=lambda f: (rank(f), f.run is not None)):
        kept.setdefault(
            (each.group, each.channel, each.run if each.kind != "transient" else None), each
        )
    return list(kept.values())
