"""The pictures of "Painless embeddings of distributions"."""

import numpy as np
from scipy import stats

import samedyn as sd
from examples.reproduce.canvas import panels
from samedyn.kernels import BSpline, Gaussian, Sinc


def embeddings():
    figure, (witness, frequency, null) = panels(
        "Gauss against Laplace", "A perturbation at one frequency", "The null of the squared MMD"
    )
    rng, grid = np.random.default_rng(0), np.linspace(-5, 5, 400)
    laplace = stats.laplace(scale=np.sqrt(0.5))
    function = sd.witness(rng.normal(size=20_000), laplace.rvs(20_000, rng), kernel=Gaussian(0.5))
    sd.plot.witness(function, ax=witness)
    witness.plot(grid, stats.norm.pdf(grid), label="Gauss")
    witness.plot(grid, laplace.pdf(grid), label="Laplace")

    # q = p (1 + sin(frequency x)), so the MMD is a quadratic form in q - p.
    grid, frequencies = np.linspace(-20, 20, 1500), np.linspace(0.2, 14, 140)
    changes = stats.norm(0, 4).pdf(grid) * np.sin(np.outer(frequencies, grid)) * (grid[1] - grid[0])
    for kernel in (Gaussian(0.5), Sinc(0.3), BSpline(1.0, degree=1)):
        squared = np.einsum("ij,ij->i", changes @ kernel(grid), changes)
        frequency.plot(frequencies, np.sqrt(np.maximum(squared, 0)), label=type(kernel).__name__)
    frequency.set(xlabel="frequency", ylabel="MMD")

    truth = [sd.mmd2(*rng.normal(size=(2, 100)), kernel=Gaussian(0.7)) for _ in range(4000)]
    edges = np.linspace(-0.012, 0.04, 27)
    null.hist(truth, edges, density=True, color="lightgrey", label="4,000 fresh samples")
    x, y = rng.normal(size=(2, 100))
    for name in ("permutation", "spectral", "pearson", "gamma"):
        draws = sd.mmd_test(
            x, y, kernel=Gaussian(0.7), null=name, n_resamples=9999, rng=rng
        ).null_distribution
        null.plot(
            (edges[1:] + edges[:-1]) / 2, np.histogram(draws, edges, density=True)[0], label=name
        )
    null.set(xlabel="unbiased squared MMD", ylabel="density")
    for ax in figure.axes:
        ax.legend(frameon=False)
    return figure


def _uncorrelated(x, y, kernel, indices):
    figure, (data, *functions, spectrum) = panels(
        f"correlation {np.corrcoef(x, y)[0, 1]:.2f}", *[""] * len(indices), ""
    )
    result = sd.coco(x, y, kernel=kernel)
    data.scatter(x, y, s=4)
    for index, ax in zip(indices, functions, strict=True):
        sd.plot.coco(result, index=index, ax=ax)
    shuffles = [
        sd.coco(x, np.random.default_rng(s).permutation(y), kernel=kernel).values[:4]
        for s in range(99)
    ]
    spectrum.bar(range(1, 5), result.values[:4], label="observed")
    spectrum.plot(
        range(1, 5),
        np.quantile(shuffles, 0.95, axis=0),
        "k_",
        ms=25,
        label="95% under independence",
    )
    spectrum.set(title="COCO values", yscale="log", xticks=range(1, 5))
    spectrum.legend(frameon=False)
    return figure


def ring():
    rng = np.random.default_rng(0)
    angle, radius = rng.uniform(0, 2 * np.pi, 600), rng.normal(1, 0.08, 600)
    return _uncorrelated(radius * np.cos(angle), radius * np.sin(angle), Gaussian(0.5), [0])


def further_values():
    """A chequered density, too fine for the smoothest functions: their covariance is chance."""
    rng = np.random.default_rng(0)
    x, y = rng.uniform(-1, 1, (2, 2000))
    kept = rng.uniform(0, 2, 2000) < 1 + np.sin(1.5 * np.pi * x) * np.sin(1.5 * np.pi * y)
    return _uncorrelated(x[kept], y[kept], Gaussian(1.2), [0, 2])


ALL = {"embeddings": embeddings, "ring": ring, "further_values": further_values}
