"""Agreement with other libraries, where the bench extra is installed."""

import numpy as np
import pytest

import samedyn as sd


def peer(name):
    return pytest.importorskip(name, reason="needs the bench extra")


@pytest.fixture
def pair(rng):
    x = rng.normal(size=(80, 2))
    return x, 2 * np.sin(x) + rng.normal(size=(80, 2))


def test_ummd(pair):
    theirs = peer("ummd").MMD(*pair, bandwidths=np.array([1.3]))["biased_MMD"]
    assert sd.mmd2(*pair, kernel=sd.kernels.Gaussian(1.3), estimator="biased") == pytest.approx(
        np.ravel(theirs)[0]
    )


@pytest.mark.parametrize("estimator", ["biased", "unbiased"])
def test_hyppo_reports_normalised_hsic_and_its_root_if_biased(estimator, pair):
    theirs = (
        peer("hyppo.independence")
        .Hsic("rbf", bias=estimator == "biased", gamma=0.5)
        .statistic(*pair)
    )
    xy, xx, yy = (
        sd.hsic(pair[i], pair[j], kernel=sd.kernels.Gaussian(1), estimator=estimator)
        for i, j in ((0, 1), (0, 0), (1, 1))
    )
    assert xy / np.sqrt(xx * yy) == pytest.approx(theirs**2 if estimator == "biased" else theirs)


def test_hyppo_dhsic(pair):
    samples = [*pair, pair[0] ** 2]
    theirs = peer("hyppo.d_variate").dHsic("rbf", gamma=0.5).statistic(*samples)
    assert sd.dhsic(samples, kernel=sd.kernels.Gaussian(1)) == pytest.approx(theirs)


def test_causal_learn(pair):
    x, y = ((side - side.mean(axis=0)) / side.std(axis=0, ddof=1) for side in pair)
    test = peer("causallearn.utils.KCI.KCI").KCI_UInd(est_width="manual", kwidthx=1.0, kwidthy=1.0)
    assert sd.hsic(x, y, kernel=sd.kernels.Gaussian(1)) * len(x) ** 2 == pytest.approx(
        test.compute_pvalue(x, y)[1]
    )
