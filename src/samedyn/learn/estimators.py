"""A transformer, a classifier and a novelty detector for lists of recordings."""

from collections.abc import Sequence
from dataclasses import replace
from math import isqrt
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, OutlierMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from samedyn.arguments import Array, Seed, generator, level, one_of, whole_number
from samedyn.embedding import Embedding
from samedyn.embedding.delays import delay_scales, resolve_delays
from samedyn.embedding.features import Nystrom
from samedyn.engine.workers import single_threaded_blas
from samedyn.errors import InputError
from samedyn.learn.collection import (
    LANDMARKS,
    as_collection_for,
    as_new_collection,
    classes_of,
    euclidean,
    fit_to,
    mean_features,
)
from samedyn.learn.pairwise import exact_distances, thinned
from samedyn.learn.ridge import best_ridge, joined
from samedyn.learn.traits import Traits
from samedyn.recording import Recording


class _Embedder(BaseEstimator):
    """Learns scale, delays and bandwidth in `fit`, and holds later recordings to them."""

    dynamics: bool | Sequence[int]
    kernel: object
    standardize: bool
    n_landmarks: int
    random_state: Seed
    burn_in: int = 0  # here, since models that were pickled without it must load

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        tags.non_deterministic = not isinstance(self.random_state, Integral)
        return tags

    def _fit_embeddings(self, X: Any, *, at_all_scales: bool = False) -> list[Recording]:
        runs, rng = (
            as_new_collection(X, self.dynamics, self.kernel, self.burn_in),
            generator(self.random_state),
        )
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
        return as_collection_for(X, replace(self.embeddings_[0], step=self.step_), self.burn_in)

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
        burn_in: int = 0,
        random_state: Seed = 0,
    ) -> None:
        self.dynamics = dynamics
        self.kernel = kernel
        self.standardize = standardize
        self.n_landmarks = n_landmarks
        self.burn_in = burn_in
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

    `rule="ridge"` embeds at several time scales, adds each channel's moments and spectra, and fits
    a ridge classifier. Leave-one-out on the training part chooses among these features, and
    between a linear fit and one on a Gaussian of the distances.
    `rule="nearest"` takes the label of the nearest recording; with `dynamics=False` and a `lag`
    at which rows are kept, that is the paper's rule.
    """

    traits_: Traits | None = None  # here, since models that were pickled without them must load

    def __init__(
        self,
        *,
        rule: str = "ridge",
        dynamics: bool | Sequence[int] = True,
        lag: int | None = None,
        kernel: object = None,
        standardize: bool = True,
        n_landmarks: int = LANDMARKS,
        burn_in: int = 0,
        random_state: Seed = 0,
    ) -> None:
        self.rule = rule
        self.dynamics = dynamics
        self.lag = lag
        self.kernel = kernel
        self.standardize = standardize
        self.n_landmarks = n_landmarks
        self.burn_in = burn_in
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
        self.traits_ = None
        kernels = self._blocks(runs)
        if self.kernel is None:  # a kernel of the caller's stands alone
            delays = resolve_delays(self.dynamics, runs)
            self.traits_ = Traits.fit(runs, delays, generator(self.random_state))
        traits = self.traits_.blocks(runs) if self.traits_ else []
        self.usual_ = [
            np.nan_to_num(np.ma.masked_invalid(own).mean(axis=0).filled(0)) for own in traits
        ]
        blocks = [*kernels, *self._filled(traits)]
        self.weights_, self.known_, self.model_ = best_ridge(blocks, len(kernels), self.codes_)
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

    def _filled(self, traits: Sequence[Array]) -> list[Array]:
        return [
            np.where(np.isnan(own), usual, own)
            for own, usual in zip(traits, self.usual_, strict=True)
        ]

    def _described(self, runs: Sequence[Recording]) -> Any:
        if self.rule == "ridge":
            traits = self._filled(self.traits_.blocks(runs)) if self.traits_ else []
            return joined(self.weights_, [*self._blocks(runs), *traits])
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
        burn_in: int = 0,
        random_state: Seed = 0,
    ) -> None:
        self.alpha = alpha
        self.dynamics = dynamics
        self.kernel = kernel
        self.standardize = standardize
        self.n_landmarks = n_landmarks
        self.burn_in = burn_in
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
