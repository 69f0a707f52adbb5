"""HSIC against lag, from many independent runs or along a few long ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samedyn.arguments import Array
from samedyn.embedding.embedding import fit_embedding
from samedyn.embedding.features import Nystrom
from samedyn.engine.lags import lagged_hsic, project
from samedyn.engine.rows import draw_rows, take
from samedyn.iid.curves import Gamma
from samedyn.kernels import Gaussian, Kernel, TensorProduct
from samedyn.recording import Recording
from samedyn.series import autocovariance

_LANDMARKS = 48
_DIRECTIONS = 16
_MOST_ORIGINS = 4096
_MOST_REPEATS = 20
_MOST_VALUES = 3e7
# Along one run, dependence counts as gone where a test on this many independent runs would miss it.
_EQUIVALENT_RUNS = 1000


@dataclass(frozen=True)
class Curve:
    """`hsic` is (repeats, lags); `null` is the law of one entry where nothing is left."""

    hsic: Array
    at_zero: float
    null: Gamma
    floor: Gamma
    origin_span: int


class Dependence:
    """The features in which dependence between windows of rows is measured."""

    def __init__(
        self, runs: Sequence[Recording], window: int, kernel: Kernel, rng: np.random.Generator
    ) -> None:
        self.runs, self.window, self.rng = runs, window, rng
        sample = draw_rows(runs, 1000, range(window), rng)
        if window > 1 and not isinstance(kernel, Gaussian):
            kernel = TensorProduct([kernel] * window, [sample.shape[2]] * window)
        embedding = fit_embedding(
            sample, runs[0].channels, range(window), kernel=kernel, landmarks=_LANDMARKS
        )
        self.features = Nystrom(embedding)
        coordinates = self.features.coordinates(self.features.raw(sample))[0]
        coordinates -= coordinates.mean(axis=0)
        directions = np.linalg.eigh(coordinates.T @ coordinates)[1][:, -_DIRECTIONS:]
        self.basis = self.features.bases[0] @ directions
        self.budget = _MOST_VALUES / (window * sample.shape[2])

    def across_runs(self, lags: Array) -> Curve:
        """The paper's estimate: one pair of rows from each run, from random common origins."""
        spans = np.array([max(run.segments, key=lambda s: s[1] - s[0]) for run in self.runs])
        room = int(np.diff(spans).min() - lags[-1] - 2 * (self.window - 1))
        affordable = min(self.budget, 2e6) // (len(self.runs) * len(lags))
        repeats = int(np.clip(min(room, affordable), 1, _MOST_REPEATS))
        offsets = self.rng.choice(room, repeats, replace=False) + self.window - 1
        features, places = self._features([start + offsets for start, _ in spans], lags)
        places = places.reshape(len(self.runs), repeats, -1)
        hsic = np.array(
            [lagged_hsic(features, at[:, 0], at[:, 1:]) for at in places.swapaxes(0, 1)]
        )
        covariance = np.mean([_covariance(features[at]) for at in places[:, :, 0].T], axis=0)
        null = _independent_null(covariance, len(self.runs))
        return Curve(hsic, float((covariance**2).sum()), null, null, room)

    def along_runs(self, lags: Array) -> Curve:
        """Pairs from origins all along each run, judged with their own dependence in mind."""
        lead = self.window - 1
        spans = [[(a + lead, b - lags[-1] - lead) for a, b in run.segments] for run in self.runs]
        total = sum(max(0, stop - start) for run in spans for start, stop in run)
        stride = -(-total // int(min(_MOST_ORIGINS, max(256, self.budget // len(lags)))))
        origins = [np.concatenate([np.arange(*span, stride) for span in run]) for run in spans]
        features, places = self._features(origins, lags)
        first = features[places[:, 0]]
        covariance = _covariance(first)
        independent = _independent_null(covariance, len(first))
        mean = independent.mean * _bartlett_factor(first)
        # The slowest direction dominates a dependent estimate, which gives it a longer tail.
        null = Gamma(mean, mean**2 * max(1, independent.variance / independent.mean**2))
        hsic = lagged_hsic(features, places[:, 0], places[:, 1:])[None]
        floor = _independent_null(covariance, _EQUIVALENT_RUNS)
        return Curve(hsic, float((covariance**2).sum()), null, floor, 0)

    def _features(self, origins: Sequence[Array], lags: Array) -> tuple[Array, Array]:
        """Features of the distinct rows needed, and their places as (origins, 1 + lags)."""
        steps = np.append(0, lags + self.window - 1)
        rows, places, count = [], [], 0
        for starts in origins:
            distinct, place = np.unique((starts[:, None] + steps).ravel(), return_inverse=True)
            rows.append(distinct[:, None] - np.arange(self.window))
            places.append(count + place.reshape(-1, len(steps)))
            count += len(distinct)
        sample = np.concatenate(take(self.runs, rows))
        return project(self.features, self.basis, sample), np.vstack(places)


def _covariance(features: Array) -> Array:
    deviations = features - features.mean(axis=0, dtype=float)
    return deviations.T @ deviations / len(features)


def _independent_null(covariance: Array, count: int) -> Gamma:
    trace, squares = max(np.trace(covariance), 1e-12), max((covariance**2).sum(), 1e-24)
    return Gamma(float(trace**2 / count), float(2 * (squares / count) ** 2))


def _bartlett_factor(features: Array) -> float:
    """How much serial dependence inflates the noise of a covariance: the sum of rho(h)^2."""
    centred = features - features.mean(axis=0, dtype=float)
    covariance = autocovariance(centred).sum(axis=1)[: len(features) // 8 + 1]
    return float(1 + 2 * ((covariance[1:] / max(covariance[0], 1e-150)) ** 2).sum())
