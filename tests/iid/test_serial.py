"""The warning on rows that are not independent."""

import warnings

import numpy as np
import pytest
from scipy.stats import mannwhitneyu, norm

import samedyn as sd
from benchmarks import dependent_rows as study
from benchmarks import processes as p
from samedyn.iid import serial
from tests.rates import assert_at_least, assert_at_most, outcomes


def warnings_of(function, *data, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        function(*data, **options)
    return [each for each in caught if each.category is sd.DependentRowsWarning]


def test_it_is_the_rank_test_of_neighbours_against_shuffled_rows(rng, monkeypatch):
    x, fixed = p.ar(rng, 300, 0.3, 2), np.random.default_rng(0)
    near = np.linalg.norm(np.diff(x, axis=0), axis=1)
    far = [np.linalg.norm(fixed.permutation(x[1:]) - x[:-1], axis=1) for _ in range(4)]
    z = norm.isf(mannwhitneyu(near, np.ravel(far), alternative="less").pvalue)
    for factor, is_dependent in ((0.99, True), (1.01, False)):
        monkeypatch.setattr(serial, "_CRITICAL_Z", factor * z)
        assert serial.is_serially_dependent(x) == is_dependent


@pytest.mark.parametrize("name", study.INDEPENDENT)
def test_independent_rows_pass(name):
    assert_at_most(outcomes(lambda rng: study.is_flagged(f"60 {name}", rng), 500), 0.0005)


@pytest.mark.parametrize(("rows", "memory"), [(100, 0.9), (500, 0.5), (50_000, 0.5)])
def test_dependent_rows_do_not(rows, memory):
    flagged = outcomes(lambda rng: serial.is_serially_dependent(p.ar(rng, rows, memory)), 100)
    assert_at_least(flagged, 0.99)


@pytest.mark.parametrize(
    ("function", "advice", "is_one_enough"),
    [
        (sd.mmd_test, "samedyn.compare", True),
        (lambda x, y: sd.mmd_test(x, y, null="bound"), 'null="wild"', True),
        (sd.mmd2_variance, "samedyn.compare", True),
        (sd.hsic_test, 'null="shift"', False),
        (lambda x, y: sd.dhsic_test([x, y], n_resamples=19), "mixing_time", False),
    ],
)
def test_the_warning_names_what_to_use(function, advice, is_one_enough, rng):
    x, y = p.ar(rng, 200), p.ar(rng, 200)
    [warning] = warnings_of(function, x, y)
    assert advice in str(warning.message) and warning.filename == __file__
    assert len(warnings_of(function, rng.permutation(x), y)) == is_one_enough
    assert not warnings_of(function, rng.permutation(x), rng.permutation(y))


def test_what_allows_for_dependence_does_not_warn(rng):
    x, y = p.ar(rng, 3000), p.ar(rng, 3000)
    assert not warnings_of(sd.mmd_test, x[:300], y[:300], null="wild")
    assert not warnings_of(sd.hsic_test, x[:300], y[:300], null="shift")
    assert not warnings_of(sd.joint_independence_test, x, 1, n_resamples=19)
    assert not warnings_of(sd.compare, x, y, method="thinning", rng=0)


def test_thinning_warns_only_of_a_lag_that_is_too_short(rng):
    x, y = p.ar(rng, 3000), p.ar(rng, 3000)
    [warning] = warnings_of(sd.compare, x, y, lag=2, rng=0)
    assert "Raise the lag" in str(warning.message)
    assert not warnings_of(sd.compare, x, y, lag=40, rng=0)
