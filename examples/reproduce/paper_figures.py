"""Figures 1, 2, 4, 5 and 6 of "A Kernel Two-sample Test for Dynamical Systems", and its maps."""

import numpy as np
from scipy.stats import multivariate_normal

import samedyn as sd
from examples.reproduce.canvas import panels
from samedyn.systems import BetaMap, Circle, GaussMap, Linear, LogisticMap, Lorenz


def curve(system, rows, runs, ax, **options):
    sd.plot.mixing(sd.mixing_time(system.simulate(rows, runs=runs, rng=0), rng=0, **options), ax=ax)


def linear():
    figure, (states, mixing) = panels("Figure 1: the linear system", "Figure 4: its mixing")
    run = Linear().simulate(7500, rng=0)
    grid = np.dstack(np.meshgrid(*[np.linspace(-3.5, 3.5, 80)] * 2))
    density = multivariate_normal(cov=Linear().stationary_covariance).pdf(grid)
    states.contour(grid[..., 0], grid[..., 1], density, colors="grey", linewidths=0.5)
    states.scatter(*run[::75].T, s=14, facecolors="none", edgecolors="C0", label="every 75th state")
    states.scatter(*run[:100].T, s=14, marker="x", color="C3", label="first 100 states")
    states.legend(frameon=False)
    curve(Linear(), 2000, 250, mixing, max_lag=200, rule="first")
    return figure


def lorenz():
    figure, (states, *curves) = panels(
        "Figure 2: Lorenz", "Figure 5: sigma = 10", "Figure 5: sigma = 6"
    )
    for sigma, marker, ax in zip((10, 6), "ox", curves, strict=True):
        run = Lorenz(sigma=sigma, step=20).simulate(100, rng=0)
        states.scatter(run[:, 0], run[:, 2], s=14, marker=marker, label=f"sigma = {sigma}")
        curve(Lorenz(sigma=sigma), 2001, 100, ax, max_lag=1000)
    states.set(xlabel="x", ylabel="z")
    states.legend(frameon=False)
    return figure


def circle():
    figure, axes = panels("Figure 6: step pi/10", "step e/10", "step 1/10")
    for step, ax in zip((np.pi / 10, np.e / 10, 0.1), axes, strict=True):
        curve(Circle(step), 100, 100, ax)
    return figure


def maps():
    figure, axes = panels("beta map", "logistic map", "Gauss map")
    for system, ax in zip((BetaMap(), LogisticMap(), GaussMap()), axes, strict=True):
        curve(system, 200, 250, ax, max_lag=20)
    return figure


ALL = {"linear": linear, "lorenz": lorenz, "circle": circle, "maps": maps}
