"""Seeded trials on a process per core, and Markdown tables of what they found."""

import multiprocessing
import os
import zlib
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


def has_shared_data():
    if not SHARED.is_dir():
        print("Skipped: the public recordings are not at ../shared/data.")
    return SHARED.is_dir()


def _trial(function, name, index):
    return function(name, np.random.default_rng([zlib.crc32(name.encode()), index]))


@contextmanager
def trial_runner():
    """Gives `run(function, name, count)`, the results of `function(name, rng)`."""
    os.environ.update(SAMEDYN_THREADS="1", OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:

        def run(function, name, count):
            return list(
                pool.map(partial(_trial, function, name), range(count), chunksize=1 + count // 50)
            )

        yield run


def percent(events):
    return f"{100 * np.mean(events):.1f}%"


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
