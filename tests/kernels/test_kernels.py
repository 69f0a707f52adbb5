from math import cos, dist, exp, pi, sin, sqrt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.integrate import trapezoid
from scipy.interpolate import BSpline
from scipy.spatial.transform import Rotation
from sklearn.gaussian_process.kernels import Matern

import samedyn as sd
from samedyn import kernels as K
from tests import naive

CUBIC = BSpline.basis_element(range(-2, 3), extrapolate=False)
FORMULAS = [
    (K.Gaussian(2), naive.gaussian(2)),
    (K.Laplace(2), lambda a, b: exp(-dist(a, b) / 2)),
    *[
        (K.Matern(2, nu), lambda a, b, nu=nu: Matern(2, nu=nu)([a], [b]).item())
        for nu in (1.5, 2.5, 0.8)
    ],
    (K.InverseMultiquadric(2), lambda a, b: 1 / sqrt(1 + dist(a, b) ** 2 / 4)),
    (K.BSpline(0.3), lambda a, b: np.prod(np.nan_to_num(CUBIC((a - b) / 0.3)) * 1.5)),
    (K.Sinc(2), lambda a, b: np.prod([sin(t) / t for t in (a - b) / 2])),
    (K.Linear(), np.dot),
    (K.Polynomial(3, 2), lambda a, b: (a @ b + 2) ** 3),
    (K.Periodic(2, 3), lambda a, b: exp(sum(cos(2 * pi * t / 3) - 1 for t in a - b) / 4)),
    (K.Histogram(2), lambda a, b: exp(-sum(np.sqrt(a + b) - np.sqrt(a / 2) - np.sqrt(b / 2)) / 2)),
    (K.Gaussian(1) + K.Linear(), lambda a, b: naive.gaussian(1)(a, b) + a @ b),
    (
        K.TensorProduct([K.Laplace(1), K.Linear()]),
        lambda a, b: exp(-abs(a[0] - b[0])) * a[1] * b[1],
    ),
]
STATIONARY = [
    K.Gaussian(0.7),
    K.Laplace(0.7),
    K.Matern(0.7),
    K.InverseMultiquadric(0.7, 1.5),
    K.Sinc(0.7),
    K.BSpline(0.7),
]


@pytest.mark.parametrize(("kernel", "formula"), FORMULAS)
def test_equals_its_formula(kernel, formula, rng):
    x, y = rng.random((5, 2)), rng.random((4, 2))
    np.testing.assert_allclose(kernel(x, y), naive.matrix(formula, x, y), atol=1e-12)


@given(arrays(float, (8, 2), elements=st.floats(0, 10)))
def test_every_kernel_is_positive_definite(rows):
    for kernel, _ in FORMULAS:
        gram = kernel(rows)
        assert np.linalg.eigvalsh(gram)[0] >= -1e-7 * max(1, gram.max())


@pytest.mark.parametrize("kernel", STATIONARY)
def test_spectrum_and_its_draws_transform_back_to_the_kernel(kernel, rng):
    omega = np.linspace(-400, 400, 800_001)
    at = kernel([0.0], [0.5]).item()
    assert trapezoid(kernel.spectrum(omega) * np.cos(0.5 * omega), omega) == pytest.approx(
        at, abs=2e-3
    )
    gap = np.array([0.3, -0.4])
    draws = np.cos(kernel.frequencies(200_000, 2, rng) @ gap)
    assert draws.mean() == pytest.approx(kernel([[0, 0]], [gap]).item(), abs=0.01)


def test_periodic_spectrum_is_a_fourier_series():
    kernel, orders = K.Periodic(0.8), np.arange(-30, 31)
    assert kernel.spectrum(orders) @ np.cos(orders) == pytest.approx(kernel([0.0], [1.0]).item())


def test_rotation_kernel_depends_on_the_angle_between():
    first, second = Rotation.random(2, random_state=0)
    value = K.Rotation(1)([first.as_matrix()], [second.as_matrix()]).item()
    assert value == pytest.approx(exp(2 * cos((first.inv() * second).magnitude()) - 2))
    with pytest.raises(sd.InputError, match="orthogonal"):
        K.Rotation()(np.ones((3, 9)))


@pytest.mark.parametrize("shape", [(20, 1), (21, 3), (22, 9)])
def test_median_heuristic_leaves_out_ties(shape, rng):
    rows = rng.normal(size=shape)
    rows[:16] = rows[0]
    assert K.Gaussian().fit(rows + 1e6).bandwidth == pytest.approx(naive.median_bandwidth(rows))


@given(arrays(int, st.tuples(st.integers(1, 30), st.just(1)), elements=st.integers(-50, 50)))
def test_median_heuristic_of_one_column_equals_its_loop(counts):
    rows = np.vstack([counts, [[51]]]) / 7
    assert K.Gaussian().fit(rows).bandwidth == pytest.approx(naive.median_bandwidth(rows))


def test_median_heuristic_survives_constants_and_rare_values():
    rows = np.zeros((50_000, 1))
    assert K.Gaussian().fit(rows).bandwidth == 1
    rows[7] = 3
    assert K.Gaussian().fit(rows).bandwidth == pytest.approx(3 / sqrt(2))


def test_says_whether_it_is_characteristic():
    assert K.BSpline().characteristic and (K.Sinc() + K.Laplace()).characteristic
    assert K.TensorProduct([K.Gaussian(), K.Laplace()]).characteristic
    assert K.Sinc().characteristic is K.Polynomial().characteristic is False
    assert K.TensorProduct([K.Gaussian(), K.Custom(np.dot, True)]).characteristic is None


def test_a_users_function_is_checked(rng):
    x, y = rng.normal(size=(2, 30, 2))
    assert sd.mmd2(x, y, kernel=lambda a, b: a @ b.T) == pytest.approx(
        sd.mmd2(x, y, kernel=K.Linear())
    )
    with pytest.raises(sd.InputError, match="positive definite"):
        sd.mmd2(x, y, kernel=lambda a, b: -a @ b.T)
    with pytest.raises(sd.InputError, match="shape"):
        sd.mmd2(x, y, kernel=lambda a, b: 1.0)


@pytest.mark.parametrize("name", ["Gaussian", "Laplace", "Matern", "Sinc", "BSpline", "Periodic"])
@pytest.mark.parametrize("bandwidth", [1e-200, 1e-150, 1e-30, 1e150, 1e200])
def test_an_extreme_bandwidth_works_or_is_refused(name, bandwidth, rng):
    x, y = rng.normal(size=(2, 30, 2))
    try:
        kernel = getattr(sd.kernels, name)(bandwidth)
    except sd.InputError as error:
        assert "rescale" in str(error) and bandwidth in (1e-200, 1e200)
    else:
        expected = 2 / 30 if bandwidth < 1 else 0
        assert sd.mmd2(x, y, kernel=kernel, estimator="biased") == pytest.approx(expected, abs=1e-9)
