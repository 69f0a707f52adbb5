"""Channels that wrap are compared on the circle, and described in their own unit."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import samedyn as sd
from benchmarks.processes import ar
from tests.rates import assert_seldom


def heading(rng, mean, rows=2000, spread=10.0):
    return marked(mean + spread * ar(rng, rows, 0.6))


def marked(values):
    return sd.Recording(values % 360, channels=["yaw"], angles={"yaw": 360})


@settings(max_examples=8)
@given(st.floats(0, 360))
def test_nothing_depends_on_where_zero_lies(zero):
    def compared(zero):
        rng = np.random.default_rng(1)
        return sd.compare(heading(rng, zero, 600), heading(rng, zero + 6, 600), rng=0)

    turned, plain = compared(zero), compared(180)
    assert turned.distance == pytest.approx(plain.distance, rel=1e-3)
    assert [(f.kind, f.after - f.before) for f in turned.findings] == [
        (f.kind, pytest.approx(f.after - f.before, rel=1e-3)) for f in plain.findings
    ]


@pytest.mark.parametrize("spread", [10, 80])
def test_a_turn_across_the_wrap_is_told_in_degrees(spread, rng):
    x, y = (heading(rng, mean, 20_000, spread) for mean in (350, 20))
    first = sd.compare(x, y, rng=0).findings[0]
    assert first.kind == "level" and first.after - first.before == pytest.approx(30, abs=3)


def test_an_angle_that_goes_all_round_is_rarely_different():
    def trial(rng):
        x, y = (marked(np.cumsum(rng.normal(20, 40, 600))) for _ in "ab")
        return sd.compare(x, y, dynamics=True, rng=rng).verdict != "not_distinguished"

    assert_seldom(trial, 60, 0.05)


@pytest.mark.parametrize(
    "kernel", [sd.kernels.Periodic(), sd.kernels.TensorProduct([sd.kernels.Periodic()])]
)
def test_a_periodic_kernel_marks_its_angles_for_a_tolerance(kernel, rng):
    x, y, z = ((0.1 * ar(rng, 4000, 0.5) + by) % (2 * np.pi) for by in (0, 0.2, 0))
    options = {"kernel": kernel, "tolerance": sd.Shift(0.3), "rng": 0}
    assert sd.compare(x, y, **options).verdict == "different"
    assert sd.compare(x, z, **options).verdict == "equivalent"


def test_one_marked_side_is_enough_and_two_units_are_refused(rng):
    x, signed = heading(rng, 0), sd.Recording(10 * ar(rng, 2000, 0.6), channels=["yaw"])
    assert sd.compare(x, signed, rng=0).verdict == "not_distinguished"
    with pytest.raises(sd.InputError, match="yaw wraps every"):
        sd.compare(x, sd.Recording(signed, angles={"yaw": 2 * np.pi}))


def test_an_embedding_keeps_its_arc(rng):
    first = sd.compare(heading(rng, 355), heading(rng, 355), rng=0)
    x, y = (heading(rng, mean).values for mean in (355, 5))
    found = sd.compare(x, y, embedding=first.embedding, rng=0).findings[0]
    assert found.after - found.before == pytest.approx(10, abs=2)


def test_each_angle_is_centred_on_the_circle(rng):
    result = sd.compare(
        heading(rng, 0), heading(rng, 170), centre_each=True, scale_each=True, rng=0
    )
    assert result.verdict == "not_distinguished"


def test_the_other_questions_follow_the_circle(rng):
    groups = sd.compare_groups([heading(rng, mean) for mean in (358, 358, 3, 358)], rng=0)
    assert groups.odd == ("2",) and " rose from " in groups.reason

    values = np.vstack([heading(rng, mean, 500).values for mean in (350, 10)])
    [change] = sd.change_points(marked(values), rng=0).changes
    assert change.findings[0].after - change.findings[0].before == pytest.approx(20, abs=3)

    def simulate(rng, mean):
        return mean + 10 * ar(rng, 500, 0.6)

    fit = sd.fit_simulator(heading(rng, 0, 500), simulate, {"mean": [-10, 0, 10]}, runs=39, rng=0)
    assert fit.plausible == ({"mean": 0},)

    turned, plain = (
        sd.distances([heading(np.random.default_rng(at), zero + 5 * at) for at in range(3)], rng=0)
        for zero in (355, 175)
    )
    np.testing.assert_allclose(turned, plain, atol=1e-3)


def test_a_monitor_follows_the_circle(rng, tmp_path):
    sd.Monitor(heading(rng, 0, 4000), false_alarm_every=10**6, rng=0).save(tmp_path / "m")
    monitor = sd.Monitor.load(tmp_path / "m")
    assert not monitor.update(heading(rng, 0).values).alarms
    [alarm] = monitor.update(heading(rng, 330, 300).values).alarms
    assert "yaw fell" in alarm.text


def test_plumed_files_mark_their_own(shared):
    x, y = (sd.read(shared / "models" / f"omega_{side}.dat") for side in "ab")
    [found] = sd.compare(x, y, rng=0).findings
    assert found.kind == "level" and found.after - found.before == pytest.approx(0.1, abs=0.03)
