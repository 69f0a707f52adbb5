"""Each channel by itself: its level, spread and shape and, with dynamics, its motion."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.changes import changes_in, sizes
from samedyn.checks.finding import Finding
from samedyn.checks.peaks import without_wild_values
from samedyn.effects.aspects import compare_aspects
from samedyn.features.family import Family, Proof, Scores
from samedyn.features.survey import Survey
from samedyn.features.two_samples import TwoSamples
from samedyn.noise.contrast import Contrast
from samedyn.nulls.calibration import neg_log_p, strongest
from samedyn.nulls.permutation import Design
from samedyn.nulls.rotation import Rotations
from samedyn.nulls.statistics import CHANNEL_RIDGE, channel_neg_log_ps, metrics_of_runs
from samedyn.segmentation.tracks import ROWS_OF_A_VARIANCE, Track, level_and_spread, log_mean
from samedyn.summary.moments import LEVEL, MOTION, SPREAD, ChannelMoments
from samedyn.summary.reference import CHANNELS
from samedyn.summary.summary import Summary

_MOST_DESCRIBED = 32


class Moments(Family):
    """Beside a kernel of the caller's they rank the channels, but give no evidence."""

    is_by_channel = True

    def __init__(self, moments: ChannelMoments) -> None:
        self.moments, self.reducers = moments, {CHANNELS: moments}

    @classmethod
    def fit(cls, survey: Survey) -> Self:
        return cls(ChannelMoments(survey.pooled, survey.delays))

    def rotated(self, sides: TwoSamples, rotations: Rotations, whole_runs: bool) -> Scores:
        tested = ~sides.mixing.is_slow | whole_runs
        if not tested.any():
            return Scores()
        each = np.zeros((len(tested), len(rotations)))
        each[tested] = channel_neg_log_ps(
            self._beyond_phase(sides)[tested], rotations, sides.pace_noise
        )
        return Scores([] if sides.has_own_kernel else [neg_log_p(strongest(each[tested]))], each)

    def _beyond_phase(self, sides: TwoSamples) -> Contrast:
        """Less whatever the starting phase of a cycle could have put into it."""
        contrast = sides.contrast(CHANNELS)
        if not sides.mixing.coarse_cycles:
            return contrast
        allowance = np.zeros_like(contrast.effect)
        for channel, cycles in sides.mixing.coarse_cycles.items():
            features = self.moments.of_channel(channel)
            allowance[channel] = np.max([cycle.allowance(features) for cycle in cycles], axis=0)
        x, y = contrast.parts
        x = replace(x, mean=x.mean - np.clip(contrast.effect, -allowance, allowance))
        return replace(contrast, parts=[x, y])

    def permuted(self, sides: TwoSamples, design: Design, labels: Array) -> Scores:
        # Few runs allow few p-values, so channels are compared by their statistics instead.
        views = metrics_of_runs(*sides.run_coordinates(CHANNELS), CHANNEL_RIDGE)[:2]
        each = np.maximum(*(design.studentised(view, labels) for view in views))
        return Scores([] if sides.has_own_kernel else [neg_log_p(each.max(axis=0))], each)

    def of_runs(self, means: Mapping[str, Array]) -> list[Array]:
        return [self.moments.grouped(means[CHANNELS]).swapaxes(0, 1)]

    def tracks(self, summary: Summary) -> Iterator[Track]:
        sums, names = summary.sums[CHANNELS], summary.reference.channels
        totals = without_wild_values([summary])[0].totals
        moments = sums.values.reshape(len(sums), len(names), -1)
        tracks = level_and_spread(
            totals.holding(totals.values[..., None]),
            sums.holding(moments[..., [LEVEL, SPREAD]]),
            summary.sample.scale,
        )
        if summary.reference.has_dynamics:
            window = max(self.moments.delays[1], ROWS_OF_A_VARIANCE)
            motion = sums.holding(moments[..., MOTION : MOTION + 1])
            tracks.append(Track("motion", motion, 1, window, log_mean))
        return (replace(track, channels=names) for track in tracks)

    def described(
        self, sides: TwoSamples, proof: Proof, told: Sequence[Finding]
    ) -> Iterator[Finding]:
        pair, mixing, reference = sides.pair, sides.mixing, sides.reference
        order = np.lexsort((-sizes(pair).max(axis=1), proof.channels))
        channels = order[proof.channels[order] <= proof.alpha][:_MOST_DESCRIBED]
        if not channels.size:
            return
        aspects = compare_aspects(pair, channels, mixing.effective_size[:, channels])
        is_slow = mixing.is_slow & ~reference.joint
        explained = {each.channel for each in told}
        has_level = {each.channel for each in told if each.kind == "level"}
        for index, at in enumerate(channels):
            pvalue, is_explained = float(proof.channels[at]), reference.channels[at] in explained
            for found in changes_in(pair, at, aspects, index, pvalue, is_slow[at], is_explained):
                if found.kind != "level" or found.channel not in has_level:
                    yield found
