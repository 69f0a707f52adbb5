"""Exit 1 means `different`, and a command leaves nothing behind."""

import errno
import io
import json
import os
import signal
import stat
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import samedyn as sd
from samedyn.cli import sides

PROGRAM = [sys.executable, "-c", "from samedyn.cli import main; main()"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs pipes, signals and modes")


@pytest.fixture
def a(write_csv, rng):
    return write_csv("runs/a.csv", rng.normal(size=(300, 3)))


def assert_one_line(finished, words):
    assert finished.code == 2 and finished.err.count("\n") == 1 and words in finished.err


@pytest.mark.parametrize(
    "failure", [ZeroDivisionError(), EOFError(), SystemExit(1), SystemExit("x")]
)
def test_an_unexpected_failure_has_its_own_code(failure, command, a, monkeypatch):
    def fail(*_):
        raise failure

    monkeypatch.setattr(sides, "by_source", fail)
    finished = command("compare", a, a, "--check")
    assert finished.code == 70 and "Internal error" in finished.err


def test_an_unreadable_folder(command, a, monkeypatch):
    def refuse(folder):  # as root, no mode would make it unreadable
        raise PermissionError(errno.EACCES, "Permission denied", str(folder))

    monkeypatch.setattr(Path, "iterdir", refuse)
    for name in ("inspect", "distances", "classify"):
        assert_one_line(command(name, a.parent), "Permission denied")
    with pytest.raises(sd.InputError, match="Permission denied"):
        sd.read_runs(a.parent)


@posix
def test_an_overlong_name(command, a):
    long = a.with_name("n" * 300 + ".csv")
    for call in (
        ["inspect", long],
        ["classify", long],
        ["simulate", "ar", "-o", long],
        ["compare", a, a, "--report", long.with_suffix(".html")],
    ):
        assert_one_line(command(*call), "too long")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("call", ["--help", "simulate ar --rows 5"])
def test_a_full_disk(call):
    with open("/dev/full", "w") as full:
        ended = subprocess.run([*PROGRAM, *call.split()], stdout=full, stderr=subprocess.PIPE)
    assert ended.returncode == 2 and ended.stderr.count(b"\n") == 1 and b"space" in ended.stderr


@posix
def test_help_into_a_closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    ended = subprocess.run([*PROGRAM, "--help"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (141, b"")


@posix
def test_sigterm_leaves_no_scratch_folder(command, tmp_path, monkeypatch):
    def interrupted(stream, values):
        assert signal.getsignal(signal.SIGTERM) != signal.SIG_DFL
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(np, "save", interrupted)
    assert command("simulate", "ar", "-o", tmp_path / "a.npy").code == 143
    assert not list(tmp_path.iterdir()) and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


@posix
def test_force_keeps_permissions(command, a):
    a.chmod(0o600)
    assert command("simulate", "ar", "-o", a, "--force").code == 0
    assert stat.S_IMODE(a.stat().st_mode) == 0o600 and len(sd.read(a)) == 4000


@posix
def test_the_csv_passes_on_no_escapes(command, a, write_csv, rng, tmp_path):
    write_csv("runs/\x1b[2Jb.csv", rng.normal(size=(300, 3)))
    assert command("distances", a.parent, "--csv", tmp_path / "d.csv").code == 0
    assert "[2Jb.csv" in (text := (tmp_path / "d.csv").read_text("utf-8")) and "\x1b" not in text


HALVES = "--rows-a", ":150", "--rows-b", "150:", "--json"


def test_standard_input_can_hold_both_sides(command, a, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(a.read_bytes())))
    assert command("compare", "-", *HALVES).out == command("compare", a, *HALVES).out != ""


@posix
def test_a_named_pipe_can_hold_both_sides(command, a, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.csv")
    threading.Thread(target=pipe.write_bytes, args=[a.read_bytes()], daemon=True).start()
    assert command("compare", pipe, *HALVES).out == command("compare", a, *HALVES).out != ""
    os.mkfifo(tmp_path / "pipe.npy")
    assert_one_line(command("inspect", tmp_path / "pipe.npy"), "is a pipe")


@pytest.mark.parametrize("name", ["mixing", "distances", "classify", "inspect"])
def test_common_and_resample_work_wherever_files_are_read(name, command, write_csv, rng, tmp_path):
    for index in range(4):
        rows, extra = 600 * (1 + index % 2), f"only{index}"
        values = np.column_stack([np.arange(rows) * 60 / rows, rng.normal(size=(rows, 2))])
        write_csv(f"train/{index // 2}/{index}.csv", values, f"time,x,{extra}")
    source = tmp_path / ("train" if name == "classify" else "train/*/*")
    call = [name, source, "--json", *["--dynamics"] * (name == "distances")]
    if name != "inspect":
        assert_one_line(command(*call), "--common")
        assert_one_line(command(*call, "--common"), "--resample")
    printed = json.loads(command(*call, "--common", "--resample").out)
    notes = " ".join(printed.get("runs", [printed])[0]["notes"])
    assert "only0, only1" in notes and "resampled" in notes
    runs = sd.read_runs(tmp_path / "train/*/*", common=True, resample=True)
    assert {(run.channels, len(run)) for run in runs} == {(("x",), 600)}


@pytest.mark.parametrize("name", ["compare", "mixing", "distances", "classify", "inspect"])
def test_resampling_that_leaves_one_row_is_bad_input(name, command, write_csv, rng, tmp_path):
    files = [
        write_csv(f"train/{step}/a.csv", np.c_[step * np.arange(50), rng.normal(size=50)], "time,x")
        for step in (0.01, 1)
    ]
    sources = [tmp_path / "train"] if name == "classify" else files
    assert_one_line(command(name, *sources, "--resample"), "leaves 1 row")
