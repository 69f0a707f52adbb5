"""The two transforms of a series that everything else shares."""

import numpy as np

from samedyn.arguments import Array


def autocovariance(centred: Array) -> Array:
    """The biased estimate for each column at every lag, by the Wiener-Khinchin theorem."""
    count = len(centred)
    spectrum = np.fft.rfft(centred, 2 * count, axis=0)
    return np.fft.irfft(spectrum.real**2 + spectrum.imag**2, axis=0)[:count] / count


def dct_basis(orders: Array, count: int) -> Array:
    """(orders, count): the cosines of the DCT-II."""
    return cosines_at(orders, (np.arange(count) + 0.5) / count)


def cosines_at(orders: Array, places: Array, dtype: type = float) -> Array:
    """The same at any `places` between 0 and 1. Whole turns go first, so float32 is enough."""
    return np.cos(np.pi * (np.outer(orders, places) % 2).astype(dtype))
