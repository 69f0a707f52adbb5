"""What all questions do alike: a verdict, the question, delays, a burn-in and a picture."""

import json

import numpy as np
import pytest

import samedyn as sd
from benchmarks import processes as p

START = 100


def echo(rng, rows, gain, delay=40):
    """The second channel repeats the first, too much later for the default delays to see."""
    x = rng.normal(size=(rows + delay, 2))
    x[delay:, 1] = gain * x[:-delay, 0] + np.sqrt(1 - gain**2) * x[delay:, 1]
    return x[delay:]


def cold(values):
    return np.vstack([np.full((START, values.shape[1]), 50.0), values])


def test_change_points_have_a_verdict(command, write_csv, rng):
    x = rng.normal(size=(300, 1))
    for values, flags, verdict, code in [
        (x, [], "not_distinguished", 0),
        (x + 9 * (np.arange(300) > 150)[:, None], [], "different", 1),
        (x[:19], [], "inconclusive", 3),
        (x, ["--min-rows", 151], "inconclusive", 3),
        (x, ["--burn-in", 290], "inconclusive", 3),
    ]:
        finished = command("changes", write_csv("x.csv", values, "x"), *flags, "--check", "--json")
        assert (json.loads(finished.out)["verdict"], finished.code) == (verdict, code)
    short = command("changes", write_csv("x.csv", x[:19], "x"))
    assert short.code == 0 and short.out.startswith("Inconclusive. The recording is too short")


def test_a_search_looks_at_the_delays_that_it_is_given(rng):
    x = np.vstack([echo(rng, 2000, gain) for gain in (0.9, -0.9)])
    result = sd.change_points(x, dynamics=[40], alpha=0.01, rng=0)
    assert result.rows == pytest.approx([2000], abs=100) and result.delays == (40,)
    assert sd.change_points(x, dynamics=[0], alpha=0.01, rng=0).question == "distribution"
    with pytest.raises(sd.InputError, match="delay of 5000"):
        sd.change_points(x, dynamics=[5000])


def test_a_fit_looks_at_the_delays_that_it_is_given(rng):
    def simulate(rng, gain):
        return echo(rng, 600, gain)

    grid = {"gain": [-0.8, 0.8]}
    result = sd.fit_simulator(simulate(rng, 0.8), simulate, grid, runs=39, dynamics=[40], rng=0)
    assert result.plausible == ({"gain": 0.8},) and (result.dynamics, result.delays) == (
        True,
        (40,),
    )


def test_a_monitor_predicts_from_the_delays_that_it_is_given(rng, tmp_path):
    reference, options = echo(rng, 2000, 0.9), {"false_alarm_every": 10**6, "rng": 0}
    stream = np.vstack([echo(rng, 1000, 0.9), rng.normal(size=(500, 2))])
    assert not sd.Monitor(reference, **options).update(stream).alarms
    sd.Monitor(reference, dynamics=[40], **options).save(path := tmp_path / "echo.samedyn")
    [alarm] = sd.Monitor.load(path).update(stream).alarms
    assert 1000 < alarm.row < 1100 and (alarm.channels[0], alarm.kinds[0]) == ("2", "motion")
    in_pieces = sd.Monitor.load(path)
    assert [a for rows in np.split(stream, 50) for a in in_pieces.update(rows).alarms] == [alarm]
    joined = sd.Recording(np.vstack([echo(rng, 300, 0.9) for _ in "ab"]), breaks=[300])
    assert not sd.Monitor.load(path).update(joined).alarms
    for rows, delay, message in [(2000, 1025, "up to 1,024"), (500, 450, "leaves 50 rows")]:
        with pytest.raises(sd.InputError, match=message):
            sd.Monitor(reference[:rows], dynamics=[delay])


def test_a_burn_in_gives_what_the_rest_alone_would(rng):
    runs, labels = [p.ar(rng, 400, a) for a in (0.2, 0.8) * 3], [0, 1] * 3

    def answers(start, **options):
        given = list(map(start, runs))
        fit = sd.fit_simulator(
            given[0],
            lambda rng, a: start(p.ar(rng, 400, a)),
            {"a": [0.2, 0.3]},
            runs=19,
            rng=0,
            **options,
        )
        classifier = sd.learn.MMDClassifier(n_landmarks=8, **options).fit(given, labels)
        return [
            *fit.pvalues,
            fit.best["a"],
            sd.Monitor(given[0], rng=0, **options).promise.sensitivity[0].least,
            sd.mixing_time(given[1], rng=0, **options).hsic[0],
            sd.distances(given, **options)[0, 1],
            *classifier.decision_function(given),
        ]

    assert answers(cold, burn_in=START) == pytest.approx(answers(np.asarray))
    with pytest.raises(sd.InputError, match="burn-in is 100"):
        sd.fit_simulator(runs[0], lambda rng, a: runs[1][:90], {"a": [1]}, burn_in=100)


def test_after_a_burn_in_rows_keep_their_numbers(rng):
    x = rng.normal(size=3000) + 20 * np.exp(-np.arange(3000) / 50) + 6 * (np.arange(3000) >= 2000)
    too_little = sd.change_points(x, burn_in=40, alpha=0.01, rng=0)
    assert too_little.rows == [2000] and too_little.suggested_burn_in > 200
    enough = sd.change_points(x, burn_in=too_little.suggested_burn_in, alpha=0.01, rng=0)
    assert (enough.rows, enough.suggested_burn_in) == ([2000], None)
    assert len(enough.segments[0]) == 2000 - too_little.suggested_burn_in


@pytest.fixture
def files(write_csv, rng, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a/1", "a/2", "b/3", "b/4"):
        write_csv(f"{name}.csv", p.ar(rng, 300, 0.5) + 5 * (name == "b/4"), "x")


@pytest.mark.parametrize(
    "call",
    [
        "compare a/1.csv a/2.csv",
        "groups a/1.csv a/2.csv b/3.csv",
        "changes a/1.csv",
        "learn a -o m.samedyn --force",
        "fit a/1.csv ar --grid coefficient=0.5 --runs 19",
        "distances a b",
        "classify . a/1.csv",
    ],
)
def test_each_command_takes_delays_and_a_burn_in_and_names_its_question(call, command, files):
    def run(flags):
        return command(*f"{call} {flags}".split())

    assert json.loads(run("--delays 1,7 --burn-in 20 --json").out)["question"] == "dynamics"
    assert json.loads(run("--delays 0 --json").out)["question"] == "distribution"
    assert (refused := run("--delays 400")).code == 2 and "elay of 400" in refused.err
    if call.startswith("groups"):  # which leaves out what is too short
        assert "a/1.csv (0 rows)" in run("--burn-in 400").out
    else:
        assert (refused := run("--burn-in 400")).code == 2 and "burn-in of 400" in refused.err


@pytest.mark.parametrize(
    ("call", "panels"),
    [
        ("compare a/1.csv b/4.csv", 2),
        ("compare a/1.csv b/4.csv --dynamics", 3),
        ("groups a/1.csv a/2.csv b/4.csv", 2),
        ("watch m.samedyn b/4.csv", 1),
    ],
)
def test_a_picture_is_drawn_and_replaces_none(call, panels, command, files, tmp_path):
    command("learn", "a", "-o", "m.samedyn")
    assert command(*call.split(), "--plot", "p.svg").code == 0
    assert (tmp_path / "p.svg").read_text().count('id="axes_') >= panels
    assert [command(*call.split(), "--plot", name).code for name in ("p.svg", "p.txt")] == [2, 2]
