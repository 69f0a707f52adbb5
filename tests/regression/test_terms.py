"""The regression on conditions, against its textbook forms."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import samedyn as sd
from benchmarks.processes import ar, white
from samedyn.features.conditioning import at_equal_conditions
from samedyn.regression import model
from samedyn.regression.terms import Lags, Periodic, Smoothed, Spline, design

VALUES = np.random.default_rng(0).standard_normal((1, 60)).astype(np.float32)


@given(st.integers(0, 10), st.integers(1, 4), st.integers(1, 4))
def test_lags_are_means_of_earlier_rows(first, width, count):
    lags = Lags(Smoothed(0), range(first, first + width * count + 1, width))
    expected = [
        VALUES[0, 50 - first - width * (at + 1) + 1 : 50 - first - width * at + 1].mean()
        for at in range(count)
    ]
    np.testing.assert_allclose(lags(VALUES)[:, 50], expected, atol=1e-5)


def test_smoothing_is_a_first_order_lag():
    state, kept = VALUES[0, 0], np.exp(-1 / 5)
    expected = [state := kept * state + (1 - kept) * value for value in VALUES[0]]
    np.testing.assert_allclose(Smoothed(0, 5)(VALUES)[0], expected, atol=1e-5)


def test_a_spline_spans_every_broken_line_on_its_knots():
    knots, inputs = np.array([-3, -1, 0.5, 3], np.float32), VALUES.clip(-3, 3)
    terms = np.vstack([Spline(Smoothed(0), knots)(inputs), np.ones(60)]).T
    line = np.interp(inputs[0], knots, [2, -1, 4, 0])
    np.testing.assert_allclose(terms @ np.linalg.lstsq(terms, line, rcond=1e-5)[0], line, atol=1e-3)


@given(st.integers(2, 200))
def test_places_on_the_knots_are_indicators(count):
    places = (np.arange(count) / count).astype(np.float32)
    np.testing.assert_allclose(Periodic(0, count)(places[None]), np.eye(count), atol=1e-3)


def sides(rng, rows=1500):
    found = []
    for side in (0, 1):
        condition = rng.permutation(np.linspace(0, 1, rows) ** (1 + side))[:, None]
        found.append(
            [
                sd.Recording(
                    np.hstack(
                        [np.sin(4 * condition) + 0.3 * side + 0.2 * white(rng, rows), condition]
                    )
                )
            ]
        )
    return found


def test_the_effect_is_that_of_least_squares_and_the_weights_balance_the_terms(rng):
    conditioned = at_equal_conditions(sides(rng), 2, None)
    a, b = conditioned.groups
    terms = [design(conditioned.regression.terms, own.rows.inputs) for own in (a, b)]
    np.testing.assert_allclose(terms[0] @ a.weights / 1500, terms[1] @ b.weights / 1500, atol=2e-3)
    every = np.column_stack([np.repeat([0, 1], 1500), np.ones(3000), np.hstack(terms).T])
    outputs = np.append(a.rows.outputs, b.rows.outputs)
    expected = np.linalg.lstsq(every, outputs, rcond=1e-6)[0][0]
    assert (b.level - a.level)[0] == pytest.approx(expected, abs=1e-3)


def test_no_row_is_predicted_by_a_fit_that_saw_it(rng):
    x, y = sides(rng)
    spoilt = x[0].values.copy()
    spoilt[:150, 0] += 0.5
    before, after = (
        at_equal_conditions([own, y], 2, None).groups[0].rows.expected[0]
        for own in (x, [sd.Recording(spoilt)])
    )
    assert np.std((after - before)[:150]) < np.std((after - before)[150:]) / 3


def test_residuals_do_not_depend_on_how_the_rows_are_cut(rng, monkeypatch):
    drive = ar(rng, 3030, 0.8)
    run = sd.Recording(np.hstack([drive[:-30] ** 2 + 0.1 * white(rng, 3000), drive[30:]]))
    conditioned = at_equal_conditions([[run]], 2, 24)
    monkeypatch.setattr(model, "_CHUNK_ROWS", 700)
    monkeypatch.setattr(model, "_TILE_ROWS", 130)
    [rows] = conditioned.regression.rows_of([[run]])
    assert conditioned.regression.memory >= 30
    np.testing.assert_allclose(rows.expected, conditioned.groups[0].rows.expected, atol=1e-3)
