"""EDF, BDF and TDMS, in which each channel has a rate of its own."""

from datetime import UTC, date, datetime, time, timedelta

import edfio
import numpy as np
import pytest
from nptdms import ChannelObject, TdmsWriter

import samedyn as sd
from samedyn.recording.views import time_of
from tests.io.tables import VALUES, assert_is_the_table, noted

X = VALUES[:, 0]
START = np.datetime64("2024-03-01T10:00:00.000")


def test_edf_channels_of_two_rates(tmp_path):
    signals = [edfio.EdfSignal(X, 50, label="EEG a"), edfio.EdfSignal(X[::5], 10, label="Pulse")]
    start = {"recording": edfio.Recording(startdate=date(2024, 3, 1)), "starttime": time(10, 25)}
    edfio.Edf(signals, **start).write(path := tmp_path / "a.edf")
    with pytest.raises(sd.InputError, match=r"50 Hz.*10 Hz.*--columns"):
        sd.read(path)
    for options in ({"columns": "Pulse"}, {"select": "P*"}, {"exclude": "EEG*"}, {"columns": 2}):
        found = sd.read(path, **options)
        assert (found.channels, found.step) == (("Pulse",), 0.1)
        np.testing.assert_allclose(found.values[:, 0], X[::5], atol=1e-3)
    assert time_of(found, 15) == datetime(2024, 3, 1, 10, 25, 1, 500_000)


def test_an_interrupted_edf_has_segments(tmp_path):
    edf = edfio.Edf([edfio.EdfSignal(X, 50, label="x")], annotations=[], starttime=time(10))
    data = edf.to_bytes().replace(b"EDF+C", b"EDF+D")
    for old, new in ((b"+5", b"+9"), (b"+4", b"+8")):
        data = data.replace(old + b"\x14\x14", new + b"\x14\x14")
    (tmp_path / "a.edf").write_bytes(data)
    found = sd.read(tmp_path / "a.edf")
    assert (found.channels, found.step, found.breaks) == (("x",), pytest.approx(0.02), (200,))
    assert time_of(found, 200) == timedelta(hours=10, seconds=8)


def test_the_status_channel_of_a_bdf_is_left_out(tmp_path):
    signals = [edfio.BdfSignal(X, 50, label=label) for label in ("x", "Status")]
    edfio.Bdf(signals).write(tmp_path / "a.bdf")
    assert (found := sd.read(tmp_path / "a.bdf")).channels == ("x",) and noted(found, "Status")


def test_tdms_groups_are_runs_with_their_rate_and_start(tmp_path):
    stated = {"wf_increment": 0.25, "wf_start_time": np.datetime64("2024-03-01T10:25:00")}
    with TdmsWriter(path := tmp_path / "a.tdms") as writer:
        for group in ("run 1", "run 2"):
            writer.write_segment(
                [ChannelObject(group, *each, stated) for each in zip("xyz", VALUES.T, strict=True)]
            )
    with pytest.raises(sd.InputError, match="--select: run 1, run 2"):
        sd.read(path)
    assert len(sd.read_runs(path, select="run*")) == 2
    assert sd.read(path, select="run 2/y").channels == ("y",)
    assert_is_the_table(found := sd.read(path, select="run 2"))
    assert (found.step, time_of(found, 4)) == (0.25, datetime(2024, 3, 1, 10, 25, 1, tzinfo=UTC))


def tdms(path, *segments):
    with TdmsWriter(path) as writer:
        for channels in segments:
            writer.write_segment([ChannelObject("g", *each) for each in channels])
    return path


@pytest.mark.parametrize("later", [{"wf_start_offset": 1.5}, {"wf_start_time": START + 1500}])
def test_tdms_channels_that_start_apart_are_aligned(tmp_path, later):
    stated = {"wf_increment": 0.5, "wf_start_time": START}
    found = sd.read(
        tdms(tmp_path / "a.tdms", [("a", X[:-3], stated), ("b", X[3:], stated | later)])
    )
    assert found.values.T.tolist() == [X[3:-3].tolist()] * 2 and noted(found, "aligned")
    assert time_of(found, 0) == datetime(2024, 3, 1, 10, 0, 1, 500_000, tzinfo=UTC)


def test_a_tdms_time_channel_is_the_clock_whichever_are_chosen(tmp_path):
    times, stated = (
        START + 10 * np.arange(300) + 5000 * (np.arange(300) > 249),
        {"wf_increment": 1.0},
    )
    path = tdms(tmp_path / "a.tdms", [("Time", times.astype("M8[us]"), stated), ("a", X, stated)])
    for found in (sd.read(path), sd.read(path, columns="a")):
        assert (found.channels, found.step, found.breaks) == (("a",), pytest.approx(0.01), (250,))


def test_a_tdms_rate_that_changes_is_refused_and_two_rates_go_on_a_grid(tmp_path):
    slow, fast = {"wf_increment": 0.01}, {"wf_increment": 0.001}
    with pytest.raises(sd.InputError, match="a changes: 100 Hz, then 1000 Hz"):
        sd.read(tdms(tmp_path / "a.tdms", [("a", X, slow)], [("a", X, fast)]))
    both = [("a", X[:30], slow), ("b", X, fast)]
    found = sd.read(tdms(tmp_path / "b.tdms", both, both), every="10ms")
    assert found.step == pytest.approx(0.01)
    np.testing.assert_allclose(found.values[0], [X[1], X[1:11].mean()])


def test_tdms_channels_of_nearly_one_length_beside_text(tmp_path):
    stated = {"wf_increment": 0.01}
    channels = [("a", X, stated), ("b", X[:-1], stated), ("log", np.array(["on", "off"]), {})]
    found = sd.read(tdms(tmp_path / "a.tdms", channels))
    assert (found.channels, len(found)) == (("a", "b"), 299) and noted(found, "differ in length")
    with pytest.raises(sd.InputError, match="different rates or lengths"):
        sd.read(tdms(tmp_path / "b.tdms", [("a", X, stated), ("b", X[:20], stated)]))


def test_an_edf_range_with_decimal_commas(tmp_path):
    signal = edfio.EdfSignal(np.tile([10.0, 20, 30], 10), 10, physical_range=(-3276.8, 3276.7))
    (tmp_path / "a.edf").write_bytes(edfio.Edf([signal]).to_bytes().replace(b"3276.", b"3276,"))
    np.testing.assert_allclose(sd.read(tmp_path / "a.edf").values[:3, 0], [10, 20, 30])


def test_edf_records_without_a_duration_are_samples(tmp_path):
    edf = edfio.Edf([edfio.EdfSignal(X, 1 / 30)], annotations=[], data_record_duration=30)
    data = edf.to_bytes().replace(b"EDF+C", b"EDF+D")
    (tmp_path / "a.edf").write_bytes(data[:244] + b"0       " + data[252:])
    assert (len(found := sd.read(tmp_path / "a.edf")), found.step, found.breaks) == (300, 30, ())
