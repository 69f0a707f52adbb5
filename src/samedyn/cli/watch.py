"""`samedyn watch`."""

import json as json_format
import re
import time
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

import samedyn as sd
from samedyn.cli.reading import Force, Plot, Reading, text_option

if TYPE_CHECKING:
    from samedyn.monitor.batch import Batch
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
    check: Annotated[
        bool, Option("--check", help="Exit 1 on any alarm, else 3 if a channel was mostly missing.")
    ] = False,
) -> None:
    """Raise an alarm when a stream is no longer as learnt."""
    from samedyn.cli.sides import command_line
    from samedyn.io.sources import files_of
    from samedyn.io.writing import require_page_path, require_writable, write_page
    from samedyn.monitor.locking import sole_writer
    from samedyn.report.monitor import render_watch

    paths = files_of(source)
    if len(paths) > 1 or reading.run_column:
        raise sd.InputError("A monitor watches one run; name one file, without --run-column.")
    if report:
        require_page_path(report, [stored, *paths], force)
    if plot:
        from samedyn.cli import pictures

        pictures.require_picture_path(plot, [stored, *paths], force)
    if keep_state := keep_state and stored.exists():
        require_writable(stored, paths, force=True)
    with sole_writer(stored, for_long=True) if keep_state else nullcontext():
        watching = _Watch(stored, keep_state, json)
        try:
            watching.run(paths[0], reading, follow)
        finally:  # a followed file has no end but a signal
            if plot and watching.trace.count:
                pictures.save_scores(plot, *watching.trace.points, watching.alarms)
            if report and watching.trace.count:
                page = render_watch(
                    watching.monitor.promise,
                    watching.alarms,
                    watching.trace,
                    watching.reason,
                    watching.notes,
                    command_line(),
                )
                write_page(report, page)
    if not (rows := watching.monitor.rows):
        raise sd.InputError(f"{source} has no rows to watch.")
    alarms, unwatched = len(watching.alarms), watching.coverage.unwatched
    headline = "Inconclusive." if unwatched and not alarms else "Done."
    watching.say("end", headline, watching.reason, rows=rows, alarms=alarms, unwatched=unwatched)
    if check:
        raise typer.Exit(1 if alarms else 3 if unwatched else 0)


class _Watch:
    """Events are printed before the state is stored, so a kill may repeat one but loses none."""

    def __init__(self, stored: Path, keeps_state: bool, is_json: bool) -> None:
        from samedyn.monitor.coverage import Coverage
        from samedyn.monitor.locking import version_of
        from samedyn.monitor.trace import Trace

        self._version, self.monitor = version_of(stored), (monitor := sd.Monitor.load(stored))
        if not keeps_state:
            monitor.reset()
        self.is_json, self.stored = is_json, stored if keeps_state else None
        self.trace, self.coverage = Trace(), Coverage(monitor.channels)
        self.notes: list[str] = []
        self._over = max((a.number for a in monitor.alarms if a.cleared is not None), default=0)

    @property
    def alarms(self) -> "list[sd.Alarm]":
        """Those that stood at some time during this watch."""
        return [alarm for alarm in self.monitor.alarms if alarm.number > self._over]

    @property
    def reason(self) -> str:
        return self.monitor.update([]).reason + self.coverage.reason

    def run(self, path: Path, reading: Reading, follow: bool) -> None:
        from samedyn.monitor.feed import Feed

        model, state = self.monitor._model, self.monitor._state
        request = self.monitor._reading.request(**reading.options())
        feed = Feed(model, self.monitor._reading, request, state.bookmark, state.gaps.last)
        saved = time.monotonic()
        for batch in feed.of(path, follow, will_go_on=self.stored is not None):
            # What came before a refusal is told first.
            count = state.gaps.rows_before_a_refusal(batch.rows, model.step)
            is_news = self._judge(replace(batch.between(0, count), skipped=batch.skipped))
            if count < len(batch.rows):
                self.monitor.update(batch.between(count, len(batch.rows)))
            if is_news or time.monotonic() > saved + _SECONDS_BETWEEN_SAVES:
                self._save(feed)
                saved = time.monotonic()
        self._save(feed)

    def _judge(self, batch: "Batch") -> bool:
        """Whether an alarm was raised or cleared."""
        self.coverage.add(batch.rows)
        update = self.monitor.update(batch)
        self.trace.add(update.scores, self.monitor.rows)
        self._tell(update)
        return bool(update.alarms or update.cleared)

    def _save(self, feed: "Feed") -> None:
        from samedyn.monitor.locking import version_of

        state = self.monitor._state
        if not self.stored or not feed.bookmark.marks or str(feed.bookmark) == state.bookmark:
            return
        if version_of(self.stored) != self._version:
            raise sd.InputError(
                f"{self.stored} was replaced or removed during the watch, and is left so. Start "
                "the watch again."
            )
        state.bookmark = str(feed.bookmark)
        self.monitor._write(self.stored)
        self._version = version_of(self.stored)

    def _tell(self, update: "sd.Update") -> None:
        from samedyn.report.monitor import cleared, raised

        self.notes += update.notes[: _MOST_NOTES_IN_A_REPORT - len(self.notes)]
        events: list[tuple[int, str, str, str, dict[str, Any]]] = []
        for note in update.notes:
            found = re.search(r"\brow (\d+)\)?[.:]", note)
            events.append((int(found[1]) if found else -1, "note", "Note:", note, {}))
        for alarm in update.alarms:
            fresh = replace(alarm, cleared=None, cleared_time=None).to_dict()
            events.append((alarm.row, "alarm", f"Alarm {alarm.number}", raised(alarm), fresh))
        for alarm in update.cleared:
            headline, row = f"Cleared {alarm.number}", alarm.cleared or 0
            events.append((row, "cleared", headline, cleared(alarm), alarm.to_dict()))
        for _, event, headline, text, content in sorted(events, key=lambda each: each[0]):
            self.say(event, headline, text, **content)

    def say(self, event: str, headline: str, rest: str, /, **content: Any) -> None:
        from samedyn.cli.terminal import print_headline

        if self.is_json:
            line = {"schema": 1, "event": event, "text": rest} | content
            print(json_format.dumps(line, allow_nan=False), flush=True)
        else:
            print_headline(headline, rest, {"alarm": "red", "cleared": "green"}.get(event, ""))
