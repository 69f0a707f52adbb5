"""A watch loses no row, judges none twice, and says what it could not see."""

import io
import json
import os
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest

import samedyn as sd
from samedyn.io import growing
from samedyn.monitor import locking

START = datetime(2026, 3, 2)


def rows(count, seed=1, fault=slice(0), start=0, form="%Y-%m-%d %H:%M", hours=1):
    values = np.random.default_rng(seed).normal([32, 4], [0.5, 0.05], (count, 2))
    values[fault, 0] -= 6
    times = (START + timedelta(hours=start + hours * row) for row in range(count))
    return [
        f"{time:{form}},".lstrip(",") * bool(form) + f"{flow:.4f},{pressure:.4f}\n"
        for time, (flow, pressure) in zip(times, values, strict=True)
    ]


def text(lines, header="time,flow,pressure\n"):
    return header + "".join(lines)


@pytest.fixture(scope="module")
def learnt():
    frame = pd.read_csv(io.StringIO(text(rows(1000, seed=0))))
    return sd.Monitor(frame, false_alarm_every=10**6, rng=0)


class Watch:
    def __init__(self, command, folder):
        self.command, self.stored, self.log = command, folder / "m.samedyn", folder / "log.csv"

    def learn(self, content, *options):
        self.log.write_text(content)
        finished = self.command("learn", self.log, "-o", self.stored, "--force", *options)
        assert finished.code == 0, finished.err

    def __call__(self, content, *options):
        self.log.write_bytes(content if isinstance(content, bytes) else content.encode())
        finished = self.command("watch", self.stored, self.log, "--json", "--check", *options)
        self.code, self.err = finished.code, finished.err
        self.events = list(map(json.loads, finished.out.splitlines()))
        self.notes = " ".join(each["text"] for each in self.events if each["event"] == "note")
        return [each["row"] for each in self.events if each["event"] == "alarm"]

    @property
    def rows(self):
        return self.events[-1]["rows"]


@pytest.fixture
def watch(command, learnt, tmp_path):
    learnt.save((found := Watch(command, tmp_path)).stored)
    return found


@pytest.fixture
def follow(watch, monkeypatch):
    """Each step is taken while the watch waits."""

    def run(content, *steps, options=()):
        waiting = [each for step in steps for each in (step, list, list)]

        def sleep(_):
            if not waiting:
                raise KeyboardInterrupt
            waiting.pop(0)()

        monkeypatch.setattr(growing, "time", type("Time", (), {"sleep": sleep}))
        return watch(content, "--follow", *options)

    return run


def write(path, content, at=0, mode="r+b"):
    def step():
        with path.open(mode) as file:
            file.seek(at)
            file.write(content.encode())

    return step


FAULTY = rows(600, fault=slice(100, 200))


@pytest.mark.parametrize(
    "content",
    [
        text(FAULTY).replace("\n", "\r\r\n"),
        text(FAULTY).encode("utf-16"),
        text(
            [*FAULTY[:50], FAULTY[50][:-1] + ',"valve\nopened"\n', *FAULTY[51:]],
            "time,flow,pressure,note\n",
        ),
        text(FAULTY) + "Exported by version 2\n",
    ],
)
def test_no_row_is_lost_or_made_up(watch, content):
    assert (watch(content), watch.code, watch.rows, watch.notes) == ([103], 1, 600, "")


def test_an_outage_hides_no_alarm_and_is_no_all_clear(watch):
    outage = [line.split(",")[0] + ",Bad Input,4.0\n" for line in rows(1000)[60:]]
    assert watch(text(rows(60, fault=slice(20, 60)) + outage)) == [23] and watch.code == 1
    assert [each["event"] for each in watch.events][:3] == ["warning", "alarm", "note"]
    outage = [line.split(",")[0] + ",Bad Input," + line.split(",")[2] for line in rows(1000)]
    assert watch(text(rows(490) + outage[490:])) == [] and watch.code == 3
    assert watch.events[-1]["unwatched"] == ["flow"]
    assert watch(text(rows(510) + outage[510:])) == [] and watch.code == 0


def test_a_huge_value_is_an_alarm(watch):
    lines = rows(200)
    lines[100:] = [line.split(",")[0] + ",1e300,-1e300\n" for line in lines[100:]]
    assert watch(text(lines)) == [100] and not watch.err


def test_a_fault_is_told_before_a_later_rate_is_refused(watch):
    assert watch(text(FAULTY[:300] + rows(400, start=302, hours=2))) == [103]
    assert watch.code == 2 and "is sampled at" in watch.err


def test_a_followed_file_is_refused_as_any_other(watch, follow):
    content = text([f"{line[:16]};31.917;4.131\n" for line in FAULTY], "time;flow;pressure\n")
    assert follow(content, list) == [] and watch.code == 2 and "--decimal" in watch.err


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M", ""])
def test_half_a_line_before_a_truncation_is_no_row(watch, follow, form):
    lines = rows(400, fault=slice(300, 400), form=form)
    content = text(lines[:200], "time," * bool(form) + "flow,pressure\n") + lines[200][:-13]
    rest = write(watch.log, lines[200][-13:] + "".join(lines[201:]), mode="wb")
    assert follow(content, rest) == [303] and "cut in two" in watch.notes


def test_following_passes_a_hole_and_waits_in_preallocated_room(watch, follow):
    first, rest = text(FAULTY[:80]), "".join(FAULTY[80:])
    assert follow(first, write(watch.log, rest, at=5 * 2**20, mode="wb")) == [103]
    room = first + rest[:7] + "\0" * 5 * 2**20
    assert follow(room, write(watch.log, rest, at=len(first))) == [103] and not watch.notes


def test_a_pipe_that_stalls_is_judged_as_far_as_it_has_come(watch, monkeypatch):
    from samedyn.cli import watching as module

    source, sink = os.pipe()
    os.write(sink, text(FAULTY[:150]).encode())
    closer, say = threading.Timer(20, os.close, [sink]), module.Watch.say

    def close_at_the_alarm(self, event, *words, **content):
        say(self, event, *words, **content)
        if event == "alarm":
            assert not closer.finished.is_set()
            closer.cancel(), os.close(sink)

    monkeypatch.setattr(growing, "_PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(module.Watch, "say", close_at_the_alarm)
    with open(source) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        closer.start()
        assert watch.command("watch", watch.stored, "-", "--check").code == 1


def test_the_order_of_day_and_month_stays_decided(watch):
    lines = rows(768, fault=slice(748, 768), form="%d/%m/%Y %H:%M")
    for later in (lines, lines[744:]):
        (monitor := sd.Monitor.load(watch.stored)).reset(), monitor.save(watch.stored)
        assert watch(text(lines[:744]), "--keep-state") == []
        assert watch(text(later), "--keep-state") == [751] and not watch.notes
        assert watch.events[0]["time"].startswith("2026-04-02")


@pytest.mark.parametrize(
    ("later", "alarms", "count"),
    [
        (FAULTY[:300] + rows(100, 2, slice(52, 100), start=300), [355], 400),  # a longer copy
        (FAULTY[50:300] + rows(100, 2, slice(52, 100), start=300), [355], 400),  # an overlap
        (FAULTY[50:300], [], 300),
        (FAULTY[:250], [], 300),  # a shorter copy
        (rows(300, 2, slice(50, 100)), [354], 600),  # the same dates, and nothing else alike
        (FAULTY[:6] + rows(94, 2, slice(46, 94), start=6), [354], 400),  # it only begins alike
        (rows(300, fault=slice(100, 200), start=300), [403], 600),  # the same values, later
    ],
)
def test_each_row_is_judged_once(watch, later, alarms, count):
    assert watch(text(FAULTY[:300]), "--keep-state") == [103]
    assert (watch(text(later), "--keep-state"), watch.rows) == (alarms, count)


@pytest.mark.parametrize(("kept", "count"), [(300, 400), (6, 406)])
def test_without_a_clock_only_a_copy_is_skipped(watch, kept, count):
    first, header = rows(300, fault=slice(100, 200), form=""), "flow,pressure\n"
    watch(text(first, header), "--keep-state")
    alarms = watch(
        text(first[:kept] + rows(100, 2, slice(52, 100), form=""), header), "--keep-state"
    )
    assert (len(alarms), watch.rows) == (1, count)


def test_a_file_that_is_replaced_by_a_longer_copy_raises_no_old_alarm(watch, follow):
    def replace():
        (copy := watch.log.with_suffix(".new")).write_text(text(FAULTY))
        copy.replace(watch.log)

    assert follow(text(FAULTY[:300]), replace) == [103]


def test_channels_match_by_name_across_files(watch):
    def swapped(lines):
        return [",".join(line.strip().split(",")[at] for at in (0, 2, 1)) + "\n" for line in lines]

    lines = rows(300)
    for content in (
        text(lines[:100]),
        text(swapped(lines[100:200]), "time,pressure,flow\n"),
        "".join(swapped(lines[200:])),
    ):
        assert watch(content, "--keep-state") == []
    assert watch.rows == 300


def test_the_first_bookmark_still_says_where_to_go_on(watch):
    watch(text(FAULTY[:300]), "--keep-state")
    monitor = sd.Monitor.load(watch.stored)
    monitor._state.bookmark = json.dumps(
        {"digest": "0", "head": 9, "rows": 300, "offset": 9, "ahead": 0}
    )
    monitor.save(watch.stored)
    assert (watch(text(FAULTY), "--keep-state"), watch.rows) == ([], 600)


def export(count, seed, fault=slice(0), start=0):
    """A pump that stands still for 20 rows in 200, with a row for each tag."""
    found = []
    for row, line in enumerate(rows(count, seed, fault, start, "%d/%m/%y %H"), start):
        time, flow, pressure = line.strip().split(",")
        found += [f"{time};pump;{'OFF' if row % 200 else 'RUN'}\n"] * (row % 200 in (0, 180))
        found += [f"{time};flow;{flow if row % 200 < 180 else 0}\n", f"{time};p;{pressure}\n"]
    return text(found, "when;what;reads\n")


OPTIONS = ("--tags", "what", "--every", "1h", "--where", "pump=RUN", "--time-format", "%d/%m/%y %H")


def test_reading_options_are_stored_and_a_state_holds_across_files(watch):
    watch.learn(export(1000, 0), *OPTIONS, "--false-alarm-every", "1000000")
    assert (watch(export(390, 1), "--keep-state"), watch.code, watch.notes) == ([], 0, "")
    assert watch(export(10, 2, start=390), "--keep-state") == [] and watch.code == 3
    assert watch(export(50, 3, start=400), "--keep-state") == []
    assert len(watch(export(50, 4, slice(20, 50), start=450), "--keep-state")) == 1
    assert watch(export(400, 1), "--where", "") and not watch.err


def test_a_frame_is_read_with_the_stored_options_however_it_is_cut(watch):
    watch.learn(export(1000, 0), *OPTIONS, "--false-alarm-every", "1000000")
    expected = watch(content := export(300, 1, slice(250, 300)))
    frame = pd.read_csv(io.StringIO(content), sep=";")
    for size in (len(frame), 37):
        monitor = pickle.loads(pickle.dumps(sd.Monitor.load(watch.stored)))
        for at in range(0, len(frame), size):
            monitor.update(frame[at : at + size])
        assert [alarm.row for alarm in monitor.alarms] == expected != []


def test_one_hot_sensor_of_a_long_table_raises_an_alarm(watch):
    def history(lines, names):
        cells = [line.strip().split(",") for line in lines]
        found = [
            f"{name},{own[1 + at]},{own[0]}\n" for at, name in enumerate(names) for own in cells
        ]
        return text(found, "entity_id,state,last_changed\n")

    watch.learn(history(rows(300, 0), "ab"))
    assert (watch(history(rows(200), "ab")), watch.code, watch.rows) == ([], 0, 200)
    assert watch(history(FAULTY[:200], "a")) == [101]
    assert (watch(history(rows(200), "a")), watch.code) == ([], 3)
    watch.learn(history(rows(300, 0), "ab"), "--run-column", "entity_id")
    watch(history(rows(200), "ab"))
    assert "--tags entity_id" in watch.notes


def test_categories_keep_their_numbers_and_a_new_one_is_told(watch):
    def with_mode(lines, modes):
        return text(
            [f"{line[:-1]},{modes[at * at % 7 % len(modes)]}\n" for at, line in enumerate(lines)],
            "time,flow,pressure,mode\n",
        )

    watch.learn(with_mode(rows(500, 0), ["low", "high"]), "--columns", "flow,mode")
    assert (watch(with_mode(rows(300), ["low", "high"])), watch.notes) == ([], "")
    assert watch(with_mode(rows(300), ["boost"])) and "mode is 'boost'" in watch.notes


def test_how_the_reference_was_written_yields_to_another_form(watch):
    content = text(rows(500, 0)).replace(",", ";").replace(".", ",")
    watch.learn(content, "--delimiter", ";", "--decimal", ",", "--time-column", "time")
    assert watch(text(FAULTY).replace("time", "date")) == [100]


def test_a_monitor_file_has_one_writer(watch, follow, learnt, monkeypatch):
    def save():
        with pytest.raises(sd.InputError, match="in use"):
            learnt.save(watch.stored)

    def move():
        learnt.save(other := watch.stored.with_suffix(".new"))
        other.replace(watch.stored)

    monkeypatch.setattr(locking, "_WAIT_SECONDS", 0)
    more = write(watch.log, "".join(FAULTY[50:]), mode="ab")
    assert follow(text(FAULTY[:50]), save, move, more, options=["--keep-state"]) == [103]
    assert watch.code == 2 and "was replaced" in watch.err
    assert sd.Monitor.load(watch.stored).rows == 0
    learnt.save(watch.stored)


def test_saving_beside_updates_in_another_thread(watch):
    monitor, values = sd.Monitor.load(watch.stored), np.tile([32.0, 4.0], (12, 1))
    interval, is_done = sys.getswitchinterval(), threading.Event()

    def update():
        while not is_done.is_set():
            monitor.update(values)

    sys.setswitchinterval(1e-5)
    with ThreadPoolExecutor(1) as pool:
        try:
            pool.submit(update)
            for _ in range(10):
                monitor.save(watch.stored)
                state = sd.Monitor.load(watch.stored)._state
                assert state.gaps.rows == state.recent.count == 4 * state.scoring.ladders[0].count
        finally:
            is_done.set(), sys.setswitchinterval(interval)


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("content.state.bookmark", "{"),
        ("content.state.bookmark", '{"rows": "many"}'),
        ("content.state.gaps.rows", "3"),
        ("content.model.step", "1h"),
        ("content.model.clock", 3),
        ("content.model.channels", [1, 2]),
        ("content.promise.reason", None),
        ("content.state.alarming.count", "5"),
        ("content.reference.rows", {"array": "model.deviation"}),
        ("reading", {"options": {"every": "often"}}),
        ("reading", {"categories": {"flow": 3}}),
        ("reading", []),
    ],
)
def test_any_damage_is_called_so(watch, place, value):
    with np.load(watch.stored) as stored:
        arrays = dict(stored)
    part = header = json.loads(arrays["header"].tobytes())
    *path, last = place.split(".")
    for key in path:
        part = part[key]
    part[last] = value
    with watch.stored.open("wb") as file:
        np.savez(file, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    assert watch(text(FAULTY), "--keep-state") == [] and "is damaged" in watch.err


def test_a_file_that_appears_during_a_watch_is_kept_and_so_is_the_report(watch, follow):
    page = watch.log.with_name("page.html")
    follow(text(FAULTY), lambda: page.write_text("mine"), options=["--report", page])
    assert page.read_text() == "mine" and "page-1.html" in watch.err
    assert "<h1>1 alarm" in page.with_name("page-1.html").read_text()


def test_two_spellings_of_one_output_are_refused(command, tmp_path):
    (tmp_path / "a.csv").write_text(text(FAULTY))
    (tmp_path / "link").symlink_to(tmp_path)
    for other in ("link/out.html", f"../{tmp_path.name}/out.html"):
        finished = command(
            "changes",
            tmp_path / "a.csv",
            "--csv",
            tmp_path / "out.html",
            "--report",
            tmp_path / other,
        )
        assert finished.code == 2 and "Two outputs" in finished.err


def test_the_first_cell_of_a_channel_that_is_no_number_is_quoted(learnt):
    frame = pd.read_csv(io.StringIO(text(rows(50)))).astype({"flow": object, "pressure": object})
    frame.loc[[5, 10, 20, 40], "flow"] = ["n/a", "0.6-", "0.7-", "0.8-"]
    frame.loc[7, "pressure"] = ""
    notes = pickle.loads(pickle.dumps(learnt)).update(frame).notes
    [note] = [own for own in notes if "no numbers" in own]
    assert note.startswith("flow holds cells such as '0.6-'")
