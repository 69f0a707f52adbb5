"""The part of a Gaussian kernel that the landmarks miss, through random Fourier features.

With many channels that part is large, and a distance without it reads low.
"""

import numpy as np

from samedyn.arguments import Array
from samedyn.embedding.embedding import Embedding
from samedyn.embedding.features import Features, Nystrom
from samedyn.kernels import Gaussian

_FREQUENCIES = 384
# Of a row's own feature; a mean is far smoother, and is then caught nearly whole.
CAUGHT_ENOUGH = 0.6


def is_caught(embedding: Embedding, share: float) -> bool:
    """Whether the landmarks span enough, if they span that share of a row's own feature.

    For any other kernel there is no more to be had.
    """
    return share > CAUGHT_ENOUGH or not isinstance(embedding.kernel, Gaussian)


class Remainder(Features):
    """For the first kernel of an embedding, beside its `seen` features."""

    def __init__(self, embedding: Embedding, seen: Nystrom) -> None:
        assert isinstance(embedding.kernel, Gaussian)
        self.delays, self.centre, self.gain = seen.delays, seen.centre, seen.gain
        waves = np.random.default_rng(0).standard_normal((_FREQUENCIES, len(self.centre)))
        self.waves = (waves / embedding.kernel.width).astype(np.float32)
        self.bases = np.empty((1, 2 * _FREQUENCIES, 0))
        at_landmarks = self.evaluate(embedding.landmarks.T.astype(np.float32))
        self.of_coordinates = (at_landmarks @ seen.bases[0]).T

    def prepare(self, stacked: Array) -> Array:
        points = (stacked.reshape(-1, stacked.shape[-1]) - self.centre) * self.gain
        return np.clip(points, -1e4, 1e4).astype(np.float32)

    def evaluate(self, prepared: Array, scratch: Array | None = None) -> Array:
        angles = self.waves @ prepared
        return np.vstack([np.cos(angles), np.sin(angles)])

    def beyond(self, means: Array, coordinates: Array) -> Array:
        """From the means of these features and of the seen ones: coordinates for what is left."""
        return (means - coordinates @ self.of_coordinates) / np.sqrt(_FREQUENCIES)
