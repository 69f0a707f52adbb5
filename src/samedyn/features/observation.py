"""From runs to summaries: a glance, the fit of the features, and one pass over all rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.mixing import MixingDiagnostics, diagnose_mixing
from samedyn.embedding.delays import require_reach, resolve_delays
from samedyn.embedding.embedding import Embedding, fit_embedding
from samedyn.embedding.scale import robust_scale
from samedyn.engine.rows import STRETCH_ROWS, stretch
from samedyn.errors import InputError
from samedyn.kernels import Kernel
from samedyn.kernels.stationary import Stationary
from samedyn.recording import Recording
from samedyn.summary.moments import ChannelMoments
from samedyn.summary.products import Products
from samedyn.summary.reference import Reference
from samedyn.summary.row_sample import RowSample, by_turns
from samedyn.summary.spectra import fit_spectra
from samedyn.summary.summary import Summary, summarise

_MOST_RELATED = 16


@dataclass(frozen=True)
class Observation:
    """For each group: its summary, and one unbroken stretch of its rows."""

    summaries: Sequence[Summary]
    stretches: Sequence[Array]
    mixing: MixingDiagnostics

    @property
    def reference(self) -> Reference:
        return self.summaries[0].reference


@dataclass(frozen=True)
class FeatureConfiguration:
    """How to come by the embedding. `first_only` fits it to the first group alone, and
    `by_rows` to all rows alike, however few a group has."""

    dynamics: object = False
    kernel: Kernel | None = None
    standardize: bool = True
    given: Embedding | None = None
    first_only: bool = False
    with_relations: bool = False
    by_rows: bool = False

    @property
    def allows_dropping_channels(self) -> bool:
        kernel = self.given.kernel if self.given else self.kernel
        return isinstance(kernel, Stationary | None)

    def observe(
        self, groups: dict[str, Sequence[Recording]], whole_runs: bool, rng: np.random.Generator
    ) -> Observation:
        """Between `whole_runs`, a slow channel or a starting phase is noise like any other."""
        sides = list(groups.values())
        runs = [run for side in sides for run in side]
        fitted_on = sides[0] if self.first_only else runs
        delays = self.given.delays if self.given else resolve_delays(self.dynamics, fitted_on)
        require_reach(runs, delays)
        samples = [RowSample.draw(side, delays, rng) for side in sides]
        _require_ordinary_sizes(samples, runs[0].channels)
        longest = [max(side, key=len) for side in sides]
        stretches = [np.asfortranarray(stretch(run, STRETCH_ROWS)) for run in longest]
        mixing = diagnose_mixing(samples, list(zip(stretches, map(len, longest), strict=True)))

        pooled = RowSample.draw(runs, delays, rng).stacked if self.by_rows else by_turns(samples)
        embedding = self.given or fit_embedding(
            samples[0].stacked if self.first_only else pooled,
            runs[0].channels,
            delays,
            kernel=self.kernel,
            standardize=self.standardize,
            step=next((run.step for run in runs if run.step), None),
        )
        joint = mixing.is_ordinary | whole_runs
        if not self.allows_dropping_channels:
            joint[:] = joint.all()
        reference = Reference(embedding, ChannelMoments(pooled, delays), joint)
        if len(embedding.kernels) > 1:  # a kernel of the caller's stands alone
            if reference.has_dynamics:
                spectra = fit_spectra(sides, *robust_scale(pooled[:, 0]), in_every_run=whole_runs)
                reference = replace(reference, spectra=spectra)
            if not whole_runs and (pairs := mixing.pairs_in_step):
                reference = replace(reference, products=Products(pooled, pairs, delays))
        if self.with_relations and 1 < joint.sum() <= _MOST_RELATED:
            pairs = list(combinations(np.flatnonzero(joint).tolist(), 2))
            reference = replace(reference, relations=Products(pooled, pairs, (0,)))
        return Observation(summarise(reference, groups, samples), stretches, mixing)


def _require_ordinary_sizes(samples: Sequence[RowSample], names: Sequence[str]) -> None:
    spans = np.ptp(np.concatenate([sample.values for sample in samples]), axis=0)
    if (is_tiny := (spans > 0) & (spans < 1e-80)).any():
        raise InputError(f"Channel {names[is_tiny.argmax()]} varies by under 1e-80; scale it up.")
