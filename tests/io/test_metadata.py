"""What a binary format says about its own content is obeyed."""

import struct
import zipfile
from datetime import datetime, timedelta
from pathlib import Path

import h5netcdf.legacyapi
import h5py
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
import xarray as xr

import samedyn as sd
from benchmarks import processes
from samedyn.io import containers
from samedyn.recording.views import time_of
from tests.io.tables import VALUES, assert_is_the_table

FRAME = pd.DataFrame(VALUES, columns=list("xyz"))
X = VALUES[:, 0]


@pytest.fixture(params=[False, True], ids=["loaded", "in chunks"])
def either_size(request, monkeypatch):
    if request.param:
        monkeypatch.setattr(containers, "MOST_LOADED_VALUES", 100)


@pytest.fixture(params=["classic", "version 4"])
def netcdf(request):
    def write(path, values=X, attributes=(), times=None, axis="n", **on_time):
        times = np.arange(len(values), dtype=float) if times is None else times
        is_classic = request.param == "classic"
        with (scipy.io.netcdf_file if is_classic else h5netcdf.legacyapi.Dataset)(
            path, "w"
        ) as file:
            file.createDimension(axis, len(values))
            for name, data, stated in (("x", values, attributes), (axis, times, on_time)):
                variable = file.createVariable(name, data.dtype, [axis])
                variable[:] = data
                for key, value in dict(stated).items():
                    setattr(variable, key, value)
        return path

    return write


@pytest.mark.parametrize(
    ("kind", "absent", "attributes"),
    [
        ("f4", 9.969209968386869e36, {}),
        ("i2", -32767, {"scale_factor": np.float32(0.5)}),
        ("f8", -5000, {"missing_value": np.float64(-5000)}),
        ("f8", 5000, {"valid_range": np.array([-1000.0, 1000.0])}),
        ("i2", 1500, {"scale_factor": np.float32(0.5), "valid_max": np.int16(1000)}),
    ],
)
def test_netcdf_missing_values(kind, absent, attributes, netcdf, tmp_path):
    values = np.where(np.arange(300) >= 290, absent, 100 * X).astype(kind)
    path = netcdf(tmp_path / "a.nc", values, attributes)
    with pytest.raises(sd.InputError, match=r"row 290.*missing"):
        sd.read(path)
    expected = values[:290] * attributes.get("scale_factor", 1)
    np.testing.assert_allclose(sd.read(path, missing="split").values[:, 0], expected)


@pytest.mark.parametrize(
    ("units", "calendar", "step", "later"),
    [
        ("days since 2000-01-01", "noleap", 86400, datetime(2000, 3, 2)),
        ("days since 2000-01-01", "360_day", 86400, 60 * 86400),
        ("hours since 2000-1-1 0:0:0", "gregorian", 3600, datetime(2000, 1, 3, 12)),
        ("months since 2000-01-01", "standard", None, None),
        ("nanoseconds since 2000-01-01", "standard", pytest.approx(1e-9), datetime(2000, 1, 1)),
    ],
)
@pytest.mark.parametrize("axis", ["n", "time"])
def test_netcdf_calendars(units, calendar, step, later, axis, netcdf, tmp_path):
    found = sd.read(netcdf(tmp_path / "a.nc", axis=axis, units=units, calendar=calendar))
    assert (found.channels, found.step, found.breaks) == (("x",), step, ())
    assert time_of(found, 60) == later


@pytest.mark.parametrize("row", [0, 7])
def test_netcdf_with_a_missing_date_and_labels_in_bytes(row, tmp_path):
    times = pd.date_range("2020", periods=300, freq="s").where(np.arange(300) != row)
    data = xr.Dataset({"v": (["time", "at"], VALUES[:, :2])}, {"time": times, "at": [b"N", b"SW"]})
    data.to_netcdf(tmp_path / "a.nc", engine="h5netcdf")
    found = sd.read(tmp_path / "a.nc")
    assert (found.channels, found.step) == (("v[N]", "v[SW]"), 1)
    assert time_of(found, 60) == datetime(2020, 1, 1, 0, 1)


def test_the_time_axis_is_found_by_its_attributes_and_bounds_are_no_channels(tmp_path):
    stated = {"units": "minutes since 2020-01-01", "bounds": "edges"}
    data = xr.Dataset(
        {"v": (("site", "T"), VALUES.T), "edges": (("T", "two"), VALUES[:, :2])},
        {"T": ("T", np.arange(300), stated)},
    )
    data.to_netcdf(tmp_path / "a.nc", engine="h5netcdf")
    assert_is_the_table(found := sd.read(tmp_path / "a.nc"), ("v[1]", "v[2]", "v[3]"))
    assert found.step == 60


def test_beside_chains_no_dimension_counts_runs(tmp_path, rng):
    variables = {
        "mu": (("chain", "draw"), rng.normal(size=(4, 50))),
        "theta": (("chain", "draw", "trial"), rng.normal(size=(4, 50, 5))),
    }
    for group, mode in (("posterior", "w"), ("prior", "a")):
        xr.Dataset(variables).to_netcdf(tmp_path / "a.nc", mode, group=group, engine="h5netcdf")
    for select, channels in [(None, 6), ("prior", 6), ("mu", 1), ("prior/th*", 5), ("mu,theta", 6)]:
        runs = sd.read_runs(tmp_path / "a.nc", select=select)
        assert [run.values.shape for run in runs] == [(50, channels)] * 4


@pytest.mark.parametrize("suffix", ["npy", "h5"])
def test_steps_first_is_refused_and_axes_are_the_way_out(suffix, either_size, tmp_path, rng):
    def save(array):
        if suffix == "npy":
            return np.save(path, array)
        with h5py.File(path, "w") as file:
            file["chain"] = array

    path, runs = (
        tmp_path / f"a.{suffix}",
        np.array([processes.ar(rng, 150, 0.8, 3) for _ in range(12)]),
    )
    save(runs.swapaxes(0, 1))
    with pytest.raises(sd.InputError, match="--axes time,runs,channels"):
        sd.read_runs(path)
    for axes, order in [
        (None, (0, 1, 2)),
        ("time,runs,channels", (1, 0, 2)),
        ("channel,time,run", (2, 1, 0)),
    ]:
        save(runs.transpose(order))
        np.testing.assert_array_equal([run.values for run in sd.read_runs(path, axes=axes)], runs)


def test_vector_fields_become_channels(either_size, tmp_path):
    records = np.zeros(300, [("x", ">f8"), ("v", "<f8", (2,))])
    records["x"], records["v"] = X, VALUES[:, 1:]
    np.save(tmp_path / "a.npy", records)
    pq.write_table(pa.table({"x": X, "v": VALUES[:, 1:].tolist()}), tmp_path / "b.parquet")
    for found in sd.read_runs(tmp_path):
        assert_is_the_table(found, ("x", "v[1]", "v[2]"))


def test_an_hdf5_fill_value(either_size, tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["x"], file["about"] = np.append(X, -1e20).astype("f4"), [b"pump", b"rig"]
        file["x"].attrs["_FillValue"] = -1e20
    with pytest.raises(sd.InputError, match=r"row 300.*missing"):
        sd.read(tmp_path / "a.h5").values  # noqa: B018


@pytest.mark.parametrize(
    ("key", "unit", "step"),
    [("units", "ms", 0.005), ("Unit", np.bytes_("us"), 5e-6), ("units", ["fortnights"], None)],
)
def test_the_unit_of_an_hdf5_clock(key, unit, step, tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.update({"v": VALUES, "t": 5 * np.arange(300)})
        file["t"].attrs[key] = unit
    found = sd.read(tmp_path / "a.h5", select="v,t")
    assert (found.channels, found.step) == (("v[1]", "v[2]", "v[3]"), pytest.approx(step))


def test_a_name_that_several_groups_hold_is_not_called_absent(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.update({"left/x": X, "right/x": X, "right/y": X})
    with pytest.raises(sd.InputError, match=r"more than one 'x'.*: left/x, right/x\.$"):
        sd.read(tmp_path / "a.h5", select="x,y")


def test_a_null_category_is_no_label(tmp_path):
    labels = pd.Categorical(["a"] * 100 + [None] * 50 + ["b"] * 150)
    FRAME.assign(lab=labels).to_parquet(tmp_path / "a.parquet")
    with pytest.raises(sd.InputError, match="row 100 has no lab"):
        sd.read_groups(tmp_path / "a.parquet", "lab")


def test_a_parquet_index_is_no_channel(either_size, tmp_path, rng):
    autumn = pd.date_range("2023-10-29", periods=300, freq="min", tz="Europe/Berlin")
    for index in (pd.Index(rng.normal(size=300), name="depth"), rng.permutation(900)[:300], autumn):
        FRAME.set_index(index).to_parquet(tmp_path / "a.parquet")
        assert_is_the_table(found := sd.read(tmp_path / "a.parquet"))
    assert (found.step, found.breaks, time_of(found, 190)) == (
        60,
        (),
        datetime(2023, 10, 29, 2, 10),
    )


def workbook(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


def test_spreadsheet_errors_are_missing_and_empty_rows_are_not(tmp_path):
    rows = [["x", "y", "z"], *VALUES.tolist()]
    assert_is_the_table(sd.read(workbook(tmp_path / "a.xlsx", [*rows[:8], [], *rows[8:]])))
    path = workbook(tmp_path / "a.xlsx", [*rows[:8], ["#N/A", "#DIV/0!", "#N/A"], *rows[8:]])
    with pytest.raises(sd.InputError, match="data row 7 "):
        sd.read(path)
    assert_is_the_table(found := sd.read(path, missing="split"))
    assert found.breaks == (7,)


@pytest.mark.parametrize(
    "clock",
    [
        lambda i: timedelta(minutes=15 * i),
        lambda i: datetime(2024, 1, 1) + timedelta(minutes=15 * i),
    ],
)
def test_spreadsheet_times_and_line_breaks(clock, tmp_path):
    rows = [
        ["Time", "x\n(N)", "y\n(m/s)", "z"],
        *([clock(i), *row] for i, row in enumerate(VALUES)),
    ]
    assert_is_the_table(found := sd.read(workbook(tmp_path / "a.xlsx", rows)))
    assert found.step == pytest.approx(900)


def element(kind, content):
    return struct.pack("<II", kind, len(content)) + content + b"\0" * (-len(content) % 8)


def test_matlab_objects_are_neither_data_nor_in_the_way(tmp_path):
    def matrix(kind, name, content):
        sizes = element(5, struct.pack("<ii", 1, 8))
        return element(
            14, element(6, struct.pack("<II", kind, 0)) + sizes + element(1, name) + content
        )

    def opaque(name, kind):
        words = b"".join(element(1, word) for word in (name, b"MCOS", kind))
        reference = matrix(13, b"", element(6, struct.pack("<8I", 0xDD000000, *range(7))))
        return element(14, element(6, struct.pack("<II", 17, 0)) + words + reference)

    scipy.io.savemat(path := tmp_path / "a.mat", {"signal": VALUES, "site": "north"})
    workspace = matrix(9, b"", element(2, bytes(range(8))))
    data, objects = path.read_bytes(), opaque(b"s", b"string") + opaque(b"t", b"table") + workspace
    path.write_bytes(data + objects)
    assert_is_the_table(sd.read(path), ("1", "2", "3"))
    path.write_bytes(data[:128] + objects)
    with pytest.raises(sd.InputError, match="writetable"):
        sd.read(path)


def test_matlab_73_classes(tmp_path):
    with h5py.File(path := tmp_path / "a.mat", "w", userblock_size=512) as file:
        for name, kind, values in [
            ("s/signal", "double", VALUES.T),
            ("s/site", "char", np.arange(97, 103, dtype="u2")[:, None]),
            ("note", "string", np.arange(6, dtype="u4")[None]),
            ("f/matlabroot", "double", VALUES),
        ]:
            file.create_dataset(name, data=values).attrs["MATLAB_class"] = np.bytes_(kind)
        for name, kind in (("s", "struct"), ("f", "function_handle")):
            file[name].attrs["MATLAB_class"] = np.bytes_(kind)
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3".ljust(124) + b"\0\2IM")
    for select in (None, "s.signal", "s/signal"):
        assert_is_the_table(sd.read(path, select=select), ("1", "2", "3"))


def test_files_that_labview_and_matlab_wrote():
    """npTDMS and SciPy ship them for their own tests."""
    import nptdms

    tdms = Path(nptdms.__file__).parent / "test/data/raw1.tdms"
    functions = Path(scipy.io.__file__).parent / "matlab/tests/data/some_functions.mat"
    if not (tdms.exists() and functions.exists()):
        pytest.skip("these builds come without their sample files")
    found = sd.read(tdms)
    assert (found.values.shape, found.step) == ((2000, 7), pytest.approx(2e-5))
    with pytest.raises(sd.InputError, match="no arrays of numbers"):
        sd.read(functions)


def test_a_sheet_of_remarks_needs_no_choosing(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"Read me": ["Pump 4", 2024]}).to_excel(book, sheet_name="About", index=False)
        FRAME.to_excel(book, sheet_name="Data")
    assert_is_the_table(sd.read(tmp_path / "a.xlsx"))


def test_a_netcdf_group_has_the_clock_of_its_parent(tmp_path):
    import xarray

    times = np.datetime64("2024-03-01T00", "ns") + np.arange(50) * np.timedelta64(1, "h")
    xarray.Dataset(coords={"time": times}).to_netcdf(path := tmp_path / "a.nc", engine="h5netcdf")
    sensor = xarray.Dataset({"a": ("time", np.sin(np.arange(50)))})
    sensor.to_netcdf(path, "a", group="sensor", engine="h5netcdf")
    assert sd.read(path).step == 3600


def test_cdf5_is_named(read):
    with pytest.raises(sd.InputError, match="CDF-5"):
        read(b"CDF\x05" + bytes(100), "a.nc")


@pytest.mark.parametrize("pause", [0, 2])
def test_a_spreadsheet_clock_that_passes_midnight(tmp_path, pause):
    from openpyxl import Workbook

    sheet = (book := Workbook()).active
    sheet.append(["time", "a"])
    for row in range(600):
        sheet.append([0.75 + row / 1440 + pause * (row >= 500), np.sin(row)])
        sheet.cell(row + 2, 1).number_format = "h:mm:ss"
    book.save(tmp_path / "a.xlsx")
    found = sd.read(tmp_path / "a.xlsx")
    assert (len(found), found.step, found.breaks) == (600, pytest.approx(60), (500,) * bool(pause))
    assert time_of(found, 0) == (18 * 3600 if pause else timedelta(hours=18))


def test_durations_of_a_day_or_more_in_ods(tmp_path):
    def cell(kind, value):
        return f'<table:table-cell office:value-type="{kind}" office:{value}/>'

    rows = "".join(
        "<table:table-row>"
        + cell("time", f'time-value="PT{hours}H00M00S"')
        + cell("float", f'value="{np.sin(hours)}"')
        + "</table:table-row>"
        for hours in range(10, 60)
    )
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f'<a><table:table table:name="s">{rows}</table:table></a>')
    assert (len(found := sd.read(tmp_path / "a.ods")), found.step, found.breaks) == (50, 3600, ())
