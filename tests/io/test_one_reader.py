"""However its bytes are cut, a table gives the rows that it gives as a file."""

from datetime import datetime, timedelta
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import samedyn as sd
from samedyn.io import arriving, lines
from samedyn.io.labelled import read_simulations
from samedyn.monitor.feed import Feed
from samedyn.monitor.reading import Reading
from samedyn.monitor.recent import VALUES, time_in
from samedyn.recording.views import time_of

START = datetime(2026, 3, 20)  # so that its first rows show which number is the day
reusing_files = settings(
    suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30
)


@pytest.fixture
def assert_same_as_a_stream(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "_LEAST_HEAD_CHARACTERS", 0)  # or all would wait for the end

    def check(data, rng, pauses, **options):
        (path := tmp_path / "a.csv").write_bytes(data)
        run = sd.read(path, missing="split", **options)
        cuts = sorted({0, len(data), *rng.integers(len(data), size=rng.integers(1, 25)).tolist()})
        parts = [
            part
            for start, stop in pairwise(cuts)
            for part in [data[start:stop], *[b""] * (pauses and stop > len(data) / 8)]
        ]
        monkeypatch.setattr(arriving, "files_at", lambda *_: [iter(parts)])
        model = SimpleNamespace(channels=run.channels, step=run.step, clock=run.time_column)
        reading = Reading.of([run])
        feed = Feed(model, reading, reading.request(), "", np.zeros(3))
        rows = np.vstack([batch.rows for batch in feed.of(path, False, False)])
        rows = rows[~np.isnan(rows[:, VALUES]).any(axis=1)]
        np.testing.assert_allclose(rows[:, VALUES], run.values, rtol=1e-12)
        assert [time_in(row) for row in rows] == [time_of(run, row) for row in range(len(run))]
        return run

    return check


@given(
    seed=st.integers(0, 2**32),
    marks=st.sampled_from([",.", ";,", ";.", "\t.", "\t,", "|."]),
    clock=st.sampled_from(["%Y-%m-%d %H:%M:%S", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", None]),
    above=st.sampled_from([[], ["Pump test, line 4"], ["# a comment", ""]]),
    end=st.sampled_from(["\n", "\r\n", "\r", "\r\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    whole_rows=st.sampled_from([0, 300]),
    unit=st.sampled_from(["", " °C"]),
    footer=st.sampled_from([[], [""], ["End of export 2", ""]]),
    pauses=st.booleans(),
)
@reusing_files
def test_a_random_table_in_a_random_dialect(
    assert_same_as_a_stream,
    seed,
    marks,
    clock,
    above,
    end,
    encoding,
    whole_rows,
    unit,
    footer,
    pauses,
):
    rng, (mark, decimal) = np.random.default_rng(seed), marks
    values = 50 * rng.normal(size=(500, 2))
    values = np.vstack([values[:whole_rows].round(), values[whole_rows:].round(2)])
    is_out = rng.random(500) < 0.05
    text = [*above, mark.join([*["time"] * bool(clock), "flow", "Wärme", "remark"])]
    for row, (flow, heat) in enumerate(values):
        moment = [f"{START + timedelta(hours=row):{clock}}"] if clock else []
        cells = [f"{flow:g}".replace(".", decimal), f"{heat:g}".replace(".", decimal) + unit]
        cells[0] = "Bad Input" if is_out[row] else cells[0]
        remark = rng.choice(["ok", "", f'"valve{end}open"', '"5 inch'], p=[0.5, 0.46, 0.03, 0.01])
        text.append(mark.join([*moment, *cells, remark]))
        text += rng.choice(["", "# note", mark * 2], int(rng.random() < 0.02)).tolist()
    run = assert_same_as_a_stream(end.join([*text, *footer]).encode(encoding), rng, pauses)
    assert run.channels == ("flow", "Wärme")
    np.testing.assert_allclose(run.values, values[~is_out])


@given(
    seed=st.integers(0, 2**32),
    options=st.sampled_from([{}, {"hold": "3min"}, {"where": "pump=RUN"}, {"every": "10min"}]),
    is_long=st.booleans(),
    pauses=st.booleans(),
)
@settings(reusing_files, max_examples=20)
def test_a_random_export_on_a_grid(assert_same_as_a_stream, seed, options, is_long, pauses):
    rng, tags = np.random.default_rng(seed), ["flow", "heat", "pump"]
    steps = rng.choice([1, 7, 20, 60, 90_000], 500, p=[0.25, 0.25, 0.25, 0.245, 0.005])
    text = ["time,tag,value" if is_long else "time,flow,heat,pump"]
    for row, seconds in enumerate(np.cumsum(steps).tolist()):
        at = row % 3 if row < 30 else rng.choice(3, p=[0.6, 0.35, 0.05])
        value = (
            f"{rng.normal():.4f}" if at < 2 else "RUN" if row < 9 else rng.choice(["RUN", "OFF"])
        )
        value = "Bad Input" if rng.random() < 0.02 else value
        cells = [tags[at], value] if is_long else [value * (at == i) for i in range(3)]
        text.append(",".join([str(START + timedelta(seconds=seconds)), *cells]))
    assert_same_as_a_stream("\n".join(text).encode(), rng, pauses, **{"every": "1min", **options})


@pytest.mark.parametrize(
    ("above", "line", "between"),
    [
        ("#! FIELDS time x y\n", "{t} {x} {y}\n", "#! FIELDS time x y\n#! SET min_x 0\n"),
        (
            "# num_warmup = 250\n# save_warmup = 1\nlp__,x,y\n",
            "-7,{x},{y}\n",
            "# Adaptation terminated\n",
        ),
        ('"TOA5","CR1000"\n"t","x","y"\n"s","V","V"\n"","Avg","Avg"\n', "{t},{x},{y}\n", ""),
        (
            "LabVIEW Measurement\t\nX_Value\tx\ty\n",
            "{t}\t{x}\t{y}\n",
            "Channels\t2\nX_Value\tx\ty\n",
        ),
        ('@ xaxis label "Time (s)"\n@ s0 legend "x"\n@ s1 legend "y"\n', "{t} {x} {y}\n", ""),
        ("Booting\n", "x:{x}, y:{y}\n", ""),
    ],
)
def test_formats_with_a_header_of_their_own(assert_same_as_a_stream, rng, above, line, between):
    step = 1e12 if "FIELDS" in above else 1
    rows = [
        line.format(t=step * t, x=x, y=y)
        for t, (x, y) in enumerate(rng.normal(size=(600, 2)).round(4))
    ]
    data = (above + "".join(rows[:250]) + between + "".join(rows[250:])).encode()
    run = assert_same_as_a_stream(data, rng, pauses=True)
    assert (run.channels, len(run)) == (("x", "y"), 350 if "warmup" in above else 600)


def test_a_table_of_simulations_has_the_same_marks_and_may_have_remarks(tmp_path):
    def parameters(header, rows, **options):
        for at in range(len(rows)):
            (tmp_path / f"{at}.csv").touch()
        text = "".join(f"{at}.csv,{row}\n" for at, row in enumerate(rows))
        (tmp_path / "runs.csv").write_text(f"file,{header}\n{text}")
        return [own for _, own in read_simulations(tmp_path / "runs.csv", **options)]

    rows = ["950", '"1,000"', '"1,050"']
    assert parameters("rpm", rows, decimal=".") == [{"rpm": 950}, {"rpm": 1000}, {"rpm": 1050}]
    with pytest.raises(sd.InputError, match="--decimal"):
        parameters("rpm", rows)
    for name, remarks in (
        ("Notes", "abab"),
        ("why", ["", '"run\nagain"', "", ""]),
        ("why", "abcd"),
    ):
        rows = [f"{at // 2}.5,{remark}" for at, remark in enumerate(remarks)]
        assert parameters(f"k,{name}", rows) == [{"k": 0.5}] * 2 + [{"k": 1.5}] * 2
    assert parameters("k,solver", ["1,euler", "1,euler", "1,rk4"])[2] == {"k": 1, "solver": "rk4"}
