import numpy as np
import pytest

import samedyn as sd
from benchmarks import processes
from samedyn import systems
from tests import naive
from tests.rates import assert_at_least, assert_at_most, outcomes


def test_the_curve_is_hsic_across_the_runs():
    runs = systems.Autoregressive(0.8).simulate(4, runs=60, rng=0)
    found = sd.mixing_time(runs, max_lag=3, rng=0)
    loop = naive.gaussian(naive.median_bandwidth(runs.reshape(-1, 1)))
    expected = [naive.hsic_biased(loop, loop, runs[:, 0], runs[:, lag]) for lag in (1, 2, 3)]
    # Landmarks approximate the kernel, so agreement is measured against the threshold.
    np.testing.assert_allclose(found.hsic, expected, atol=0.05 * found.threshold)


@pytest.mark.parametrize("rule", ["first", "sustained"])
def test_the_papers_linear_system_mixes_near_lag_75(rule):
    def lag(rng):
        return sd.mixing_time(
            systems.Linear().simulate(400, runs=250, rng=rng), rule=rule, rng=rng
        ).lag

    assert 55 <= np.median(outcomes(lag, 7)) <= 95


@pytest.mark.parametrize("system", [systems.BetaMap(), systems.LogisticMap(), systems.GaussMap()])
@pytest.mark.parametrize(("rows", "runs"), [(100, 250), (3000, 1)])
def test_the_maps_mix_by_lag_ten(system, rows, runs):
    lags = outcomes(
        lambda rng: sd.mixing_time(system.simulate(rows, runs=runs, rng=rng), rng=rng).lag, 5
    )
    assert_at_least([lag is not None and lag <= 10 for lag in lags], 0.95)


@pytest.mark.parametrize("step", [np.pi / 10, np.e / 10, 0.1])
@pytest.mark.parametrize(("rows", "runs"), [(100, 100), (3000, 1)])
def test_the_circle_never_mixes(step, rows, runs):
    assert sd.mixing_time(systems.Circle(step).simulate(rows, runs=runs, rng=0), rng=0).lag is None


def test_a_zero_crossing_fools_only_the_first_rule(rng):
    runs = [processes.resonator(rng, 400) for _ in range(250)]
    assert sd.mixing_time(runs, rule="first", rng=0).lag < 20
    assert sd.mixing_time(runs, rng=0).lag > 50
    assert sd.mixing_time(processes.resonator(rng, 30_000), rng=0).lag > 50


def test_one_long_run_gives_a_lag_and_a_random_walk_none(rng):
    found = sd.mixing_time(sd.Recording(processes.ar(rng, 50_000), step=0.01), rng=0)
    assert 15 <= found.lag <= 40
    assert f"({found.lag / 100:g} s)" in found.reason
    assert sd.mixing_time(processes.random_walk(rng, 5000), rng=0).lag is None


def test_windows_see_dependence_that_single_rows_hide(rng):
    signs = rng.choice([-1.0, 1.0], (400, 12))
    for row in range(4, 12):
        signs[:, row] = signs[:, row - 3] * signs[:, row - 4]
    assert sd.mixing_time(signs[:, :, None], max_lag=6, rng=0).lag == 1
    assert sd.mixing_time(signs[:, :, None], max_lag=6, window=2, rng=0).lag != 1


def test_kept_rows_are_jointly_independent_only_at_a_long_lag():
    def rejects(rng, lag=40):
        runs = systems.Autoregressive(0.8).simulate(130, runs=40, rng=rng)
        return sd.joint_independence_test(runs, lag, n_resamples=39, rng=rng).pvalue <= 0.05

    assert_at_most(outcomes(rejects, 60), 0.05)
    assert rejects(np.random.default_rng(0), lag=1)


def test_definition_nine_holds_only_at_a_long_lag(rng):
    runs, draws = (
        systems.Autoregressive(0.9).simulate(1600, runs=80, rng=rng),
        rng.normal(size=3000),
    )
    assert sd.approximate_independence(runs, draws, 50, count=30, rng=0).holds
    assert not sd.approximate_independence(runs, draws, 2, count=30, rng=0).holds
