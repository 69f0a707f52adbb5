"""A monitor's promise, alarms and notes in words."""

from collections.abc import Mapping, Sequence

from samedyn.arguments import Array
from samedyn.checks.finding import Finding
from samedyn.phrases import channel_listing, duration, joined, listing, rounded
from samedyn.recording.timeline import Time
from samedyn.wording.findings import change
from samedyn.wording.units import deviations, in_rows, subject, values, when


def length(rows: int, step: float | None) -> str:
    return in_rows(rows) + (f" ({duration(rows * step)})" if step else "")


def promise(every: int, rows: int, step: float | None, doubts: Sequence[str]) -> str:
    text = f"The limits are set for one false alarm in {length(every, step)}."
    if every >= 1.5 * rows:
        text += (
            f" The reference has {length(rows, step)}, so that is extrapolated "
            f"{rounded(every / rows)} times: what the system does more rarely than the reference "
            "shows will raise an alarm."
        )
    return " ".join([text, *["That rate cannot be promised."] * bool(doubts), *doubts])


def blind(names: Sequence[str]) -> str:
    text = (
        f" At that rate it is nearly blind in {channel_listing(names)}: a step as large as the "
        "reference's whole range may raise no alarm. Heed the warnings, ask for a shorter time "
        "between false alarms, record for longer, or set --limit."
    )
    return text * bool(names)


def conditioned(names: Sequence[str], found: Sequence[str], explained: Sequence[str]) -> list[str]:
    notes = [f"A pattern was found in the {joined(found)}; --cycle none ignores it."] * bool(found)
    if not explained:
        return [*notes, f"No channel follows {joined(names)}, so all are watched as they are."]
    return [*notes, f"Held against what is expected from {joined(names)}: {listing(explained)}."]


def settling(rows: int) -> list[str]:
    text = f"The conditions' past counts, so {in_rows(rows)} after a start or a gap are not judged."
    return [text] * bool(rows)


CYCLE_FROM_THE_FIRST_ROW = (
    "A cycle in rows is counted from the first row. The stream may begin at that place in it, or "
    "go on where the reference ends."
)
SAME_ZONE = "Times count as they are written, so the stream must be in the reference's time zone."
ADAPTS = "It goes on learning from all rows outside alarms, which can hide a slow drift."
NO_CLOCK = "The stream has no dates, so the pattern that was found in the time is not used."


def limit_passed(name: str, rows: int) -> str:
    return f"The reference itself passes the limit of {subject(name)}, in {in_rows(rows)}."


def rounded_alike(steps: Mapping[str, float]) -> str:
    said = listing(f"{subject(name)} to {step:g}" for name, step in steps.items())
    return (
        f"The stream is rounded more coarsely than the reference, and that is allowed for: {said}."
    )


def new_conditions(found: Mapping[str, float | None], row: int, time: Time | None) -> str:
    said = (name if own is None else f"{subject(name)} at {own:.4g}" for name, own in found.items())
    return (
        f"Conditions that the reference never showed begin {when(row, time)}: {listing(said)}. "
        "Only gross faults are seen in such rows."
    )


def not_judged(rows: int) -> str:
    return f" New conditions left {in_rows(rows)} barely watched." * bool(rows)


def of_the_reference(given: int, used: int, constant: Array) -> list[str]:
    notes = [f"{used:,} of the reference's {given:,} rows were used."] * (used < given)
    return notes + [f"Any change raises an alarm in what is constant: {listing(constant)}."] * bool(
        len(constant)
    )


BLUNTS = "which blunts the monitor"


def holds_a_change(name: str, row: int, time: Time | None, text: str) -> str:
    return (
        f"{name} holds a change: {when(row, time)}, {text}. Both sides of it count as normal, "
        f"{BLUNTS}; choose one with --rows."
    )


def starts_with_a_transient(name: str, rows: int) -> str:
    return (
        f"{name} starts with a transient, {BLUNTS}; drop its first {rows:,} rows "
        f"(--burn-in {rows})."
    )


def delays(given: Sequence[int]) -> list[str]:
    text = f"Each channel is also predicted from {listing(map(str, given))} rows earlier."
    return [text] * bool(given)


def drifts(names: Sequence[str]) -> str:
    return (
        f"There is drift in {channel_listing(names)}, so the reference has not shown all that is "
        "normal there; only motion and very large moves are watched."
    )


def rare_episodes(names: Sequence[str]) -> str:
    return (
        f"A few episodes carry all the spread of {channel_listing(names)}, so larger ones may be "
        "normal too; record for longer."
    )


def heavy_tail(names: Sequence[str]) -> str:
    return (
        f"There are bursts or slow swings in {channel_listing(names)}, and too few of them to tell "
        "how far the rarest go; record for longer, or allow false alarms more often."
    )


def whole_period(names: Sequence[str]) -> str:
    return (
        f"The cycle of {channel_listing(names)} fits a whole number of rows, so at another phase "
        "it has other values; give it as --cycle, or add recordings at other phases."
    )


def too_far(times: int) -> str:
    return f"No reference says much about over {times:,} times its length; record for longer."


def frozen(name: str, value: float) -> str:
    return f"{subject(name)} is frozen at {values(value)[0]}"


def moved(name: str, before: float, after: float, deviation: float) -> str:
    size = abs(after - before) / deviation if deviation else None
    return change(Finding(kind="level", channel=name, before=before, after=after, size=size))


def unexpected(name: str, expected: float, actual: float, deviation: float) -> str:
    size = f" ({deviations(abs(actual - expected) / deviation)})" if deviation else ""
    return "{} is {} where {} was expected".format(subject(name), *values(actual, expected)) + size


def against(expected: float, actual: float, deviation: float) -> str:
    """Nothing where the means agree, as when a relation has only become looser."""
    text = " (it is {} where they predict {})".format(*values(actual, expected))
    return text * (abs(actual - expected) > 0.1 * deviation)


def missed(expected: float, actual: float) -> str:
    return " (at worst, {} where {} was predicted)".format(*values(actual, expected))


def many_a_little(first: str) -> str:
    return f"many channels moved a little: {first}"


def past_a_limit(name: str, value: float, limit: float) -> str:
    side = "under" if value < limit else "over"
    return f"{subject(name)} is {values(value, limit)[0]}, {side} its limit of {limit:g}"


def coupled(name: str, other: str, delay: int, is_stronger: bool) -> str:
    later = f" {in_rows(delay)} earlier" * bool(delay)
    way = "rose" if is_stronger else "fell"
    return f"the correlation of {subject(name)} with {subject(other)}{later} {way}"


def spread(name: str, before: float, after: float, is_a_residual: bool) -> str:
    name = f"{subject(name)} about its expected value" if is_a_residual else name
    return change(Finding(kind="spread", channel=name, before=before, after=after))


def power(name: str, band: tuple[float, float], step: float | None, is_louder: bool) -> str:
    low, high = (cycles / (step or 1) for cycles in band)
    where = f"{low:.3g} to {high:.3g} {'Hz' if step else 'cycles per row'}"
    return f"{subject(name)} has {'more' if is_louder else 'less'} power at {where}"


def spreads(number: int, row: int, time: Time | None, texts: Sequence[str]) -> str:
    return f"Alarm {number} has spread {when(row, time)}: {accounts(texts, 4)}."


def incomplete(rows: int) -> str:
    return f" Values were missing, and so not watched, in {in_rows(rows)}." * bool(rows)


def unpredicted(name: str, kind: str) -> str:
    if kind == "relation":
        return f"{subject(name)} no longer keeps its relation to the other channels"
    if kind == "shape":
        return f"{subject(name)} takes a course that the reference never showed"
    return f"{subject(name)} no longer moves as its past predicts"


def unpredicted_alike(names: Sequence[str], kind: str) -> str:
    how = (
        "keep their relation to the others" if kind == "relation" else "move as their past predicts"
    )
    return f"{channel_listing(names, 4)} no longer {how}"


def accounts(texts: Sequence[str], most: int) -> str:
    return "; ".join(texts[:most]) + f"; and {len(texts) - most} more" * (len(texts) > most)


def gap(row: int, time: Time | None) -> str:
    return f"A gap ends {when(row, time)}."


def missing(names: Sequence[str], row: int, time: Time | None) -> str:
    what = f"in {channel_listing(names)}" if names else "in all channels"
    return f"Values go missing {what} {when(row, time)}."


def bad_time(text: str) -> str:
    return f"A row with {text!r} for its time counts as missing."


def not_a_number(name: str, text: str) -> str:
    return f"{name} holds cells such as {text!r}, which are no numbers and count as missing."


def capped(notes: Sequence[str], most: int) -> tuple[str, ...]:
    return (*notes[:most], *["There are more gaps or missing values."] * (len(notes) > most))


def standing(row: int, time: Time | None, text: str, is_acknowledged: bool, others: int) -> str:
    state = "stands, acknowledged" if is_acknowledged else "stands"
    more = f" Earlier alarms that stand too: {others}." * bool(others)
    return f"An alarm was raised {when(row, time)}, and {state}: {text}.{more}"


def warned(row: int, time: Time | None, text: str) -> str:
    return f" A warning stands, raised {when(row, time)}: {text}."


def calm(rows: int, alarms: int) -> str:
    if alarms:
        return f"{alarms:,} alarm{'s' * (alarms > 1)} up to row {rows - 1}, and none stands now."
    return f"No alarm up to row {rows - 1}." if rows else "No rows have come yet."


def judged_before(rows: int) -> str:
    return f"Skipped the first {in_rows(rows)}, up to the last time that was judged before."


def another_unit(name: str, unit: str) -> str:
    return f"Values of {name} in another unit than {unit} count as missing."


def new_label(name: str, label: str | None) -> str:
    return f"{name} is {label!r}, which it never was in the reference."


def unwatched(names: Sequence[str]) -> str:
    return f" Values were mostly missing in {channel_listing(names)}, so a fault could go unseen."


def not_wanted(rows: int, given: int) -> str:
    return f" {rows:,} of {in_rows(given)} did not meet --where, and went unwatched." * bool(rows)


def pooled(column: str) -> str:
    return (
        f"The rows of every {column} are watched as one channel. To watch each by itself, learn "
        f"with --tags {column}."
    )


def operated(action: str, alarms: Sequence[int]) -> str:
    named = f"Alarm{'s' * (len(alarms) > 1)} {listing(alarms)}"
    if action == "accept":
        return "The latest rows now count as normal too." + f" {named} cleared." * bool(alarms)
    return f"{named} acknowledged." if alarms else "No alarm stands that is not acknowledged."


def handed_over(is_done: bool) -> str:
    if is_done:
        return "The running watch has taken it up, and says what came of it."
    return "The running watch takes it up before its next rows."
