"""A ridge classifier on whichever blocks of features serve it best."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline

from samedyn.arguments import Array
from samedyn.learn.traits import telling

_PENALTIES = np.logspace(-4, 1, 11)
_CLEARLY_LESS = 0.85  # the best of many looks better than it is, so the plainest has a head start


def joined(weights: Sequence[Array], blocks: Sequence[Array]) -> Array:
    """Without the columns that weigh nothing."""
    each = zip(weights, blocks, strict=True)
    return np.hstack(
        [(own * block)[:, np.broadcast_to(own, block.shape[1]) != 0] for own, block in each]
    )


def best_ridge(
    blocks: Sequence[Array], kernels: int, codes: Array
) -> tuple[list[Array], Array, Any]:
    """The weights, the points and the model. The first `kernels` blocks are mean embeddings."""
    fits = []
    for weights in _choices(blocks, kernels, codes):
        points = joined(weights, blocks)
        gaussian = Nystroem(gamma=0.5, n_components=min(len(points), 1000), random_state=0)
        fits += [
            (
                weights,
                points,
                make_pipeline(*steps, RidgeClassifierCV(_PENALTIES)).fit(points, codes),
            )
            for steps in ([], [gaussian])
        ]
    errors = np.array([-model[-1].best_score_ for *_, model in fits])
    errors[0] *= _CLEARLY_LESS
    return fits[errors.argmin()]


def _choices(blocks: Sequence[Array], kernels: int, codes: Array) -> Iterator[list[Array]]:
    """Each gives the points unit variance in all, and every block in use the same say."""
    own = [np.ones(block.shape[1]) for block in blocks[:kernels]]
    own += [1 / (block.std(axis=0) + 1e-9) for block in blocks[kernels:]]
    own = [
        each / np.sqrt((each * block).var(axis=0).sum() + 1e-12)
        for each, block in zip(own, blocks, strict=True)
    ]
    places = np.arange(len(blocks))
    for is_used in (places >= 0, places >= kernels, places == kernels)[
        : 1 + 2 * (len(blocks) > kernels)
    ]:
        yield [
            each * used / np.sqrt(is_used.sum()) for each, used in zip(own, is_used, strict=True)
        ]
    # One channel that tells the classes apart would drown among many that do not.
    chosen = [0 * each for each in own[:kernels]]
    chosen += [telling(block, codes) / (block.std(axis=0) + 1e-9) for block in blocks[kernels:]]
    if (total := joined(chosen, blocks).var(axis=0).sum()) > 0:
        yield [each / np.sqrt(total) for each in chosen]
