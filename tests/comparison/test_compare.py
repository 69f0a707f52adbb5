import json
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import samedyn as sd
from benchmarks import cases, processes

X, Y = (processes.ar(np.random.default_rng(seed), 1500, 0.6, 3) for seed in (1, 2))


@given(st.floats(1e-6, 1e6), st.floats(-1e6, 1e6))
@settings(max_examples=8)
def test_units_and_offsets_change_nothing(unit, offset):
    plain = sd.compare(X, Y, rng=0)
    moved = sd.compare(
        *((side + np.array([offset, 0, 0])) * [1, unit, 1] for side in (X, Y)), rng=0
    )
    assert (moved.verdict, moved.pvalue) == (plain.verdict, plain.pvalue)


@given(
    *[
        arrays(
            float,
            st.tuples(st.integers(3, 90), st.just(2)),
            elements=st.floats(-1e9, 1e9, width=32),
        )
    ]
    * 2,
    st.booleans(),
)
@settings(max_examples=150)
def test_any_finite_input_gives_finite_json(x, y, dynamics):
    result = sd.compare(x, y, dynamics=dynamics, rng=0)
    assert 0 < result.pvalue <= 1
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["schema"] == 1


def test_threads_change_nothing(monkeypatch, rng):
    x, y = rng.normal(size=(2, 200_000, 2))
    results = []
    for threads in ("1", "3"):
        monkeypatch.setenv("SAMEDYN_THREADS", threads)
        results.append(sd.compare(x, y, rng=5))
    assert results[0] == results[1]


def test_the_seed_repeats_a_call_made_with_a_generator(rng):
    first = sd.compare(X, Y, rng=rng)
    assert sd.compare(X, Y, rng=first.seed) == first


def test_the_seed_does_not_decide_among_many_channels(rng):
    def spread_over_seeds():
        x, y = rng.normal(size=(2, 300, 48))
        y[:, 0] += 0.3 + x[:, 0].mean() - y[:, 0].mean()  # near the limit of what is seen
        # The root of a share of draws is as noisy at any size.
        return np.sqrt([sd.compare(x, y, rng=seed).pvalue for seed in range(5)]).var(ddof=1)

    assert np.sqrt(np.mean([spread_over_seeds() for _ in range(4)])) < 0.075


def test_auto_needs_enough_runs_for_the_level(rng):
    x, y = rng.normal(size=(2, 4, 200, 1))
    assert sd.compare(x, y, rng=0).method == "runs"
    assert sd.compare(x, y, alpha=0.01, rng=0).method == "rotation"
    few = sd.compare(x[:2], y[:3], rng=0)
    assert few.method == "rotation" and any("counts as noise" in note for note in few.notes)
    forced = sd.compare(x, y + 9, method="runs", alpha=0.01)
    assert forced.verdict == "inconclusive" and "0.029" in forced.reason


def test_segments_are_not_runs():
    x, y = (sd.Recording(side, breaks=range(150, 1500, 150)) for side in (X, Y))
    assert sd.compare(x, y, rng=0).method == "rotation"


@pytest.mark.parametrize(
    ("name", "words"),
    list(zip(cases.EVENTS, ("blows up", "freezes", "rose from", "transient"), strict=True)),
)
def test_events_are_named(name, words, rng):
    result = sd.compare(*cases.EVENTS[name](rng), rng=0)
    assert result.verdict in ("inconclusive", "different")
    assert words in result.reason and "In B" in result.reason


def test_the_suggested_burn_in_cures_a_transient():
    x, y = cases.with_transient(X), cases.with_transient(Y)
    burn_in = sd.compare(x, y, rng=0).suggested_burn_in
    assert sd.compare(x, y, burn_in=burn_in, rng=0).verdict != "inconclusive"


def test_a_late_blow_up_is_seen_in_one_run_of_many(rng):
    x, y = rng.normal(size=(2, 6, 1000, 1))
    y[2, -4:, 0] = 10.0 ** np.arange(3, 7)
    result = sd.compare(x, y, rng=0)
    assert result.verdict != "not_distinguished" and "y[2]" in result.reason


def test_a_side_that_leaves_a_steady_ones_range_for_good_differs(rng):
    x, y = rng.normal(size=(2, 4000))
    assert sd.compare(x, y + np.linspace(0, 20, 4000), rng=0).verdict == "different"


def test_slow_channels_are_named_and_hide_no_other(rng):
    x, y = (np.column_stack([side, processes.random_walk(rng, 1500)]) for side in (X, Y))
    result = sd.compare(x, y, rng=0)
    assert (
        result.verdict == "inconclusive"
        and "channel 4" in result.reason
        and "Record about" in result.reason
    )
    assert sd.compare(x, y + np.array([1, 0, 0, 0]), rng=0).verdict == "different"


def test_whole_number_periods_get_an_answer_but_cannot_be_thinned(rng):
    x, y = (processes.tone(rng, 2000, 12) for _ in "xy")
    same = sd.compare(x, y, rng=0)
    assert same.verdict == "not_distinguished" and "whole number of rows (12)" in same.notes[0]
    assert sd.compare(x, 1.3 * y, rng=0).verdict == "different"
    for lag in (None, 7):
        assert "periodic" in sd.compare(x, y, method="thinning", lag=lag).reason


def test_thinning_follows_the_slower_side_or_the_given_lag(rng):
    slow, fast = processes.ar(rng, 8000), processes.white(rng, 8000)
    assert sd.compare(fast, slow, method="thinning", rng=0).lag > 12
    assert sd.compare(fast, slow, method="thinning", lag=100, rng=0).effective_samples == (80, 80)
    bounded = [
        sd.compare(fast, slow + shift, lag=20, bound=True, rng=0).verdict for shift in (0.5, 5)
    ]
    assert bounded == ["not_distinguished", "different"]


def test_constant_channels():
    def with_constant(side, value):
        return np.column_stack([side, np.full(len(side), value)])

    equal = sd.compare(with_constant(X, 1), with_constant(Y, 1), rng=0)
    assert equal.pvalue == sd.compare(X, Y, rng=0).pvalue and "constant" in equal.notes[0]
    unequal = sd.compare(with_constant(X, 1), with_constant(Y, 1.001), rng=0)
    assert unequal.verdict == "different" and "constant at 1 in A" in unequal.changes["4"]
    assert sd.compare(np.ones(99), np.ones(99)).verdict == "inconclusive"


def test_awkward_values_give_the_right_verdict():
    full_scale = [np.clip(side * 20_000, -32768, 32767).astype(np.int16) for side in (X, Y)]
    near_500 = [(500 + side / 10).astype(np.float32) for side in (X, Y)]
    repeated = [np.maximum(side, 0.85) for side in (X, Y)]
    wild = [X, np.vstack([[1e12, 0, 0], Y])]
    for x, y in (full_scale, near_500, repeated, wild, (X > 0, Y > 0), (X, X)):
        assert sd.compare(x, y, alpha=0.01, rng=0).verdict == "not_distinguished"
    assert sd.compare(near_500[0], near_500[1] + np.float32(0.05), rng=0).verdict == "different"


@pytest.mark.filterwarnings("ignore::samedyn.NotCharacteristicWarning")
@pytest.mark.parametrize("method", ["rotation", "thinning"])
@pytest.mark.parametrize(
    "kernel",
    [
        sd.kernels.Laplace(),
        sd.kernels.BSpline(),
        sd.kernels.Periodic(),
        sd.kernels.Polynomial(),
        lambda a, b: a @ b.T,
    ],
)
def test_any_kernel_works(kernel, method):
    assert sd.compare(X, Y + 0.5, kernel=kernel, method=method, rng=0).verdict == "different"
    assert sd.compare(X, Y, kernel=kernel, method=method, rng=0).pvalue > 0.01


def test_a_chosen_kernel_defines_the_question():
    with pytest.warns(sd.NotCharacteristicWarning):
        assert sd.compare(X, 1.5 * Y, kernel=sd.kernels.Linear(), rng=0).pvalue > 0.01


def test_an_embedding_keeps_distances_in_one_unit():
    first = sd.compare(X, Y + 0.5, dynamics=True, rng=0)
    again = sd.compare(X, Y + 0.5, embedding=pickle.loads(pickle.dumps(first.embedding)), rng=0)
    assert again.question == "dynamics"
    assert again.distance == pytest.approx(first.distance, rel=1e-6)


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (np.zeros((4, 1000)), {}, r"x\[:, :, None\]"),
        ([], {}, "empty"),
        (list(X), {}, "a list means runs"),
        (X, {"tolerance": 2}, "2sd"),
        (X[:1], {}, "at least 2"),
        (X[:, :2], {}, "do not match"),
        (np.ma.masked_greater(X, 3), {}, "is missing"),
        (X * np.inf, {}, "infinite"),
        (X + 0j, {}, "real numbers"),
        ("a.csv", {}, "sd.read"),
        (X, {"alpha": 1e-9}, "alpha"),
        (X, {"method": "magic"}, "one of"),
        (X, {"burn_in": 5000}, "burn-in"),
        (X, {"dynamics": [4000]}, "delay"),
        (X, {"tolerance": -1}, "positive"),
        ([X, X], {"paired": True}, "as many runs"),
        (X, {"lag": 3, "method": "rotation"}, "thinning"),
    ],
)
def test_bad_input_is_explained(x, options, message):
    with pytest.raises(sd.InputError, match=message):
        sd.compare(x, Y, **options)
