"""Seeded trials on a process per core, and Markdown tables of what they found.

Results are kept as they come, under a digest of the code, so a study that was stopped goes on
where it was, and a changed product starts afresh.
"""

import hashlib
import multiprocessing
import os
import pickle
import re
import runpy
import zlib
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import samedyn

HERE = Path(__file__).resolve().parent
SHARED = HERE.parents[1] / "shared" / "data"
_BATCH = 100


def has_shared_data():
    if not SHARED.is_dir():
        print("Skipped: the public recordings are not at ../shared/data.")
    return SHARED.is_dir()


@cache
def shared_processes():
    """The definitions that lie beside the public recordings."""
    return SimpleNamespace(**runpy.run_path(str(SHARED.parent / "processes.py")))


def _trial(function, name, index):
    return function(name, np.random.default_rng([zlib.crc32(name.encode()), index]))


def _digest(*parts):
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


def _results_folder():
    sources = sorted([*Path(samedyn.__file__).parent.rglob("*.py"), *HERE.glob("*.py")])
    folder = HERE / "results" / _digest(*(path.read_bytes() for path in sources))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def trial_runner():
    """Gives `run(function, name, count)`, the results of `function(name, rng)`."""
    os.environ.update(SAMEDYN_THREADS="1", OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    folder = _results_folder()
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:

        def run(function, name, count):
            trial = partial(_trial, function, name)
            path = folder / _digest(re.sub(r" at 0x\w+", "", repr(trial)).encode())
            results = pickle.loads(path.read_bytes()) if path.exists() else []
            for first in range(len(results), count, _BATCH):
                results += pool.map(trial, range(first, min(first + _BATCH, count)), chunksize=2)
                path.with_suffix(".new").write_bytes(pickle.dumps(results))
                path.with_suffix(".new").replace(path)
            return results[:count]

        yield run


def percent(events):
    return f"{100 * np.mean(events):.1f}%"


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
