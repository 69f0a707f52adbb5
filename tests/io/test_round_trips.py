"""A random table, written in each format, reads back equal."""

import edfio
import h5py
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from nptdms import ChannelObject, TdmsWriter
from scipy.io import savemat, wavfile

import samedyn as sd

NAMES = ["flow", "Force X", "p_1", "Δp", "speed (m/s)", 'pipe 5"', "a,b", "T", "None"]
PLAIN_NAMES = ["flow", "force", "p_1", "level"]
reusing_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@st.composite
def frames(draw, names):
    """With a first column of time."""
    chosen = draw(st.lists(st.sampled_from(names), min_size=1, max_size=4, unique=True))
    rows, step = 10 * draw(st.integers(1, 6)), draw(st.sampled_from([0.001, 0.1, 0.5]))
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    columns = {"time": step * np.arange(rows)}
    for name in chosen:
        values = rng.normal(draw(st.sampled_from([0, 5, -300])), 1, rows)
        values = values * 10.0 ** draw(st.integers(-9, 9))
        columns[name] = rng.integers(-999, 999, rows) if draw(st.booleans()) else values
    return pd.DataFrame(columns), step


def assert_reads_back(found, frame, step, tolerance=1e-12):
    expected = frame.drop(columns="time")
    assert (list(found.channels), found.breaks) == (list(expected), ())
    assert found.step == pytest.approx(step)
    scale = expected.abs().max().to_numpy()
    np.testing.assert_allclose(found.values / scale, expected / scale, rtol=0, atol=tolerance)


@given(
    table=frames(NAMES),
    marks=st.sampled_from([",.", ";,", ";.", "\t.", "\t,", "|.", " .", ",,"]),
    quoting=st.sampled_from([0, 1, 2]),
    index=st.booleans(),
    end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    suffix=st.sampled_from([".csv", ".csv.gz", ".zip"]),
)
@settings(reusing_files, max_examples=250)
def test_text(table, marks, quoting, index, end, encoding, suffix, tmp_path):
    (frame, step), path = table, tmp_path / f"a{suffix}"
    options = {"quoting": quoting, "index": index, "lineterminator": end, "encoding": encoding}
    frame.to_csv(path, sep=marks[0], decimal=marks[1], **options)
    try:
        found = sd.read(path)
    except sd.InputError as error:
        assert "--decimal" in str(error)
        found = sd.read(path, decimal=marks[1])
    assert_reads_back(found, frame, step, 1e-7)


def write_hdf5(frame, path):
    with h5py.File(path, "w") as file:
        file.create_group("rig").update(vectors(frame))


def write_tdms(frame, path):
    with TdmsWriter(path) as writer:
        writer.write_segment([ChannelObject("rig", *each) for each in vectors(frame).items()])


def write_edf(frame, path):
    kinds = {".edf": (edfio.Edf, edfio.EdfSignal), ".bdf": (edfio.Bdf, edfio.BdfSignal)}
    (file, signal), step = kinds[path.suffix], frame["time"][1]
    signals = [signal(frame[name].to_numpy(float), 1 / step, label=name) for name in frame][1:]
    file(signals, data_record_duration=round(10 * step, 6)).write(path)


def vectors(frame):
    return {name: frame[name].to_numpy() for name in frame}


def netcdf_writer(engine):
    return lambda frame, path: frame.set_index("time").to_xarray().to_netcdf(path, engine=engine)


WRITERS = {
    "a.npy": lambda frame, path: np.save(path, frame.to_records(index=False)),
    "a.npz": lambda frame, path: np.savez(path, **vectors(frame)),
    "a.mat": lambda frame, path: savemat(path, {"s": vectors(frame)}, do_compression=True),
    "a.h5": write_hdf5,
    "a.nc": netcdf_writer("h5netcdf"),
    "classic.nc": netcdf_writer("scipy"),
    "a.parquet": lambda frame, path: frame.set_index("time").to_parquet(path),
    "polars.parquet": lambda frame, path: pl.DataFrame(vectors(frame)).write_parquet(path),
    "a.xlsx": lambda frame, path: frame.to_excel(path),
    "a.tdms": write_tdms,
    "a.edf": write_edf,
    "a.bdf": write_edf,
}


@pytest.mark.parametrize("name", WRITERS)
@given(data=st.data())
@settings(reusing_files, max_examples=15)
def test_binary_formats(name, data, tmp_path):
    is_edf, takes_any_name = name.endswith("df"), name.endswith(("parquet", "xlsx", "tdms"))
    frame, step = data.draw(frames(NAMES if takes_any_name else PLAIN_NAMES))
    if is_edf:  # its ranges have eight characters
        frame = (999 * frame / frame.abs().max()).round().assign(time=frame["time"])
    WRITERS[name](frame, tmp_path / name)
    select = ",".join(frame) if name.endswith(("npz", "mat", "h5")) else None
    assert_reads_back(
        sd.read(tmp_path / name, select=select), frame, step, 1e-4 if is_edf else 1e-12
    )


@given(table=frames(PLAIN_NAMES), rate=st.integers(1, 96_000))
@settings(reusing_files, max_examples=15)
def test_wav(table, rate, tmp_path):
    values = table[0].iloc[:, 1:].to_numpy(float)
    wavfile.write(tmp_path / "a.wav", rate, values)
    found = sd.read(tmp_path / "a.wav")
    assert found.step == 1 / rate and (found.values == values).all()


@pytest.mark.parametrize("name", [name for name in WRITERS if not name.endswith("xlsx")])
def test_select_takes_lists_and_patterns_in_every_container(name, tmp_path, rng):
    frame = pd.DataFrame(rng.normal(size=(50, 3)), columns=["acc_x", "acc_y", "gyr"])
    frame.insert(0, "time", np.arange(50) / 10)
    WRITERS[name](frame, tmp_path / name)
    for select in ("acc_x,acc_y", "acc_*"):
        found = sd.read(tmp_path / name, select=select)
        assert found.channels == ("acc_x", "acc_y")
        np.testing.assert_allclose(found.values, frame[["acc_x", "acc_y"]], atol=1e-3)
