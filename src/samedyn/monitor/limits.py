"""How far the mean of a window may go, from how far those of the reference went."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from samedyn.arguments import Array
from samedyn.monitor.features import FREEZE, LEVEL, MOTION, RELATION, SPECTRUM, TICK, Layout
from samedyn.series import autocovariance

# Of the false alarms, for levels and for spreads. Level and spread change most often.
_SHARES = {LEVEL: (0.35, 0.05), RELATION: (0.07, 0.1), MOTION: (0.08, 0.15), SPECTRUM: (0.2, 0)}
_LOOKS = 2.0  # chances to cross a limit, for each degree of freedom that the windows have
_LEAST_FREEDOM, _PRIOR_DEGREES_OF_FREEDOM = 3, 8
_FREEDOM_OF_A_WINDOW = 1.5  # of sliding windows on independent rows
_EDGE = 0.04  # of the range; a tenth of the windows lie that near to it
_LEAST_MOVE = 0.02  # in bounded units; the phase of a cycle, or rounding, can do that much


@dataclass(frozen=True, eq=False)
class Limits:
    """Each is (windows, features). A window passes its limit at `above` or `below` its `centre`."""

    centre: Array
    above: Array
    below: Array

    def scores(self, window: int, means: Array) -> Array:
        """Signed, and 1 or -1 at a limit."""
        moves = means - self.centre[window]
        return moves / np.where(moves > 0, self.above[window], self.below[window])


def shares_of(layouts: Sequence[Layout], windows: Sequence[int]) -> list[Array]:
    """For each source: the share of the false alarms that each feature has in each window."""
    spectra = max(1, len(layouts) - 1)
    shares = []
    for layout, count in zip(layouts, windows, strict=True):
        own = np.zeros(len(layout.kinds))
        for kind, both in _SHARES.items():
            for is_spread, share in enumerate(both):
                among = (layout.kinds == kind) & (layout.is_spread == is_spread)
                own[among] = share / max(1, among.sum()) / (spectra if kind == SPECTRUM else 1)
        shares.append(own / count)
    total = sum(own.sum() * count for own, count in zip(shares, windows, strict=True))
    return [own / total for own in shares]


@dataclass(frozen=True)
class Shown:
    """What a reference of that many `rows` has shown: for each of the `lengths` a `series` of
    (windows, features), and for each feature the `excess` kurtosis of its channel over 3. Each
    `alike` features in a row, such as the bins of a spectrum, vary about alike for their size.
    What `is_periodic` has shown only some phases, and so not its range."""

    rows: int
    lengths: Sequence[int]
    series: Sequence[Array]
    excess: Array
    alike: int
    is_periodic: bool


def fit_limits(shown: Shown, rates: Array, wander: float) -> Limits:
    """Each is to be crossed at `rates` per reference, and allows for a `wander` of that many
    deviations of the shortest windows."""
    centre, *sides = map(np.array, zip(*_limits(shown, rates), strict=True))
    least = np.hypot(_LEAST_MOVE, wander * shown.series[0].std(axis=0))
    return Limits(centre, *(np.hypot(side, least) for side in sides))


def _limits(shown: Shown, rates: Array) -> Iterator[list[Array]]:
    """Student's, widened where the tail is heavy."""
    from scipy.special import ndtri, stdtrit

    excess, variance, lengths = shown.excess, np.zeros(len(rates)), shown.lengths
    for means, length, shorter in zip(shown.series, lengths, [TICK, *lengths], strict=False):
        centre, deviation = means.mean(axis=0), means.std(axis=0)
        z = (means - centre) / (deviation + 1e-12)
        (worth, freedom), kurtosis = _worth(z, shown.rows / length), (z**4).mean(axis=0)
        peaks = np.array([z.max(axis=0), -z.min(axis=0)]) / -ndtri(0.5 / (_LOOKS * freedom))
        heaviness = np.maximum(peaks**2, kurtosis / (3 + np.sqrt(24 / freedom)) * (peaks > 1))
        # Short windows show a heavy tail, of which long ones have too few samples. It fades slowly.
        excess = np.maximum(heaviness - 1, excess * np.cbrt(shorter / length))
        # Averaging gains no more than it would on independent blocks, so shorter windows, and
        # like features, lend the variance some freedom. One that a few bursts carry has less.
        variance = np.maximum(deviation**2 * (worth + 1) / (worth - 1), variance * shorter / length)
        usual = np.median((variance / (centre**2 + 1e-30)).reshape(-1, shown.alike), axis=1)
        variance = np.maximum(variance, usual.repeat(shown.alike) * centre**2)
        lent = _PRIOR_DEGREES_OF_FREEDOM * shown.alike**0.5 + 2 * freedom / np.maximum(
            kurtosis - 1, 2
        )
        reach = -stdtrit(lent, np.clip(rates / (2 * _LOOKS * freedom), 1e-30, 0.01))
        sides = reach * np.sqrt(variance) * (1 + excess)
        is_short = length <= 4 * TICK and not shown.is_periodic
        yield [centre, *(np.minimum(sides, _edges(means - centre, freedom)) if is_short else sides)]


def _edges(moves: Array, freedom: Array) -> Array:
    """(2, features): a little past an end of the range, if the windows keep coming right up to it.

    So they do in a machine that goes on and off, whose deviation says nothing of its noise.
    """
    ordered = np.sort(moves, axis=0)
    ends, span = np.abs(ordered[[-1, 0]]), ordered[-1] - ordered[0]
    near = ordered[[-1 - len(moves) // 10, len(moves) // 10]] * [[1], [-1]]
    is_fine = (np.diff(ordered, axis=0) > 0).mean(axis=0) > 0.5  # else one more count is far
    is_an_edge = (ends - near < _EDGE * span) & is_fine & (freedom > _PRIOR_DEGREES_OF_FREEDOM)
    return np.where(is_an_edge, ends + 3 * _EDGE * span, np.inf)


def _worth(z: Array, most: float) -> tuple[Array, Array]:
    """The independent windows that the mean of each column rests on, and its variance, if there
    are `most` that do not overlap."""
    count = len(z)
    correlation = autocovariance(z)[1:]
    correlation *= np.minimum.accumulate(correlation, axis=0) > 0
    worth, freedom = (count / (1 + 2 * (correlation**power).sum(axis=0)) for power in (1, 2))
    return np.clip(worth, 2, most), np.maximum(
        np.minimum(freedom, _FREEDOM_OF_A_WINDOW * most) - 1, _LEAST_FREEDOM
    )


def for_powers(limits: Limits) -> Limits:
    """A burst multiplies power, so it goes further up than down."""
    growth = 1 + limits.above / (3 * limits.centre + _LEAST_MOVE)
    return Limits(limits.centre, limits.above * growth, limits.below)


def with_rules(
    limits: Limits, layout: Layout, lengths: Array, longest_rests: Array, drifts: Array
) -> Limits:
    """Where Student's law does not apply.

    A freeze must fill a window that is far longer than the channel's `longest_rests`. A channel
    that `drifts` may go that far, in bounded units, and at any steady rate. Residuals
    shrink as a fit sees more rows.
    """
    above, below = limits.above.copy(), limits.below.copy()
    is_freeze, is_own = layout.kinds == FREEZE, layout.kinds == LEVEL
    whole = 1 - 0.5 / lengths[:, None] - limits.centre[:, is_freeze]
    above[:, is_freeze] = np.where((lengths[:, None] >= longest_rests) & (whole > 0), whole, np.inf)
    below[:, is_freeze | (layout.is_spread & ~is_own)] = np.inf
    is_a_rate = ~is_own & ~is_freeze & ~layout.is_spread & (drifts[layout.channels] > 0)
    for side in (above, below):
        side[1:, is_a_rate] = np.inf
        side[:, is_own & ~layout.is_spread] = np.maximum(
            side[:, is_own & ~layout.is_spread], drifts
        )
        side[:, is_own & layout.is_spread] += np.where(drifts > 0, np.inf, 0)
    return Limits(limits.centre, above, below)
