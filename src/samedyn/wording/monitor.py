"""A monitor's promise, alarms and notes in words."""

from collections.abc import Sequence

from samedyn.arguments import Array
from samedyn.checks.finding import Finding
from samedyn.phrases import channel_listing, listing, rounded
from samedyn.recording.timeline import Time
from samedyn.wording.findings import change
from samedyn.wording.units import subject, values, when

_DURATIONS = {"year": 365.25 * 86400, "day": 86400, "hour": 3600, "minute": 60, "second": 1}


def length(rows: int, step: float | None) -> str:
    if step is None:
        return f"{rows:,} rows"
    unit = next((name for name, size in _DURATIONS.items() if rows * step >= 2 * size), "second")
    return f"{rows:,} rows ({rounded(rows * step / _DURATIONS[unit])} {unit}s)"


def promise(every: int, rows: int, step: float | None, doubts: Sequence[str]) -> str:
    text = f"The limits are set for one false alarm in {length(every, step)}."
    if every > rows:
        text += (
            f" The reference has {length(rows, step)}, so that is extrapolated "
            f"{rounded(every / rows)} times: what the system does more rarely than the reference "
            "shows will raise an alarm."
        )
    return " ".join([text, *["That rate cannot be promised."] * bool(doubts), *doubts])


def of_the_reference(given: int, used: int, constant: Array) -> list[str]:
    notes = [f"{used:,} of the reference's {given:,} rows were used."] * (used < given)
    return notes + [f"Any change raises an alarm in what is constant: {listing(constant)}."] * bool(
        len(constant)
    )


def holds_a_change(name: str, row: int, time: Time | None, text: str) -> str:
    return (
        f"{name} holds a change: {when(row, time)}, {text}. Both sides of it count as normal, "
        "which blunts the monitor; choose one with --rows."
    )


def starts_with_a_transient(name: str, rows: int) -> str:
    return (
        f"{name} starts with a transient, which blunts the monitor; drop its first {rows:,} rows "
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


def whole_period(names: Sequence[str]) -> str:
    return (
        f"The cycle of {channel_listing(names)} fits a whole number of rows, so at another phase "
        "it has other values; add recordings that start at other phases."
    )


def too_far(times: int) -> str:
    return f"No reference says much about over {times:,} times its length; record for longer."


def frozen(name: str, value: float) -> str:
    return f"{subject(name)} is frozen at {values(value)[0]}"


def moved(name: str, before: float, after: float, deviation: float) -> str:
    size = abs(after - before) / deviation if deviation else None
    return change(Finding(kind="level", channel=name, before=before, after=after, size=size))


def spread(name: str, before: float, after: float) -> str:
    return change(Finding(kind="spread", channel=name, before=before, after=after))


def power(name: str, band: tuple[float, float], step: float | None, is_louder: bool) -> str:
    low, high = (cycles / (step or 1) for cycles in band)
    where = f"{low:.3g} to {high:.3g} {'Hz' if step else 'cycles per row'}"
    return f"{subject(name)} has {'more' if is_louder else 'less'} power at {where}"


def spreads(number: int, row: int, time: Time | None, texts: Sequence[str]) -> str:
    return f"Alarm {number} has spread {when(row, time)}: {accounts(texts, 4)}."


def incomplete(rows: int) -> str:
    return f" Values were missing, and so not watched, in {rows:,} row(s)." * bool(rows)


def unpredicted(name: str, kind: str) -> str:
    if kind == "relation":
        return f"{subject(name)} no longer keeps its relation to the other channels"
    return f"{subject(name)} no longer moves as its past predicts"


def accounts(texts: Sequence[str], most: int) -> str:
    return "; ".join(texts[:most]) + f"; and {len(texts) - most} more" * (len(texts) > most)


def gap(row: int, time: Time | None) -> str:
    return f"A gap ends {when(row, time)}."


def missing(names: Sequence[str], row: int, time: Time | None) -> str:
    what = f"in {channel_listing(names)}" if names else "in all channels"
    return f"Values go missing {what} {when(row, time)}."


def bad_time(text: str) -> str:
    return f"A row with {text!r} for its time counts as missing."


def capped(notes: Sequence[str], most: int) -> tuple[str, ...]:
    return (*notes[:most], *["There are more gaps or missing values."] * (len(notes) > most))


def standing(row: int, time: Time | None, text: str) -> str:
    return f"An alarm was raised {when(row, time)}, and stands: {text}."


def calm(rows: int, alarms: int) -> str:
    if alarms:
        return f"{alarms:,} alarm{'s' * (alarms > 1)} up to row {rows - 1}, and none stands now."
    return f"No alarm up to row {rows - 1}." if rows else "No rows have come yet."


def judged_before(rows: int) -> str:
    return f"Skipped the first {rows:,} row(s), which are no later than those judged before."


def another_unit(name: str, unit: str) -> str:
    return f"Values of {name} in another unit than {unit} count as missing."


def new_label(name: str, label: str | None) -> str:
    return f"{name} is {label!r}, which it never was in the reference."


def unwatched(names: Sequence[str]) -> str:
    return f" Values were mostly missing in {channel_listing(names)}, so a fault could go unseen."


def not_wanted(rows: int, given: int) -> str:
    return f" {rows:,} of {given:,} row(s) did not meet --where, and were not watched." * bool(rows)


def pooled(column: str) -> str:
    return (
        f"The rows of every {column} are watched as one channel. To watch each by itself, learn "
        f"with --tags {column}."
    )
