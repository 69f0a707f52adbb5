import numpy as np
import pytest
from scipy.spatial.distance import cdist

import samedyn as sd
from samedyn.embedding.embedding import fit_embedding
from samedyn.embedding.features import Nystrom
from samedyn.engine.blocks import sweep
from samedyn.engine.extremes import PEAK, Extremes
from samedyn.engine.gram import Gram, centred
from samedyn.engine.pairs import kernel_product, quadratic_forms
from samedyn.engine.tiles import Tiles
from samedyn.summary.coefficients import cosines
from tests import naive

KERNEL = sd.kernels.Gaussian(1.5)


def plain(x, y):
    return np.exp(-cdist(x, y, "sqeuclidean") / (2 * 1.5**2))


@pytest.mark.parametrize("tails", [30, 1])
def test_float32_tiles_agree_with_the_plain_matrix_far_from_the_origin(tails, rng):
    points, weights = 1e6 + rng.standard_t(tails, (4700, 3)), rng.random((4700, 2))
    expected = plain(points, points) @ weights
    np.testing.assert_allclose(kernel_product(KERNEL, points, points, weights), expected, rtol=1e-4)
    np.testing.assert_allclose(
        quadratic_forms(KERNEL, points, weights), (weights * expected).sum(0), rtol=1e-6
    )


@pytest.mark.parametrize(("columns", "is_factored"), [(2, True), (30, False)])
def test_gram_is_accurate_in_either_form(columns, is_factored, rng):
    points = rng.normal(size=(1800, columns))
    gram, expected = Gram(KERNEL, points), centred(plain(points, points))
    weights = rng.normal(size=(3, 1800)).astype(np.float32)
    assert (gram.factor is not None) == is_factored
    np.testing.assert_allclose(
        gram.quadratic(weights), np.diag(weights @ expected @ weights.T), rtol=1e-4
    )
    np.testing.assert_allclose(gram.diagonal, np.diag(expected), atol=1e-3)


@pytest.mark.parametrize(("rows", "blocks"), [(1000, 7), (150_000, 100)])
def test_block_sums_stack_delays_across_chunks_but_not_across_gaps(rows, blocks, rng):
    values, delays = rng.normal(size=(rows, 2)), (0, 3)
    kept = np.setdiff1d(np.arange(3, rows), [400, 401, 402])
    stacked = np.stack([values[kept], values[kept - 3]], axis=1)
    embedding = fit_embedding(
        stacked[:500], "ab", delays, kernel=KERNEL, standardize=False, landmarks=5
    )
    run = sd.Recording(values, breaks=[400])
    found, extremes = sweep([run], [Nystrom(embedding), Extremes()], [blocks])
    expected = plain((stacked - embedding.centre).reshape(-1, 4), embedding.landmarks)
    firsts = np.searchsorted(kept, found.starts)
    assert found.rows == len(kept)
    np.testing.assert_allclose(found.values, np.add.reduceat(expected, firsts), rtol=1e-5)
    highs = extremes.values[..., PEAK][..., 1]
    np.testing.assert_array_equal(highs, np.maximum.reduceat(values, extremes.starts))


def test_the_narrow_kernel_as_a_power_of_the_wide_one(rng):
    points, rows = rng.normal(size=(2, 40, 3))
    for power in range(2, 7):
        kernels = sd.kernels.Gaussian(1.5 / np.sqrt(power)), KERNEL
        expected = np.vstack([plain(points, rows) ** power, plain(points, rows)])
        np.testing.assert_allclose(Tiles(kernels, points)(rows.T), expected, atol=1e-5)


def test_slow_cosines_and_landmarks_equal_their_formulas(rng):
    values = rng.normal(size=(200, 1))
    embedding = fit_embedding(values[:, None], "a", [0], kernel=KERNEL, standardize=False)
    features = Nystrom(embedding)
    [blocks] = sweep([sd.Recording(values)], [features], [200])
    raw = plain(values - embedding.centre, embedding.landmarks)
    np.testing.assert_allclose(
        cosines(blocks, 4), [naive.cosine(raw, j) for j in (1, 2, 3, 4)], atol=1e-6
    )
    coordinates = features.coordinates(raw)[0]
    np.testing.assert_allclose(coordinates @ coordinates.T, plain(values, values), atol=2e-3)
