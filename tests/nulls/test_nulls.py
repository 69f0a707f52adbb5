"""Each null distribution against a slow formula or a simulation of what it stands for."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from benchmarks import processes
from samedyn.noise.effective_size import effective_sample_size
from samedyn.noise.extremes import chance_of_episodes
from samedyn.noise.model import SHARES, Noise
from samedyn.noise.student import tail_neg_log_p, two_tailed_quantile, two_tails
from samedyn.nulls.calibration import neg_log_p, pvalue_of
from samedyn.nulls.evidence import Evidence, weighted_bonferroni
from samedyn.nulls.gap import gap_pvalues
from samedyn.nulls.permutation import Design
from samedyn.nulls.rotation import Rotations, Statistics
from samedyn.summary.row_sample import RowSample
from tests import naive
from tests.rates import assert_at_least, assert_at_most


def fast_pvalue(effect, noise, rng, inflation=1.0):
    model = Noise(np.array([len(noise)]), np.full((1, SHARES, len(noise)), inflation))
    statistics = Statistics(effect[None], noise[None], model)
    return pvalue_of(Rotations(19_999, rng).neg_log_ps(statistics)[0])


@pytest.mark.parametrize(("cosines", "coordinates"), [(4, 9), (12, 3), (30, 5)])
def test_the_fast_rotation_test_equals_the_plain_one(cosines, coordinates, rng):
    noise = rng.normal(size=(cosines, coordinates)) * np.geomspace(1, 0.2, coordinates)
    effect = 1.4 * np.sqrt((noise**2).mean(axis=0))
    plain = naive.rotation_pvalue(effect, noise, 4000, rng)
    assert 0.01 < plain < 0.5
    assert fast_pvalue(effect, noise, rng) == pytest.approx(plain, abs=4 * np.sqrt(plain / 3000))


@pytest.mark.parametrize("inflation", [1, 4])
def test_in_one_coordinate_it_is_students_test(inflation, rng):
    noise = rng.normal(size=(8, 1))
    effect = 2.3 * np.sqrt(inflation * (noise**2).mean(axis=0))
    assert fast_pvalue(effect, noise, rng, inflation) == pytest.approx(
        2 * stats.t.sf(2.3, 8), rel=0.12
    )


@pytest.mark.parametrize("freedom", [1, 3, 12, 64])
def test_students_tails(freedom):
    t = np.array([0.1, 1, 3, 10, 40])
    np.testing.assert_allclose(two_tails(t, freedom), 2 * stats.t.sf(t, freedom), rtol=5e-3)
    np.testing.assert_allclose(
        tail_neg_log_p(t, freedom), -np.log(2 * stats.t.sf(t, freedom)), rtol=5e-3, atol=1e-3
    )
    assert two_tailed_quantile(0.01, freedom) == pytest.approx(stats.t.isf(0.005, freedom), 5e-3)


def test_the_statistic_of_whole_runs_is_welchs(rng):
    means, design = rng.normal(size=(9, 3)), Design(4, 5)
    labels = design.labels(999, rng)
    assert len(labels) == 126
    np.testing.assert_allclose(
        design.studentised((means - means.mean(axis=0))[None], labels)[0],
        [naive.studentised(means[own], means[~own]) for own in labels],
    )


@pytest.mark.parametrize("rows", [400, 100])
def test_a_gap_is_judged_as_under_the_slowest_process_allowed(rows, rng):
    def sample(length):
        values = processes.ar(rng, length, 1 - 1 / 400, channels=4000)
        return RowSample(values[:, None], np.zeros(length, int), np.arange(length))

    for pvalues in gap_pvalues([sample(400), sample(rows)], [400, rows]):
        for level in (0.05, 0.005):
            assert_at_most(pvalues <= level, 1.2 * level)
        assert_at_least(pvalues <= 0.05, 0.025 if rows == 400 else 0.005)


def test_episodes_on_one_side_only_are_no_likelier_than_stated(rng):
    for rate in (0.5, 2, 4):
        a, b = rng.poisson(rate, (2, 200_000))
        seen = np.mean((np.maximum(a, b) >= 4) & (np.minimum(a, b) == 0))
        assert seen <= 1.03 * chance_of_episodes(4, 1000, 1000)
    assert chance_of_episodes(4, 1000, 1000) < 0.05 < chance_of_episodes(4, 4000, 1000)


def test_a_channel_must_stand_out_among_those_that_were_looked_at():
    pvalues, among = np.array([0.01, 0.2, 0.5, 1e-9]), np.array([True, True, True, False])
    found = Evidence.of_channels(pvalues, among, 0.5)
    assert (found.pvalue, found.weight) == pytest.approx((0.03, 0.5))
    assert found.channels == pytest.approx([0.03, 0.6, 1, 1])
    assert Evidence.of_channels(pvalues, np.zeros(4, bool), 0.5).weight == 0


def test_each_source_is_judged_at_its_share_of_alpha():
    sources = [Evidence(0.03, np.array([0.03, 0.6]), 3), Evidence(0.02, np.array([0.9, 0.02]), 1)]
    found = weighted_bonferroni(sources, 0, 2)
    assert [found.pvalue, *found.channels] == pytest.approx([0.04, 0.04, 0.08])


def test_sources_of_evidence_spend_alpha_once(rng):
    def alarm(pvalues):
        sources = [Evidence(p, np.array([p]), w) for p, w in zip(pvalues, (1, 0.5, 8), strict=True)]
        return weighted_bonferroni(sources, 1e-4, 1).pvalue <= 0.05

    alarms = [alarm(each) for each in rng.random((20_000, 3))]
    assert_at_most(alarms, 0.05)
    assert_at_least(alarms, 0.048)


@given(arrays(float, 60, elements=st.integers(0, 1000)), st.permutations(range(60)))
def test_no_draw_is_treated_unlike_the_observed_one(statistics, order):
    np.testing.assert_allclose(neg_log_p(statistics)[order], neg_log_p(statistics[order]))


def test_the_effective_sample_size_is_the_textbook_one(rng):
    values = processes.ar(rng, 3000, channels=200)
    effective_size = effective_sample_size(values, values.var(axis=0), 3000)
    assert np.median(effective_size) == pytest.approx(3000 * 0.1 / 1.9, rel=0.08)
