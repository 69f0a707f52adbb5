"""Fits within bounds: intervals, what is not determined, and the test at the best point."""

import json
import pickle

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.signal import lfilter

import samedyn as sd
from samedyn.simulation import estimation, statistics
from samedyn.simulation.bounds import Bound, Box
from samedyn.simulation.budget import Budget
from samedyn.simulation.posterior import Posterior
from samedyn.simulation.ridge import Ridge
from samedyn.simulation.settings import Settings
from tests.rates import assert_at_least, assert_at_most

BOUNDS = {"memory": (0, 0.9), "gain": (0.1, 10, "log")}


def ar(rng, memory=0.6, gain=1.0, **_):
    return gain * lfilter([1], [1, -memory], rng.standard_normal(350))[50:]


def fit(measured, simulate, bounds, budget=700, **options):
    return sd.fit_simulator(measured, simulate, bounds=bounds, budget=budget, rng=0, **options)


@pytest.mark.parametrize("terms", [4, 30])
def test_left_out_errors_are_those_of_fits_without_the_row(terms, rng):
    x, y = rng.normal(size=(15, terms)), rng.normal(size=(15, 2))
    errors, penalty = (ridge := Ridge(x)).errors(y)[0], ridge.penalties[0]
    for at in range(15):
        a, b = np.delete(x, at, 0), np.delete(y, at, 0)
        own = a - a.mean(0)
        slopes = np.linalg.solve(own.T @ own + 15 * penalty * np.eye(terms), own.T @ b)
        np.testing.assert_allclose(errors[at], y[at] - b.mean(0) - (x[at] - a.mean(0)) @ slopes)


def test_intervals_are_those_of_a_known_gaussian_posterior(rng):
    def observe(places):
        return np.hstack([places + rng.normal(0, 0.03, places.shape), rng.normal(size=(2000, 20))])

    places, truth = rng.random((2000, 2)), rng.uniform(0.2, 0.8, (2000, 2))
    posterior = Posterior(places, observe(places), np.r_[0.5, 0.5, np.zeros(20)])
    ends = np.array([posterior.intervals(e, 0.1) for e in posterior.estimate(observe(truth)[:400])])
    is_missed = (truth[:400, 0] < ends[:, 0, 0]) | (truth[:400, 0] > ends[:, 1, 0])
    assert_at_most(is_missed, 0.1)
    assert_at_least(is_missed, 0.05)
    assert np.ptp(ends, axis=1).mean() == pytest.approx(2 * 1.645 * 0.03, rel=0.2)


def test_statistics_that_say_nothing_leave_the_bounds_open(rng):
    posterior = Posterior(rng.random((1000, 1)), rng.normal(size=(1000, 1)), np.zeros(1))
    assert np.ptp(posterior.intervals(posterior.of_measurement, 0.05)) > 0.9


def test_the_check_on_held_out_runs_tells_of_intervals_that_are_too_narrow(rng, monkeypatch):
    monkeypatch.setattr("samedyn.simulation.posterior._ALLOWANCE", 0.4)
    assert "too narrow" in fit(ar(rng), ar, BOUNDS).notes[1]


def test_the_peak_of_a_cross_correlation_is_the_textbooks(rng):
    x = rng.normal(size=(1, 2, 200))
    x[0, 0, 37:] += x[0, 1, :-37]
    lags, heights = statistics._echoes(x)
    first, second = x[0] / np.linalg.norm(x[0], axis=1, keepdims=True)
    assert lags[0, 1, 0] == 37 / 50
    assert heights[0, 1, 0] == pytest.approx(first[37:] @ second[:-37], abs=1e-5)


def test_scales_are_kept_and_what_is_not_determined_is_named(rng):
    calls = []

    def simulate(rng, a, b, width, idle):
        calls.append(width)
        return a * b * np.convolve(rng.normal(size=399 + width), np.ones(width), "valid")

    bounds = {"a": (0.5, 4), "b": (0.5, 4), "width": (2, 9, "whole"), "idle": (1e-3, 1, "log")}
    result = fit(simulate(rng, 1.5, 1.5, 5, 0), simulate, bounds, 1500)
    assert result.verdict == "not_distinguished" and result.is_exact
    assert result.best["width"] == 5 and {type(each) for each in calls} == {int}
    assert result.best["a"] * result.best["b"] == pytest.approx(2.25, rel=0.15)
    assert (result.undetermined, result.together) == (("idle",), (("a", "b"),))
    assert "a and b only together" in result.reason and "approximate" in result.notes[0]
    assert len(calls) - 1 == result.spent <= 1500
    assert json.loads(json.dumps(result.to_dict()))["intervals"]["width"] == [5, 5]
    assert pickle.loads(pickle.dumps(result)) == result
    assert len(sd.plot.fit(result).figure.axes) == 4 + 6


def test_a_long_sum_is_one_tie_and_takes_in_no_bystander(rng):
    draws = rng.normal(size=(300, 7))
    draws[:, 3] = rng.normal(0, 0.1, 300) - draws[:, :3].sum(axis=1)
    assert estimation._ties(draws, np.arange(7)) == [[0, 1, 2, 3]]


def test_a_tone_that_no_parameter_makes_is_named(rng):
    result = fit(ar(rng) + 0.8 * np.sin(2 * np.pi * 0.3 * np.arange(300)), ar, BOUNDS, 600)
    band = result.findings[0].band
    assert result.verdict == "different" and band.low < 0.3 < band.high and not result.plausible
    assert "more power" in result.reason and "may mislead" in result.notes[0]


def test_what_only_the_test_sees_is_fitted_in_a_further_round(rng, monkeypatch):
    monkeypatch.setattr(statistics.Statistics, "of_columns", lambda _, x, __: 0 * x[:, 0, :1])
    measured, bounds = ar(rng, 0.6), {"memory": (-0.9, 0.9)}
    result = fit(measured, ar, bounds, 1100, alpha=0.03)
    assert result.verdict == "not_distinguished" and abs(result.best["memory"] - 0.6) < 0.15
    coarse = fit(measured, ar, bounds, 300)  # too few runs for that round
    assert coarse.verdict == "inconclusive" and "Raise the budget" in coarse.reason


def test_two_modes_are_told_and_the_best_is_in_one_of_them(rng):
    result = fit(4 + ar(rng), lambda rng, a: a * a + ar(rng), {"a": (-3, 3)}, 500, dynamics=False)
    assert abs(result.best["a"]) == pytest.approx(2, abs=0.15)
    assert "Separate ranges of a" in result.reason and not result.undetermined


def test_failures_are_counted_and_a_fit_at_a_bound_says_so(rng):
    def simulate(rng, gain):
        return ar(rng, gain=gain) if gain > 0.3 else 1 / 0

    result = fit(ar(rng, gain=1.05), simulate, {"gain": (0.1, 1)}, 250, dynamics=False)
    assert "at a bound of gain" in result.reason and "ZeroDivisionError" in result.notes[-1]


def test_a_simulator_may_fail_in_most_of_its_bounds(rng):
    def simulate(rng, gain):
        return ar(rng, gain=gain) if gain < 1.5 else np.full(300, np.nan)

    result = fit(ar(rng), simulate, {"gain": (0.1, 10)}, 600, dynamics=False)
    assert result.best["gain"] == pytest.approx(1, abs=0.2)
    with pytest.raises(sd.InputError, match="too few to go on"):
        fit(ar(rng), simulate, {"gain": (0.1, 6)}, 120, dynamics=False)


def test_a_simulator_without_noise_gives_an_estimate_and_no_false_verdict(rng):
    def ring(rng, turn, rate):
        return np.exp(-rate * np.arange(400)) * np.sin(turn * np.arange(400))

    measured = ring(rng, 0.1, 0.005) + rng.normal(0, 0.05, 400)
    result = fit(measured, ring, {"turn": (0.05, 0.15), "rate": (0.001, 0.02)}, 500)
    assert result.verdict == "inconclusive" and "no noise" in result.reason
    low, high = result.intervals["turn"]
    assert 0.098 < low < 0.1 < high < 0.102


@given(st.floats(1e-6, 1e9), st.floats(1e-3, 1e3), st.booleans(), st.booleans(), st.floats(0, 1))
def test_a_value_stays_within_its_bounds(low, width, is_log, is_whole, place):
    ends = (int(low) + 1, int(low + width) + 2) if is_whole else (low, low + width)
    bound = Bound.checked("a", (*ends, *["log"] * is_log, *["whole"] * is_whole))
    [value] = bound.values([place])
    assert ends[0] <= value <= ends[1] and isinstance(value, int) == is_whole
    assert Box({"a": bound}).sets(bound.places([[value]]))[0]["a"] == pytest.approx(value)


@example(2012, 2, 1, 8)
@given(st.integers(1000, 50_000), st.integers(1, 3), st.integers(1, 20), st.integers(1, 2000))
def test_the_budget_is_never_overdrawn(runs, twin, parameters, tested):
    own = Budget.shared_out(runs, 12, tested, twin, parameters, Settings.checked(True, 0.05, 0, 0))
    tests = (12 + (own.tested + 2) * twin) * (1 + bool(own.reserve))
    spent = 12 + (sum(own.rounds) + own.reserve) * twin + tests + own.predicted * twin
    # With too few for an exact rank, `compare` needs the tested runs again.
    again = own.tested * twin * (tested < 19) * (1 + bool(own.reserve))
    assert runs - twin < spent + again <= runs


@pytest.mark.parametrize(
    ("bounds", "budget", "message"),
    [
        (None, 500, "either a grid"),
        ({"gain": (2, 1)}, 500, "the first the lower"),
        ({"gain": (0, 1, "log")}, 500, "above 0"),
        ({"gain": (0.5, 3, "whole")}, 500, "must be whole"),
        ({"gain": [1, 2, 3]}, 500, "perhaps 'log'"),
        ({str(n): (0, 1) for n in range(21)}, 500, "up to 20"),
        (BOUNDS, 50, "at least 124"),
        (BOUNDS, 10**9, "limited"),
    ],
)
def test_bad_bounds_are_explained(bounds, budget, message, rng):
    with pytest.raises(sd.InputError, match=message):
        fit(ar(rng), ar, bounds, budget)
