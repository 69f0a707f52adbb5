"""A sentence for each kind of finding."""

from collections.abc import Sequence
from dataclasses import replace

from samedyn.checks.finding import AGAINST_PEERS, Finding
from samedyn.checks.mixing import AMPLE_EFFECTIVE_SIZE, LEAST_EFFECTIVE_SIZE, LEAST_ROWS
from samedyn.phrases import channel_listing, rounded
from samedyn.wording.bands import gain_at, spectral_change
from samedyn.wording.relations import BETWEEN_CHANNELS, against_peers, between_channels
from samedyn.wording.units import deviations, in_rows, span, subject, values


def worded(finding: Finding, other: str) -> Finding:
    """With its text. `other` names the group that it is held against."""
    return finding if finding.text else replace(finding, text=sentence([finding], other))


def sentence(alike: Sequence[Finding], other: str) -> str:
    """For one finding, or for several of a kind in `SHARED`, which are said in one breath."""
    first = alike[0]
    if first.band and first.rows:
        return (
            f"In {first.group}, {subject(first.channel)} has {gain_at(first.band)} than in "
            f"{other}, {span(first.rows, first.times)}."
        )
    if first.band:
        return (
            f"From {other} to {first.group}, in {subject(first.channel)}: "
            f"{spectral_change(first, first.band)}."
        )
    if first.rows is not None:
        return _of_some_rows(first, first.rows, other)
    if first.before is not None:
        return f"From {other} to {first.group}, {change(first)}."
    return _of_the_data(alike, other)


SHARED = ("slow", "few cycles", "drift", "angle", "untested motion", "periodic")


def change(found: Finding) -> str:
    """What became of a channel, in its own unit."""
    assert found.before is not None and found.after is not None
    name, rose = subject(found.channel), found.after > found.before
    from_to = "from {} to {}".format(*values(found.before, found.after))
    size = f" ({deviations(found.size)})" if found.size else ""
    match found.kind:
        case "spread" | "spread step":
            if 0 < 30 * min(found.before, found.after) < max(found.before, found.after):
                from_to = f"from {rounded(found.before)} to {rounded(found.after)}"
            return f"the standard deviation of {name} {'grew' if rose else 'shrank'} {from_to}"
        case "skew":
            return f"{name} became more skewed to the {'right' if rose else 'left'}"
        case "tails":
            return f"the tails of {name} became {'heavier' if rose else 'lighter'}"
        case "motion":
            return (
                f"{name} came to move {'faster' if rose else 'more slowly'}: its typical change "
                f"over {in_rows(found.count)} went {from_to} sd"
            )
        case "asymmetry":
            return f"the balance of rises and falls in {name} over {in_rows(found.count)} changed"
        case kind if kind in BETWEEN_CHANNELS:
            return between_channels(found)
        case "local level":
            by = rounded(abs(found.after - found.before))
            return f"{name} {'rose' if rose else 'fell'} by {by}{size} {found.where}"
        case "apart":
            return (
                f"{name} {'rose' if rose else 'fell'} {from_to}{size}, and the sides do not overlap"
            )
    return f"{name} {'rose' if rose else 'fell'} {from_to}{size}"


def aspect(found: Finding, other: str) -> str:
    """A few words on one way in which a channel differs."""
    if found.band:
        return spectral_change(found, found.band)
    if found.kind in AGAINST_PEERS:
        return against_peers(found)
    if found.kind == "shape" or found.before is None or found.after is None:
        return {"freeze": "freezes", "faint": "flat in one run"}.get(
            found.kind, "shape of the distribution"
        )
    group, rose = found.group, found.after > found.before
    before, after = values(found.before, found.after)
    where = f" {span(found.rows, found.times)}" if found.rows else ""
    match found.kind:
        case "level" | "apart" | "step" if found.size:
            level = f"level {'higher' if rose else 'lower'} in {group} by {deviations(found.size)}"
            return f"{level} ({after} against {before}){where}"
        case "level" | "apart" | "step":
            return (
                f"level: constant at {found.before:.9g} in {other} and at "
                f"{found.after:.9g} in {group}"
            )
        case "spread" | "spread step" if found.before and found.after:
            ratio = found.after / found.before
            how = (
                f"{rounded(ratio, 3)} times as large"
                if rose
                else f"{rounded(100 - 100 * ratio)}% smaller"
            )
            return f"spread {how} in {group} (sd {after} against {before}){where}"
        case "spread" | "spread step":
            return f"spread: constant in {other if rose else group} only{where}"
        case "local level":
            by = rounded(abs(found.after - found.before))
            return f"level {'higher' if rose else 'lower'} in {group} by {by} {found.where}"
        case "skew":
            return f"shape more skewed to the {'right' if rose else 'left'} in {group}"
        case "tails":
            return f"tails {'heavier' if rose else 'lighter'} in {group}"
        case "motion":
            ratio = found.after / found.before
            return (
                f"motion: for its spread, changes over {in_rows(found.count)} are {ratio:.3g} "
                f"times as large in {group}"
            )
        case "asymmetry":
            return f"motion: rises and falls over {in_rows(found.count)} are balanced differently"
        case "transient":
            return f"starts with a transient in {group}"
    return f"reaches {after} in {group}{where}"


def _of_some_rows(found: Finding, rows: tuple[int, int], other: str) -> str:
    name, when = subject(found.channel), span(rows, found.times)
    group = f"{found.group} ({found.recording})" if found.recording else found.group
    numbers = values(*(each for each in (found.before, found.after) if each is not None))
    match found.kind:
        case "wild":
            return (
                f"In {group}, {name} has one wild value, {found.after:.6g}, {when}. It weighs no "
                "more than any other row."
            )
        case "freeze":
            return f"In {group}, {name} freezes at {numbers[0]} for {in_rows(found.count)}, {when}."
        case "faint":
            return f"In {group}, {name} is flat throughout, or on a far smaller scale."
        case "transient":
            where = f"every run of {group}" if found.run is None else group
            how = ", from {} towards {},".format(*numbers) if found.before is not None else ""
            return (
                f"In {where}, {name} starts with a transient{how} that lasts about "
                f"{in_rows(found.count)}."
            )
        case "blow-up" | "episodes":
            beyond = f"{other} never passes {numbers[0]}"
            if found.kind == "blow-up":
                return f"In {group}, {name} blows up to {numbers[1]} {when}; {beyond}."
            if found.count == 1:
                return f"In {group}, {name} reached {numbers[1]} {when}; {beyond}."
            return (
                f"In {group}, {name} goes far out in {found.count} episodes, as far "
                f"as {numbers[1]} "
                f"{when}; {beyond}."
            )
    return f"In {group}, {change(found)} {when}."


def _of_the_data(alike: Sequence[Finding], other: str) -> str:
    first, is_one = alike[0], len(alike) == 1
    channels = channel_listing([each.channel for each in alike])
    match first.kind:
        case "shape":
            return (
                f"The distribution of {subject(first.channel)} differs, though in no one aspect "
                "that is clear by itself."
            )
        case "many small":
            return (
                f"Small changes of level or spread add up over the {first.count:,} channels, "
                "though none is clear by itself."
            )
        case "short":
            return (
                f"{first.group} is too short: it has {in_rows(first.count)}, and a test needs "
                f"{LEAST_ROWS} or more."
            )
        case "slow":
            groups = sorted({str(each.group) for each in alike})
            needed = max(each.count or 0 for each in alike)
            return (
                f"{' and '.join(groups)} {'is' if len(groups) == 1 else 'are'} too short for how "
                f"slowly {channels} move{'s' * is_one}, or drifting: worth under "
                f"{LEAST_EFFECTIVE_SIZE} independent rows. "
                "Taking that memory to be no longer than the recording, only a "
                f"wide gap could count as a difference. Record about {rounded(needed)} rows, or "
                "remove the drift."
            )
        case "few cycles":
            where = " and ".join(dict.fromkeys(str(each.group) for each in alike))
            return (
                f"There are only {min(each.count or 0 for each in alike)} cycles in {where}, and "
                "their pace or size wanders, so the cycles are the sample and only a large change "
                f"could show. Record {AMPLE_EFFECTIVE_SIZE} or more."
            )
        case "drift":
            return (
                f"The slowest swings of {channels} are the largest, so there is a "
                "drift, or a memory "
                "longer than the recording. Record for longer, or compare four or more runs a side."
            )
        case "periodic":
            return (
                f"The cycle of {channels} fits a whole number of rows "
                f"({first.count}), so only what "
                "does not depend on the starting phase was compared there."
            )
        case "constant":
            return (
                "Every channel is constant, and equal on both sides, so there is "
                "nothing to compare."
            )
        case "same rows":
            return "A and B hold the same rows, which says nothing about the system."
        case "angle":
            return (
                f"An angle that wraps around seems to be in {channels}, so equal "
                "directions can look "
                "far apart. Mark it with --angles (angles=), as in --angles yaw=360."
            )
        case "untested motion":
            return (
                f"A and B plainly move differently in {channels}, which this test does not look "
                "at. Use --dynamics (dynamics=True) to compare that."
            )
        case "runs agree":
            return (
                f"The {first.count} runs of {first.group} agree with each other, as "
                "far as each one's "
                "own variation can show; any difference between them counts as noise."
            )
    return (
        f"The {first.count} runs of {first.group} disagree in {subject(first.channel)} by far more "
        "than each varies in time; that disagreement counts as noise."
    )
