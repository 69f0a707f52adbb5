"""A transformer, a classifier and a novelty detector for lists of recordings."""

from collections.abc import Sequence
from dataclasses import replace
from math import isqrt
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, OutlierMixin, TransformerMixin
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.validation import check_is_fitted

from samedyn.arguments import Array, Seed, generator, level, one_of, whole_number
from samedyn.embedding import Embedding
from samedyn.embedding.delays import delay_scales, resolve_delays
from samedyn.embedding.features import Nystrom
from samedyn.engine.workers import single_threaded_blas
from samedyn.errors import InputError
from samedyn.learn.collection import (
    LANDMARKS,
    as_collection,
    as_collection_for,
    classes_of,
    euclidean,
    fit_to,
    mean_features,
)
from samedyn.learn.pairwise import exact_distances, thinned
from samedyn.recording import Recording


class _Embedder(BaseEstimator):
    """Learns scale, delays and bandwidth in `fit`, and holds later recordings to them."""

    dynamics: bool | Sequence[int]
    kernel: object
    standardize: bool
    n_landmarks: int
    random_state: Seed

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        tags.non_deterministic = not isinstance(self.random_state, Integral)
        return tags

    def _fit_embeddings(self, X: Any, *, at_all_scales: bool = False) -> list[Recording]:
        runs, rng = as_collection(X, self.dynamics), generator(self.random_state)
        if whole_number("n_landmarks", self.n_landmarks) > 4096:
            raise InputError("n_landmarks is limited to 4,096.")
        if at_all_scales and self.dynamics is True:
            scales = delay_scales(runs)
        else:
            scales = [resolve_delays(self.dynamics, runs)]
        with single_threaded_blas():
            fitted = [
                fit_to(runs, d, self.kernel, self.standardize, self.n_landmarks, rng)
                for d in scales
            ]
        self.embeddings_: list[Embedding] = fitted
        self.step_ = fitted[0].step
        return runs

    def _runs(self, X: Any) -> list[Recording]:
        check_is_fitted(self)
        # Older pickles hold the step in `step_` alone.
        return as_collection_for(X, replace(self.embeddings_[0], step=self.step_))

    def _points(self, runs: Sequence[Recording], kernel: int = 0) -> Array:
        embedding = self.embeddings_[0]
        with single_threaded_blas():
            return mean_features(runs, replace(embedding, kernels=(embedding.kernels[kernel],)))[0]


class MeanEmbedding(TransformerMixin, _Embedder):
    """Turns each recording into a row, such that Euclidean distances between rows are MMDs."""

    def __init__(
        self,
        *,
        dynamics: bool | Sequence[int] = False,
        kernel: object = None,
        standardize: bool = True,
        n_landmarks: int = LANDMARKS,
        random_state: Seed = 0,
    ) -> None:
        self.dynamics = dynamics
        self.kernel = kernel
        self.standardize = standardize
        self.n_landmarks = n_landmarks
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        self._fit_embeddings(X)
        return self

    def transform(self, X: Any) -> Array:
        return self._points(self._runs(X))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
        embedding = self.embeddings_[0]
        count = Nystrom(replace(embedding, kernels=embedding.kernels[:1])).bases.shape[2]
        return np.array([f"embedding{index}" for index in range(count)], dtype=object)


class MMDClassifier(ClassifierMixin, _Embedder):
    """Labels recordings by their mean embeddings, with no features made by hand.

    `rule="ridge"` embeds at several time scales and fits a ridge classifier, linear or on a
    Gaussian of the distances, whichever leave-one-out on the training part prefers.
    `rule="nearest"` takes the label of the nearest recording; with `dynamics=False` and a `lag`
    at which rows are kept, that is the paper's rule.
    """

    def __init__(
        self,
        *,
        rule: str = "ridge",
        dynamics: bool | Sequence[int] = True,
        lag: int | None = None,
        kernel: object = None,
        standardize: bool = True,
        n_landmarks: int = LANDMARKS,
        random_state: Seed = 0,
    ) -> None:
        self.rule = rule
        self.dynamics = dynamics
        self.lag = lag
        self.kernel = kernel
        self.standardize = standardize
        self.n_landmarks = n_landmarks
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        one_of("rule", self.rule, ("ridge", "nearest"))
        if self.lag is not None and self.rule != "nearest":
            raise InputError("lag belongs to rule='nearest'.")
        runs = self._fit_embeddings(X, at_all_scales=self.rule == "ridge")
        self.classes_, self.codes_ = classes_of(y, len(runs))
        if self.rule == "nearest":
            self.known_ = self._described(runs)
            return self
        blocks = self._blocks(runs)
        # Every time scale and kernel gets the same say.
        self.weights_ = [
            1 / np.sqrt(len(blocks) * block.var(axis=0).sum() + 1e-12) for block in blocks
        ]
        self.known_ = self._joined(blocks)
        self.model_ = _best_ridge(self.known_, self.codes_)
        return self

    def predict(self, X: Any) -> Array:
        check_is_fitted(self)
        if self.rule == "nearest":
            return self.classes_[self.codes_[self.kneighbors(X, 1)[1][:, 0]]]
        return self.classes_[self.model_.predict(self._described(self._runs(X)))]

    def decision_function(self, X: Any) -> Array:
        """A score for each class or, with two classes, for the second against the first."""
        described = self._described(self._runs(X))
        if self.rule == "ridge":
            return self.model_.decision_function(described)
        apart = self._distances(described)
        scores = -np.column_stack(
            [apart[:, self.codes_ == c].min(axis=1) for c in range(len(self.classes_))]
        )
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def kneighbors(self, X: Any, n_neighbors: int = 3) -> tuple[Array, Array]:
        """Distances to the nearest training recordings, and their positions."""
        apart = self._distances(self._described(self._runs(X)))
        nearest = np.argsort(apart, axis=1, kind="stable")[
            :, : whole_number("n_neighbors", n_neighbors)
        ]
        return np.take_along_axis(apart, nearest, axis=1), nearest

    def _blocks(self, runs: Sequence[Recording]) -> list[Array]:
        with single_threaded_blas():
            return [
                block for embedding in self.embeddings_ for block in mean_features(runs, embedding)
            ]

    def _joined(self, blocks: Sequence[Array]) -> Array:
        return np.hstack(
            [weight * block for weight, block in zip(self.weights_, blocks, strict=True)]
        )

    def _described(self, runs: Sequence[Recording]) -> Any:
        if self.rule == "ridge":
            return self._joined(self._blocks(runs))
        if self.lag is None:
            return self._points(runs, kernel=-1)
        # A start of its own for each recording, so that its label does not depend on the others.
        return [
            thinned([run], self.embeddings_[0], self.lag, generator(self.random_state))[0]
            for run in runs
        ]

    def _distances(self, described: Any) -> Array:
        if self.lag is None:
            return euclidean(described, self.known_)
        return exact_distances(self.embeddings_[0], described, self.known_)


def _best_ridge(points: Array, codes: Array) -> Any:
    """`points` have unit total variance."""
    gaussian = Nystroem(gamma=0.5, n_components=min(len(points), 1000), random_state=0)
    penalties = np.logspace(-4, 1, 11)
    models = [
        make_pipeline(*steps, RidgeClassifierCV(penalties)).fit(points, codes)
        for steps in ([], [gaussian])
    ]
    return max(models, key=lambda model: model[-1].best_score_)


class NoveltyDetector(OutlierMixin, _Embedder):
    """Says how unusual a recording is among normal ones, as a conformal p-value.

    A normal recording is flagged with chance at most `alpha`, if it is exchangeable with those
    in `fit` (of like length, for one). That takes at least 1 / alpha - 1 of them.
    """

    def __init__(
        self,
        *,
        alpha: float = 0.05,
        dynamics: bool | Sequence[int] = False,
        kernel: object = None,
        standardize: bool = True,
        n_landmarks: int = LANDMARKS,
        random_state: Seed = 0,
    ) -> None:
        self.alpha = alpha
        self.dynamics = dynamics
        self.kernel = kernel
        self.standardize = standardize
        self.n_landmarks = n_landmarks
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        self.known_ = self._points(self._fit_embeddings(X))
        count = len(self.known_)
        if level(self.alpha) * (count + 1) < 1 - 1e-9 or count < 2:
            raise InputError(
                f"{count} normal recordings cannot give a p-value under {1 / (count + 1):.2g}, so "
                f"nothing could be flagged at alpha = {self.alpha:g}. Give more, or raise alpha."
            )
        apart = np.sort(euclidean(self.known_, self.known_), axis=1)
        self.neighbours_ = apart[:, 1 : 1 + min(isqrt(count), count - 1)]
        return self

    def score_samples(self, X: Any) -> Array:
        """The p-value of each recording: the lower, the more unusual."""
        points, count = self._points(self._runs(X)), self.neighbours_.shape[1]
        pvalues = []
        for apart in euclidean(points, self.known_):
            # Each known recording is scored with the new one among its possible neighbours.
            known = self.neighbours_[:, :-1].sum(axis=1) + np.minimum(
                self.neighbours_[:, -1], apart
            )
            own = np.sort(apart)[:count].sum()
            pvalues.append((1 + np.count_nonzero(known >= own * (1 - 1e-9))) / (1 + len(known)))
        return np.array(pvalues)

    def pvalues(self, X: Any) -> Array:
        """The same as `score_samples`."""
        return self.score_samples(X)

    def decision_function(self, X: Any) -> Array:
        """Negative for the recordings that are flagged."""
        return self.score_samples(X) - self.alpha * (1 + 1e-9)

    def predict(self, X: Any) -> Array:
        """-1 for a novel recording and 1 for a normal one."""
        return np.where(self.decision_function(X) < 0, -1, 1)
