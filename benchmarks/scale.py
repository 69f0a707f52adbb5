"""Past memory and past one process: python -m benchmarks.scale (Linux; writes 2.4 GB at a time)."""

import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from distributed import Client, LocalCluster

import samedyn as sd
from benchmarks.processes import ar
from benchmarks.speed import RNG, seconds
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
    return time.perf_counter() - start, int(ended.stderr.split()[-1]) / 1000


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
    return [sd.read(path, rows=":20000000") for path in paths]


def on_workers(x, y):
    header("20,000,000 of those rows on Dask", "seconds", "of which the client's processor")
    for workers in (1, 2):
        options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
        with LocalCluster(n_workers=workers, **options) as cluster, Client(cluster):
            sd.compare(*RNG.normal(size=(2, 500_000, 3)))
            busy, took = time.process_time(), seconds(lambda: sd.compare(x, y, rng=0), 1)
            row(
                f"{workers} single-threaded worker(s)",
                f"{took:.1f}",
                f"{time.process_time() - busy:.1f}",
            )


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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        collection(Path(temporary, "many"))
        large = from_disk(Path(temporary))
        on_workers(*large)
        traffic(*large)
