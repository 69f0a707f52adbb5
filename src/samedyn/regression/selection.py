"""Which terms a regression needs: forward selection of groups, by blocked cross-validation.

All is judged within the groups of recordings, so that a term is never taken because it tells them
apart. That would absorb the very difference that is sought.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, permutations

import numpy as np

from samedyn.arguments import Array
from samedyn.regression.conditions import Condition
from samedyn.regression.prewhitening import filtered, fit_filters
from samedyn.regression.terms import (
    Curve,
    Interaction,
    Lags,
    Periodic,
    RadialBasis,
    Smoothed,
    Spline,
    Terms,
    design,
)

LONGEST_MEMORY = 512
_FOLDS = 8
_RIDGE = 0.02
_LEAST_GAIN = 0.003  # Judgement: of what is left of an output's variance
_SURE = 2  # standard errors over the folds
_ROWS_PER_TERM = 6
_MOST_TERMS = 640  # bounds the time
_MOST_LEADING = 3  # conditions, whose past and interactions are tried
_COARSE_KNOTS, _KNOTS, _FINE_KNOTS = 8, 12, 40
_LAG_BLOCKS = (1, 3, 5, 9, 17, 33, 65, 129, 257, 513)
_LAGS_IN_A_BLOCK = 16
_LANDMARKS = 64
_PLAIN_PEAK = 5  # standard errors; it only adds candidates


@dataclass(frozen=True)
class Sample:
    """Stretches of rows end to end. `rows` are those with enough past, in the order of `groups`."""

    inputs: Array
    outputs: Array
    rows: Array
    groups: Array
    longest_memory: int


def within(values: Array, groups: Array) -> Array:
    """(..., rows) less the mean of each group, whose numbers never fall."""
    firsts = np.flatnonzero(np.diff(groups, prepend=-1))
    counts = np.diff(firsts, append=len(groups))
    means = np.add.reduceat(values, firsts, axis=-1) / counts
    return values - means.astype(values.dtype).repeat(counts, axis=-1)


class _Forward:
    """`basis` is nearly orthonormal and spans the terms `taken`; `left` is what they leave."""

    def __init__(self, sample: Sample) -> None:
        count = len(sample.rows) // _FOLDS * _FOLDS
        self.sample, self.rows, self.groups = sample, sample.rows[:count], sample.groups[:count]
        left = within(sample.outputs.take(self.rows, axis=1), self.groups)
        self.left = (left / (left.std(axis=1, keepdims=True) + 1e-150)).astype(np.float32)
        self.basis = np.empty((0, count), np.float32)
        self.taken: list[Terms] = []

    def values(self, terms: Terms) -> Array:
        return terms(self.sample.inputs).take(self.rows, axis=1)

    def beyond(self, terms: Terms) -> Array:
        values = within(self.values(terms), self.groups)
        return values - (values @ self.basis.T) @ self.basis

    def take(self, terms: Terms, values: Array | None = None) -> Array:
        values = self.beyond(terms) if values is None else values
        scatter = (values @ values.T).astype(float) + _RIDGE * np.eye(len(values))
        new = np.linalg.inv(np.linalg.cholesky(scatter)).astype(np.float32) @ values
        self.left -= (self.left @ new.T) @ new
        self.basis = np.vstack([self.basis, new])
        self.taken.append(terms)
        return new

    def gain(self, values: Array) -> float:
        """The shares of the outputs' variance that they surely predict in rows not fitted to."""
        if len(self.basis) + len(values) > min(_MOST_TERMS, len(self.rows) / _ROWS_PER_TERM):
            return 0.0
        x, y = (own.reshape(len(own), _FOLDS, -1).swapaxes(0, 1) for own in (values, self.left))
        xx, xy = ((x @ own.swapaxes(1, 2)).astype(float) for own in (x, y))
        ridge = _RIDGE * np.eye(len(values))
        weights = np.linalg.solve(xx.sum(axis=0) - xx + ridge, xy.sum(axis=0) - xy)
        gains = (weights * (2 * xy - xx @ weights)).sum(axis=1)
        gains /= np.einsum("kn,kn->k", self.left, self.left) + 1e-8 * len(self.rows)
        total, error = gains.sum(axis=0), gains.std(axis=0, ddof=1) * np.sqrt(_FOLDS)
        return float(total[total > np.maximum(_SURE * error, _LEAST_GAIN)].sum())

    def choose(self, candidates: Sequence[Terms]) -> None:
        """The best first. One that fails is not tried again, but for once at the end."""
        values = {at: self.beyond(each) for at, each in enumerate(candidates)}
        for _ in range(2):
            gains, before = dict.fromkeys(values, 1.0), len(self.taken)
            while gains := {at: gain for at in gains if (gain := self.gain(values[at]))}:
                best = max(gains, key=lambda at: gains[at] / len(values[at]) ** 0.1)
                new = self.take(candidates[best], values.pop(best))
                del gains[best]
                for own in values.values():
                    own -= (own @ new.T) @ new
            if len(self.taken) == before:
                return

    def fitted(self, values: Array, targets: Array) -> Array:
        """The weights of those terms in the one curve that best predicts the targets."""
        values = within(values, self.groups).astype(float)
        factor = np.linalg.cholesky(values @ values.T + np.eye(len(values)))
        leading = np.linalg.svd(np.linalg.solve(factor, values @ targets.T), full_matrices=False)[0]
        weights = np.linalg.solve(factor.T, leading[:, 0])
        return weights / ((weights @ values).std() + 1e-12)

    def spline(self, of: Terms, knots: int = _KNOTS) -> Spline:
        most = max(2, len(self.rows) // (8 * _ROWS_PER_TERM) // 2)
        return Spline.at_quantiles(of, self.values(of)[0], min(knots, most))


def select_terms(conditions: Sequence[Condition], sample: Sample) -> list[Terms]:
    """Every condition has some term. Curves, memory and interactions must earn their place."""
    search = _Forward(sample)
    outputs = search.left.copy()
    numeric = [at for at, each in enumerate(conditions) if not each.knots]
    circular = [at for at, each in enumerate(conditions) if each.knots]
    curves: list[Terms] = [search.spline(Smoothed(at)) for at in numeric]
    for at, curve in zip(numeric, curves, strict=True):
        search.take(curve if len(numeric) <= _MOST_LEADING else Smoothed(at))
    for at in circular:
        knots = conditions[at].knots
        search.take(Periodic(at, knots if conditions[at].labels else min(knots, _COARSE_KNOTS)))
    finer = [
        Periodic(at, knots)
        for at in circular
        for knots in {conditions[at].knots, conditions[at].knots // 3}
        if knots > _COARSE_KNOTS and not conditions[at].labels
    ]
    search.choose([*finer, *curves * (len(numeric) > _MOST_LEADING)])

    leading = _leading(search, numeric, outputs)
    profiles = [_profile(search, at, outputs) for at in circular[:_MOST_LEADING]]
    pasts = [each for at in leading for each in _pasts(search, Smoothed(at), outputs)]
    search.choose([*pasts, *(search.spline(Smoothed(at), _FINE_KNOTS) for at in leading)])
    splines = [
        each.of
        for each in search.taken
        if isinstance(each, Spline) and isinstance(each.of, Smoothed) and each.of.memory
    ]
    numbers = [*splines[:2], *map(Smoothed, leading)]
    modes = [Periodic(at, conditions[at].knots) for at in circular if conditions[at].labels]
    search.choose(list(_interactions(search, numbers, profiles, modes)))
    return search.taken


def _leading(search: _Forward, numeric: list[int], outputs: Array) -> list[int]:
    """Those that explain most, now or by their past."""
    if len(numeric) <= _MOST_LEADING:
        return numeric

    def strength(at: int) -> float:
        now, before = search.spline(Smoothed(at), 4), Lags(Smoothed(at), range(1, 19, 2))
        shares = []
        for values, targets in (
            (search.values(now), outputs),
            (search.beyond(before), search.left),
        ):
            values = within(values, search.groups).astype(float)
            moments = values @ targets.T
            shares.append(
                (moments * np.linalg.solve(values @ values.T + np.eye(len(values)), moments)).sum()
            )
        return float(sum(shares))

    return sorted(numeric, key=strength)[-_MOST_LEADING:]


def _profile(search: _Forward, source: int, outputs: Array) -> Periodic:
    """The outputs' usual course over a cycle, as one number."""
    taken = (each for each in search.taken if isinstance(each, Periodic) and each.source == source)
    finest = max(taken, key=lambda each: each.knots)
    return Periodic(source, finest.knots, search.fitted(search.values(finest), outputs))


def _pasts(search: _Forward, present: Smoothed, outputs: Array) -> Iterator[Terms]:
    """A curve behind a lag, as of a wall; and lags behind a curve, as of an actuator."""
    longest = search.sample.longest_memory
    for delay in {0, _dead_time(search, present)}:
        for time in (0, *1.5 ** np.arange(1, 14)):
            if 0 < 3 * time + delay <= longest:
                yield search.spline(Smoothed(present.source, time, delay), _COARSE_KNOTS)
    blocks = [
        range(near, far + 1, max(1, (far - near) // _LAGS_IN_A_BLOCK))
        for near, far in pairwise(_LAG_BLOCKS)
        if far <= longest + 1
    ]
    yield from (Lags(present, edges) for edges in blocks)
    if (curve := _input_curve(search, present, outputs)) is not None:
        yield from (Lags(curve, edges) for edges in blocks)


def _dead_time(search: _Forward, present: Smoothed) -> int:
    """Where the prewhitened cross-correlation with what is left peaks, if that is plain."""
    series = present(search.sample.inputs)
    series = series - series.mean()
    taps, left = fit_filters(series), np.zeros((len(search.left), series.shape[1]), np.float32)
    left[:, search.rows] = search.left
    x, y = (filtered(own, taps) for own in (series, left))
    size = 1 << (2 * x.shape[1]).bit_length()
    products = np.fft.irfft(np.fft.rfft(y, size) * np.fft.rfft(x, size).conj(), size)
    scores = np.abs(products[:, : search.sample.longest_memory + 1])
    scores /= np.linalg.norm(y, axis=1, keepdims=True) * x.std() + 1e-30
    delay = int(scores.max(axis=0).argmax())
    return delay if delay > 1 and scores.max() > _PLAIN_PEAK else 0


def _input_curve(search: _Forward, present: Smoothed, outputs: Array) -> Curve | None:
    """That of a Hammerstein model, by one round of alternating least squares."""
    reach = min(search.sample.longest_memory, 2 * _LAGS_IN_A_BLOCK)
    lags, spline = Lags(present, range(reach + 2)), search.spline(present, _COARSE_KNOTS)
    if reach < 2 or len(spline.knots) < 3:
        return None
    response = search.fitted(search.values(lags), outputs)
    ramps = spline(search.sample.inputs)
    responses = np.array([np.convolve(own, response)[search.rows] for own in ramps])
    weights = search.fitted(responses, outputs)
    return Curve(spline, weights / ((weights @ ramps).std() + 1e-12))


def _interactions(
    search: _Forward, numbers: Sequence[Terms], profiles: Sequence[Terms], modes: Sequence[Periodic]
) -> Iterator[Terms]:
    curves = {each: search.spline(each, _COARSE_KNOTS) for each in numbers}
    for first, second in permutations([*numbers, *profiles], 2):
        if first in curves:
            yield Interaction(curves[first], second)
    for curve in curves.values():
        yield from (Interaction(curve, each) for each in modes if each.knots <= _COARSE_KNOTS)
    if len(every := [*numbers, *profiles]) > 1:
        points = design(every, search.sample.inputs)[:, search.rows]
        gains = (1.5 / np.sqrt(len(every)) / (points.std(axis=1) + 1e-6)).astype(np.float32)
        places = np.linspace(0, points.shape[1] - 1, _LANDMARKS).astype(int)
        yield RadialBasis(every, gains, points[:, places].T * gains)
