"""Change points as a table, and as a page."""

from functools import partial

from samedyn.changes.result import ChangePoints
from samedyn.phrases import listing
from samedyn.recording.views import time_of
from samedyn.wording.units import clock, spans_days

_CHANNELS_DRAWN = 6


def headline(result: ChangePoints) -> str:
    if result.verdict == "inconclusive":
        return "Inconclusive"
    count = len(result.changes)
    return f"{count} change{'s' * (count > 1)}" if count else "No change found"


def table(result: ChangePoints) -> list[list[str]]:
    """With its header. Regimes are counted from 1, and a time is given where there is a clock."""
    rows = [["regime", "from row", "interval", "time", "p", "what changed"]]
    first, last = result.segments[0], result.segments[-1]
    with_dates = spans_days(time_of(first, 0), time_of(last, len(last) - 1))
    for number, change in enumerate(result.changes, start=2):
        back = "" if change.returns_to is None else f"; like regime {change.returns_to + 1} again"
        time = "" if change.time is None else clock(change.time, with_dates)
        interval = "{} to {}".format(*change.interval)
        pvalue = f"{change.pvalue:.2g}"
        rows.append([str(number), str(change.row), interval, time, pvalue, change.text + back])
    return rows if any(row[3] for row in rows[1:]) else [row[:3] + row[4:] for row in rows]


def settings(result: ChangePoints) -> str:
    sought = "level, spread, shape and relation" + ", motion and spectrum" * result.dynamics
    sought += f" (delays {listing(map(str, result.delays))})" * bool(result.delays)
    return (
        f"changes of {sought} that last {result.min_rows:,} rows or more; alpha {result.alpha:g}, "
        f"seed {result.seed}"
    )


def shown_channels(result: ChangePoints) -> list[str]:
    changed = [change.channel for change in result.changes if change.channel]
    every = [*changed, *result.drifting, *(result.adjusted or result.segments)[0].channels]
    return list(dict.fromkeys(every))[:_CHANNELS_DRAWN]


def render_changes(result: ChangePoints, command: str) -> str:
    from samedyn import plot
    from samedyn.report.page import picture, rendered

    return rendered(
        "changes.html",
        result=result,
        headline=headline(result),
        kind=result.verdict.value,
        table=table(result),
        pictures=[
            (name, picture(2.4, partial(plot.changes, result, channel=name)))
            for name in shown_channels(result)
        ],
        settings=settings(result),
        command=command,
    )
