"""The ruler that recordings are measured with: scale, delays, kernel and landmarks."""

from samedyn.embedding.embedding import Embedding

__all__ = ["Embedding"]
