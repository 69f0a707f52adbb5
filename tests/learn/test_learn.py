import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.cluster import AgglomerativeClustering
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags

import samedyn as sd
from benchmarks import learning, processes
from samedyn.learn import MeanEmbedding, MMDClassifier, NoveltyDetector
from tests import naive
from tests.rates import assert_at_least, assert_at_most, outcomes

LABELS = np.array(["slow", "fast"] * 8)


@pytest.fixture
def recordings(rng):
    """Of different lengths, alike in distribution and unlike in dynamics."""
    return [
        processes.ar(rng, 600 + 20 * i, 0.9 if label == "slow" else 0.5)
        for i, label in enumerate(LABELS)
    ]


@pytest.mark.parametrize(("lag", "tolerance"), [(None, 1e-3), (1, 1e-7)])
def test_distances_equal_the_loop(lag, tolerance, rng):
    samples = [rng.normal(shift, 1, (rows, 2)) for shift, rows in ((0, 30), (1, 45), (2, 20))]
    found = sd.distances(samples, kernel=sd.kernels.Gaussian(1.0), standardize=False, lag=lag)
    expected = [
        [np.sqrt(abs(naive.mmd2_biased(naive.gaussian(1), a, b))) for b in samples] for a in samples
    ]
    np.testing.assert_allclose(found, expected, atol=tolerance)
    assert (found == found.T).all() and not found.diagonal().any()


def test_distances_cluster_and_match_the_transformer(recordings):
    matrix = sd.distances(recordings, dynamics=True)
    clusters = AgglomerativeClustering(2, metric="precomputed", linkage="average").fit_predict(
        matrix
    )
    assert adjusted_rand_score(LABELS, clusters) == 1
    points = MeanEmbedding(dynamics=True).fit_transform(recordings)
    assert np.linalg.norm(points[0] - points[5]) == pytest.approx(matrix[0, 5])


@pytest.mark.parametrize(
    "model",
    [
        MMDClassifier(n_landmarks=64),
        MMDClassifier(rule="nearest"),
        MMDClassifier(rule="nearest", lag=3),
        make_pipeline(
            MeanEmbedding(dynamics=True, n_landmarks=32), StandardScaler(), LogisticRegression()
        ),
    ],
)
def test_classifiers_work_with_scikit_learn(model, recordings):
    scores = cross_val_score(model, recordings, LABELS, groups=np.arange(16) // 2, cv=GroupKFold(4))
    assert scores.mean() > 0.85
    fitted = clone(model).fit(recordings[:12], LABELS[:12])
    predicted = pickle.loads(pickle.dumps(fitted)).predict(recordings[12:])
    assert predicted.tolist() == [fitted.predict([run])[0] for run in recordings[12:]]
    assert ((fitted.decision_function(recordings[12:]) > 0) == (predicted == "slow")).all()


def test_a_search_finds_that_dynamics_matter(recordings):
    search = GridSearchCV(MMDClassifier(n_landmarks=32), {"dynamics": [False, True]}, cv=4)
    assert search.fit(recordings, LABELS).best_params_ == {"dynamics": True}


def test_novelty_holds_its_level_and_flags_another_system():
    def flags(rng):
        runs = sd.systems.Autoregressive(0.8).simulate(500, runs=43, rng=rng)
        runs[-1] *= 2
        return NoveltyDetector(n_landmarks=32).fit(runs[:39]).predict(runs[39:]) == -1

    flagged = np.array(outcomes(flags, 60))
    assert_at_most(flagged[:, :3].ravel(), 0.05)
    assert_at_least(flagged[:, 3], 0.95)


def test_bad_collections_are_explained(recordings):
    with pytest.raises(sd.InputError, match="cannot give a p-value"):
        NoveltyDetector().fit(recordings)
    with pytest.raises(sd.InputError, match="two classes"):
        MMDClassifier().fit(recordings, ["one"] * 16)
    with pytest.raises(sd.InputError, match="list of recordings"):
        sd.distances(np.zeros((5, 100)))
    with pytest.raises(sd.InputError, match="do not match"):
        MeanEmbedding().fit(recordings).transform([np.zeros((50, 2))])


@pytest.mark.parametrize("odd", [None, np.nan, pd.NA])
@pytest.mark.parametrize("labels", [LABELS.tolist(), [0, 1] * 8])
def test_a_missing_label_is_named(recordings, labels, odd):
    with pytest.raises(sd.InputError, match="Recording 15 has no label"):
        MMDClassifier(n_landmarks=8, dynamics=False).fit(recordings, [*labels[:15], odd])


@pytest.mark.parametrize("kind", [MeanEmbedding, MMDClassifier, NoveltyDetector])
def test_the_tags_are_true(kind, rng):
    model, runs = kind(n_landmarks=8, dynamics=False), rng.normal(size=(20, 30, 2))
    tags = get_tags(model)
    assert tags.input_tags.three_d_array and model.fit(runs, [0, 1] * 10) is model
    assert not tags.input_tags.two_d_array and not tags.input_tags.allow_nan
    for refused in (runs[:, :, 0], runs * np.nan):
        with pytest.raises(sd.InputError):
            model.fit(refused, [0, 1] * 10)
    assert not tags.non_deterministic and get_tags(kind(random_state=None)).non_deterministic


def at_step(step, rng):
    return [sd.Recording(run, step=step) for run in rng.normal(size=(20, 60, 2))]


@pytest.mark.parametrize("lag", [None, 5])
def test_an_embedding_of_dynamics_holds_distances_to_its_rate(lag, rng):
    fast, slow = at_step(0.1, rng), at_step(0.2, rng)
    compared = sd.compare(fast[:10], fast[10:], dynamics=[1], rng=0).embedding
    [learnt] = MeanEmbedding(dynamics=[1], n_landmarks=8).fit(fast).embeddings_
    for embedding in (compared, learnt):
        with pytest.raises(sd.InputError, match=r"at 5 Hz, but .* learnt at 10 Hz"):
            sd.distances(slow, embedding=embedding, lag=lag)
        with pytest.raises(sd.InputError, match="learnt at 10 Hz"):
            sd.compare(slow[:10], slow[10:], embedding=embedding)
        for accepted in (fast, [run.values for run in slow]):
            assert sd.distances(accepted, embedding=embedding, lag=lag).any()
    [static] = MeanEmbedding(n_landmarks=8).fit(fast).embeddings_
    assert sd.distances([*slow, *fast], embedding=static, lag=lag).any()


@pytest.mark.parametrize("kind", [MeanEmbedding, MMDClassifier, NoveltyDetector])
def test_estimators_of_dynamics_refuse_another_rate(kind, rng):
    fast, slow = at_step(0.1, rng), at_step(0.2, rng)

    def applied(dynamics, runs):
        model = kind(dynamics=dynamics, n_landmarks=8).fit(fast, [0, 1] * 10)
        assert {embedding.step for embedding in model.embeddings_} == {model.step_} == {0.1}
        return model.transform(runs) if kind is MeanEmbedding else model.predict(runs)

    with pytest.raises(sd.InputError, match="learnt at 10 Hz"):
        applied(True, slow)
    assert len(applied(True, fast)) == len(applied(np.False_, slow[:10] + fast[:10])) == 20


def test_a_static_embedding_does_not_pass_for_one_of_dynamics(recordings):
    [static] = MeanEmbedding(n_landmarks=8).fit(recordings).embeddings_
    with pytest.raises(sd.InputError, match="fitted without dynamics"):
        sd.distances(recordings, embedding=static, dynamics=True)


def test_any_lag_past_the_end_keeps_one_row(recordings):
    assert (sd.distances(recordings, lag=10**30) == sd.distances(recordings, lag=1000)).all()


@pytest.mark.parametrize("channels", [2, 20])
def test_distances_and_halves_do_not_read_low_with_many_channels(channels, rng):
    x, y = rng.normal(size=(2, 1500, channels))
    y[:, 0] += 2
    result = sd.compare(np.vstack([x, y]), x, rng=0)
    scale, kernel = result.embedding.scale, result.embedding.kernel
    exact = np.sqrt(sd.mmd2(x / scale, y / scale, kernel=kernel))
    assert sd.distances([x, y], embedding=result.embedding)[0, 1] == pytest.approx(exact, rel=0.12)
    assert result.halves[0] == pytest.approx(exact, rel=0.2)


def test_an_odd_one_is_named_only_where_there_is_one(command, write_csv, rng, tmp_path):
    def odd_one(rng, shift=0):
        for at, rows in enumerate((2000, 2000, 2000, 150)):
            write_csv(f"{at}.csv", rng.normal(size=(rows, 3)) + shift * (at == 1))
        return json.loads(command("distances", tmp_path, "--json").out)["odd_one_out"]

    assert_at_most(outcomes(lambda rng: odd_one(rng) is not None, 12), 0.05)
    assert odd_one(rng, 2) == "1.csv"


def test_one_channel_among_sixteen_tells_the_classes_apart(rng):
    ours, baseline = learning.beside_a_baseline("level up by 0.7", rng)
    assert ours >= max(baseline, 0.75)


def test_a_recording_too_short_for_a_spectrum_still_gets_its_label(rng):
    runs = [rng.normal(size=(600, 1)) + 3 * (at % 2) for at in range(10)]
    model = sd.learn.MMDClassifier().fit(runs, [0, 1] * 5)
    assert model.predict([run[:100] for run in runs[:2]]).tolist() == [0, 1]
