"""change_points beside its peers, from one run: python -m benchmarks.changes_peers ([bench])."""

import argparse
import time
from functools import partial

import numpy as np
import pandas as pd

import samedyn as sd
from benchmarks import processes as p
from benchmarks.changes import covering, spliced
from benchmarks.trials import SHARED, has_shared_data, header, percent, row, trial_runner


def ours(x):
    return sd.change_points(x, rng=0).rows


def by_ruptures(x):
    """Kernel cost, penalty log n. A given bandwidth keeps it from storing all pairs of rows."""
    from ruptures import KernelCPD

    some = x[:: 1 + len(x) // 1000]
    gamma = 1 / np.median(((some[:, None] - some) ** 2).sum(axis=2))
    search = KernelCPD("rbf", params={"gamma": gamma})
    return search.fit(x).predict(pen=np.log(len(x)))[:-1]


def by_changeforest(x):
    from changeforest import Control, changeforest

    control = Control(random_forest_n_jobs=1)
    return changeforest(np.ascontiguousarray(x), "random_forest", "bs", control).split_points()


def by_clasp(x):
    from claspy.segmentation import BinaryClaSPSegmentation

    return BinaryClaSPSegmentation(n_jobs=1).fit_predict(x[:, 0]).tolist()


METHODS = {
    "samedyn": ours,
    "ruptures": by_ruptures,
    "changeforest": by_changeforest,
    "claspy": by_clasp,
}


def timed(method, x):
    start = time.perf_counter()
    return METHODS[method](x), time.perf_counter() - start


def in_a_steady_recording(method, name, rng):
    return len(METHODS[method](p.ar(rng, 2000)))


def on_a_spliced_series(method, name, rng):
    values, true = spliced(name)
    found, seconds = timed(method, values[:, None])
    return covering(true, found, len(values)), seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    trials = parser.parse_args().trials
    names = pd.read_csv(SHARED / "segments/changes.csv").name if has_shared_data() else []
    header("Method", "any change in AR(0.9)", "changes", "mean covering", "median seconds")
    with trial_runner() as run:
        for method in METHODS:
            counts = np.array(run(partial(in_a_steady_recording, method), "AR(0.9)", trials))
            found = np.array([run(partial(on_a_spliced_series, method), n, 1)[0] for n in names])
            scores = (
                (f"{found[:, 0].mean():.3f}", f"{np.median(found[:, 1]):.2f}") if found.size else ()
            )
            row(method, percent(counts > 0), f"{counts.mean():.1f}", *scores)
    header("100,000 rows of AR(0.5) in 3 channels", "seconds")
    x = p.ar(np.random.default_rng(0), 100_000, 0.5, channels=3)
    for method in ("samedyn", "ruptures"):
        row(method, f"{timed(method, x)[1]:.2f}")


if __name__ == "__main__":
    main()
