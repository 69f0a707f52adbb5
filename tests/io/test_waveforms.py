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
