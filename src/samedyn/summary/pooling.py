"""Several groups as one, whose noise is that within each and not that between them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from math import ceil

import numpy as np

from samedyn.arguments import Array
from samedyn.summary.coefficients import MeanAndDct, sampled
from samedyn.summary.reference import CHANNELS
from samedyn.summary.row_sample import SAMPLE_ROWS, RowSample
from samedyn.summary.summary import Summary


@dataclass(frozen=True, eq=False)
class Pooled(Summary):
    """It has the modes and the sampled rows of all `parts`, but the blocks of the first alone."""

    parts: Sequence[Summary] = ()

    @property
    def rows(self) -> int:
        return sum(part.rows for part in self.parts)

    def coefficients(self, name: str) -> MeanAndDct:
        if name not in self._coefficients:
            coefficients = _pooled([part.coefficients(name) for part in self.parts])
            if name == CHANNELS:  # their aspects are measured on the very rows of `sample`
                scatter, mean = sampled(self.reference.moments, self.sample.stacked)
                coefficients = replace(coefficients, sample=scatter, sample_mean=mean)
            self._coefficients[name] = coefficients
        return self._coefficients[name]


def pool(name: str, parts: Sequence[Summary]) -> Summary:
    if len(parts) == 1:
        return parts[0]
    counts = _counts([len(part.sample) for part in parts], [p.rows for p in parts], SAMPLE_ROWS)
    samples = [part.sample[:count] for part, count in zip(parts, counts, strict=True)]
    columns = ([getattr(own, key.name) for own in samples] for key in fields(RowSample))
    turns = np.argsort(
        np.concatenate([np.arange(count) / count for count in counts]), kind="stable"
    )
    sample, first = RowSample(*map(np.concatenate, columns))[turns], parts[0]
    runs = [run for part in parts for run in part.runs]
    return Pooled(name, first.reference, runs, sample, first.extremes, first.sums, parts)


def _counts(available: Sequence[int], rows: Sequence[int], wanted: int) -> list[int]:
    """Of each part's sampled rows, in proportion to its length."""
    total = sum(rows)
    return [
        min(own, ceil(wanted * count / total)) for own, count in zip(available, rows, strict=True)
    ]


def _pooled(parts: Sequence[MeanAndDct]) -> MeanAndDct:
    """Each counts by its rows. Their cosines add with their signs, as their means do."""
    rows = [part.rows for part in parts]
    weights, count = np.divide(rows, sum(rows)), min(part.noise.shape[1] for part in parts)

    def average(arrays: Sequence[Array]) -> Array:
        total = np.zeros_like(arrays[0])
        for weight, array in zip(weights, arrays, strict=True):
            total += weight * array
        return total

    sizes = [part.sample.shape[1] for part in parts]
    taken = zip(parts, _counts(sizes, rows, max(sizes)), strict=True)
    return replace(
        parts[0],
        mean=average([part.mean for part in parts]),
        noise=average([part.noise[:, :count] for part in parts]),
        sample=np.concatenate([part.sample[:, :own] for part, own in taken], axis=1),
        sample_mean=average([part.sample_mean for part in parts]),
        runs=max(part.runs for part in parts),
        rows=sum(rows),
    )
