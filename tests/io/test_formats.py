import sys

import h5py
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from scipy.io import savemat, wavfile

import samedyn as sd
from samedyn.recording.runs import as_runs

VALUES = np.random.default_rng(0).normal(size=(200, 3))
FRAME = pd.DataFrame(VALUES, columns=list("xyz"))


def write_hdf5(path, **arrays):
    with h5py.File(path, "w") as file:
        file.update(arrays)


def write_excel(path, **arrays):
    with pd.ExcelWriter(path) as book:
        for name, values in arrays.items():
            pd.DataFrame(values, columns=list("xyz")).to_excel(
                book, sheet_name=name, startrow=2, startcol=1
            )


CONTAINERS = {
    "npz": np.savez,
    "mat": lambda path, **arrays: savemat(path, arrays),
    "h5": write_hdf5,
    "xlsx": write_excel,
}


@pytest.mark.parametrize("suffix", CONTAINERS)
def test_a_file_of_several_arrays_takes_a_selector(suffix, tmp_path):
    path = tmp_path / f"a.{suffix}"
    CONTAINERS[suffix](path, only=VALUES)
    np.testing.assert_allclose(sd.read(path).values, VALUES)
    CONTAINERS[suffix](path, first=-VALUES, second=VALUES)
    np.testing.assert_allclose(sd.read(path, select="second").values, VALUES)
    with pytest.raises(sd.InputError, match="--select: first, second"):
        sd.read(path)


@pytest.mark.parametrize("suffix", ["npz", "mat", "h5"])
def test_vectors_of_one_file_join_into_a_table(suffix, tmp_path):
    CONTAINERS[suffix](
        tmp_path / f"a.{suffix}", t=np.arange(200) / 10, x=VALUES[:, 0], y=VALUES[:, 1]
    )
    found = sd.read(tmp_path / f"a.{suffix}", select="t,x,y")
    assert (found.channels, found.step) == (("x", "y"), pytest.approx(0.1))


def test_a_field_of_a_matlab_struct(tmp_path):
    savemat(tmp_path / "a.mat", {"s": {"signal": VALUES, "rate": 10, "site": "A"}})
    np.testing.assert_allclose(sd.read(tmp_path / "a.mat", select="s.signal"), VALUES)


def test_the_toolbox_matches_frame_columns_by_name():
    moved = FRAME + np.array([0, 5, 9])
    assert sd.mmd2(moved, moved[["z", "x", "y"]], estimator="biased") < 1e-12


@pytest.mark.parametrize(
    ("suffix", "write"),
    [
        ("npy", lambda path: np.save(path, VALUES)),
        ("npy", lambda path: np.save(path, FRAME.to_records())),
        ("parquet", FRAME.to_parquet),
        (
            "nc",
            lambda path: FRAME.rename_axis("time").to_xarray().to_netcdf(path, engine="h5netcdf"),
        ),
        ("nc", lambda path: FRAME.rename_axis("time").to_xarray().to_netcdf(path, engine="scipy")),
        ("wav", lambda path: wavfile.write(path, 8000, VALUES)),
        ("csv.zip", FRAME.to_csv),
    ],
)
def test_other_formats(suffix, write, tmp_path):
    write(tmp_path / f"a.{suffix}")
    np.testing.assert_allclose(sd.read(tmp_path / f"a.{suffix}").values, VALUES)


def test_wav_has_its_rate_and_full_scale(tmp_path):
    wavfile.write(tmp_path / "a.wav", 8000, np.array([-32768, 0, 16384], np.int16))
    found = sd.read(tmp_path / "a.wav")
    assert (found.step, found.values.ravel().tolist()) == (1 / 8000, [-1, 0, 0.5])


def test_nothing_is_unpickled(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").mkdir, ()

    for save, name in ((np.save, "a.npy"), (np.savez, "a.npz")):
        save(tmp_path / name, np.array([Trap()], dtype=object))
        with pytest.raises(sd.InputError):
            sd.read(tmp_path / name)
    assert not (tmp_path / "sprung").exists()


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    write_hdf5(tmp_path / "a.h5", only=VALUES)
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(sd.InputError, match=r"pip install \"\.\[formats\]\""):
        sd.read(tmp_path / "a.h5")


def test_folders_are_read_in_natural_order(write_csv, tmp_path):
    for name in ("run10.csv", "run9.csv", ".hidden.csv", "README.txt"):
        write_csv(name, VALUES)
    for source in (tmp_path, f"{tmp_path}/run*.csv"):
        assert [run.name.rpartition("run")[2] for run in sd.read_runs(source)] == [
            "9.csv",
            "10.csv",
        ]


@pytest.mark.parametrize(
    "data",
    [
        FRAME.assign(note="ok").set_index(pd.date_range("2024", periods=200, freq="s", tz="UTC")),
        FRAME.convert_dtypes(),
        pl.DataFrame(VALUES, schema=list("xyz")).with_row_index(),
        FRAME.to_xarray(),
        xr.DataArray(VALUES.T, dims=("channel", "time"), coords={"channel": list("xyz")}),
    ],
)
def test_frames_in_python(data):
    [run] = as_runs(data, "x")
    assert run.channels == ("x", "y", "z")
    np.testing.assert_allclose(run.values, VALUES)


def test_channels_match_by_name():
    other = FRAME[::-1].reset_index(drop=True)
    expected = sd.compare(FRAME, other + 0.1, rng=0).pvalue
    shuffled = (other + 0.1)[["z", "x", "y"]].rename(columns={"x": " X "})
    assert sd.compare(FRAME, shuffled, rng=0).pvalue == expected
    assert sd.compare(FRAME, shuffled.assign(w=VALUES[:, 0]), common=True, rng=0).pvalue == expected
    with pytest.raises(sd.InputError, match=r"x has 3: x, y, z.*y has 350.*--common"):
        sd.compare(FRAME, pd.DataFrame(np.ones((200, 350))).add_prefix("c"))


PUBLIC = {
    "formats/xsens_old_walking_lowerLeg.txt": (3511, 12),
    "formats/ximu3_Inertial.csv": (500, 6),
    "formats/polulu_whitespace.txt": (3653, 11),
    "formats/gaitmap_two_header_rows.csv": (1000, 12),
    "formats/motionsense_index_column.csv": (600, 12),
    "formats/AirQualityUCI.csv": (9357, 13),
    "formats/labview_3ch.lvm": (16384, 3),
    "formats/labview_short.lvm": (10, 2),
    "formats/gromacs_dhdl.xvg": (1001, 23),
    "chains/mix_output.1.csv": (1000, 5),
    "chains/centered_eight.nc": (500, 10),
    "tep/d00_te.dat.gz": (960, 52),
    "treadmill/feedback.txt.gz": (12598, 22),
}


@pytest.mark.parametrize("name", PUBLIC)
def test_public_recordings(name, shared):
    assert sd.read_runs(shared / name)[0].values.shape == PUBLIC[name]


def test_ambiguous_public_recordings_name_the_option(shared):
    for name, option, choice, shape in [
        ("tep/d00.dat.gz", "--transpose", {"transpose": True}, (500, 52)),
        ("formats/matlab_v73.mat", "--select", {"select": "var1"}, (128, 128)),
    ]:
        with pytest.raises(sd.InputError, match=option):
            sd.read(shared / name)
        assert sd.read(shared / name, **choice).values.shape == shape
    assert "--missing-value -200" in sd.read(shared / "formats/AirQualityUCI.csv").notes[-1]


@pytest.mark.parametrize("suffix", CONTAINERS)
def test_a_pattern_that_names_several_tables_gives_runs(suffix, tmp_path):
    CONTAINERS[suffix](tmp_path / f"a.{suffix}", trial1=VALUES, trial2=-VALUES[:50], rest=VALUES)
    assert [len(run) for run in sd.read_runs(tmp_path / f"a.{suffix}", select="trial*")] == [
        200,
        50,
    ]


def test_a_clock_joins_a_matrix(tmp_path):
    savemat(tmp_path / "a.mat", {"t": np.arange(200) / 4, "X": VALUES})
    found = sd.read(tmp_path / "a.mat", select="t,X")
    assert (found.channels, found.step) == (("X[1]", "X[2]", "X[3]"), 0.25)


FAULTS = {
    "posterior_trial.nc": ({}, (200, 6), None),
    "filtered.parquet": ({}, (119, 2), None),
    "default_fill.nc": ({"missing": "split"}, (190, 2), 1),
    "noleap.nc": ({}, (200, 2), 86400),
    "header_break.xlsx": ({}, (200, 2), 0.1),
    "open_quote.csv": ({}, (1000, 2), None),
    "microseconds.xvg": ({}, (200, 1), 1e-9),
    "projection.xvg": ({}, (200, 2), None),
    "comment.lvm": ({}, (1000, 2), 0.01),
    "vector_field.npy": ({}, (200, 4), None),
    "colvar_set.dat": ({}, (60, 3), 5e-13),
    "keyed_preamble.txt": ({}, (60, 2), 0.2),
    "stray_nul.txt": ({}, (60, 2), 2),
    "prefixed_timestamp.csv": ({}, (200, 1), 0.02),
    "date_serial.csv": ({}, (40, 3), 60),
    "past_24h.csv": ({}, (200, 1), 900),
    "clocks_go_back.csv": ({}, (60, 1), 600),
    "two_rates.csv": ({"columns": "slow"}, (120, 1), 0.05),
    "two_signals.edf": ({}, (150, 2), 0.02),
    "steps_first_a.npy": ({"axes": "time,runs,channels"}, (150, 3), None),
}


@pytest.mark.parametrize("name", FAULTS)
def test_files_that_were_once_misread(name, shared):
    options, shape, step = FAULTS[name]
    found = sd.read_runs(shared / "faults" / name, **options)[0]
    assert (found.values.shape, found.breaks) == (shape, ())
    assert found.step == (step and pytest.approx(step, rel=1e-6, abs=0))
