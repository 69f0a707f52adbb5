import csv
import json
import subprocess
import sys

import numpy as np
import pytest

import samedyn as sd
from benchmarks import processes
from samedyn.io.writing import whole_file


@pytest.fixture
def files(write_csv, rng):
    a, b = rng.normal(size=(2, 600, 3))
    walk = np.cumsum(b, axis=0)
    return {
        name: write_csv(f"{name}.csv", v)
        for name, v in {"a": a, "b": b, "moved": b + 1, "walk": walk}.items()
    }


def verdict(finished):
    assert finished.code == 0, finished.err
    return json.loads(finished.out)["verdict"]


def test_the_verdict_comes_first_and_gates_a_build(command, files):
    for name, words, code in [("b", "Not distinguished.", 0), ("moved", "Different.", 1)]:
        assert command("compare", files["a"], files[name]).code == 0
        checked = command("compare", files["a"], files[name], "--check")
        assert checked.out.startswith(words) and checked.code == code
    assert "does not show that they are the same" in command("compare", files["a"], files["b"]).out
    assert (
        command("compare", files["walk"], "--rows-a", ":300", "--rows-b", "300:", "--check").code
        == 3
    )


def test_json_is_the_result_of_the_library(command, files):
    printed = json.loads(command("compare", files["a"], files["b"], "--json").out)
    assert printed == sd.compare(sd.read(files["a"]), sd.read(files["b"]), rng=0).to_dict()


def test_one_file_can_hold_both_sides(command, write_csv, rng):
    values = np.column_stack(
        [rng.normal(size=(900, 2)) + np.array([0, 2]), np.arange(900) // 300 % 2]
    )
    path = write_csv("both.csv", values, "left,right,anomaly")
    assert (
        verdict(
            command("compare", path, path, "--columns-a", "left", "--columns-b", "right", "--json")
        )
        == "different"
    )
    assert (
        verdict(command("compare", path, "--split-by", "anomaly", "--alpha", 0.01, "--json"))
        == "not_distinguished"
    )


def test_repeated_column_options_add_up_and_overlap_is_noted(command, files):
    options = "--exclude", "x", "--exclude", "y,w", "--rows-a", ":400", "--rows-b", "200:", "--json"
    found = json.loads(command("compare", files["a"], *options).out)
    assert list(found["channel_pvalues"]) == ["z"]
    assert all(words in " ".join(found["notes"]) for words in ("no column 'w'", "on both sides"))


def test_tolerances(command, files):
    assert (
        verdict(command("compare", files["a"], files["b"], "--tolerance", "1sd", "--json"))
        == "equivalent"
    )
    assert (
        verdict(command("compare", files["a"], files["moved"], "--like", files["b"], "--json"))
        == "different"
    )


@pytest.mark.parametrize(
    "options",
    [
        ["--rows", "9"],
        ["--columns", "w"],
        ["--method", "x"],
        ["--tolerance", "a lot"],
        ["--alpha", "nan"],
        ["--delays", "1;2"],
    ],
)
def test_bad_options_exit_with_two(command, files, options):
    finished = command("compare", files["a"], files["b"], *options)
    assert (finished.code, finished.out) == (2, "") and finished.err.startswith("Error: ")


def test_outputs_never_replace_an_input_or_anything_unasked(command, files):
    before = files["b"].read_bytes()
    assert (
        "never overwritten"
        in command("compare", files["a"], files["b"], "--report", files["b"], "--force").err
    )
    assert "--force" in command("simulate", "ar", "-o", files["b"]).err
    with pytest.raises(KeyboardInterrupt), whole_file(files["b"]) as path:
        path.write_text("half")
        raise KeyboardInterrupt
    assert files["b"].read_bytes() == before and len(list(files["b"].parent.iterdir())) == len(
        files
    )


def test_names_stay_text_on_a_terminal(command, write_csv, rng):
    path = write_csv("a.csv", rng.normal(size=(99, 2)), "[red]x[/oops],\x1b[2Jy")
    printed = command("inspect", path).out
    assert "[red]x[/oops]" in printed and "\x1b" not in printed


def test_simulate_inspect_and_mixing(command, tmp_path):
    path, picture = tmp_path / "runs.csv", tmp_path / "mixing.png"
    assert (
        command(
            "simulate", "lorenz", "--runs", 3, "--rows", 500, "--set", "sigma=6", "-o", path
        ).code
        == 0
    )
    [run, *others] = json.loads(command("inspect", path, "--run-column", "run", "--json").out)[
        "runs"
    ]
    assert (len(others), run["rows"], run["time_column"], run["step"]) == (
        2,
        500,
        "time",
        pytest.approx(0.1),
    )
    command("simulate", "logistic", "-o", tmp_path / "map.npy")
    assert " s)" in command("mixing", tmp_path / "map.npy", "--rate", 10, "--plot", picture).out
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_a_closed_pipe_ends_quietly_and_help_needs_no_numpy():
    program = "from samedyn.cli import main; main()"
    arguments = [sys.executable, "-c", program, "simulate", "circle", "--rows", "200000"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)
    check = "import sys, samedyn.cli; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_no_summary_of_a_command_is_cut_short(command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert "..." not in command("--help").out.partition("Commands:")[2]


def test_the_help_is_whole(command):
    """Some pairs of Typer and Click drop the arguments' help, or show escapes."""
    shown = " ".join(command("compare", "--help").out.split())
    assert "The other side." in shown and " [default: auto]" in shown and "\\" not in shown


@pytest.fixture
def classes(write_csv, rng, tmp_path):
    for label, memory in (("slow", 0.9), ("fast", 0.3)):
        for name in ("=1+1", "b", "c", "d"):
            write_csv(f"train/{label}/{name}.csv", processes.ar(rng, 700, memory), "x")
    return tmp_path / "train"


def test_distances(command, classes, write_csv, rng, tmp_path):
    write_csv("train/fast/odd.csv", 3 + rng.normal(size=700), "x")
    outputs = "--csv", tmp_path / "d.csv", "--plot", tmp_path / "d.svg"
    assert "odd one out is odd.csv" in command("distances", classes / "fast", *outputs).out
    rows = list(csv.reader((tmp_path / "d.csv").read_text().splitlines()))
    assert rows[0][1] == rows[1][0] == "'=1+1.csv" and float(rows[1][1]) == 0
    found = json.loads(command("distances", f"{classes}/*/[bcd].csv", "--dynamics", "--json").out)
    assert len(set(found["clusters"][:3])) == 1 and found["clusters"][0] != found["clusters"][3]
    (classes / "fast" / "broken.csv").write_text("x\n")
    assert "broken.csv" in command("distances", classes / "fast").err


def test_classify(command, classes, write_csv, rng):
    assert command("classify", classes).out.startswith(
        "Accuracy 100.0% on 8 recordings, in 4 folds"
    )
    rows = [
        f"{path.parent.name}/{path.name};{path.parent.name};{path.stem}"
        for path in classes.glob("*/*")
    ]
    (classes / "table.csv").write_text("\n".join(["File;Label;Subject", *rows]))
    new = write_csv("new.csv", processes.ar(rng, 700, 0.9), "x")
    [found] = json.loads(command("classify", classes / "table.csv", new, "--json").out)[
        "predictions"
    ]
    assert found["label"] == found["nearest"][0]["label"] == "slow"


@pytest.mark.parametrize(
    ("arguments", "start"),
    [
        (
            "treadmill/regular_1.txt.gz treadmill/feedback.txt.gz --columns Gyr_* --rows "
            "1500:11500",
            "Different",
        ),
        ("chains/mix_output.1.csv chains/mix_output.2.csv", "Different"),
        ("tep/d00_te.dat.gz tep/d04_te.dat.gz --rows 160:", "Different"),
        ("tep/d00_te.dat.gz tep/d04_te.dat.gz --rows :160", ("Not distinguished", "Inconclusive")),
        ("tep/d04_te.dat.gz tep/d04_te.dat.gz --rows-a :160 --rows-b 160:", "Different"),
        ("gait/walk gait/upstairs", "Different"),
        ("gait/walk gait/upstairs --paired", "Different"),
    ],
)
def test_public_recordings(command, shared, monkeypatch, arguments, start):
    monkeypatch.chdir(shared)
    printed = command("compare", *arguments.split()).out
    assert printed.startswith(start)
    assert ("whole runs" in printed) == arguments.startswith("gait")


@pytest.mark.parametrize("name", ["compare", "distances"])
@pytest.mark.parametrize("first", [0, 1])
def test_32_delays_are_accepted_and_33_are_not(name, first, command, write_csv, rng):
    files = [write_csv(f"{side}.csv", rng.normal(size=(400, 1)), "x") for side in "ab"]
    most = ",".join(map(str, range(first, 33)))
    assert command(name, *files, "--delays", most).code == 0
    refused = command(name, *files, "--delays", f"{most},33")
    assert refused.code == 2 and "At most 32 delays" in refused.err
