"""scikit-learn estimators that take a list of recordings where others take a table."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from samedyn.learn.estimators import MeanEmbedding, MMDClassifier, NoveltyDetector

__all__ = ["MMDClassifier", "MeanEmbedding", "NoveltyDetector"]


def __getattr__(name: str) -> Any:
    """On first use, because `sd.distances` has no need of scikit-learn."""
    if name not in __all__:
        raise AttributeError(f"module 'samedyn.learn' has no attribute {name!r}")
    return getattr(import_module("samedyn.learn.estimators"), name)


def __dir__() -> list[str]:
    return __all__
