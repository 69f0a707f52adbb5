"""Linear systems driven by Gaussian noise."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from samedyn.arguments import Array, numbers
from samedyn.errors import InputError
from samedyn.systems.base import System


@dataclass(frozen=True, eq=False)
class Linear(System):
    """x[k+1] = matrix @ x[k] + N(0, covariance). The default is the paper's equation 42."""

    matrix: Any = ((0.2345, 0.8609), (0.7298, 0.1316))
    covariance: Any = ((0.0378, 0.0135), (0.0135, 0.0971))

    def __post_init__(self) -> None:
        matrix = np.atleast_2d(numbers(self.matrix, "matrix"))
        covariance = np.atleast_2d(numbers(self.covariance, "covariance"))
        if not matrix.shape == covariance.shape == (len(matrix), len(matrix)):
            raise InputError("matrix and covariance must be square and of one size.")
        if not np.isfinite(matrix).all() or np.abs(np.linalg.eigvals(matrix)).max() >= 1:
            raise InputError("The eigenvalues of matrix must lie inside the unit circle.")
        if not np.allclose(covariance, covariance.T) or np.linalg.eigvalsh(covariance)[0] < -1e-9:
            raise InputError("covariance must be symmetric and positive semi-definite.")
        object.__setattr__(self, "matrix", matrix)
        object.__setattr__(self, "covariance", covariance)

    @property
    def stationary_covariance(self) -> Array:
        """Z with matrix @ Z @ matrix.T - Z + covariance = 0."""
        from scipy.linalg import solve_discrete_lyapunov

        solution = solve_discrete_lyapunov(self.matrix, self.covariance)
        return (solution + solution.T) / 2

    def _states(self, runs: int, rows: int, rng: np.random.Generator) -> Array:
        states = rng.standard_normal((rows, runs, len(self.matrix)))
        states[0] = states[0] @ _root(self.stationary_covariance)
        states[1:] = states[1:] @ _root(self.covariance)
        for row in range(1, rows):
            states[row] += states[row - 1] @ self.matrix.T
        return np.ascontiguousarray(states.transpose(1, 0, 2))


@dataclass(frozen=True)
class Autoregressive(System):
    """x[k+1] = coefficient * x[k] + noise, scaled to unit variance."""

    coefficient: float = 0.9

    def __post_init__(self) -> None:
        if not -1 < self.coefficient < 1:
            raise InputError(f"coefficient must lie between -1 and 1, not {self.coefficient!r}.")

    def _states(self, runs: int, rows: int, rng: np.random.Generator) -> Array:
        from scipy.signal import lfilter

        shocks = rng.standard_normal((runs, rows, 1))
        shocks[:, 1:] *= np.sqrt(1 - self.coefficient**2)
        return lfilter([1], [1, -self.coefficient], shocks, axis=1)


def _root(covariance: Array) -> Array:
    values, vectors = np.linalg.eigh(covariance)
    return (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
