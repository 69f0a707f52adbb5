"""Each channel's power at each frequency, by Welch's method at up to three resolutions."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Self

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.bands import find_bands
from samedyn.checks.finding import Band, Finding
from samedyn.embedding import Embedding
from samedyn.features.family import Estimates, Family, Proof, Scored, Scores
from samedyn.features.survey import Survey
from samedyn.features.two_samples import TwoSamples
from samedyn.nulls.bins import Bins, by_channel, permute_bins, pvalues_of, rotate_bins
from samedyn.nulls.calibration import neg_log_p
from samedyn.nulls.permutation import Design
from samedyn.nulls.rotation import Rotations
from samedyn.segmentation.tracks import Track
from samedyn.summary.spectra import FAINTEST, Spectra, fit_spectra
from samedyn.summary.summary import Summary

_MOST_RANKED_BINS = 2048  # at one resolution; a fit keeps them for each of thousands of runs


class PowerSpectra(Family):
    is_by_channel = True

    def __init__(self, spectra: Sequence[Spectra], embedding: Embedding) -> None:
        self.spectra, self.reducers = spectra, {each.name: each for each in spectra}
        self.channels, self.step = embedding.channels, embedding.step

    @classmethod
    def fit(cls, survey: Survey) -> Self | None:
        if not survey.has_dynamics:
            return None
        sides = [[min(survey.runs, key=len)]] if survey.is_blind else survey.sides
        spectra = fit_spectra(sides, *survey.centre_and_scale, in_every_run=survey.mixing is None)
        if survey.is_blind:
            most = 2 * _MOST_RANKED_BINS / len(survey.joint)
            spectra = tuple(each for each in spectra if each.window <= most)
        return cls(spectra, survey.embedding) if spectra else None

    def rotated(self, sides: TwoSamples, rotations: Rotations, whole_runs: bool) -> Scores:
        bins = [
            rotate_bins(sides.contrast(each.name), _allowance(sides, each), rotations)
            for each in self.spectra
        ]
        largest = by_channel(bins)
        return Scores([neg_log_p(largest.max(axis=0))], neg_log_p(largest), bins)

    def permuted(self, sides: TwoSamples, design: Design, labels: Array) -> Scores:
        bins: list[Bins] = [
            permute_bins(np.maximum(sides.run_means(name), FAINTEST), design, labels)
            for name in self.reducers
        ]
        largest = by_channel(bins)
        return Scores([neg_log_p(largest.max(axis=0))], largest, bins)

    def of_runs(self, means: Mapping[str, Array]) -> list[Array]:
        return [means[name] for name in self.reducers]

    def tracks(self, summary: Summary) -> Iterator[Track]:
        for name, spectra in zip(self.reducers, self.spectra, strict=True):
            bins = summary.sums[name]
            each = bins.holding(bins.values.reshape(len(bins), -1, 1))
            weight = 3 / len(self.spectra)
            yield Track("spectrum", each, weight, spectra.window, channels=self.channels)

    def described(
        self, sides: TwoSamples, proof: Proof, told: Sequence[Finding]
    ) -> list[Finding | Band]:
        pvalues = pvalues_of(proof.families[self].bins)
        bands, findings = find_bands(sides.pair, pvalues, proof.alpha)
        return [*bands, *findings]

    def misfits(
        self, estimates: Estimates, alpha: float, told: Sequence[Finding]
    ) -> Iterator[Scored]:
        """One band for each channel: about its clearest bin, at that bin's resolution."""
        ends = np.cumsum([len(self.channels) * each.window // 2 for each in self.spectra])
        places = np.split(np.arange(ends[-1]), ends[:-1])
        for at, name in enumerate(self.channels):
            resolutions = (estimates[own.reshape(len(self.channels), -1)[at]] for own in places)
            clearest = max(resolutions, key=lambda own: own.scores.max())
            band = _band_about_the_top(clearest, name, self.step)
            if band.pvalue <= alpha:
                finding = Finding(kind="band", channel=name, band=band, pvalue=band.pvalue)
                yield clearest.scores.max(), finding


def _band_about_the_top(bins: Estimates, channel: str, step: float | None) -> Band:
    scores, rose = bins.scores, bins.after > bins.before
    top, width = int(scores.argmax()), 1 / (2 * len(scores) * (step or 1))
    edges = np.r_[-1, np.flatnonzero((scores < scores[top] / 2) | (rose != rose[top])), len(scores)]
    start, stop = int(edges[edges < top][-1]) + 1, int(edges[edges > top][0])
    gains = 30 * np.log10((bins.after + FAINTEST) / (bins.before + FAINTEST))
    return Band(
        channel=channel,
        low=(start + 0.5) * width,
        high=min(stop + 0.5, len(scores)) * width,
        decibels=float(gains[start:stop].mean()),
        pvalue=float(bins.pvalues[top]),
        peak=(top + 1) * width,
        unit="Hz" if step else "cycles per row",
    )


def _allowance(sides: TwoSamples, spectra: Spectra) -> Array:
    """(channels, bins): what rounding, or the starting phase of a cycle, could do."""
    means = np.max([part.mean for part in sides.contrast(spectra.name).parts], axis=0)
    means = means.reshape(len(spectra.centre), -1)
    allowance = np.full(means.shape, FAINTEST)
    for channel, cycles in sides.mixing.cycles.items():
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
