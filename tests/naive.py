"""Textbook formulas as loops too simple to be wrong. They share no code with the package."""

from itertools import combinations, permutations, product
from math import cos, dist, exp, pi, prod, sqrt
from statistics import fmean, median, pvariance

import numpy as np


def gaussian(bandwidth):
    return lambda a, b: exp(-(dist(a, b) ** 2) / (2 * bandwidth**2))


def median_bandwidth(rows):
    return sqrt(median(d for a, b in combinations(rows, 2) if (d := dist(a, b) ** 2) > 0) / 2)


def matrix(k, x, y):
    return np.array([[k(a, b) for b in y] for a in x])


def mmd2_biased(k, x, y):
    return matrix(k, x, x).mean() + matrix(k, y, y).mean() - 2 * matrix(k, x, y).mean()


def mmd2_unbiased(k, x, y):
    within = [fmean(k(a, b) for a, b in permutations(z, 2)) for z in (x, y)]
    return sum(within) - 2 * fmean(k(a, b) for a in x for b in y)


def _h(k, x, y, i, j):
    return k(x[i], x[j]) - k(x[i], y[j]) - k(y[i], x[j]) + k(y[i], y[j])


def mmd2_u_statistic(k, x, y):
    return fmean(_h(k, x, y, i, j) for i, j in permutations(range(len(x)), 2))


def mmd2_linear(k, x, y):
    return fmean(_h(k, x, y, i, i + 1) for i in range(0, len(x) - 1, 2))


def mmd2_block(k, x, y, size):
    return fmean(mmd2_unbiased(k, x[i : i + size], y[i : i + size]) for i in range(0, len(x), size))


def mmd2_variance(k, x, y):
    m = len(x)
    return (
        4 / m * pvariance([fmean(_h(k, x, y, i, j) for j in range(m) if j != i) for i in range(m)])
    )


def witness(k, x, y, at):
    return (fmean(k(a, at) for a in x) - fmean(k(b, at) for b in y)) / sqrt(mmd2_biased(k, x, y))


def hsic_biased(k, l, x, y):  # noqa: E741
    centring = np.eye(len(x)) - 1 / len(x)
    return np.trace(matrix(k, x, x) @ centring @ matrix(l, y, y) @ centring) / len(x) ** 2


def hsic_unbiased(k, l, x, y):  # noqa: E741
    return fmean(
        k(x[i], x[j]) * (l(y[i], y[j]) + l(y[q], y[r]) - 2 * l(y[i], y[q]))
        for i, j, q, r in permutations(range(len(x)), 4)
    )


def dhsic(k, samples):
    """The biased squared MMD between the joint sample and all combinations of its margins."""

    def tensor(first, second):
        return prod(k(a, b) for a, b in zip(first, second, strict=True))

    return mmd2_biased(tensor, list(zip(*samples, strict=True)), list(product(*samples)))


def coco_values(k, l, x, y):  # noqa: E741
    centring = np.eye(len(x)) - 1 / len(x)
    squares = np.linalg.eigvals(centring @ matrix(k, x, x) @ centring @ matrix(l, y, y)).real
    return np.sqrt(np.maximum(np.sort(squares)[::-1], 0)) / len(x)


def cosine(features, j):
    """c_j / sqrt(n)."""
    n = len(features)
    return sum(sqrt(2) * cos(pi * j * (t + 0.5) / n) * features[t] for t in range(n)) / n


def studentised(x, y):
    """Welch's statistic for two sets of vectors."""
    noise = sum(np.var(side, axis=0, ddof=1).sum() / len(side) for side in (x, y))
    return ((np.mean(x, axis=0) - np.mean(y, axis=0)) ** 2).sum() / noise


def rotation_pvalue(effect, noise, draws, rng):
    """The rotation test: stack the effect on its rows of noise, turn the stack, and count."""
    stack = np.vstack([effect, noise])
    at_least = 0
    for _ in range(draws):
        rotation = np.linalg.qr(rng.standard_normal((len(stack), len(stack))))[0]
        at_least += np.linalg.norm((rotation @ stack)[0]) >= np.linalg.norm(effect)
    return (1 + at_least) / (1 + draws)


def power_at(values, cycles):
    """Of one Hann window less its weighted mean, scaled so that white noise gives its variance."""
    n = len(values)
    hann = [(1 - cos(2 * pi * t / n)) / 2 for t in range(n)]
    mean = sum(w * x for w, x in zip(hann, values, strict=True)) / sum(hann)
    total = sum(hann[t] * (values[t] - mean) * np.exp(-2j * pi * cycles * t / n) for t in range(n))
    return abs(total) ** 2 / sum(w * w for w in hann)
