import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.stats import kstest

import samedyn as sd
from samedyn import systems


def test_linear_runs_start_and_stay_at_the_stationary_covariance():
    system = systems.Linear()
    z = system.stationary_covariance
    np.testing.assert_allclose(system.matrix @ z @ system.matrix.T + system.covariance, z)
    runs = system.simulate(50, runs=20_000, rng=0)
    for row in (0, -1):
        np.testing.assert_allclose(np.cov(runs[:, row].T), z, rtol=0.05)


@pytest.mark.parametrize("runs", [1, 20])
def test_lorenz_follows_its_equations(runs):
    path = systems.Lorenz(sigma=6).simulate(4, runs=runs, rng=0)[0]

    def slope(_, s):
        return 6 * (s[1] - s[0]), s[0] * (28 - s[2]) - s[1], s[0] * s[1] - 8 / 3 * s[2]

    np.testing.assert_allclose(
        solve_ivp(slope, (0, 0.3), path[0], rtol=1e-10).y[:, -1], path[3], atol=0.01
    )


@pytest.mark.parametrize(
    ("system", "cdf"),
    [
        (systems.LogisticMap(), lambda x: 2 / np.pi * np.arcsin(np.sqrt(x))),
        (systems.GaussMap(), lambda x: np.log2(1 + x)),
        (systems.BetaMap(2.0), lambda x: x),  # plain floating point reaches 0 in 53 steps
    ],
)
def test_maps_keep_their_stationary_density(system, cdf):
    assert kstest(system.simulate(300, runs=3000, rng=0)[:, -1, 0], cdf).pvalue > 0.001


def test_observation_and_noise_are_seeded():
    def seen():
        return systems.Circle().simulate(5000, observe=lambda s: (s**2).sum(-1), noise=0.1, rng=3)

    np.testing.assert_array_equal(seen(), seen())
    assert (seen().mean(), seen().std()) == pytest.approx((1, 0.1), abs=0.01)


def test_an_unstable_system_is_refused():
    with pytest.raises(sd.InputError, match="unit circle"):
        systems.Linear(1.1, 1.0)
