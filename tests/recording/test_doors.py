"""Whatever holds the columns, and whichever function takes them, their names count."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr

import samedyn as sd
from benchmarks import processes
from samedyn.recording.runs import as_runs

VALUES = np.random.default_rng(0).normal([0, 5, 10], size=(2, 200, 3))
A, B = (pd.DataFrame(values, columns=list("xyz")) for values in VALUES)
LATER = B.assign(time=500 + np.arange(200) / 10)[["z", "time", "x", "y"]]


class Subclass(pd.DataFrame):
    pass


DOORS = {
    "pandas": lambda frame: frame,
    "recording": sd.Recording,
    "recording twice": lambda frame: sd.Recording(sd.Recording(frame)),
    "subclass": Subclass,
    "dask": lambda frame: dd.from_pandas(frame, npartitions=3),
    "arrow": pa.table,
    "batch": pa.RecordBatch.from_pandas,
    "polars": pl.from_pandas,
    "lazy polars": lambda frame: pl.from_pandas(frame).lazy(),
    "xarray": lambda frame: frame.to_xarray(),
    "records": lambda frame: frame.to_records(index=False),
    "nullable": lambda frame: frame.convert_dtypes(),
}


@pytest.mark.parametrize("door", DOORS.values(), ids=DOORS)
def test_columns_in_another_order_and_a_clock_change_nothing(door):
    a, b, (x, y) = door(A), door(LATER), VALUES
    [run] = as_runs(b, "b")
    assert (run.channels, run.step) == (("z", "x", "y"), pytest.approx(0.1))
    assert sd.mmd2(a, b) == pytest.approx(sd.mmd2(x, y))
    assert sd.mmd_test(a, b, rng=0).pvalue == sd.mmd_test(x, y, rng=0).pvalue
    assert sd.hsic(a, b) == pytest.approx(sd.hsic(x, y))
    assert sd.distances([a, b]) == pytest.approx(sd.distances([x, y]))
    for found, expected in [
        (sd.kernels.Gaussian()(a, b), sd.kernels.Gaussian()(x, y)),
        (sd.witness(a, door(B))(b), sd.witness(x, y)(y)),
        (sd.coco(a, x).f(b), sd.coco(x, x).f(y)),
        (sd.hsic_witness(a, a)(b, b), sd.hsic_witness(x, x)(y, y)),
    ]:
        np.testing.assert_allclose(found, expected, atol=1e-9)


def test_a_witness_takes_one_row_by_name():
    witness = sd.witness(A, B + 1)
    assert witness(LATER.iloc[3]) == witness(VALUES[1, 3]) == pytest.approx(witness(B)[3])


def test_numbered_columns_keep_their_numbers():
    frame = pd.DataFrame(VALUES[0])
    assert sd.distances([frame, frame[[2, 0, 1]]])[0, 1] < 1e-3
    assert sd.mmd2(frame, frame[[2, 0, 1]], estimator="biased") < 1e-12


def test_other_names_pair_by_position_unless_one_has_moved():
    assert sd.mmd2(A, B.set_axis(list("abz"), axis=1)) == sd.mmd2(*VALUES)
    with pytest.raises(sd.InputError, match="do not match"):
        sd.mmd2(A, B.set_axis(list("zab"), axis=1))
    with pytest.raises(sd.InputError, match="column kind holds text"):
        sd.mmd2(A.assign(kind="a"), B.assign(kind="b"))
    assert sd.hsic(LATER["time"], LATER["x"]) == sd.hsic(LATER["time"].values, LATER["x"].values)


def test_a_recording_of_a_frame_takes_its_own_arguments_too():
    assert (sd.Recording(LATER, channels=["x", "y", "z"]).values == VALUES[1]).all()
    run = sd.Recording(LATER, channels=["a", "b", "c"], step=2, breaks=[50], name="rig")
    assert (run.channels, run.step, run.breaks, run.name) == (("a", "b", "c"), 2, (50,), "rig")


def test_a_dask_mask_is_missing():
    masked = da.from_array(np.ma.masked_array(VALUES[0], np.arange(600) == 301), 50)
    for call in (sd.mmd2, lambda x, y: sd.distances([x, y])):
        with pytest.raises(sd.InputError, match="row 100, column 2 is missing"):
            call(masked, VALUES[1])


@pytest.mark.parametrize("door", [lambda array: array, pd.Series, pd.Index, pl.Series, pa.array])
def test_nullable_arrays(door):
    def column(cells):
        return door(cells if door in (pl.Series, pa.array) else pd.array(cells, dtype="Int64"))

    assert as_runs(column([3, 1, 4, 1]), "x")[0].values.ravel().tolist() == [3, 1, 4, 1]
    for call in (sd.Recording, lambda x: sd.mmd2(x, x)):
        with pytest.raises(sd.InputError, match=r"row 2.*missing"):
            call(column([3, 1, None, 1]))


@pytest.mark.parametrize("door", [pl.DataFrame, pa.table])
def test_nested_columns(door):
    x, y, z = VALUES[0].T.tolist()
    ragged = [[0.0] * (i % 3) for i in range(200)]
    columns = {"v": np.column_stack([x, y]).tolist(), "s": [{"z": each} for each in z], "r": ragged}
    run = sd.Recording(door(columns))
    assert run.channels == ("v[1]", "v[2]", "s.z") and (run.values == VALUES[0]).all()
    assert run.notes[0] == "Left out (text): r."


def test_steps_first_is_refused_but_related_runs_are_not(rng):
    runs = np.array([processes.ar(rng, 150, 0.8, 3) for _ in range(40)])
    for door in (np.asarray, xr.DataArray):
        with pytest.raises(sd.InputError, match="time seems to come first"):
            as_runs(door(runs.swapaxes(0, 1)), "x")
    stimulus, levels = 9 * np.sin(np.arange(150))[:, None], np.arange(40)[:, None, None]
    for related in (runs + stimulus, rng.normal(size=runs.shape) + levels):
        assert len(as_runs(related, "x")) == 40


@pytest.mark.parametrize(
    "seed",
    [
        lambda: [1, 2],
        lambda: np.random.SeedSequence(3),
        lambda: np.random.PCG64(3),
        lambda: np.random.RandomState(3),
    ],
)
def test_rng_takes_what_numpy_takes(seed):
    calls = [
        lambda rng: sd.compare(*VALUES, rng=rng).pvalue,
        lambda rng: sd.mmd_test(*VALUES, rng=rng).pvalue,
        lambda rng: sd.systems.Autoregressive().simulate(5, rng=rng).tolist(),
    ]
    assert [call(seed()) for call in calls] == [call(seed()) for call in calls]
    for bad in (-1, 0.5, "seed"):
        with pytest.raises(sd.InputError, match="default_rng"):
            calls[1](bad)
