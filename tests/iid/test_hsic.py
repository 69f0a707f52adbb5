import numpy as np
import pytest

import samedyn as sd
from tests import naive
from tests.rates import assert_at_least, assert_at_most, outcomes

KERNELS = sd.kernels.Gaussian(1.0), sd.kernels.Gaussian(0.6)
LOOPS = naive.gaussian(1.0), naive.gaussian(0.6)


def dependent(rng, rows):
    x = rng.normal(size=(rows, 2))
    return x, x[:, :1] ** 2 + 0.5 * rng.normal(size=(rows, 1))


@pytest.mark.parametrize("estimator", ["biased", "unbiased"])
def test_hsic_equals_its_loop(estimator, rng):
    x, y = dependent(rng, 8)
    expected = getattr(naive, f"hsic_{estimator}")(*LOOPS, x, y)
    assert sd.hsic(x, y, kernel=KERNELS, estimator=estimator) == pytest.approx(expected)


def test_dhsic_equals_its_loop(rng):
    samples = list(rng.normal(size=(3, 5, 1)))
    expected = naive.dhsic(LOOPS[0], samples)
    assert sd.dhsic(samples, kernel=KERNELS[0]) == pytest.approx(expected)
    assert sd.dhsic_test(samples, kernel=KERNELS[0]).statistic == pytest.approx(expected)


@pytest.mark.parametrize("rows", [40, 900])
def test_coco_values_are_reached_by_their_functions_and_sum_to_hsic(rows, rng):
    x, y = dependent(rng, rows)
    result, hsic = sd.coco(x, y), sd.hsic(x, y)
    assert (result.values**2).sum() == pytest.approx(hsic, rel=1e-5)
    assert sd.hsic_test(x, y, null="gamma").statistic == pytest.approx(hsic, rel=1e-5)
    for index in (0, 1):
        f, g = result.functions(index)
        assert np.cov(f(x), g(y), bias=True)[0, 1] == pytest.approx(result.values[index], rel=1e-3)
        assert f.weights @ f(x) == pytest.approx(1, rel=1e-3)


def test_coco_equals_its_textbook_form(rng):
    x, y = dependent(rng, 12)
    np.testing.assert_allclose(
        sd.coco(x, y, kernel=KERNELS).values[:4], naive.coco_values(*LOOPS, x, y)[:4]
    )


def test_the_witness_of_dependence_reaches_the_root_of_hsic(rng):
    x, y = dependent(rng, 30)
    witness = sd.hsic_witness(x, y)
    apart = witness(np.repeat(x, 30, axis=0), np.tile(y, (30, 1)))
    assert witness(x, y).mean() - apart.mean() == pytest.approx(np.sqrt(sd.hsic(x, y)))


@pytest.mark.parametrize("null", ["permutation", "gamma", "spectral", "shift"])
def test_each_null_holds_its_level_and_finds_dependence(null, rng):
    def rejects(rng):
        x, y = rng.normal(size=(80, 2)), rng.exponential(size=80)
        return sd.hsic_test(x, y, null=null, n_resamples=99, rng=rng).pvalue <= 0.05

    alarms = outcomes(rejects, 300)
    assert_at_most(alarms, 0.055)
    assert_at_least(alarms, 0.04)
    assert sd.hsic_test(*dependent(rng, 400), null=null, rng=rng).pvalue < 0.01
    assert sd.hsic_test(np.ones(80), rng.normal(size=80), null=null).pvalue == 1


@pytest.mark.filterwarnings("ignore::samedyn.DependentRowsWarning")
def test_shifts_are_valid_for_time_series_where_permutations_are_not():
    def rejects(rng):
        x, y = sd.systems.Autoregressive(0.9).simulate(400, runs=2, rng=rng)
        tests = (
            sd.hsic_test(x, y, null=n, n_resamples=99, rng=rng) for n in ("shift", "permutation")
        )
        return [test.pvalue <= 0.05 for test in tests]

    shift, permutation = np.transpose(outcomes(rejects, 100))
    assert_at_most(shift, 0.05)
    assert permutation.mean() > 0.5


def test_dhsic_sees_what_no_pair_shows(rng):
    a, b = rng.choice([-1.0, 1.0], (2, 100))
    assert sd.dhsic_test([a, b, a * b], n_resamples=199, rng=0).pvalue < 0.01

    def rejects(rng):
        return sd.dhsic_test(list(rng.normal(size=(3, 30))), n_resamples=39, rng=rng).pvalue <= 0.05

    assert_at_most(outcomes(rejects, 200), 0.05)
