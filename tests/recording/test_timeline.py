import pickle
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest

import samedyn as sd
from samedyn.io import containers
from samedyn.recording import assembly
from samedyn.recording.views import on_the_clock_of, piece, time_of, timeline, with_channels

START = datetime(2024, 3, 1, 10, 25)
SECONDS = np.arange(300) + 100 * (np.arange(300) >= 200)


def written(path, times, name="time"):
    values = np.random.default_rng(0).normal(size=(len(times), 2))
    frame = pd.DataFrame({name: times, "x": values[:, 0], "y": values[:, 1]})
    (frame.to_parquet if path.suffix == ".parquet" else frame.to_csv)(path, index=False)
    return path


@pytest.mark.parametrize(
    ("name", "spelled", "expected"),
    [
        ("when", lambda t: f"{t}", lambda s: START + timedelta(seconds=s)),
        ("when", lambda t: f"{t.isoformat()}+02:00", lambda s: START + timedelta(seconds=s)),
        ("clock", lambda t: f"{t:%H:%M:%S}", lambda s: timedelta(hours=10, minutes=25, seconds=s)),
        ("time (ms)", lambda t: (t - START).seconds * 1000 + 5000, lambda s: s + 5.0),
    ],
)
def test_times_survive_cuts_and_gaps(name, spelled, expected, tmp_path):
    times = [spelled(START + timedelta(seconds=int(s))) for s in SECONDS]
    run = sd.read(written(tmp_path / "a.csv", times, name), rows="50:")
    part = with_channels(piece(run, 100, 400), [1])
    kept = pickle.loads(pickle.dumps(timeline(part)))
    for row in (0, 49, 50, 149):
        assert time_of(part, row) == kept.time_of(row) == expected(int(SECONDS[150 + row]))
        assert kept.row_number(row) == 150 + row


def test_a_resampled_run_keeps_the_clock(tmp_path):
    run = sd.read(written(tmp_path / "a.csv", [START + timedelta(seconds=int(s)) for s in SECONDS]))
    slower = on_the_clock_of(sd.Recording(run.values[::2], step=2, breaks=[100]), run)
    assert [time_of(slower, row) for row in (3, 149)] == [time_of(run, row) for row in (6, 298)]


def test_without_a_time_column():
    assert time_of(piece(sd.Recording(np.arange(9), step=0.5), 4, 9), 2) == 3
    assert time_of(sd.Recording(np.arange(9)), 2) is None


def test_an_even_clock_costs_no_memory_and_a_piece_carries_only_its_own(tmp_path, rng):
    even = sd.read(written(tmp_path / "a.csv", np.arange(20_000) / 100))
    assert len(pickle.dumps(timeline(even))) < 1000
    times = (np.arange(20_000) + rng.uniform(0, 0.3, 20_000)).round(3)
    part = piece(sd.read(written(tmp_path / "b.csv", times)), 5000, 5100)
    assert len(pickle.dumps(part)) < 6000
    assert [time_of(part, row) for row in range(100)] == pytest.approx(times[5000:5100], abs=1e-9)


def test_rows_on_disk_have_their_times(tmp_path, monkeypatch):
    monkeypatch.setattr(containers, "MOST_LOADED_VALUES", 100)
    monkeypatch.setattr(assembly, "_CLOCK_CHUNK", 64)
    times = [START + timedelta(seconds=int(s)) for s in SECONDS]
    run = sd.read(written(tmp_path / "a.parquet", times), rows="10:")
    assert [time_of(run, row) for row in range(290)] == times[10:]
