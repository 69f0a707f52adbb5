"""Seeded simulators, vectorised over runs: `sd.systems.Lorenz(sigma=6).simulate(4000, rng=0)`."""

from samedyn.systems.base import System
from samedyn.systems.deterministic import BetaMap, Circle, GaussMap, LogisticMap, Lorenz
from samedyn.systems.linear import Autoregressive, Linear

__all__ = [
    "Autoregressive",
    "BetaMap",
    "Circle",
    "GaussMap",
    "Linear",
    "LogisticMap",
    "Lorenz",
    "System",
]
