"""A run as one row of numbers, by features that owe nothing to the measurement alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samedyn.arguments import Array
from samedyn.embedding.delays import resolve_delays
from samedyn.embedding.embedding import fit_embedding
from samedyn.engine.blocks import Reducer
from samedyn.engine.rows import chunk_rows, draw_rows
from samedyn.features.families import FOR_FITS, fit_families
from samedyn.features.family import Family
from samedyn.features.survey import Survey
from samedyn.recording import Recording
from samedyn.summary.row_sample import SAMPLE_ROWS


@dataclass(frozen=True, eq=False)
class RunFeatures:
    """A row holds each channel's mean and its log deviation, which never saturate, and then the
    features of each of the `families`."""

    channels: tuple[str, ...]
    scale: Array
    families: Sequence[Family]

    @classmethod
    def fit(
        cls, runs: Sequence[Recording], dynamics: bool | Sequence[int], rng: np.random.Generator
    ) -> "RunFeatures":
        delays, names = resolve_delays(dynamics, runs), runs[0].channels
        sample = draw_rows(runs, SAMPLE_ROWS, delays, rng)
        embedding = fit_embedding(sample, names, delays, step=runs[0].step)
        survey = Survey([runs], sample, embedding, np.ones(len(names), bool), None, rng, True)
        return cls(names, embedding.scale, fit_families(FOR_FITS, survey))

    def of(self, runs: Sequence[Recording]) -> Array:
        """Of a measurement, or of its simulated twin; the runs count alike."""
        rows = [np.concatenate(self.in_parts(run)) for run in runs]
        return np.mean(rows, axis=0).astype(np.float32)

    def in_parts(self, run: Recording) -> list[Array]:
        """The means, the log deviations, and a part for each family."""
        columns = np.ascontiguousarray(run.values.T)
        z = np.clip(columns / self.scale[:, None], -1e15, 1e15)
        parts = [z.mean(axis=1), np.log(z.std(axis=1) + 1e-9)]
        for family in self.families:
            means = {name: _mean(each, run, columns) for name, each in family.reducers.items()}
            parts.append(np.concatenate([[], *map(np.ravel, family.of_runs(means))]))
        return parts


def _mean(reducer: Reducer, run: Recording, columns: Array) -> Array:
    """With a first axis of one run."""
    step = chunk_rows(run)
    reduced = [
        reducer.reduce(
            columns[:, max(start, at - reducer.history) : min(at + step, stop)],
            min(reducer.history, at - start),
            512,
        )
        for start, stop in run.segments
        for at in range(start, stop, step)
    ]
    total = sum(sums.sum(axis=0, dtype=float, keepdims=True) for _, _, sums in reduced)
    return np.divide(total, sum(counts.sum() for _, counts, _ in reduced))
