"""A historian's export beside pandas' own pivot: python -m benchmarks.long_tables."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import samedyn as sd
from benchmarks.trials import header, row

MOMENTS, TAGS = 100_000, 50


def processor_seconds(*tasks, repeats=3):
    """The least for each, taken in turns so that all meet the same load."""
    seconds = np.empty((repeats, len(tasks)))
    for repeat, at in np.ndindex(*seconds.shape):
        start = time.process_time()
        tasks[at]()
        seconds[repeat, at] = time.process_time() - start
    return seconds.min(axis=0)


def export():
    times = pd.date_range("2026-01-01", periods=MOMENTS, freq="10s")
    tags = [f"FIC{100 + number}.PV" for number in range(TAGS)]
    values = np.random.default_rng(0).normal(size=MOMENTS * TAGS).round(4)
    return pd.DataFrame({"time": times.repeat(TAGS), "tag": tags * MOMENTS, "value": values})


def pivot(frame):
    return frame.pivot(index="time", columns="tag", values="value")


def on_a_grid(frame):
    return pivot(frame).resample("1min", closed="right", label="right").mean().ffill()


if __name__ == "__main__":
    frame = export()
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder, "export.csv"), index=False)

        def parsed():
            return pd.read_csv(path, parse_dates=["time"])

        np.testing.assert_array_equal(sd.read(path).values, pivot(parsed()))
        header(f"{len(frame):,} rows of {TAGS} tags", "`sd.read` (s)", "pandas (s)", "ratio")
        for name, ours, theirs in (
            ("A CSV file", lambda: sd.read(path), lambda: pivot(parsed())),
            (
                "A CSV file, `every='1min'`",
                lambda: sd.read(path, every="1min"),
                lambda: on_a_grid(parsed()),
            ),
            ("A frame", lambda: sd.read(frame), lambda: pivot(frame)),
        ):
            own, other = processor_seconds(ours, theirs)
            row(name, f"{own:.2f}", f"{other:.2f}", f"{own / other:.2f}")
