"""Each channel of a recording by itself: its level and spread, its moments and its spectra."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samedyn.arguments import Array
from samedyn.embedding.scale import robust_scale
from samedyn.engine.blocks import sweep
from samedyn.engine.rows import draw_rows
from samedyn.recording import Recording
from samedyn.summary.moments import LEVEL, SPREAD, ChannelMoments
from samedyn.summary.row_sample import SAMPLE_ROWS
from samedyn.summary.spectra import FAINTEST, Spectra

_WINDOWS = (16, 128)
_WINDOWS_IN_A_RUN = 4
_MOST_BINS = 2**12
_CHANCE = 0.3  # that any trait is taken to tell the classes apart, where none does


@dataclass(frozen=True, eq=False)
class Traits:
    moments: ChannelMoments
    spectra: tuple[Spectra, ...]

    @classmethod
    def fit(
        cls, runs: Sequence[Recording], delays: tuple[int, ...], rng: np.random.Generator
    ) -> "Traits":
        sample, shortest = draw_rows(runs, SAMPLE_ROWS, delays, rng), min(map(len, runs))
        widest = min(shortest // _WINDOWS_IN_A_RUN, 2 * _MOST_BINS // sample.shape[2])
        windows = [each for each in _WINDOWS if each <= widest and len(delays) > 1]
        spectra = (Spectra(each, each // 2, *robust_scale(sample[:, 0])) for each in windows)
        return cls(ChannelMoments(sample, delays), tuple(spectra))

    def blocks(self, runs: Sequence[Recording]) -> list[Array]:
        """Of (recordings, traits): level and spread, all moments, and each spectrum's logarithm.

        A recording that is too short for a spectrum has NaN there.
        """
        found = []
        for sums in sweep(runs, [self.moments, *self.spectra], [1] * len(runs)):
            means = np.full((len(runs), int(np.prod(sums.values.shape[1:]))), np.nan)
            if len(sums):
                whole = sums.merged(sums.firsts)
                means[whole.runs] = whole.means.reshape(len(whole), -1)
            found.append(means)
        moments = self.moments.grouped(found[0])
        level, square = moments[..., LEVEL].T, moments[..., SPREAD].T
        spread = np.log(np.maximum(square - level**2, 0) + 1e-6)
        spectra = (np.log(each + FAINTEST) for each in found[1:])
        return [np.hstack([level, spread]), found[0], *spectra]


def telling(traits: Array, codes: Array) -> Array:
    """A weight for each column: how far its classes lie apart, where chance cannot explain that."""
    from scipy.special import fdtri

    classes, count = codes.max() + 1, len(codes)
    if count <= classes:
        return np.zeros(traits.shape[1])
    means = np.array([traits[codes == code].mean(axis=0) for code in range(classes)])[codes]
    within = ((traits - means) ** 2).sum(axis=0) / (count - classes)
    between = ((means - traits.mean(axis=0)) ** 2).sum(axis=0) / (classes - 1)
    ratio = between / (within + 1e-3 * between + 1e-30)
    return np.sqrt(
        np.maximum(ratio - fdtri(classes - 1, count - classes, 1 - _CHANCE / len(ratio)), 0)
    )
