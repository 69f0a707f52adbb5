"""Change points in words."""

from collections.abc import Sequence

from samedyn.arguments import Array
from samedyn.checks.finding import Finding
from samedyn.phrases import channel_listing, listing, rounded
from samedyn.recording.timeline import Time
from samedyn.wording.bands import spectral_change
from samedyn.wording.findings import change
from samedyn.wording.slopes import Rate
from samedyn.wording.units import deviations, in_rows, span, subject, values, when

_MOST_IN_A_REASON = 3
_SURE = 0.01
_SAYS_IT_ALL, _LARGE = 0.5, 1  # deviations
_PLAIN = ("level", "spread", "apart")
_OF_TRACKS = {"neighbours": "relation", "many levels": "pattern of levels"}


def constant() -> str:
    return "Every channel is constant, so nothing changes."


def too_short(rows: int, needed: int) -> str:
    return f"The recording is too short: it has {rows:,} rows, and a search needs {needed:,}."


def left_out(names: Array) -> list[str]:
    return [f"Left out, because constant: {listing(names)}."] * bool(len(names))


def worth_telling(findings: Sequence[Finding], channel: str | None) -> list[Finding]:
    """The largest differences between two regimes, where a search found one in that channel."""
    whole = [
        each for each in findings if each.rows is None and (each.band or each.after is not None)
    ]
    # Between two regimes a slow channel has always moved, which is not what the search found.
    slow = {each.channel for each in findings if each.kind == "slow"} - {channel}
    if not (sure := [f for f in whole if f.channel not in slow and (f.pvalue or 0) < _SURE]):
        return []
    own = [each for each in sure if each.channel == sure[0].channel]
    # A large change of level or spread says it all; a small one may be a side effect.
    told = own[: 1 if (own[0].size or 0) > _SAYS_IT_ALL else 2]
    large = [f for f in sure if f not in told and f.kind in _PLAIN and (f.size or 0) > _LARGE]
    return [*told, *large[:2]]


def large_spreads(findings: Sequence[Finding]) -> list[Finding]:
    return [
        each
        for each in findings
        if each.kind == "spread" and (each.pvalue or 1) < _SURE and (each.size or 0) > _SAYS_IT_ALL
    ]


def step(channel: str | None, level: float, size: float, deviation: float, slopes: bool) -> str:
    sds = abs(size) / deviation if deviation > 1e-6 * abs(size) else None
    if not slopes and abs(size) > 1e-8 * abs(level):
        found = Finding(kind="level", channel=channel, before=level, after=level + size, size=sds)
        return change(found)
    return (
        f"{_moved(channel, size)}{f' ({deviations(sds)})' if sds else ''}{' on a slope' * slopes}"
    )


def against(channel: str, size: float, partner: str | None) -> str:
    others = subject(partner) if partner else "what the other channels show"
    return f"{_moved(channel, size)} against {others}"


def against_its_cycle(channel: str | None, size: float) -> str:
    return f"{_moved(channel, size)} against its usual cycle"


def _moved(channel: str | None, size: float) -> str:
    return f"{subject(channel)} {'rose' if size > 0 else 'fell'} by {rounded(abs(size))}"


def of_a_track(kind: str, channel: str | None, is_step: bool, rose: bool | None = None) -> str:
    """Where nothing more exact can be said."""
    of = subject(channel) if channel else "the channels"
    what = f"the {_OF_TRACKS.get(kind, kind)} of {of}" + " from its peers" * (kind == "offset")
    if not is_step:
        return f"{what} turned {'upwards' if rose else 'downwards'}"
    return f"{what} {'changed' if rose is None else 'rose' if rose else 'fell'}"


def more_channels(count: int) -> str:
    return f"{count} more channel{'s' * (count > 1)} changed too"


def brief_event(found: Finding, with_date: bool) -> str:
    assert found.rows and found.before is not None and found.after is not None
    usual, reached = values(found.before, found.after)
    way = "rose" if found.after > found.before else "fell"
    at = span(found.rows, found.times, with_date)
    return f"{subject(found.channel)} {way} from {usual} to {reached} {at}"


def switching(
    channel: str, states: Sequence[tuple[float, float, float]], step: float | None
) -> str:
    """Each state is its level, its share of the rows, and its mean stay."""
    levels = values(*(level for level, _, _ in states))
    each = (
        f"{level} for {share:.0%} of the time, {stay(rows, step)} at a time"
        for level, (_, share, rows) in zip(levels, states, strict=True)
    )
    return f"{subject(channel)} switches between {len(states)} states: {'; '.join(each)}"


def stay(rows: float, step: float | None) -> str:
    if not step:
        return f"about {in_rows(round(float(f'{rows:.2g}')))}"
    unit = Rate.over(rows * step)
    return f"about {rounded(rows * step / unit.ticks)} {unit.unit}s"


def held(names: Sequence[str]) -> list[str]:
    return [
        f"Values are held between updates in {channel_listing(names)}, so each counts once."
    ] * bool(names)


def too_fine(wanted: int, possible: int) -> list[str]:
    return [
        f"In a recording of this length, regimes under {possible:,} rows are not resolved; search "
        "a part of it with --rows."
    ] * (wanted < possible)


def other_direction(count: int, direction: str | None) -> list[str]:
    return [
        f"{count} change{'s' * (count > 1)} that did not go {direction} "
        f"{'are' if count > 1 else 'is'} left out (--direction)."
    ] * bool(count)


def limits(channels: int, shaped: int) -> list[str]:
    """What so many channels leave unsought."""
    return [
        f"With more than {shaped} channels, changes of the waveform are not sought; choose some "
        "with --columns."
    ] * (0 < shaped < channels)


def in_words(found: Finding) -> str:
    if found.band:
        return f"in {subject(found.channel)}: {spectral_change(found, found.band)}"
    return change(found)


def reason(
    changes: Sequence[tuple[int, Time | None, str]],
    with_dates: bool,
    *,
    min_rows: int,
    direction: str | None,
    trends: Sequence[str],
    switches: Sequence[str],
    hint: tuple[int, Time | None, str] | None,
    events: int,
    drifting: Sequence[str],
    burn_in: int | None,
) -> str:
    parts = [f"A{when(row, time, with_dates)[1:]}, {text}." for row, time, text in changes]
    if len(parts) > _MOST_IN_A_REASON:
        parts[_MOST_IN_A_REASON - 1 :] = [
            f"{len(parts) - _MOST_IN_A_REASON + 1} more changes follow."
        ]
    parts += _first_of(switches, "switching") + _first_of(trends, "a trend")
    if hint and not parts:
        row, time, text = hint
        parts.append(
            f"The nearest to a change is {when(row, time, with_dates)}, where {text}, but the "
            "recording's own wander could explain that."
        )
    elif not parts:
        steady = "No step or bend stands out" if drifting else "It looks like one regime"
        parts.append(
            f"{f'Nothing went {direction}' if direction else steady}. A change could be too small "
            f"for this much data, or last under {min_rows:,} rows (--min-rows)."
        )
    if events:
        parts.append(
            f"There {'are' if events > 1 else 'is'} {events:,} brief event{'s' * (events > 1)}."
        )
    if burn_in:
        parts.append(
            f"It starts with a transient: drop the first {burn_in:,} rows (--burn-in {burn_in})."
        )
    if drifting:
        parts.append(
            f"There is drift in {channel_listing(drifting)}: a slow wander, in which only a sudden "
            "step or a clear bend counts as a change."
        )
    return " ".join(parts)


def _first_of(texts: Sequence[str], kind: str) -> list[str]:
    rest = len(texts) - 1
    more = [f"There is {kind} in {rest} more channel{'s' * (rest > 1)}."] * (rest > 0)
    return [*(f"Throughout, {text}." for text in texts[:1]), *more]
