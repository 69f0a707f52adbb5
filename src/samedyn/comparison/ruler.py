"""Fitting the embedding of a comparison, and gathering evidence with it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from samedyn.arguments import Array
from samedyn.comparison.evidence import SAMPLE_ROWS, Evidence, gather, pooled
from samedyn.comparison.preparation import only_channels
from samedyn.embedding.delays import require_reach, resolve_delays
from samedyn.embedding.embedding import Embedding, fit_embedding
from samedyn.engine.rows import draw_placed_rows
from samedyn.errors import InputError
from samedyn.kernels import Kernel
from samedyn.kernels.stationary import Stationary
from samedyn.recording import Recording


@dataclass(frozen=True)
class Ruler:
    """How to come by the embedding. `reference_only` fits it to side A alone."""

    dynamics: object
    kernel: Kernel | None
    standardize: bool
    given: Embedding | None
    reference_only: bool

    @property
    def allows_dropping_channels(self) -> bool:
        kernel = self.given.kernel if self.given else self.kernel
        return isinstance(kernel, Stationary | None)

    def gather(self, sides: Sequence[Sequence[Recording]], rng: np.random.Generator) -> Evidence:
        runs = [*sides[0], *sides[1]]
        fitted_on = sides[0] if self.reference_only else runs
        delays = self.given.delays if self.given else resolve_delays(self.dynamics, fitted_on)
        require_reach(runs, delays)
        drawn = [draw_placed_rows(side, SAMPLE_ROWS, delays, rng) for side in sides]
        samples, places = zip(*drawn, strict=True)
        _require_ordinary_sizes(samples, runs[0].channels)
        return gather(
            sides, samples, places, self.given or self._fit(samples, runs[0].channels, delays)
        )

    def narrowed(self, evidence: Evidence, kept: Sequence[int]) -> Evidence | None:
        """The evidence on some of the channels, or None if the kernel needs all of them."""
        if not self.allows_dropping_channels:
            return None
        sides = only_channels([side.runs for side in evidence.sides], kept)
        samples = [side.sample[:, :, kept] for side in evidence.sides]
        places = [side.places for side in evidence.sides]
        whole, names = evidence.embedding, sides[0][0].channels
        if self.given is None and not self.reference_only:
            return gather(sides, samples, places, self._fit(samples, names, whole.delays))
        # The same kernel on fewer channels keeps the distance in the unit of the tolerance.
        landmarks = whole.landmarks.reshape(len(whole.landmarks), len(whole.delays), -1)[:, :, kept]
        part = replace(
            whole,
            channels=names,
            centre=whole.centre[kept],
            scale=whole.scale[kept],
            landmarks=landmarks.reshape(len(landmarks), -1),
        )
        return gather(sides, samples, places, part)

    def _fit(
        self, samples: Sequence[Array], names: Sequence[str], delays: Sequence[int]
    ) -> Embedding:
        sample = samples[0] if self.reference_only else pooled(samples)
        return fit_embedding(
            sample, names, delays, kernel=self.kernel, standardize=self.standardize
        )


def _require_ordinary_sizes(samples: Sequence[Array], names: Sequence[str]) -> None:
    spans = np.ptp(np.concatenate(samples)[:, 0], axis=0)
    if (is_tiny := (spans > 0) & (spans < 1e-80)).any():
        raise InputError(f"Channel {names[is_tiny.argmax()]} varies by under 1e-80; scale it up.")
