"""A monitor's promise and alarms as lines, and a watch as a page."""

from collections.abc import Sequence
from functools import partial
from math import inf

from samedyn.monitor.result import Alarm, Promise, Sensitivity
from samedyn.monitor.trace import Trace
from samedyn.phrases import rounded
from samedyn.wording.units import when


def least_sensitive(promise: Promise, count: int) -> list[Sensitivity]:
    """The channels that must move by the most deviations to be seen, in the reference's order."""
    ranked = sorted(promise.sensitivity, key=lambda own: -own.least / (own.deviation or inf))
    return [own for own in promise.sensitivity if own in ranked[:count]]


def sensitivity_table(channels: Sequence[Sensitivity]) -> list[list[str]]:
    def size(step: float, deviation: float) -> str:
        return f"{rounded(step)} ({rounded(step / deviation)} sd)" if deviation else "any"

    header = ["channel", "step seen within 16 rows", "least step seen", "within rows"]
    return [header] + [
        [
            own.channel,
            size(own.sudden, own.deviation),
            size(own.least, own.deviation),
            f"{own.rows:,}",
        ]
        for own in channels
    ]


def raised(alarm: Alarm) -> str:
    return (
        f"{when(alarm.row, alarm.time)}: {alarm.text}. It probably began "
        f"{when(alarm.began, alarm.began_time)}."
    )


def cleared(alarm: Alarm) -> str:
    assert alarm.cleared is not None
    return f"{when(alarm.cleared, alarm.cleared_time)}, after {alarm.cleared - alarm.row:,} rows."


def render_watch(
    promise: Promise,
    alarms: Sequence[Alarm],
    trace: Trace,
    reason: str,
    notes: Sequence[str],
    command: str,
) -> str:
    from samedyn import plot
    from samedyn.report.page import picture, rendered

    (rows, scores), count = trace.points, len(alarms)
    return rendered(
        "watch.html",
        result={"reason": reason},
        headline=f"{count} alarm{'s' * (count > 1)}" if count else "No alarm",
        kind="different" if count else "",
        picture=picture(3, partial(plot.scores, scores, alarms, rows=rows)),
        alarms=[(a.number, raised(a), a.cleared is not None and cleared(a)) for a in alarms],
        promise=promise,
        sensitivity=sensitivity_table(promise.sensitivity),
        notes=notes,
        command=command,
    )
