"""Each family's statistics against their textbook formulas."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import solve_toeplitz
from scipy.signal import lfilter

import samedyn as sd
from benchmarks import processes
from samedyn.engine.blocks import sweep
from samedyn.features.observation import FeatureConfiguration
from samedyn.features.two_samples import statistics_of
from samedyn.nulls.gap import separation_pvalues
from samedyn.regression.peers import fit_peers
from samedyn.regression.prewhitening import ORDER, fit_filters
from samedyn.summary.estimators import correlation_of
from samedyn.summary.row_sample import RowSample


def observed(values, name, dynamics=False):
    run, rng = sd.Recording(values), np.random.default_rng(0)
    [summary] = FeatureConfiguration(dynamics).observe({"A": [run]}, True, rng).summaries
    family = summary.reference.reducers[name]
    return family, family.estimates(summary.run_means(name))[0], summary


def test_residuals_are_those_of_least_squares(rng):
    z = processes.thermocouples(rng, 600, 4)
    z -= z.mean(axis=0)
    others = z[:, [0, 1, 3]]
    expected = z[:, 2] - others @ np.linalg.lstsq(others, z[:, 2], rcond=None)[0]
    np.testing.assert_allclose(z @ fit_peers(z.T)[:, 2], expected, atol=2e-3)


def test_a_channel_is_never_regressed_on_more_terms_than_the_rows_bear(rng):
    assert np.count_nonzero(fit_peers(processes.white(rng, 50, 40).T), axis=0).max() == 5


def test_the_filters_solve_the_yule_walker_equations(rng):
    x = processes.ar(rng, 3000, 0.7)[:, 0]
    covariance = np.correlate(x, x, "full")[len(x) - 1 :][: ORDER + 1]
    [taps] = fit_filters(x[None])
    expected = solve_toeplitz(covariance[:-1], covariance[1:])
    np.testing.assert_allclose(-taps[1:] / taps[0], expected, atol=3e-3)
    assert lfilter(taps, 1, x).std() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("channels", [3, 90])
def test_correlations_and_couplings_are_pearsons(channels, rng):
    values = processes.driven(rng, 1500, 0.6, 3, channels)
    family, estimates, _ = observed(values, "relations", dynamics=True)
    assert [channels - 1, 0, 3] in family.white.tolist()
    z = family.standardise(values.T)
    white = np.array([lfilter(taps, 1, own) for taps, own in zip(family.filters, z, strict=True)])
    rows = np.arange(family.history, len(values))
    expected = [
        np.corrcoef(series[a, rows], series[b, rows - lag])[0, 1]
        for series, pairs in ((z, family.plain[::7]), (white, family.white[::-3]))
        for a, b, lag in pairs
    ]
    plain, coupled = np.split(estimates, [len(family.plain)])
    found = list(map(correlation_of, [*plain[::7], *coupled[::-3]]))
    np.testing.assert_allclose(found, expected, atol=0.01)


def test_neighbours_average_over_their_columns(rng):
    values = processes.advected(rng, 2000, 12, drift=0.1)
    family, estimates, _ = observed(values, "neighbours", dynamics=[2])
    z, count = family.standardise(values.T), len(family.windows)
    start, stop = family.windows[2]
    assert estimates[2] == pytest.approx(z[start:stop, 2:].mean(), abs=1e-4)
    assert np.exp(estimates[count + 2]) == pytest.approx(z[start:stop, 2:].std(), abs=1e-4)
    found = correlation_of(estimates[2 * count + family.shifts.index((1, 2))])
    assert found == pytest.approx(
        np.corrcoef(z[1:, 2:].ravel(), z[:-1, :-2].ravel())[0, 1], abs=3e-3
    )


def test_the_noise_of_a_correlation_is_bartletts(rng):
    _, _, summary = observed(processes.ar(rng, 8000, 0.5, 12), "relations")
    [own] = statistics_of([summary], "relations")
    assert 8000 * (own.noise**2).mean() / 0.98**2 == pytest.approx(1.25 / 0.75, rel=0.1)


VALUES = processes.thermocouples(np.random.default_rng(0), 900)
FITTED = observed(VALUES, "relations", dynamics=True)[2].reference.reducers


@pytest.mark.parametrize("name", ["relations", "residuals", "neighbours"])
@given(blocks=st.integers(1, 900), gap=st.integers(1, 899))
def test_sums_do_not_depend_on_blocks_and_never_cross_a_gap(name, blocks, gap):
    def total(runs, count):
        [sums] = sweep(runs, [FITTED[name]], [count] * len(runs))
        return np.append(sums.values.sum(axis=0, dtype=float), sums.rows)

    parts = [sd.Recording(own) for own in np.split(VALUES, [gap])]
    whole = sd.Recording(VALUES, breaks=[gap])
    np.testing.assert_allclose(total([whole], blocks), total(parts, 1), atol=0.02)


def test_separation_is_one_ordering_of_all():
    x, y = (
        RowSample(np.c_[own, np.arange(50.0)][:, None], np.zeros(50, int), np.arange(50))
        for own in np.arange(100.0).reshape(2, 50)
    )
    np.testing.assert_allclose(
        separation_pvalues([x, y], np.array([[10, 10], [6, 6]])), [2 / 56, 1]
    )
