"""What a side that is not stationary says about the question."""

from dataclasses import dataclass, field

import numpy as np

from samedyn.arguments import Array
from samedyn.comparison.by_rotation import slow_channels
from samedyn.comparison.events import Event, find_events
from samedyn.comparison.evidence import Evidence
from samedyn.comparison.oddities import find_oddities

_STEADY_ROWS = 30


@dataclass(frozen=True)
class Departures:
    sentence: str | None = None
    burn_in: int | None = None
    pvalues: dict[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def find_departures(evidence: Evidence, *, exchangeable: bool) -> Departures:
    """With `exchangeable` or many runs, what both sides do alike is part of the system."""
    oddities, notes = find_oddities(evidence)
    candidates, slow = find_events(evidence), slow_channels(evidence)

    def counts(event: Event) -> bool:
        if exchangeable or sum(len(side.runs) for side in evidence.sides) > 6:
            rivals = [other.strength for other in candidates if other.side != event.side]
            return event.strength > max(
                1.5 if event.is_violent else 2.0, 2 * max(rivals, default=0)
            )
        # Anything can look like a step where both sides wander.
        wanders = slow[:, event.channel].all() and not (event.is_violent or event.burn_in)
        return event.strength > 1 and not wanders

    events = [*filter(counts, candidates), *oddities]
    suspect = slow.copy()
    for event in events:
        suspect[event.side, event.channel] |= event.burn_in is None
    for event in events:  # a transient is no part of the stationary distribution
        suspect[event.side, event.channel] &= event.burn_in is None
    pvalues = {} if exchangeable else _one_draw_pvalues(evidence, suspect)
    if not events:
        return Departures(pvalues=pvalues, notes=tuple(notes))

    firsts = {(event.side, event.channel): event for event in reversed(events)}
    ranked = [event for event in events if firsts[event.side, event.channel] is event]
    sentence = "; ".join(event.sentence for event in ranked[:3])
    sentence += f" (and {len(ranked) - 3} more such)" * (len(ranked) > 3)
    burn_in = max((event.burn_in or 0 for event in ranked), default=0) or None
    if ranked[0].burn_in:
        sentence += f". Try --burn-in {burn_in} (burn_in={burn_in})"
    return Departures(sentence, burn_in if ranked[0].burn_in else None, pvalues, tuple(notes))


def _one_draw_pvalues(evidence: Evidence, suspect: Array) -> dict[str, float]:
    """For channels that spend their time where a steady other side never goes.

    Under the null, any row lies outside the range of N independent ones with chance 2 / (N + 1),
    however slowly its own side moves. Markov's inequality bounds the share of rows that do.
    """
    pvalues: dict[str, float] = {}
    for index, channel in np.argwhere(suspect):
        side, steady = evidence.sides[index], evidence.sides[1 - index]
        independent = steady.channels.effective_rows[channel]
        if independent < _STEADY_ROWS or steady.low[channel] == steady.high[channel]:
            continue
        values = side.sample[:, 0, channel]
        share = np.mean((values < steady.low[channel]) | (values > steady.high[channel]))
        # Twice again, because the main test has spent the level once.
        bound = 2 * len(evidence.names) * 2 / (independent + 1)
        if share > bound:
            pvalues[evidence.names[channel]] = float(bound / share)
    return pvalues
