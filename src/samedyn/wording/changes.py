"""Change points in words."""

from collections.abc import Sequence

from samedyn.arguments import Array
from samedyn.checks.finding import Finding
from samedyn.phrases import channel_listing, listing
from samedyn.recording.timeline import Time
from samedyn.wording.bands import spectral_change
from samedyn.wording.findings import change
from samedyn.wording.units import subject, when

_MOST_IN_A_REASON = 3
_SURE = 0.01
_SAYS_IT_ALL, _LARGE = 0.5, 1  # deviations
_PLAIN = ("level", "spread", "apart")
_OF_TRACKS = {"neighbours": "relation"}


def constant() -> str:
    return "Every channel is constant, so nothing changes."


def too_short(rows: int, needed: int) -> str:
    return f"The recording is too short: it has {rows:,} rows, and a search needs {needed:,}."


def left_out(names: Array) -> list[str]:
    return [f"Left out, because constant: {listing(names)}."] * bool(len(names))


def what_changed(
    findings: Sequence[Finding], kind: str, channel: str | None, levels: Sequence[float]
) -> tuple[str | None, str]:
    """The channel and the words of the largest difference between two regimes.

    Where a comparison of the two can name none, those of the track that showed the change, whose
    means on the two sides are `levels`.
    """
    whole = [
        each for each in findings if each.rows is None and (each.band or each.after is not None)
    ]
    # Between two regimes a slow channel has always moved, which is not what the search found.
    slow = {each.channel for each in findings if each.kind == "slow"} - {channel}
    sure = [f for f in whole if f.channel not in slow and (f.pvalue or 0) < _SURE]
    if not sure and kind == "level":
        return channel, change(
            Finding(kind=kind, channel=channel, before=levels[0], after=levels[1])
        )
    if not sure:
        of = subject(channel) if channel else "the channels"
        return channel, f"the {_OF_TRACKS.get(kind, kind)} of {of} changed"
    own = [each for each in sure if each.channel == sure[0].channel]
    # A large change of level or spread says it all; a small one may be a side effect.
    told = own[: 1 if (own[0].size or 0) > _SAYS_IT_ALL else 2]
    large = [f for f in sure if f not in told and f.kind in _PLAIN and (f.size or 0) > _LARGE]
    return own[0].channel, "; ".join(map(in_words, [*told, *large[:2]]))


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
    min_rows: int,
    drifting: Sequence[str],
    burn_in: int | None,
    with_dates: bool,
) -> str:
    parts = [f"A{when(row, time, with_dates)[1:]}, {text}." for row, time, text in changes]
    if len(parts) > _MOST_IN_A_REASON:
        parts[_MOST_IN_A_REASON - 1 :] = [
            f"{len(parts) - _MOST_IN_A_REASON + 1} more changes follow."
        ]
    if not changes:
        parts.append(
            f"It looks like one regime. A change could be too small for this much data, or last "
            f"under {min_rows:,} rows (--min-rows)."
        )
    if burn_in:
        parts.append(
            f"It starts with a transient: drop the first {burn_in:,} rows (--burn-in {burn_in})."
        )
    if drifting:
        parts.append(
            f"There is drift in {channel_listing(drifting)}: a slow wander or trend, in which only "
            "a sudden step counts as a change."
        )
    return " ".join(parts)
