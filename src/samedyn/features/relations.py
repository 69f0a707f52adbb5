"""The correlation of each pair of channels and, with dynamics, their coupling at delays.

Couplings are cross-correlations of prewhitened channels, which are far less noisy than those of
the channels themselves, and peak at the delay. Where there are too many to sum, those are kept that
are strongest in all groups pooled, which is independent of any difference between the groups.
"""

from collections.abc import Iterator, Sequence
from typing import ClassVar, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from samedyn.arguments import Array
from samedyn.checks.changes import PLAIN_SIZE
from samedyn.checks.finding import Finding
from samedyn.features.estimated import EstimatedFamily
from samedyn.features.family import Estimates, Scored
from samedyn.features.survey import Survey
from samedyn.regression.prewhitening import ORDER, filtered, fit_filters
from samedyn.summary.estimators import (
    Estimator,
    clipped,
    correlation_of,
    fisher_z,
    in_blocks,
    products,
    totals,
)

# These bound time and memory.
_MOST_PAIRS, _LEAST_PAIRS = 2016, 64  # the most are all pairs of 64 channels
_MOST_SUMS = 2**24  # over all blocks of all groups
_BLOCKS_OF_A_GROUP = 128
_LONGEST_LAG, _SHORTEST_REACH, _MOST_CANDIDATES = 64, 4, 2**16
_LEAST_COUPLINGS, _COUPLINGS_PER_CHANNEL, _MOST_COUPLINGS = 12, 4, 512
_UNSEEN_COUPLINGS = 96
_TILE_VALUES = 2**18
_MOST_NAMED = 8


class Relations(EstimatedFamily):
    """Rows of `plain` and `white` are (channel, partner, lag), the partner being the earlier."""

    name = "relations"
    weights_of_tracks: ClassVar = {"relation": 1.0, "coupling": 1.0}

    def __init__(self, survey: Survey, among: Array) -> None:
        self.standardise = survey.standardiser(among)
        self.names = [survey.embedding.channels[at] for at in self.standardise.kept]
        z = np.hstack(
            [own - own.mean(axis=1, keepdims=True) for own in survey.standardised(self.standardise)]
        )
        blocks = _BLOCKS_OF_A_GROUP * len(survey.sides) + len(survey.runs)
        most = int(np.clip(_MOST_SUMS // blocks, _LEAST_PAIRS, _MOST_PAIRS))
        self.plain, self.white, self.filters = _pairs(z, most), np.empty((0, 3), int), None
        # Prewhitening brings out a cycle's highest harmonics, which depend on its starting phase.
        is_white = survey.is_aperiodic[among]
        if survey.has_dynamics and is_white.sum() > 1 and (lags := _lags(survey, len(z))):
            self.filters, self.history = fit_filters(z), ORDER + lags[-1]
            white = clipped(filtered(z, self.filters)) * is_white[:, None]
            found = np.vstack(
                [_pairs(white, most), _couplings(white, lags, most, survey.may_miss_a_side)]
            )
            self.white = found[is_white[found[:, :2]].all(axis=1)]
        first = 2 * len(z) + len(self.plain)
        self.estimators = [
            Estimator("relation", _columns(self.plain, len(z), 0), fisher_z),
            Estimator("coupling", _columns(self.white, len(z), first), fisher_z),
        ]

    @classmethod
    def fit(cls, survey: Survey) -> Self | None:
        return cls(survey, survey.joint) if survey.joint.sum() > 1 else None

    def sums(self, z: Array, size: int) -> list[Array]:
        found = _sums(z[:, self.history :], self.plain, 0, size)
        if self.filters is not None:
            found += _sums(
                clipped(filtered(z, self.filters)), self.white, self.history - ORDER, size
            )
        return found

    def misfits(
        self, estimates: Estimates, alpha: float, told: Sequence[Finding]
    ) -> Iterator[Scored]:
        """Each pair once, at its clearest lag."""
        # A gross change in one channel says it all, and may have clipped it.
        gross = {each.channel for each in told if (each.size or 0) > PLAIN_SIZE}
        every, proved = np.vstack([self.plain, self.white]), estimates.proved(alpha)
        plain = {tuple(every[at]): at for at in proved if at < len(self.plain)}
        named: set[frozenset[str]] = set()
        for clearest in proved:
            at = plain.get(tuple(every[clearest]), clearest)
            channel, partner, lag = self.names[every[at, 0]], self.names[every[at, 1]], every[at, 2]
            if (pair := frozenset((channel, partner))) in named or pair & gross:
                continue
            named.add(pair)
            yield (
                estimates.scores[clearest],
                Finding(
                    kind="coupling" if lag else "relation",
                    channel=channel,
                    partner=partner,
                    before=correlation_of(estimates.before[at]),
                    after=correlation_of(estimates.after[at]),
                    count=None if at < len(self.plain) else int(lag),
                    pvalue=float(estimates.pvalues[clearest]),
                ),
            )
            if len(named) == _MOST_NAMED:
                return


def _pairs(series: Array, most: int) -> Array:
    """At lag 0: all of them, or the most strongly correlated."""
    first, second = np.triu_indices(len(series), 1)
    pairs = np.column_stack([first, second, 0 * first])
    if len(pairs) <= most:
        return pairs
    return pairs[_strongest(_cross_correlation(_unit(series), 0)[first, second], most)]


def _lags(survey: Survey, channels: int) -> list[int]:
    """Every short one, and the delays of the embedding; none that would use up much of a run."""
    room = min(max(b - a for a, b in run.segments) for run in survey.runs) // 8 - ORDER
    reach = np.clip(_MOST_CANDIDATES // channels**2, _SHORTEST_REACH, _LONGEST_LAG)
    return sorted(lag for lag in {*range(1, reach + 1), *survey.delays[1:]} if lag <= room)


def _couplings(white: Array, lags: Sequence[int], most: int, adds_short_lags: bool) -> Array:
    channels, unit = len(white), _unit(white)
    strength = np.abs([_cross_correlation(unit, lag) for lag in lags])
    count = int(np.clip(_COUPLINGS_PER_CHANNEL * channels, _LEAST_COUPLINGS, _MOST_COUPLINGS))
    if adds_short_lags:  # for a coupling that the pooled rows do not show
        shortest = strength[: _UNSEEN_COUPLINGS // (channels * (channels - 1))]
        shortest += 1
        count += len(shortest) * channels * (channels - 1)
    strength[:, np.arange(channels), np.arange(channels)] = 0
    chosen = _strongest(strength.ravel(), min(count, most + _UNSEEN_COUPLINGS))
    at, channel, partner = np.unravel_index(chosen, strength.shape)
    return np.column_stack([channel, partner, np.array(lags)[at]])[channel != partner]


def _unit(series: Array) -> Array:
    return series / (np.linalg.norm(series, axis=1, keepdims=True) + np.float32(1e-20))


def _cross_correlation(unit: Array, lag: int) -> Array:
    return unit[:, lag:] @ unit[:, : max(0, unit.shape[1] - lag)].T


def _strongest(values: Array, count: int) -> Array:
    if len(values) <= count:
        return np.arange(len(values))
    return np.sort(np.argpartition(-np.abs(values), count)[:count])


def _columns(pairs: Array, channels: int, first: int) -> Array:
    """Where `_sums` puts the five moments of each pair."""
    own = 2 * channels + np.arange(len(pairs))
    return first + np.column_stack([pairs[:, :2], channels + pairs[:, :2], own])


def _sums(series: Array, pairs: Array, reach: int, size: int) -> list[Array]:
    """Of each series, of its square, and of the product of each pair, from row `reach` on."""
    present = in_blocks(series[:, reach:], size)
    found, done = [totals(present), products(present, present)], 0
    if len(series) ** 2 <= 3 * _MOST_PAIRS:  # one matrix product is far quicker than pair by pair
        done = int(np.count_nonzero(pairs[:, 2] == 0))
        gram = present.swapaxes(0, 1) @ present.transpose(1, 2, 0)
        found.append(gram[:, pairs[:done, 0], pairs[:done, 1]].T)
    if done == len(pairs):
        return found
    rows = present.shape[1] * size
    past = sliding_window_view(np.pad(series, ((0, 0), (0, size))), rows, axis=1)
    step = 1 + _TILE_VALUES // rows
    for at in range(done, len(pairs), step):
        channel, partner, lag = pairs[at : at + step].T
        found.append(products(present[channel], in_blocks(past[partner, reach - lag], size)))
    return found
