"""Is it still as it was: false alarms, faults, and one result however the stream is cut."""

import json
import pickle
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import samedyn as sd
from benchmarks import monitor as study
from benchmarks import monitor_logs as logs
from benchmarks import processes as p
from samedyn.monitor import prediction, promising
from samedyn.monitor.windows import Ladder
from tests.rates import assert_at_least, assert_seldom, outcomes


def machine(rng, rows):
    """The second channel follows the first."""
    return p.ar(rng, rows, 0.7, 3) @ [[1, 0.9, 0], [0, 0.4, 0], [0, 0, 1]] + [10, 20, 30]


def framed(values, start="2026-03-01", step="2s"):
    time = pd.date_range(start, periods=len(values), freq=step)
    return pd.DataFrame(
        {"time": time, **dict(zip(("flow", "speed", "heat"), values.T, strict=True))}
    )


@pytest.fixture(scope="module")
def learnt():
    return sd.Monitor(
        framed(machine(np.random.default_rng(1), 4000)), false_alarm_every="30d", rng=0
    )


@pytest.fixture
def monitor(learnt):
    learnt.reset()
    return learnt


@pytest.fixture
def without_the_search(monkeypatch):
    """It takes most of the time of learning, and moves no limit."""
    monkeypatch.setattr(promising, "changes_in", lambda *_: ())


def test_each_window_is_the_mean_of_the_latest_blocks(rng):
    blocks, ladder = rng.normal(size=(203, 2)), Ladder.empty(4, np.zeros(2))
    found = [list(ladder.climb(part)) for part in np.split(blocks, [1, 2, 9, 100])]
    for rung in range(4):
        means, hop = np.vstack([own[rung] for own in found if len(own) > rung]), 2**rung
        ends = range(hop, 204, hop)
        expected = [blocks[max(0, end - 4 * hop) : end].sum(axis=0) / (4 * hop) for end in ends]
        np.testing.assert_allclose(means, expected)


def test_a_residual_is_that_of_least_squares(rng):
    rows = machine(rng, 300) - [10, 20, 30]
    predictor, _ = prediction.fit_predictor(rows, True, False, rng)
    terms = predictor.terms(rows, range(predictor.lags + 1))
    for column, used in ((1, [0, 2, -1]), (4, np.delete(np.arange(terms.shape[1]), 1))):
        left = terms[:, 1] - terms[:, used] @ np.linalg.lstsq(terms[:, used], terms[:, 1], None)[0]
        assert np.corrcoef(left, terms @ predictor.weights[:, column])[0, 1] > 1 - 1e-8


@pytest.mark.parametrize("name", ["AR(0.9)", "volatility", "rare bursts", "resonator"])
def test_a_steady_process_keeps_the_promise(name, without_the_search):
    assert_seldom(lambda rng: study.false_alarm(name, rng)[0], 100, 0.095)


def test_a_rate_that_allows_many_alarms_gives_some(without_the_search):
    def counts(rng):
        reference, later = p.ar(rng, 4000), p.ar(rng, 40_000)
        monitors = (sd.Monitor(reference, false_alarm_every=every, rng=0) for every in (500, 1e6))
        return [len(each.update(later).alarms) for each in monitors]

    often, seldom = np.mean(outcomes(counts, 8), axis=0)
    assert seldom < 0.5 and 4 < often < 80


@pytest.mark.parametrize(
    ("name", "rows"), [("AR(0.9), up by 2", 150), ("Lorenz, sigma 10 to 8", 50)]
)
def test_a_fault_is_found_soon_and_once(name, rows, without_the_search):
    delays, alarms = np.transpose(outcomes(lambda rng: study.delay(name, rng), 20))
    assert_at_least(delays <= rows, 0.6)
    assert_at_least(alarms == 1, 0.95)


FAULTS = {
    "level": (lambda rng, x: x + [0, 0, 12], "heat", "heat rose from 30", 8),
    "spread": (lambda rng, x: (x - [0, 0, 30]) * [1, 1, 3] + [0, 0, 30], "heat", "grew", 40),
    "relation": (lambda rng, x: x * [1, -1, 1] + [0, 40, 0], None, "relation to the other", 24),
    "motion": (lambda rng, x: x + [0, 0, 1] * (rng.permutation(x) - x), "heat", "its past", 200),
    "spectrum": (
        lambda rng, x: x + [0, 0, 0.45] * p.tone(rng, len(x), 3.2, 0),
        "heat",
        "power at 0.1",
        600,
    ),
    "freeze": (lambda rng, x: x * [1, 1, 0] + [0, 0, 30.1], "heat", "frozen at 30.1", 8),
}


@pytest.mark.parametrize("kind", FAULTS)
def test_an_alarm_says_when_where_and_how_and_clears(kind, monitor, rng):
    (change, channel, words, delay), x = FAULTS[kind], machine(rng, 4000)
    x[1000:2000] = change(rng, x[1000:2000])
    update = monitor.update(framed(x))
    [alarm] = update.alarms
    assert alarm.kinds[0] in (kind, "spectrum" * (kind == "motion")) and words in alarm.text
    assert channel in (None, alarm.channels[0])
    assert 1000 <= alarm.row < 1000 + delay and abs(alarm.began - 1000) <= delay / 2
    assert 2000 < alarm.cleared < 2040 + 2 * delay
    assert alarm.time == datetime(2026, 3, 1) + timedelta(seconds=2 * alarm.row)
    assert np.flatnonzero(update.alarmed).tolist() == list(range(alarm.row, alarm.cleared))
    assert update.scores[alarm.row] > 1 > update.scores[: alarm.row].max()


@given(st.lists(st.integers(0, 1500), max_size=12), st.booleans())
@example([419], False)  # just before the last evidence of a fault
@settings(max_examples=25)
def test_the_cut_of_the_stream_changes_nothing(learnt, cuts, as_frames):
    x = machine(np.random.default_rng(2), 1500)
    x[300:420, 0] += 6
    x[900:] *= [1, 1, 1.1]
    x[200], x[350:353, 1], x[600:640] = np.nan, np.nan, np.nan
    frame = framed(x)
    frame.loc[700:, "time"] += pd.Timedelta("1h")
    results, healths = [], []
    for edges in ([], sorted([*cuts, *range(295, 310)])):
        learnt.reset()
        parts = zip([0, *edges], [*edges, 1500], strict=True)
        updates = [learnt.update(frame.iloc[a:b] if as_frames else x[a:b]) for a, b in parts]
        alarmed = np.concatenate([each.alarmed for each in updates]).tolist()
        notes = sum((each.notes for each in updates), ())
        results.append((alarmed, learnt.alarms, notes, learnt.warnings))
        healths.append(np.concatenate([each.health for each in updates]))
    np.testing.assert_allclose(*healths, rtol=1e-6)
    assert results[0] == results[1] and len(results[0][1]) == 2
    assert len(results[0][2]) == 3 + as_frames


def test_a_row_may_come_in_any_form_and_channels_match_by_name(monitor, rng):
    frame = framed(machine(rng, 60) + [0, 0, 9] * (np.arange(60) > 40)[:, None])
    shuffled = frame[["heat", "time", "flow", "speed"]].assign(other=1.0)
    forms = [
        [frame],
        [sd.Recording(shuffled)],
        [shuffled.set_index("time")],
        list(frame.to_numpy()[:, 1:].astype(float)),
        shuffled.to_dict("records"),
        shuffled.astype({"time": str}).to_dict("records"),
        [row for _, row in shuffled.iterrows()],
    ]
    found = []
    for parts in forms:
        monitor.reset()
        found.append(np.concatenate([monitor.update(part).scores for part in parts]))
        assert len(monitor.alarms) == 1
    np.testing.assert_allclose(found, [found[0]] * len(forms))


def test_memory_does_not_grow_with_the_stream(monitor, rng):
    sizes = []
    for _ in range(3):
        monitor.update(machine(rng, 20_000))
        sizes.append(len(pickle.dumps(monitor)))
    assert max(sizes) < 1.3 * sizes[0]


def test_missing_values_neither_blind_it_nor_clear_an_alarm(monitor, rng):
    x = machine(rng, 1200) + [0, 0, 8]
    x[:600:2], x[600:, 2] = np.nan, np.nan
    update = monitor.update(x)
    assert [(alarm.row < 40, alarm.cleared) for alarm in update.alarms] == [(True, None)]
    assert "900 rows" in update.reason


def test_an_alarm_that_stands_does_not_hide_another_channels_fault(monitor, rng):
    x = machine(rng, 2000) + [0, 0, 8]
    x[1000:, 0] = 10
    x[1400:, 0] = machine(rng, 600)[:, 0]
    first, second = monitor.update(x).alarms
    assert (first.channels, first.cleared) == (("heat",), None)
    assert second.text.startswith("flow is frozen") and 1000 < second.row < 1010
    assert 1400 < second.cleared < 1450


def test_a_fault_that_soon_shows_in_another_channel_is_one_alarm(monitor, rng):
    x = machine(rng, 300) + [0, 0, 8]
    x[30:, 0] = 10
    update = monitor.update(x)
    assert len(update.alarms) == 1 and update.notes[0].startswith("Alarm 1 has spread")


def test_a_lossy_while_is_no_other_rate(monitor, rng):
    frame = framed(machine(rng, 1000)).drop(index=[at for at in range(300, 600) if at % 5])
    assert (
        sum(len(monitor.update(frame.iloc[at : at + 30]).alarmed) for at in range(0, 760, 30))
        == 760
    )


def test_a_machine_that_goes_on_and_off_may_not_pass_its_usual_height(rng):
    def cycling(height):
        return height * (np.cumsum(rng.random(4000) < 0.01) % 2) + 0.2 * rng.normal(size=4000)

    monitor = sd.Monitor(cycling(10), rng=0)
    assert not monitor.update(cycling(10)).alarms and monitor.update(cycling(13)).alarms


def test_a_jump_across_a_gap_is_no_warning(rng):
    monitor = sd.Monitor(p.lorenz(rng, 4000), false_alarm_every=1e5, rng=0)
    pieces = [p.lorenz(rng, 50) for _ in range(8)]
    assert not monitor.update(sd.Recording(np.vstack(pieces), breaks=range(50, 400, 50))).warnings
    assert monitor.update(np.vstack(pieces)).warnings


def test_differences_between_references_count_as_normal(rng):
    runs = [p.ar(rng, 1000, 0.5) + offset for offset in (-1.5, -0.5, 0.5, 1.5)]
    later = p.ar(rng, 2000, 0.5) + 1.2
    assert not sd.Monitor(runs, rng=0).update(later).alarms
    assert sd.Monitor(runs[0], rng=0).update(later).alarms


def test_a_drifting_channel_may_drift_on_but_not_jump(rng):
    x = np.hstack([p.random_walk(rng, 6000) + 0.1 * np.arange(6000)[:, None], p.ar(rng, 6000)])
    monitor = sd.Monitor(x[:1000], rng=0)
    assert monitor.promise.drifting == ("1",) and not monitor.update(x[1000:5000]).alarms
    [alarm] = monitor.update(x[5000:] + [80, 0] * (np.arange(1000) >= 500)[:, None]).alarms
    assert alarm.text.startswith("channel 1 rose") and abs(alarm.began - 4500) <= 2


def test_a_short_look_at_a_drifting_machine_allows_its_other_channels_to_wander(rng):
    def is_alarmed(drift):
        x = p.white(rng, 1000, 2) + np.arange(1000)[:, None] * [drift, 0]
        return bool(sd.Monitor(x[:400], rng=0).update(x[400:] + [0, 1.1]).alarms)

    assert is_alarmed(0) and not is_alarmed(0.05)


@pytest.mark.parametrize(
    ("draw", "options", "words"),
    [
        (lambda rng: p.ar(rng, 2000, 0.3) + 4 * (np.arange(2000) > 900)[:, None], {}, "a change"),
        (lambda rng: p.random_walk(rng, 2000), {}, "drift"),
        (lambda rng: p.rain(rng, 2000), {}, "few episodes"),
        (lambda rng: p.tone(rng, 2000, 8), {}, "whole number"),
        (lambda rng: p.ar(rng, 2000), {"false_alarm_every": 1e7}, "1,000 times"),
    ],
)
def test_it_says_what_it_cannot_promise(draw, options, words, rng):
    promise = sd.Monitor(draw(rng), rng=0, **options).promise
    assert not promise.is_promised and words in promise.reason


def test_the_stated_sensitivity_is_about_right(monitor, rng):
    heat = monitor.promise.sensitivity[2]
    assert monitor.promise.is_promised and monitor.promise.false_alarm_every == 30 * 86400 / 2
    for factor, is_seen in ((0.4, False), (1.4, True)):
        monitor.reset()
        update = monitor.update(machine(rng, heat.rows + 100) + [0, 0, factor * heat.least])
        assert bool(update.alarms) == is_seen


def test_another_rate_and_other_channels_are_refused(monitor, rng):
    slow = framed(machine(rng, 50), step="4s")
    for rows, message in [
        (slow, "0.25 Hz"),
        (sd.Recording(slow), "0.25 Hz"),
        (slow.drop(columns="heat"), "lacks heat"),
        (np.ones((5, 2)), "shape"),
        ("pump.csv", "real numbers"),
    ]:
        monitor.reset()
        with pytest.raises(sd.InputError, match=message):
            monitor.update(rows)
    with pytest.raises(sd.InputError, match=r"0\.25 Hz"):
        for at in range(50):
            monitor.update(slow.iloc[at : at + 1])


@pytest.mark.parametrize(
    ("every", "step", "rows"),
    [("12h", 0.25, 172_800), ("2w", 600, 2016), (timedelta(days=1), 60, 1440), ("5,000", 60, 5000)],
)
def test_a_duration_becomes_rows_by_the_step(every, step, rows, rng):
    reference = sd.Recording(rng.normal(size=300), step=step)
    assert sd.Monitor(reference, false_alarm_every=every, rng=0).promise.false_alarm_every == rows


@pytest.mark.parametrize(
    ("shape", "every", "message"),
    [
        ((50, 1), None, "100 rows"),
        ((900, 300), None, "256 channels"),
        ((500, 1), "30d", "sampling rate"),
        *(((500, 1), every, "false_alarm_every") for every in ("soon", "3m", -1, np.nan, True)),
    ],
)
def test_bad_input_is_explained(shape, every, message, rng):
    with pytest.raises(sd.InputError, match=message):
        sd.Monitor(rng.normal(size=shape), false_alarm_every=every)


@given(
    arrays(
        float, st.tuples(st.integers(100, 300), st.just(2)), elements=st.floats(-1e9, 1e9, width=32)
    ),
    arrays(float, (80, 2), elements=st.floats()),
    st.booleans(),
)
def test_any_input_gives_finite_json(reference, rows, dynamics):
    monitor = sd.Monitor(reference, dynamics=dynamics, rng=0)
    for result in (monitor.promise, monitor.update(rows)):
        assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["reason"] == result.reason


def test_the_public_recordings(shared):
    early, shares = np.transpose(list(logs.tennessee_eastman()))
    assert (shares >= 0.1).sum() >= 19 and not early.any()
    attacks, healthy = logs.water()
    assert attacks == 7 and healthy <= 0.05
    for job, least in (
        (("machine_temperature_system_failure", 4400, 10000), 1),
        (("nyc_taxi", 0, 5000), 4),
    ):
        (found, others), _ = logs.one_log(*job)
        assert found[-1] and sum(found) >= least and others <= 1
