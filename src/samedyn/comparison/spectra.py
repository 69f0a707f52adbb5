"""The evidence in the spectra, under either kind of draw."""

from collections.abc import Sequence

import numpy as np

from samedyn.arguments import Array
from samedyn.comparison.case import Case
from samedyn.nulls.bins import Bins, rotate_bins
from samedyn.nulls.calibration import adjusted
from samedyn.nulls.permutation import Design
from samedyn.nulls.rotation import Rotations
from samedyn.summary.spectra import FAINTEST, Spectra

_MOST_VALUES = 2**21


def rotated_spectra(case: Case, rotations: Rotations) -> list[Bins]:
    return [
        rotate_bins(case.contrast(each.name), _allowance(case, each), rotations)
        for each in case.seen.reference.spectra
    ]


def _allowance(case: Case, spectra: Spectra) -> Array:
    """(channels, bins): what rounding, or the starting phase of a cycle, could do."""
    means = np.max([part.mean for part in case.contrast(spectra.name).parts], axis=0)
    means = means.reshape(len(case.names), -1)
    allowance = np.full(means.shape, FAINTEST)
    for channel, cycles in case.seen.mixing.cycles.items():
        for cycle in (each for each in cycles if len(each.values) >= spectra.window):
            leakage = np.ptp([spectra.mean_of(channel, each) for each in cycle.shifted()], axis=0)
            # A line of that amplitude, as these spectra would show it, may fold onto any other.
            folded = cycle.folded_amplitude / spectra.scale[channel] * np.sqrt(spectra.window / 1.5)
            aliasing = (means[channel] ** 1.5 + folded) ** (2 / 3) - means[channel]
            turns = spectra.frequencies * cycle.period
            is_a_harmonic = np.abs(turns - np.round(turns)) < 3 * cycle.period / spectra.window
            # How much a sensor flickers between two steps depends on the phases that it meets.
            flicker = np.cbrt((cycle.quantisation_step / spectra.scale[channel]) ** 2 / 8)
            allowance[channel] = np.maximum(
                allowance[channel], leakage + flicker + aliasing * is_a_harmonic
            )
    return allowance


def permuted_spectra(case: Case, design: Design, labels: Array) -> list[Bins]:
    found, step = [], 1 + _MOST_VALUES // len(labels)
    for spectra in case.seen.reference.spectra:
        sums = [side.sums[spectra.name] for side in case.pair]
        means = np.maximum(np.vstack([own.merged(own.firsts).means for own in sums]), FAINTEST)
        observed, largest = [], []
        for bins in (means - means.mean(axis=0)).transpose(1, 2, 0)[..., None]:
            batches = (
                design.studentised(bins[at : at + step], labels) for at in range(0, len(bins), step)
            )
            firsts, tops = zip(
                *((own[:, 0].copy(), own.max(axis=0)) for own in batches), strict=True
            )
            observed.append(np.concatenate(firsts))
            largest.append(np.max(tops, axis=0))
        found.append(Bins(np.array(observed), np.array(largest)))
    return found


def by_channel(spectra: Sequence[Bins]) -> Array:
    """(channels, draws): the largest bin at any resolution."""
    return np.max([each.largest for each in spectra], axis=0)


def bin_pvalues(spectra: Sequence[Bins]) -> list[Array]:
    """Adjusted for all channels, bins and resolutions."""
    return [adjusted(each.observed, by_channel(spectra).max(axis=0)) for each in spectra]
