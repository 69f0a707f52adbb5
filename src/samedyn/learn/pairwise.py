"""All pairwise distances of a collection."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from samedyn.arguments import Array, Seed, generator, whole_number
from samedyn.embedding import Embedding
from samedyn.embedding.delays import require_reach, resolve_delays
from samedyn.embedding.embedding import standardized
from samedyn.engine.pairs import group_means
from samedyn.engine.rows import take
from samedyn.engine.workers import single_threaded_blas
from samedyn.errors import InputError
from samedyn.learn.collection import (
    LANDMARKS,
    as_collection_for,
    as_new_collection,
    euclidean,
    fit_to,
    whole_features,
)
from samedyn.recording import Recording


def distances(
    recordings: Any,
    *,
    dynamics: bool | Sequence[int] = False,
    kernel: object = None,
    standardize: bool = True,
    embedding: Embedding | None = None,
    lag: int | None = None,
    burn_in: int = 0,
    rng: Seed = 0,
) -> Array:
    """The square matrix of MMDs between recordings of any lengths, under one kernel and scale.

    These are distances between the recordings as they are, so they form a metric, and noise
    adds to those of short recordings. `lag` gives the paper's form: the exact MMD, with the
    median heuristic, on every `lag`-th row from a random start. Other options are as in `compare`.
    """
    if not isinstance(embedding, Embedding | None) or (embedding and kernel is not None):
        raise InputError("embedding must be that of an earlier result, and brings its own kernel.")
    if embedding and dynamics is not False and len(embedding.delays) == 1:
        raise InputError("This embedding was fitted without dynamics, so it cannot compare them.")
    runs = (
        as_collection_for(recordings, embedding, burn_in)
        if embedding
        else as_new_collection(recordings, dynamics, kernel, burn_in)
    )
    random = generator(rng)
    with single_threaded_blas():
        if embedding is None:
            embedding = fit_to(
                runs, resolve_delays(dynamics, runs), kernel, standardize, LANDMARKS, random
            )
        if lag is None:
            points = whole_features(runs, replace(embedding, kernels=embedding.kernels[:1]))
            matrix = euclidean(points, points)
        else:
            kept = thinned(runs, embedding, lag, random)
            matrix = exact_distances(embedding, kept, kept)
    matrix = np.triu(matrix, 1)
    return matrix + matrix.T


def thinned(
    runs: Sequence[Recording], embedding: Embedding, lag: int, rng: np.random.Generator
) -> list[Array]:
    reach, lag = max(embedding.delays), whole_number("lag", lag)
    require_reach(runs, embedding.delays)
    rows = [
        np.concatenate(
            [
                np.arange(a + reach + rng.integers(min(lag, b - a - reach)), b, min(lag, b))
                for a, b in run.segments
                if b - a > reach
            ]
        )
        for run in runs
    ]
    stacks = take(runs, [kept[:, None] - np.array(embedding.delays) for kept in rows])
    return [standardized(stack, embedding.centre, embedding.scale) for stack in stacks]


def exact_distances(embedding: Embedding, x: Sequence[Array], y: Sequence[Array]) -> Array:
    """The biased MMD (the paper's equation 6) from each sample of `x` to each of `y`."""
    kernel = embedding.kernels[-1]
    across = group_means(kernel, x, y)
    if x is y:
        own_x = own_y = np.diag(across)
    else:
        own_x, own_y = (
            np.array([group_means(kernel, [s], [s]).item() for s in side]) for side in (x, y)
        )
    return np.sqrt(np.maximum(own_x[:, None] + own_y - 2 * across, 0))
