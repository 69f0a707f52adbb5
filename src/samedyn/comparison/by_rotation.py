"""`method="rotation"`: deciding what the data can bear, and testing that."""

from collections.abc import Callable, Sequence
from math import ceil

import numpy as np

from samedyn.arguments import Array
from samedyn.comparison.calibration import adjusted, draw_count, pvalue_of, strongest, surprise
from samedyn.comparison.distance import rotation_distance
from samedyn.comparison.evidence import Evidence
from samedyn.comparison.outcome import Outcome
from samedyn.comparison.phase_lock import phase_lock
from samedyn.comparison.rotation import (
    Difference,
    Rotations,
    channel_surprises,
    kernel_surprises,
    slowest_level,
)
from samedyn.comparison.unseen import missed_episodes
from samedyn.phrases import channel_listing, listing, rounded

LEAST_EFFECTIVE_ROWS = 15
LEAST_EFFECTIVE_ROWS_PER_CHANNEL = 9
_COMFORTABLE_ROWS = 40
_ROWS_FOR_A_CHANNEL_TO_DECIDE = 44
_HANDICAP = np.log(10)

Narrow = Callable[[Evidence, Sequence[int]], Evidence | None]


def by_rotation(
    evidence: Evidence, narrow: Narrow, alpha: float, use_channels: bool, rng: np.random.Generator
) -> Outcome:
    """`narrow` gathers the evidence again on some channels, where the kernel allows that."""
    if min(side.rows for side in evidence.sides) < LEAST_EFFECTIVE_ROWS:
        rows = (float(evidence.x.rows), float(evidence.y.rows))
        return Outcome(evidence, rows, doubts=(_too_short(evidence, np.array(rows)),))
    doubts: tuple[str, ...] = ()
    if (slow := slow_channels(evidence).any(axis=0)).any():
        doubts = (_too_slow(evidence),)
        rest = None if slow.all() else narrow(evidence, np.flatnonzero(~slow).tolist())
        if rest is None:
            return Outcome(evidence, _slowest_rows(evidence), doubts=doubts)
        evidence = rest

    effective = np.array([side.joint.effective_rows[0] for side in evidence.sides])
    if effective.min() < LEAST_EFFECTIVE_ROWS:
        doubts = (*doubts, _too_short(evidence, effective))
        return Outcome(evidence, (float(effective[0]), float(effective[1])), doubts=doubts)
    if locked := phase_lock(evidence):
        doubts = (locked[1], *doubts)
        rest = None if locked[0].all() else narrow(evidence, np.flatnonzero(~locked[0]).tolist())
        if rest is None:
            return Outcome(evidence, effective_samples(evidence), doubts=doubts)
        evidence = rest

    rotations = Rotations(draw_count(alpha), rng)
    pace = slowest_level(evidence.channels)
    independent = np.add(*(side.joint.variance / side.rows for side in evidence.sides))
    joint = [
        each
        for kernel, noise in zip(evidence.joint, independent, strict=True)
        for each in kernel_surprises(kernel, rotations, pace, noise)
    ]
    channels = [channel_surprises(channel, rotations) for channel in evidence.channels]
    families = [surprise(strongest(joint))]
    if use_channels:
        families.append(_channel_family(np.array(channels), _can_decide(evidence)))
    pvalue = pvalue_of(strongest(families))
    if pvalue <= alpha and (missed := missed_episodes(evidence)):
        return Outcome(evidence, effective_samples(evidence), doubts=(missed, *doubts))
    return Outcome(
        evidence,
        effective_samples(evidence),
        pvalue,
        rotation_distance(evidence.joint[0], alpha, rng),
        dict(zip(evidence.names, adjusted(channels), strict=True)),
        doubts or _climbing(evidence),
        _run_notes(evidence),
    )


def slow_channels(evidence: Evidence) -> Array:
    """(side, channel): where a channel moves too slowly to be judged."""
    rows = np.array([side.channels.effective_rows for side in evidence.sides])
    is_slow = rows < LEAST_EFFECTIVE_ROWS_PER_CHANNEL
    # A random walk now and then scrapes past that count, but not with a level spectrum.
    is_marginal = rows < 2.5 * LEAST_EFFECTIVE_ROWS_PER_CHANNEL
    if is_marginal.any() and max(len(side.runs) for side in evidence.sides) == 1:
        climbs = np.array([c.level.spectrum.chance_of_climbing > 0.5 for c in evidence.channels])
        is_slow |= is_marginal & climbs
    return is_slow


def effective_samples(evidence: Evidence) -> tuple[float, float]:
    """From all the cosines in use, which is steadier than the few that decide to decline."""
    typical = evidence.joint[0].spectrum.typical
    counts = []
    for side in evidence.sides:
        power = np.mean(side.joint.power[0, : len(typical)] * typical)
        rows = side.joint.variance[0] / power if power > 1e-20 else side.rows
        counts.append(float(np.clip(rows, 1, side.rows)))
    return counts[0], counts[1]


def _slowest_rows(evidence: Evidence) -> tuple[float, float]:
    x, y = (float(side.channels.effective_rows.min()) for side in evidence.sides)
    return x, y


def _channel_family(channels: Array, can_decide: Array) -> Array:
    """Thinly sampled channels count too, but only for a difference that is beyond doubt."""
    parts = [(channels[can_decide], 0.0), (channels[~can_decide], _HANDICAP)]
    return strongest([surprise(strongest(list(part))) - cost for part, cost in parts if len(part)])


def _can_decide(evidence: Evidence) -> Array:
    """Many channels need the far tail of each null, which only well-sampled ones give."""
    rows = np.minimum(*(side.channels.effective_rows for side in evidence.sides))
    return rows >= _ROWS_FOR_A_CHANNEL_TO_DECIDE * np.log(len(rows))


def _too_short(evidence: Evidence, effective: Array) -> str:
    side, rows = evidence.sides[int(effective.argmin())], effective.min()
    return (
        f"{side.label} is too short: its {side.rows:,} rows of {channel_listing(evidence.names)} "
        f"are worth about {rows:.0f} independent ones, and {LEAST_EFFECTIVE_ROWS} are needed. "
        + _more_data(side.rows, rows)
    )


def _more_data(rows: int, effective: float) -> str:
    times = ceil(_COMFORTABLE_ROWS / effective)
    return f"Record at least {times} times as long ({times * rows:,} rows)"


def _too_slow(evidence: Evidence) -> str:
    slow = slow_channels(evidence)
    x, y = (side.sample[:, 0] for side in evidence.sides)
    unit = np.where(slow[0] & ~slow[1], y.std(axis=0), x.std(axis=0))
    moved = np.abs(y.mean(axis=0) - x.mean(axis=0)) / (
        np.where(unit > 0, unit, x.std(axis=0) + y.std(axis=0)) + 1e-100
    )
    order = sorted(np.flatnonzero(slow.any(axis=0)), key=lambda channel: -moved[channel])
    names = listing(f"{evidence.names[c]} (by {rounded(round(moved[c], 3))} sd)" for c in order)
    labels = " and ".join(
        side.label for side, own in zip(evidence.sides, slow, strict=True) if own.any()
    )
    effective = np.array(_slowest_rows(evidence))
    return (
        f"{labels} {'is' if len(labels) == 1 else 'are'} too short for how slowly "
        f"{'one channel moves' if len(order) == 1 else f'{len(order)} channels move'}, or "
        f"drifting. Between A and B the mean moved in channel{'s' * (len(order) > 1)} {names}. "
        + _more_data(evidence.sides[int(effective.argmin())].rows, effective.min())
        + ", or remove the drift"
    )


def _climbing(evidence: Evidence) -> tuple[str, ...]:
    def climbs(difference: Difference, certainty: float) -> bool:
        return difference.spectrum.chance_of_climbing > certainty

    if max(len(side.runs) for side in evidence.sides) > 1:
        return ()
    names = [
        name
        for name, channel in zip(evidence.names, evidence.channels, strict=True)
        if climbs(channel.level, 1 - 0.03 / len(evidence.names))
    ]
    if not names:
        return ()
    return (
        f"the slowest swings of {channel_listing(names)} are the largest, so it has a drift or a "
        "memory longer than the recording. Record for longer, or compare four or more runs a side",
    )


def _run_notes(evidence: Evidence) -> tuple[str, ...]:
    notes = []
    for side in evidence.sides:
        power, between = side.joint.power[0], len(side.runs) - 1
        if between and len(power) > between + 3:
            disagree = power[:between].mean() > 5 * power[between : between + 16].mean()
            notes.append(
                f"The {len(side.runs)} runs of {side.label} disagree with each other by "
                f"{'far more than' if disagree else 'about as much as'} each varies in time; "
                "that disagreement counts as noise."
            )
    return tuple(notes)
