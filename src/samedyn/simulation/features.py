"""A run as one row of numbers, by a ruler that owes nothing to the measurement alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from samedyn.arguments import Array
from samedyn.embedding.delays import resolve_delays
from samedyn.embedding.embedding import fit_embedding
from samedyn.embedding.features import Nystrom
from samedyn.embedding.scale import robust_scale
from samedyn.engine.blocks import Reducer
from samedyn.engine.rows import chunk_rows, draw_rows
from samedyn.recording import Recording
from samedyn.summary.moments import ChannelMoments
from samedyn.summary.products import Products
from samedyn.summary.row_sample import SAMPLE_ROWS
from samedyn.summary.spectra import Spectra, fit_spectra

_MOST_RELATED = 6
_MOST_BINS = 2048


@dataclass(frozen=True, eq=False)
class FeatureConfiguration:
    """A row holds each channel's mean, its log deviation, the correlation of each of the `pairs`,
    the bins of the `spectra`, and then the mean of each of the `others`."""

    scale: Array
    pairs: tuple[Array, Array]
    spectra: tuple[Spectra, ...]
    others: tuple[Reducer, ...]

    @classmethod
    def fit(
        cls, runs: Sequence[Recording], dynamics: bool | Sequence[int], rng: np.random.Generator
    ) -> "FeatureConfiguration":
        delays, count = resolve_delays(dynamics, runs), len(runs[0].channels)
        sample = draw_rows(runs, SAMPLE_ROWS, delays, rng)
        centre, scale = robust_scale(sample[:, 0])
        embedding = fit_embedding(sample, runs[0].channels, delays)
        others: list[Reducer] = [ChannelMoments(sample, delays), Nystrom(embedding)]
        if dynamics and count <= _MOST_RELATED:
            pairs = list(product(range(count), range(count)))
            others.append(Products(sample, pairs, tuple(sorted({0, 1, *delays[:2]}))))
        spectra = fit_spectra([[min(runs, key=len)]], centre, scale) if dynamics else ()
        spectra = tuple(each for each in spectra if each.window * count <= 2 * _MOST_BINS)
        first, second = np.triu_indices(min(count, 4 * _MOST_RELATED), 1)
        return cls(scale, (first, second), spectra, tuple(others))

    def of(self, runs: Sequence[Recording]) -> Array:
        """Of a measurement, or of its simulated twin; the runs count alike."""
        return np.mean([self._of_one(run) for run in runs], axis=0).astype(np.float32)

    def _of_one(self, run: Recording) -> Array:
        columns, step = np.ascontiguousarray(run.values.T), chunk_rows(run)
        z = np.clip(columns / self.scale[:, None], -1e15, 1e15)
        mean, deviation = z.mean(axis=1), z.std(axis=1) + 1e-9
        z = (z - mean[:, None]) / deviation[:, None]
        related = z[: self.pairs[1].max(initial=0) + 1]
        parts = [mean, np.log(deviation), (related @ related.T)[self.pairs] / len(run)]
        for reducer in (*self.spectra, *self.others):
            reduced = [
                reducer.reduce(
                    columns[:, max(start, at - reducer.history) : min(at + step, stop)],
                    min(reducer.history, at - start),
                    512,
                )
                for start, stop in run.segments
                for at in range(start, stop, step)
            ]
            total = sum(sums.sum(axis=0, dtype=float) for _, _, sums in reduced)
            parts.append(np.ravel(total) / sum(counts.sum() for _, counts, _ in reduced))
        return np.concatenate(parts)
