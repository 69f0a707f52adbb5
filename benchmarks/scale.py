"""Past memory and past one process: python -m benchmarks.scale (Linux; writes 2.4 GB at a time)."""

import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import dask.array as da
import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from distributed import Client, SubprocessCluster

import samedyn as sd
from benchmarks.processes import ar
from benchmarks.speed import RNG, machine_rates, seconds
from benchmarks.trials import header, row
from samedyn.engine import blocks

ROWS = 50_000_000
# The child reads its own high-water mark: rusage would inherit this process's.
COMMAND = """
import atexit, sys
from samedyn.cli import main
def peak():
    print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0], file=sys.stderr)
atexit.register(peak)
main()
"""


def command(*arguments):
    """Seconds, and peak resident megabytes."""
    start = time.perf_counter()
    ended = subprocess.run(
        [sys.executable, "-c", COMMAND, *map(str, arguments)], capture_output=True, check=True
    )
    return time.perf_counter() - start, int(ended.stderr.split()[-1]) * 1024 / 1e6


def write_hdf5(path, values):
    with h5py.File(path, "w") as file:
        file["rows"] = values


def write_parquet(path, values):
    pq.write_table(pa.table(dict(zip("xyz", values.T, strict=True))), path)


def from_disk(folder):
    x, y = ar(RNG, 1_000_000, channels=3), ar(RNG, 1_000_000, channels=3)
    per_row = seconds(lambda: sd.compare(x, y)) / 1e6
    header(
        "`samedyn compare`, 50,000,000 rows a side",
        "seconds",
        "per row, against 1,000,000 in memory",
        "peak MB",
    )
    sides = [ar(RNG, ROWS, channels=3) for _ in "xy"]
    for suffix, write in (("parquet", write_parquet), ("h5", write_hdf5), ("npy", np.save)):
        paths = [folder / f"{name}.{suffix}" for name in "xy"]
        for path, values in zip(paths, sides, strict=True):
            write(path, np.ascontiguousarray(values))
        took, peak = command("compare", *paths)
        row(suffix, f"{took:.1f}", f"{took / ROWS / per_row:.2f}", f"{peak:.0f}")
        for path in paths * (suffix != "npy"):
            path.unlink()
    return [sd.read(path) for path in paths]


def on_workers(x, y):
    """The scheduler has a process of its own, so that its time is told from the client's."""
    header("50,000,000 rows a side on Dask", "workers", "seconds", "client (s)", "scheduler (s)")
    lazy = [
        da.random.default_rng(seed).normal(size=(ROWS, 3), chunks=(10**6, 3)) for seed in (0, 1)
    ]
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    for workers in (1, 2):
        with SubprocessCluster(n_workers=workers, **options) as cluster, Client(cluster) as client:

            def clocks(client=client):
                scheduler = client.run_on_scheduler(time.process_time)
                return np.array([time.perf_counter(), time.process_time(), scheduler])

            sd.compare(*RNG.normal(size=(2, 500_000, 3)))
            for name, sides in (("`.npy` files", (x, y)), ("Dask arrays", lazy)):
                before = clocks()
                sd.compare(*sides, rng=0)
                row(name, workers, *(f"{each:.2f}" for each in clocks() - before))


def traffic(x, y):
    """Of the sweep's first task, without its reducers, which travel once."""
    original, sizes = blocks.run_tasks, []

    def measured(function, tasks, label):
        run, reducers, *rest = tasks[0]
        sizes.extend(
            len(pickle.dumps(part)) for part in ((run, *rest), function(*tasks[0]), reducers)
        )
        sizes.append(len(run))
        raise StopIteration

    blocks.run_tasks = measured
    try:
        sd.compare(x, y)
    except StopIteration:
        print(
            "\nBytes: {:,} out and {:,} back per chunk; {:,} once. Rows in a chunk: {:,}.".format(
                *sizes
            )
        )
    finally:
        blocks.run_tasks = original


def collection(folder):
    folder.mkdir()
    runs = [ar(RNG, 10_000, channels=3) for _ in range(1000)]
    header("1,000 recordings of 10,000 rows", "seconds", "peak MB")
    row("`sd.distances`", f"{seconds(lambda: sd.distances(runs), 1):.1f}", "")
    for index, values in enumerate(runs):
        np.savetxt(folder / f"{index}.csv", values, "%.6f", ",", header="x,y,z", comments="")
    for options in ([], ["--dynamics"]):
        took, peak = command("distances", folder, *options)
        row(
            f"`{' '.join(['samedyn distances', *options])}` on CSV files",
            f"{took:.1f}",
            f"{peak:.0f}",
        )


def many_runs(folder):
    header("`samedyn compare`, runs of 100 rows", "seconds", "of which `compare`", "peak MB")
    for count in (200, 2000, 20_000):
        sides = [np.stack([ar(RNG, 100, channels=3) for _ in range(count)]) for _ in "xy"]
        paths = [folder / f"runs_{name}.npy" for name in "xy"]
        for path, values in zip(paths, sides, strict=True):
            np.save(path, values)
        took, peak = command("compare", *paths)
        alone = seconds(lambda sides=sides: sd.compare(*sides, rng=0), 1 if count > 2000 else 3)
        row(f"{count:,} a side", f"{took:.1f}", f"{alone:.2f}", f"{peak:.0f}")


def thinned_distances(rows=1000, lag=10):
    runs = [ar(RNG, rows, channels=3) for _ in range(1000)]
    bare = (len(runs) * rows / lag) ** 2 / 2 / machine_rates()[0]
    header("`sd.distances`, 1,000 recordings of 1,000 rows", "seconds")
    row("without `lag`", f"{seconds(lambda: sd.distances(runs), 1):.1f}")
    row(f"`lag={lag}`", f"{seconds(lambda: sd.distances(runs, lag=lag), 1):.1f}")
    row("its bare kernel values", f"{bare:.1f}")


def large_text(folder, copies=200):
    path, values = folder / "large.csv", ar(RNG, 100_000, channels=4)
    body = pd.DataFrame(values).to_csv(index=False, header=False, float_format="%.8f")
    with path.open("w") as file:
        file.writelines(["a,b,c,d\n", *[body] * copies])
    header("`samedyn inspect`", "its values (MB)", "seconds", "peak MB")
    took, peak = command("inspect", path)
    name = f"A CSV of {path.stat().st_size / 1e6:.0f} MB"
    row(name, f"{values.nbytes * copies / 1e6:.0f}", f"{took:.1f}", f"{peak:.0f}")
    path.unlink()


def awkward_text(folder, rows=400_000):
    times = pd.date_range("2024-01-01", periods=rows, freq="10s")
    clean = pd.DataFrame(ar(RNG, rows, channels=3).round(6), columns=list("xyz"))
    clean.insert(0, "time", times)
    spoilt = clean.astype({"y": object})
    spoilt.loc[rows // 2, "y"] = "ERR"
    twelve_hours = clean.assign(time=times.strftime("%m/%d/%y %I:%M:%S %p"))
    header("`sd.read`, 400,000 rows", "seconds")
    path = folder / "awkward.csv"
    for name, frame in (
        ("ISO times", clean),
        ("Times such as `01/01/24 01:00:00 PM`", twelve_hours),
        ("ISO times, and a word in one cell", spoilt),
    ):
        frame.to_csv(path, index=False)
        row(name, f"{seconds(lambda: sd.read(path, missing='split')):.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        awkward_text(Path(temporary))
        large_text(Path(temporary))
        many_runs(Path(temporary))
        thinned_distances()
        collection(Path(temporary, "many"))
        large = from_disk(Path(temporary))
        on_workers(*large)
        traffic(*large)
