"""`samedyn watch`."""

import json as json_format
import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

import samedyn as sd
from samedyn.cli.reading import Force, Plot, Reading, text_option

if TYPE_CHECKING:
    from samedyn.monitor.feed import Feed

_SECONDS_BETWEEN_SAVES = 1.0
_MOST_NOTES_IN_A_REPORT = 50


def watch(
    stored: Annotated[Path, Argument(help="The file that samedyn learn wrote.")],
    source: Annotated[str, Argument(help="A file, a named pipe, or - for standard input.")],
    *,
    follow: Annotated[
        bool, Option("--follow", "-f", help="Wait for more lines, also across a rotation.")
    ] = False,
    keep_state: Annotated[
        bool,
        Option(
            "--keep-state", help="Go on where the last watch stopped, and store how far it got."
        ),
    ] = False,
    reading: Reading,
    plot: Plot = None,
    report: Annotated[
        Path | None, text_option("Write an HTML page when the watch ends.", "FILE")
    ] = None,
    force: Force = False,
    json: Annotated[bool, Option("--json", help="Print each event as a line of JSON.")] = False,
    check: Annotated[bool, Option("--check", help="Exit 1 if there was any alarm.")] = False,
) -> None:
    """Raise an alarm when a stream is no longer as learnt."""
    from samedyn.cli.sides import command_line
    from samedyn.io.read import request_for
    from samedyn.io.sources import files_of
    from samedyn.io.writing import require_page_path, require_writable, write_page
    from samedyn.monitor.feed import Feed
    from samedyn.report.monitor import render_watch

    monitor, paths = sd.Monitor.load(stored), files_of(source)
    if len(paths) > 1 or reading.run_column:
        raise sd.InputError("A monitor watches one run; name one file, without --run-column.")
    if report:
        require_page_path(report, [stored, *paths], force)
    if plot:
        from samedyn.cli import pictures

        pictures.require_picture_path(plot, [stored, *paths], force)
    if keep_state:
        require_writable(stored, paths, force=True)
    else:
        monitor.reset()
    feed = Feed(monitor._model, request_for(**reading.options()), monitor._state.bookmark)
    watching = _Watch(monitor, json, stored if keep_state else None)
    try:
        watching.run(feed, paths[0], follow)
    finally:  # a followed file has no end but a signal
        if plot and watching.trace.count:
            pictures.save_scores(plot, *watching.trace.points, watching.alarms)
        if report and watching.trace.count:
            page = render_watch(
                monitor.promise,
                watching.alarms,
                watching.trace,
                watching.reason,
                watching.notes,
                command_line(),
            )
            write_page(report, page)
    if not monitor.rows:
        raise sd.InputError(f"{source} has no rows to watch.")
    watching.say("end", "Done.", watching.reason, rows=monitor.rows, alarms=len(watching.alarms))
    if check:
        raise typer.Exit(int(bool(watching.alarms)))


class _Watch:
    """Events are printed before the state is stored, so a kill may repeat one but loses none."""

    def __init__(self, monitor: "sd.Monitor", is_json: bool, stored: Path | None) -> None:
        from samedyn.monitor.trace import Trace

        self.monitor, self.is_json, self.stored = monitor, is_json, stored
        self.trace = Trace()
        self.reason = monitor.update([]).reason
        self.notes: list[str] = []
        self._over = max((a.number for a in monitor.alarms if a.cleared is not None), default=0)

    @property
    def alarms(self) -> "list[sd.Alarm]":
        """Those that stood at some time during this watch."""
        return [alarm for alarm in self.monitor.alarms if alarm.number > self._over]

    def run(self, feed: "Feed", path: Path, follow: bool) -> None:
        saved = time.monotonic()
        for batch in feed.of(path, follow, will_go_on=self.stored is not None):
            update = self.monitor.update(batch)
            self.reason = update.reason
            self.trace.add(update.scores, self.monitor.rows)
            self._tell(update)
            if update.alarms or update.cleared or time.monotonic() > saved + _SECONDS_BETWEEN_SAVES:
                self._save(feed)
                saved = time.monotonic()
        self._save(feed)

    def _save(self, feed: "Feed") -> None:
        if self.stored and feed.bookmark != self.monitor._state.bookmark:
            self.monitor._state.bookmark = feed.bookmark
            self.monitor.save(self.stored)

    def _tell(self, update: "sd.Update") -> None:
        from samedyn.report.monitor import cleared, raised

        self.notes += update.notes[: _MOST_NOTES_IN_A_REPORT - len(self.notes)]
        for note in update.notes:
            self.say("note", "Note:", note)
        for alarm in sorted({*update.alarms, *update.cleared}, key=lambda each: each.number):
            if alarm in update.alarms:
                fresh = replace(alarm, cleared=None, cleared_time=None).to_dict()
                self.say("alarm", f"Alarm {alarm.number}", raised(alarm), **fresh)
            if alarm in update.cleared:
                self.say("cleared", f"Cleared {alarm.number}", cleared(alarm), **alarm.to_dict())

    def say(self, event: str, headline: str, rest: str, /, **content: Any) -> None:
        from samedyn.cli.terminal import print_headline

        if self.is_json:
            line = {"schema": 1, "event": event, "text": rest} | content
            print(json_format.dumps(line, allow_nan=False), flush=True)
        else:
            print_headline(headline, rest, {"alarm": "red", "cleared": "green"}.get(event, ""))
