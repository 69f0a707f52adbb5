import json
import socket
import time
from collections import Counter
from contextlib import contextmanager

import dask
import dask.array as da
import h5py
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import samedyn as sd
from benchmarks import processes
from samedyn.engine.workers import run_tasks
from samedyn.io import containers
from samedyn.progress import listener

X, Y = (processes.ar(np.random.default_rng(seed), 300_000, 0.9, 2) for seed in (1, 2))


def answers(x, y):
    result = sd.compare(x, y, dynamics=True, rng=0)
    distance = sd.distances([x, y], dynamics=[7])[0, 1]
    return result.verdict, result.pvalue, sd.mixing_time(x, rng=0).lag, [*result.interval, distance]


@pytest.fixture(scope="module")
def in_memory():
    *exact, close = answers(X, Y)
    return (*exact, pytest.approx(close, abs=1e-7))


@pytest.fixture(scope="module")
def exact_in_memory():
    return sd.mmd2(X[:6000], Y[:6000])


@pytest.fixture(scope="module")
def cluster():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with LocalCluster(**options) as local:
        yield local


@pytest.fixture
def client(cluster):
    with Client(cluster) as connected:
        yield connected


def write_hdf5(path, values):
    with h5py.File(path, "w") as file:
        file["rows"] = values


WRITERS = {
    "npy": np.save,
    "h5": write_hdf5,
    "parquet": lambda path, values: pd.DataFrame(values, columns=["a", "b"]).to_parquet(
        path, row_group_size=70_001
    ),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_files_in_chunks_give_the_same_answers(suffix, tmp_path, monkeypatch, in_memory):
    monkeypatch.setattr(containers, "MOST_LOADED_VALUES", 1000)
    for name, values in (("x", X), ("y", Y)):
        WRITERS[suffix](tmp_path / f"{name}.{suffix}", values)
    x, y = sd.read_runs(tmp_path)
    assert x._lazy
    assert answers(x, y) == in_memory


def test_a_large_table_has_its_clock_and_values_checked_in_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr(containers, "MOST_LOADED_VALUES", 1000)
    frame = pd.DataFrame(
        {"time": np.arange(len(X)) + 99 * (np.arange(len(X)) >= 200_000), "a": X[:, 0]}
    )
    frame.loc[250_123, "a"] = np.nan
    frame.to_parquet(tmp_path / "a.parquet")
    found = sd.read(tmp_path / "a.parquet", rows="1000:")
    assert (found.channels, found.breaks) == (("a",), (199_000,))
    with pytest.raises(sd.InputError, match="row 250123, column a is missing"):
        sd.compare(found, Y[:, 0])


def test_open_arrays_give_the_same_answers(tmp_path, in_memory):
    np.save(tmp_path / "x.npy", X)
    write_hdf5(tmp_path / "y.h5", Y)
    with h5py.File(tmp_path / "y.h5") as file:
        assert answers(np.load(tmp_path / "x.npy", mmap_mode="r"), file["rows"]) == in_memory


@pytest.mark.parametrize("chunks", [(9973, 1), (200_000, 2)])
def test_dask_arrays_give_the_same_answers(chunks, in_memory):
    assert answers(da.from_array(X, chunks), da.from_array(Y, chunks)) == in_memory


@contextmanager
def listening(report):
    token = listener.set(report)
    try:
        yield
    finally:
        listener.reset(token)


@pytest.mark.parametrize("report", [None, lambda *_: None], ids=["quiet", "with progress"])
@pytest.mark.parametrize("dynamics", [False, True])
def test_compare_computes_each_chunk_at_most_twice(dynamics, report):
    computed = []

    def counted(block, side, block_id=None):
        computed.append((side, block_id))
        return block

    x, y = (
        da.from_array(values[:120_000], (20_000, 2)).map_blocks(counted, side, meta=X[:0])
        for side, values in enumerate((X, Y))
    )
    with listening(report):
        sd.compare(x, y, dynamics=dynamics, burn_in=10, rng=0)
    counts = Counter(computed)
    assert len(counts) == 12 and max(counts.values()) <= 2


@pytest.mark.parametrize("on_a_cluster", [False, True])
def test_progress_shows_while_a_graph_still_runs(on_a_cluster, cluster, tmp_path):
    shown = tmp_path / "shown"

    def once_shown(block):
        for _ in range(1000):
            if shown.exists():
                return block
            time.sleep(0.01)
        raise TimeoutError("No progress was shown.")

    def sums(*arrays):
        tasks = [(sd.Recording(each),) for each in arrays]
        return list(run_tasks(lambda run: np.asarray(run.values).sum(), tasks, "Summing"))

    x, y = da.ones((100, 2)), da.ones((50, 2)).map_blocks(once_shown, meta=X[:0])
    with Client(cluster) if on_a_cluster else dask.config.set(num_workers=2):
        with listening(lambda *_: shown.touch()):
            assert sums(x, y) == [200, 100]
        with listening(lambda *_: None), pytest.raises(sd.InputError, match="missing"):
            sums(x, x * np.nan)


def test_changes_and_groups_do_not_depend_on_where_the_rows_lie(cluster, tmp_path, monkeypatch):
    def found(w, x, y, z):
        groups = sd.compare_groups([x, y, w], rng=0)
        return sd.change_points(z, dynamics=False, rng=0).changes, groups.odd, groups.pvalue

    x, y, z = X[:100_000], Y[:100_000], X[100_000:200_000] + (np.arange(100_000) > 30_000)[:, None]
    every = Y[100_000:200_000] + 1, x, y, z
    with Client(cluster):
        spread = found(*(da.from_array(values, 30_000) for values in every))
    monkeypatch.setattr(containers, "MOST_LOADED_VALUES", 1000)
    for name, values in zip("wxyz", every, strict=True):
        np.save(tmp_path / f"{name}.npy", values)
    expected = found(*every)
    assert expected[1] == ("2",) and len(expected[0]) == 1
    for changes, *rest in (spread, found(*sd.read_runs(tmp_path))):
        assert [(c.row, c.text) for c in changes] == [(c.row, c.text) for c in expected[0]]
        assert rest == list(expected[1:])


def test_a_cluster_does_the_work_and_gives_the_same_answers(in_memory, exact_in_memory, client):
    assert answers(da.from_array(X, 50_000), da.from_array(Y, 50_000)) == in_memory
    assert answers(X, Y) == in_memory
    before = client.run(lambda dask_worker: dask_worker.state.executed_count)
    spread = sd.mmd2(X[:6000], Y[:6000])
    after = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert all(after[worker] > before[worker] for worker in before)
    assert spread == exact_in_memory


def test_a_worker_stopped_in_the_middle_changes_nothing(cluster):
    x, y = np.tile(X, (4, 1)), np.tile(Y, (4, 1))
    expected, stopped = sd.compare(x, y, rng=0), []
    with Client(cluster) as client:

        def stop_a_worker(label, done, total):
            if done == 2 < total and not stopped:
                stopped.append(next(iter(client.nthreads())))
                client.restart_workers(stopped)

        with listening(stop_a_worker):
            assert sd.compare(x, y, rng=0) == expected
        assert stopped[0] not in client.nthreads()


def test_the_command_takes_a_scheduler(cluster, command, write_csv):
    files = write_csv("x.csv", X[:2000], "a,b"), write_csv("y.csv", Y[:2000], "a,b")
    spread = command("compare", *files, "--json", "--scheduler", cluster.scheduler_address)
    assert json.loads(spread.out) == json.loads(command("compare", *files, "--json").out)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held, but not listening
        refused = command(
            "compare", *files, "--scheduler", f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        )
    assert refused.code == 2 and "Cannot reach" in refused.err
