"""Positive definite kernels. Every `kernel=` takes one of these, or a function of two arrays."""

from samedyn.kernels.algebraic import Custom, Linear, Polynomial, TensorProduct
from samedyn.kernels.base import Kernel, Sum
from samedyn.kernels.domains import Histogram, Periodic, Rotation
from samedyn.kernels.stationary import BSpline, Gaussian, InverseMultiquadric, Laplace, Matern, Sinc

__all__ = [
    "BSpline",
    "Custom",
    "Gaussian",
    "Histogram",
    "InverseMultiquadric",
    "Kernel",
    "Laplace",
    "Linear",
    "Matern",
    "Periodic",
    "Polynomial",
    "Rotation",
    "Sinc",
    "Sum",
    "TensorProduct",
]
