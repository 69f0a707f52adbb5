import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

import samedyn as sd
from samedyn.iid.curves import Pearson
from samedyn.iid.resampling import random_labels
from tests import naive
from tests.rates import assert_at_least, assert_at_most, outcomes

KERNEL, LOOP = sd.kernels.Gaussian(1.3), naive.gaussian(1.3)
NULLS = ["permutation", "bootstrap", "spectral", "pearson", "gamma", "wild"]
samples = arrays(float, (6, 2), elements=st.floats(-5, 5))


@pytest.fixture
def pair(rng):
    return rng.normal(size=(16, 2)), rng.normal(0.5, 1, (16, 2))


@pytest.mark.parametrize("estimator", ["biased", "unbiased", "u-statistic", "linear"])
def test_estimators_equal_their_loops(estimator, pair):
    loop = getattr(naive, f"mmd2_{estimator.replace('-', '_')}")
    assert sd.mmd2(*pair, kernel=KERNEL, estimator=estimator) == pytest.approx(loop(LOOP, *pair))


def test_block_estimator_variance_and_witness_equal_their_loops(pair):
    assert sd.mmd2(*pair, kernel=KERNEL, estimator="block") == pytest.approx(
        naive.mmd2_block(LOOP, *pair, 4)
    )
    assert sd.mmd2_variance(*pair, kernel=KERNEL) == pytest.approx(naive.mmd2_variance(LOOP, *pair))
    assert sd.witness(*pair, kernel=KERNEL)([1, 2]) == pytest.approx(
        naive.witness(LOOP, *pair, [1, 2])
    )


@pytest.mark.parametrize("estimator", ["biased", "unbiased"])
def test_unequal_sizes_with_the_median_heuristic(estimator, pair):
    x, y = pair[0][:7], pair[1]
    expected = getattr(naive, f"mmd2_{estimator}")(
        naive.gaussian(naive.median_bandwidth([*x, *y])), x, y
    )
    assert sd.mmd2(x, y, estimator=estimator) == pytest.approx(expected)
    assert sd.mmd_test(x, y, estimator=estimator).statistic == pytest.approx(expected)
    with pytest.raises(sd.InputError, match="pairs rows"):
        sd.mmd2(x, y, estimator="linear")


@pytest.mark.parametrize("sizes", [(200, 200), (120, 300)])
def test_variance_matches_the_scatter_of_the_estimate(sizes):
    def trial(rng):
        x, y = rng.normal(size=sizes[0]), rng.normal(1, 1, sizes[1])
        return sd.mmd2(x, y, kernel=KERNEL), sd.mmd2_variance(x, y, kernel=KERNEL)

    estimates, variances = np.transpose(outcomes(trial, 300))
    assert variances.mean() == pytest.approx(estimates.var(), rel=0.25)


def test_fourier_form_is_the_biased_estimate(pair):
    fourier = sd.mmd2_fourier(*pair, kernel=KERNEL, n_frequencies=50_000, rng=0)
    assert fourier == pytest.approx(naive.mmd2_biased(LOOP, *pair), rel=0.03)


@given(samples, samples, samples)
def test_the_biased_mmd_is_a_metric(x, y, z):
    def distance(a, b):
        return np.sqrt(sd.mmd2(a, b, kernel=KERNEL, estimator="biased"))

    assert distance(x, x) < 1e-7
    assert distance(x, y) == pytest.approx(distance(y + 1e4, x + 1e4), abs=1e-6)
    assert distance(x, z) <= distance(x, y) + distance(y, z) + 1e-7


@pytest.mark.parametrize("null", NULLS)
def test_each_null_holds_its_level_and_finds_a_shift(null):
    def rejects(rng, shift=0):
        x, y = rng.normal(size=(60, 2)), rng.normal(shift, 1, (90, 2))
        result = sd.mmd_test(x, y, null=null, n_resamples=199, rng=rng)
        assert (result.pvalue <= 0.05) == (result.statistic > result.threshold)
        return result.pvalue <= 0.05

    alarms = outcomes(rejects, 300)
    assert_at_most(alarms, 0.055)
    assert_at_least(alarms, 0.04)
    assert all(outcomes(lambda rng: rejects(rng, 1.0), 5))


@pytest.mark.parametrize("estimator", ["biased", "unbiased"])
def test_bounds_are_conservative_but_can_reject(estimator):
    def pvalue(rng, shift=0):
        x, y = rng.normal(size=(2, 300))
        return sd.mmd_test(x, y + shift, null="bound", estimator=estimator).pvalue

    assert min(outcomes(pvalue, 30)) > 0.3
    assert pvalue(np.random.default_rng(0), 4) < 0.01


@pytest.mark.filterwarnings("ignore::samedyn.DependentRowsWarning")
def test_wild_bootstrap_allows_for_dependence_that_fools_permutation():
    def rejects(rng):
        x, y = sd.systems.Autoregressive(0.7).simulate(400, runs=2, rng=rng)
        tests = (
            sd.mmd_test(x, y, null=n, n_resamples=199, rng=rng) for n in ("wild", "permutation")
        )
        return [test.pvalue <= 0.05 for test in tests]

    wild, permutation = np.transpose(outcomes(rejects, 80))
    assert_at_most(wild, 0.1)
    assert permutation.mean() > 0.3


@pytest.mark.parametrize("null", [*NULLS, "bound"])
@pytest.mark.parametrize("rows", [10, 400])
def test_identical_constants_give_one(null, rows):
    assert sd.mmd_test(np.full(rows, 3.0), np.full(rows, 3.0), null=null).pvalue == 1


@pytest.mark.parametrize("weights", [[1.0], [1, 0.5, 0.25, 0.1], [1, *[0.1] * 200]])
def test_pearson_curve_has_the_four_moments(weights):
    weights = np.array(weights)
    values = (
        Pearson(weights).isf((np.arange(2_000_000) + 0.5) / 2_000_000) if len(weights) > 9 else None
    )
    curve = Pearson(weights)
    mean, variance, skew, excess = (
        curve.law.stats("mvsk")
        if values is None
        else (
            values.mean(),
            values.var() / curve.deviation**2,
            stats.skew(values),
            stats.kurtosis(values),
        )
    )
    unit = weights / curve.deviation
    assert (mean, variance) == pytest.approx((0, 1), abs=0.01)
    assert (skew, excess) == pytest.approx((8 * (unit**3).sum(), 48 * (unit**4).sum()), rel=0.05)


def test_fast_labels_are_uniform(rng):
    labels = random_labels(4000, 150, 451, rng)
    assert (labels.sum(axis=1) == 150).all()
    share = 150 / 601
    assert labels.mean(axis=0).std() == pytest.approx(np.sqrt(share * (1 - share) / 4000), rel=0.12)


def test_warns_of_a_blind_kernel_and_refuses_what_cannot_work(pair):
    with pytest.warns(sd.NotCharacteristicWarning):
        sd.mmd_test(*pair, kernel=sd.kernels.Linear())
    with pytest.raises(sd.InputError, match="never reject"):
        sd.mmd_test(*pair, n_resamples=9)
    with pytest.raises(sd.InputError, match="row 1, column 1 is missing"):
        sd.mmd2([1, np.nan], [1, 2])
    with pytest.raises(sd.InputError, match="limit"):
        sd.mmd2(np.arange(2e6), np.arange(2e6))
