"""Recordings as points: each is the mean of its features under one shared embedding."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from samedyn.arguments import Array
from samedyn.embedding.circle import cut_open
from samedyn.embedding.delays import require_reach
from samedyn.embedding.embedding import Embedding, fit_embedding
from samedyn.embedding.features import Nystrom
from samedyn.embedding.remainder import Remainder, is_caught
from samedyn.engine.blocks import sweep
from samedyn.engine.rows import draw_rows
from samedyn.errors import InputError
from samedyn.kernels.algebraic import as_kernel
from samedyn.kernels.base import squared_distances
from samedyn.recording import Recording
from samedyn.recording.matching import match_channels
from samedyn.recording.resampling import reconcile_rates
from samedyn.recording.runs import after_burn_in, as_runs
from samedyn.recording.views import arcs_of

MOST_RECORDINGS = 20_000
LANDMARKS = 256
_SAMPLE_ROWS, _ROWS_TO_JUDGE = 4096, 1024


def as_collection(
    data: Any, dynamics: object, channels: Sequence[str] | None = None, burn_in: int = 0
) -> list[Recording]:
    """One run for each item, all with the same channels."""
    if isinstance(data, np.ndarray) and data.dtype == object:
        data = list(data)
    is_list = isinstance(data, list | tuple)
    if not (is_list and len(data)) and len(getattr(data, "shape", ())) != 3:
        raise InputError(
            "A collection is a list of recordings, or an array of shape (recordings, time, "
            "channels). "
            "For one recording, pass [x]. For recordings of one channel in the rows of an array, "
            "pass x[:, :, None]."
        )
    if len(data) > MOST_RECORDINGS:
        raise InputError(f"A collection is limited to {MOST_RECORDINGS:,} recordings.")
    runs = [run for index in range(len(data)) for run in as_runs(data[index], f"recording {index}")]
    if len(runs) != len(data):
        raise InputError("Each item of a collection must be one run; some hold several.")
    runs, _ = match_channels([after_burn_in(run, burn_in) for run in runs], wanted=channels)
    is_static = isinstance(dynamics, bool | np.bool_) and not dynamics
    return reconcile_rates(runs, dynamics=not is_static, resample=False)[0]


def as_new_collection(data: Any, dynamics: object, kernel: object, burn_in: int) -> list[Recording]:
    """To fit an embedding to."""
    runs = as_collection(data, dynamics, burn_in=burn_in)
    return cut_open([runs], None if kernel is None else as_kernel(kernel))[0]


def as_collection_for(data: Any, embedding: Embedding, burn_in: int = 0) -> list[Recording]:
    """The same, with the channels and, under dynamics, the rate that `embedding` was fitted to."""
    runs = as_collection(data, len(embedding.delays) > 1, embedding.channels, burn_in)
    embedding.require_same_rate(runs)
    return cut_open([runs], arcs=embedding.arcs_by_channel)[0]


def classes_of(labels: Any, count: int) -> tuple[Array, Array]:
    """The sorted classes, and each recording's position among them."""
    import pandas as pd

    cells = np.asarray(labels, dtype=object)  # as strings, a NaN would pass for the class "nan"
    if cells.shape != (count,):
        raise InputError(f"There are {count} recordings, but the labels have shape {cells.shape}.")
    if (missing := pd.isna(cells)).any():
        raise InputError(f"Recording {missing.argmax()} has no label; give it one or leave it out.")
    try:
        classes, codes = np.unique(labels, return_inverse=True)
    except (TypeError, ValueError):
        raise InputError("The labels must be all words or all numbers.") from None
    if len(classes) < 2:
        raise InputError("Classification needs recordings of at least two classes.")
    return classes, codes


def fit_to(
    runs: Sequence[Recording],
    delays: Sequence[int],
    kernel: object,
    standardize: bool,
    landmarks: int,
    rng: np.random.Generator,
) -> Embedding:
    sample = draw_rows(runs, max(_SAMPLE_ROWS, landmarks), delays, rng)
    chosen = None if kernel is None else as_kernel(kernel)
    return fit_embedding(
        sample,
        runs[0].channels,
        delays,
        kernel=chosen,
        standardize=standardize,
        landmarks=landmarks,
        step=next((run.step for run in runs if run.step), None),
        arcs=arcs_of(runs[0]),
    )


def mean_features(runs: Sequence[Recording], embedding: Embedding) -> Array:
    """(kernels, recordings, coordinates), in which Euclidean distance is that kernel's MMD."""
    require_reach(runs, embedding.delays)
    features = Nystrom(embedding)
    [blocks] = sweep(runs, [features], [1] * len(runs))
    return features.coordinates(blocks.merged(blocks.firsts).means)


def whole_features(runs: Sequence[Recording], embedding: Embedding) -> Array:
    """Those of an embedding's one kernel, and beside them what its landmarks miss, if much."""
    require_reach(runs, embedding.delays)
    seen = Nystrom(embedding)
    sample = draw_rows(runs, _ROWS_TO_JUDGE, embedding.delays, np.random.default_rng(0))
    if is_caught(embedding, (seen.coordinates(seen.raw(sample))[0] ** 2).sum() / len(sample)):
        return mean_features(runs, embedding)[0]
    remainder = Remainder(embedding, seen)
    own, rest = (b.merged(b.firsts).means for b in sweep(runs, [seen, remainder], [1] * len(runs)))
    [points] = seen.coordinates(own)
    return np.hstack([points, remainder.beyond(rest, points)])


def euclidean(x: Array, y: Array) -> Array:
    return np.sqrt(squared_distances(x, y))
