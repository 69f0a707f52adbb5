"""The outputs regressed on their conditions, all groups pooled, each with a level of its own.

Residuals are cross-fitted, from folds of whole stretches. Each row also gets a balancing weight,
under which the groups' terms have one mean, so that the regression's error cancels between them.
Together that is the double machine learning of a partially linear model.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from samedyn.arguments import Array
from samedyn.engine.workers import run_tasks
from samedyn.errors import InputError
from samedyn.recording import Recording
from samedyn.regression.conditions import Condition
from samedyn.regression.overlap import Support
from samedyn.regression.selection import LONGEST_MEMORY, Sample, select_terms, within
from samedyn.regression.stretches import (
    FOLDS,
    Reader,
    Stretch,
    read_stretches,
    spread_out,
    stretches_of,
    usable_rows,
)
from samedyn.regression.terms import Terms, design

LEAST_ROWS = 20
_ROWS_TO_SELECT, _ROWS_TO_FIT = 10_000, 2**15
_STRETCH_ROWS, _CHUNK_ROWS, _TILE_ROWS = 1024, 2**16, 2**12
_FARTHEST_INPUT = 12  # scales; a wild value must not bend the fit
_RIDGES = (1e-4, 1e-2, 1.0, 30.0)
_RIDGE_OF_WEIGHTS = 1e-4  # for each row; a finer balance would only add noise
_ROWS_IN_A_MEMORY = 12


@dataclass(frozen=True)
class Rows:
    """Of a group, in order. `expected` is without the group's own level, and `balance` without
    its mean. `overfit` is what a fit to all folds would add to `expected`. `is_usable` where a row
    has its past, and `is_shared` where it has common support."""

    inputs: Array
    outputs: Array
    expected: Array
    overfit: Array
    balance: Array
    is_usable: Array
    is_shared: Array


@dataclass(frozen=True, eq=False)
class Regression:
    """`weights` is (folds, outputs, terms), and `balances` is (groups, terms).

    Between two groups the fit absorbs some of a change of gain: the rest is `shown_of_a_gain`.
    """

    reader: Reader
    terms: Sequence[Terms]
    support: Support
    centre: Array
    weights: Array
    balances: Array
    shown_of_a_gain: Array

    @property
    def memory(self) -> int:
        return max(each.memory for each in self.terms)

    def rows_of(self, groups: Sequence[Sequence[Recording]]) -> list[Rows]:
        """One pass over all rows. Groups past those that were fitted get no balance."""
        stretches = list(stretches_of(groups, 3 * self.memory, _CHUNK_ROWS))
        parts: list[list[Rows]] = [[] for _ in groups]
        results = run_tasks(_predicted, [((self,), each) for each in stretches], "Predicting")
        for rows, stretch in zip(results, stretches, strict=True):
            parts[stretch.group].append(rows)
        return [
            Rows(
                *(
                    np.concatenate(own, axis=-1)
                    for own in zip(*(vars(p).values() for p in each), strict=True)
                )
            )
            for each in parts
        ]


def _predicted(held: tuple[Regression], stretch: Stretch) -> Rows:
    """The regression comes in a tuple, which Dask sends to each worker once."""
    [model], lead, folds = held, stretch.lead, stretch.folds
    inputs, outputs = model.reader(stretch.run)
    balance = model.balances[stretch.group : stretch.group + 1]
    balance = balance if len(balance) else 0 * model.balances[:1]
    fitted, bounded = np.zeros((2 * len(outputs) + 1, len(folds))), _bounded(inputs)
    edges = np.union1d(
        np.flatnonzero(np.diff(folds)) + 1, [*range(0, len(folds), _TILE_ROWS), len(folds)]
    )
    for start, stop in pairwise(edges.astype(int).tolist()):
        weights = model.weights[folds[start]]
        weights = np.vstack([weights, model.weights.mean(axis=0) - weights, balance])
        fitted[:, start:stop], done = -(weights @ model.centre)[:, None], 0
        for each in model.terms:
            terms = each(bounded[:, max(0, lead + start - 3 * each.memory) : lead + stop])
            own, done = weights[:, done : done + len(terms)].astype(np.float32), done + len(terms)
            fitted[:, start:stop] += own @ terms[:, start - stop :]
    inputs = inputs[:, lead:]
    is_usable = stretch.age + np.arange(len(folds)) >= model.memory
    is_shared = model.support.holds(inputs, stretch.group)
    return Rows(
        inputs.astype(np.float32),
        outputs[:, lead:],
        fitted[: len(outputs)],
        fitted[len(outputs) : -1],
        fitted[-1],
        is_usable,
        is_shared,
    )


def _design(terms: Sequence[Terms], inputs: Array) -> Array:
    return design(terms, _bounded(inputs))


def _bounded(inputs: Array) -> Array:
    return inputs.clip(-_FARTHEST_INPUT, _FARTHEST_INPUT).astype(np.float32)


def fit_regression(
    groups: Sequence[Sequence[Recording]], conditions: Sequence[Condition]
) -> Regression:
    rows = sum(len(run) for runs in groups for run in runs)
    if rows < (needed := LEAST_ROWS + 4 * len(conditions)):
        raise InputError(f"There are {rows} rows, and these conditions need {needed} or more.")
    longest = _longest_memory(groups)
    every = list(stretches_of(groups, longest, _STRETCH_ROWS))
    stretches = [every[at] for at in spread_out(every, _ROWS_TO_FIT)]
    reader, inputs, outputs = read_stretches(stretches, conditions)

    few = spread_out(stretches, _ROWS_TO_SELECT * rows // sum(len(own.run) for own in stretches))
    kept, members, _ = usable_rows([stretches[at] for at in few], longest)
    x, y = (np.hstack([own[at] for at in few]) for own in (inputs, outputs))
    terms = select_terms(conditions, Sample(_bounded(x), y, kept, members, longest))

    kept, members, folds = usable_rows(stretches, max(each.memory for each in terms))
    x, y = (np.hstack(own) for own in (inputs, outputs))
    owners = np.repeat([each.group for each in stretches], [len(each.run) for each in stretches])
    support = Support.of(conditions, [x[:, owners == at] for at in range(len(groups))])
    values = np.hstack([_design(terms, own) for own in inputs]).take(kept, axis=1)
    centre = values.mean(axis=1)
    values -= centre[:, None]
    is_shared = np.concatenate(
        [support.holds(x[:, kept[members == at]], at) for at in range(len(groups))]
    )
    centred = within(values, members)
    weights = _cross_fitted(centred, within(y[:, kept], members), folds)
    shown = _shown_of_a_gain(centred, weights.mean(axis=0), members)
    balances = _balances(values.compress(is_shared, axis=1), members[is_shared], len(groups))
    return Regression(reader, terms, support, centre, weights, balances, shown)


def _longest_memory(groups: Sequence[Sequence[Recording]]) -> int:
    """One that leaves most rows of a usual segment, and some of every group."""
    lengths = [[stop - start for run in runs for start, stop in run.segments] for runs in groups]
    every = np.sort(np.concatenate(lengths))
    usual = every[np.searchsorted(np.cumsum(every), every.sum() / 2)]
    return int(min(LONGEST_MEMORY, usual // _ROWS_IN_A_MEMORY, min(map(max, lengths)) // 4))


def _cross_fitted(terms: Array, outputs: Array, folds: Array) -> Array:
    """(folds, outputs, terms), each without its fold, at the ridge that predicts the folds best."""
    parts = [
        (terms.compress(folds == at, axis=1).astype(float), outputs[:, folds == at])
        for at in range(FOLDS)
    ]
    xx, xy = np.array([x @ x.T for x, _ in parts]), np.array([x @ y.T for x, y in parts])
    tried = np.array(
        [
            np.linalg.solve(xx.sum(axis=0) - xx + ridge * np.eye(len(terms)), xy.sum(axis=0) - xy)
            for ridge in _RIDGES
        ]
    )
    best = (tried * (xx @ tried - 2 * xy)).sum(axis=(1, 2)).argmin(axis=0)
    return tried[best, :, :, np.arange(len(outputs))].swapaxes(0, 1)


def _shown_of_a_gain(terms: Array, weights: Array, groups: Array) -> Array:
    """For each output: the difference of slopes that a unit change of gain would leave."""
    if groups[-1] != 1:
        return np.ones(len(weights))
    swings = weights.astype(terms.dtype) @ terms
    scatter = (terms @ terms.T).astype(float) + _RIDGES[1] * np.eye(len(terms))
    left = swings * groups - np.linalg.solve(scatter, terms @ (swings * groups).T).T @ terms
    first, second = (
        (left * swings) @ is_in / (swings**2 @ is_in + 1e-30)
        for is_in in (groups == 0, groups == 1)
    )
    return np.clip(second - first, 0.1, 1)


def _balances(terms: Array, groups: Array, count: int) -> Array:
    """(groups, terms): the least change of each group's weights that brings it to common means.

    For two groups these are the implied weights of least squares.
    """
    balances, (present, rows) = np.zeros((count, len(terms))), np.unique(groups, return_counts=True)
    if len(present) < 2:
        return balances
    means = np.add.reduceat(terms, np.cumsum(rows) - rows, axis=1).T / rows[:, None]
    scatter = within(terms, groups).astype(float)
    scatter = scatter @ scatter.T / len(groups) + _RIDGE_OF_WEIGHTS * np.eye(len(terms))
    target = np.average(means, axis=0, weights=1 / rows)
    balances[present] = np.linalg.solve(scatter, (target - means).T).T
    return balances
