"""What the answer says: the largest change first, where it was, and advice that works."""

import json
from datetime import datetime

import numpy as np
import pandas as pd
import pytest

import samedyn as sd
from benchmarks import answers, processes


def steps(rng, levels, lengths, noise=1.0):
    return np.repeat(levels, lengths) + noise * rng.standard_normal(sum(lengths))


def test_the_largest_change_leads_in_its_unit_and_by_the_clock(rng):
    flow = np.interp(np.arange(1000), [620, 650, 920, 950], [32, 28.9, 28.9, 32])
    frame = pd.DataFrame(
        {
            "time": pd.date_range("2026-03-01 10:00", periods=1000, freq="s"),
            "temperature": np.linspace(60, 70, 1000) + 0.01 * rng.standard_normal(1000),
            "flow": flow + 0.3 * rng.standard_normal(1000),
        }
    )
    result = sd.compare(frame[:570], frame[570:], rng=0)
    first = result.findings[0]
    assert (first.channel, first.group) == ("flow", "B")
    assert (first.before, first.after) == pytest.approx((32, 28.9), abs=0.3)
    assert abs(first.times[0] - datetime(2026, 3, 1, 10, 10, 35)).total_seconds() < 20
    assert result.reason.startswith("In B, flow fell from") and "--baseline" in result.reason
    assert json.loads(json.dumps(result.to_dict()))["findings"][0]["times"][0].startswith("2026-03")
    assert set(result.channel_pvalues) == {"flow", "temperature"}
    assert sd.compare(frame[:570], frame[570:], baseline=True, rng=0).verdict == "different"


def test_a_baseline_makes_one_excursion_of_b_count_but_not_one_of_a(rng):
    quiet, once = processes.ar(rng, 4000, 0.7), processes.plateaus(rng, 4000, 1)
    assert sd.compare(quiet, once, rng=0).verdict == "inconclusive"
    assert sd.compare(quiet, once, baseline=True, rng=0).verdict == "different"
    assert sd.compare(once, quiet, baseline=True, rng=0).verdict == "inconclusive"
    loose = sd.compare(quiet, once, baseline=True, tolerance=sd.Shift(2), rng=0)
    assert loose.verdict == "different"


def test_a_coarse_sensor_may_rest_on_one_step_without_leaving_the_baseline(rng):
    x, y = np.round(0.6 * rng.standard_normal((2, 600)))
    y[300:345] = 0
    assert sd.compare(x, y, baseline=True, rng=0).verdict != "different"


def test_a_lone_wild_value_is_a_note_and_several_are_a_doubt(rng):
    x, y = (processes.ar(rng, 4000) for _ in "xy")
    y[1234] = -9999
    result = sd.compare(x, y, alpha=0.01, rng=0)
    assert result.verdict == "not_distinguished" and "at row 1234" in result.notes[0]
    y[[200, 3000]] = -9999
    assert sd.compare(x, y, alpha=0.01, rng=0).verdict == "inconclusive"


def test_many_steps_are_never_overlooked(rng):
    y = steps(rng, [0, 5, 2, 6, 1, 4, 0], [600, 110, 150, 140, 200, 100, 200])
    result = sd.compare(rng.standard_normal(1500), y, rng=0)
    assert result.verdict != "not_distinguished" and result.reason.startswith("In B")


def test_steady_sides_far_apart_are_called_so(rng):
    result = sd.compare(steps(rng, [5], [400], 0.3), steps(rng, [2], [400], 0.1), rng=0)
    assert result.pvalue == 0.0005 and "fell from" in result.reason
    assert {finding.kind for finding in result.findings} == {"level", "spread"}


def test_a_step_is_placed_as_rows_count_and_no_longer_recording_is_advised(write_csv, rng):
    path = write_csv("a.csv", steps(rng, [2, 5], [900, 300], 0.2), "x")
    result = sd.compare(sd.read(path, rows=":600"), sd.read(path, rows="600:"), rng=0)
    assert result.findings[0].rows == pytest.approx((900, 1200), abs=10)
    assert not any("Record" in text for text in (result.reason, *result.notes))


def test_sides_too_short_to_test_are_still_said_not_to_overlap(rng):
    result = sd.compare(steps(rng, [40], [12]), steps(rng, [30], [40]), rng=0)
    assert "do not overlap" in result.reason and "too short" in result.reason


def test_a_constant_side_is_not_worth_its_rows(rng):
    assert sd.compare(np.ones(2000), rng.standard_normal(2000), rng=0).effective_samples[0] == 1


def test_a_start_that_all_chains_share_is_reported_and_its_cure_works(rng):
    start = 8 * np.exp(-np.arange(1000) / 40)[:, None]
    x, y = ([processes.ar(rng, 1000, 0.5) + start for _ in range(4)] for _ in "xy")
    result = sd.compare(x, y, rng=0)
    assert "every run" in " ".join([result.reason, *result.notes])
    assert 120 < result.suggested_burn_in <= 500
    after = sd.compare(x, y, burn_in=result.suggested_burn_in, rng=0)
    assert after.suggested_burn_in is None and after.verdict != "inconclusive"


def test_no_burn_in_is_advised_that_leaves_too_little(rng):
    y = processes.ar(rng, 400, 0.5) + 30 * np.exp(-np.arange(400) / 60)[:, None]
    result = sd.compare(processes.ar(rng, 200, 0.5), y, rng=0)
    assert result.verdict != "not_distinguished" and result.suggested_burn_in is None


def test_runs_are_said_to_agree_or_not(rng):
    result = sd.compare(*(processes.offset_runs(rng, 3, 2000, spread) for spread in (0, 3)), rng=0)
    kinds = {each.group: each.kind for each in result.findings if each.kind.startswith("runs")}
    assert kinds == {"A": "runs agree", "B": "runs disagree"}


def test_a_chance_change_of_level_is_not_given_as_the_cause():
    def kinds(rng):
        result = sd.compare(*(processes.ar(rng, 4000, a) for a in (0.8, 0.6)), dynamics=True, rng=0)
        return [finding.kind for finding in result.findings]

    named = [kinds(np.random.default_rng(seed)) for seed in range(60)]
    assert sum("level" in own or "spread" in own for own in named) <= 3


@pytest.mark.parametrize("name", answers.NOT_EQUIVALENT)
def test_a_plain_change_is_not_equivalent(name):
    verdicts = {answers.under_a_tolerance(name, np.random.default_rng(seed)) for seed in range(5)}
    assert "equivalent" not in verdicts


def test_a_large_tolerance_does_not_saturate(rng):
    x, y = processes.ar(rng, 4000, 0.5, 2).T
    results = [sd.compare(x, y + shift, tolerance=sd.Shift(4), rng=0) for shift in (2, 100)]
    assert [result.verdict for result in results] == ["equivalent", "different"]
    assert results[1].interval[1] <= np.sqrt(2)


def test_a_numeric_tolerance_notes_one_plainly_changed_channel(rng):
    x, y = rng.normal(size=(2, 4000, 30))
    y[:, 4] /= 5
    result = sd.compare(x, y, tolerance=0.4, rng=0)
    assert result.verdict == "equivalent" and "channel 5" in " ".join(result.notes)


def test_alpha_changes_the_pvalue_only_through_the_draws(rng):
    x, y = processes.ar(rng, 3000, 0.5, 2).T
    pvalues = [sd.compare(x, y, alpha=alpha, rng=0).pvalue for alpha in (0.3, 0.05, 0.02)]
    assert len(set(pvalues)) == 1 and 0.0005 < pvalues[0] < 1
    assert sd.compare(x, y + 50, alpha=0.001, rng=0).pvalue == 1 / 40_000


def test_with_a_kernel_nothing_else_gives_evidence(rng):
    x, y = processes.ar(rng, 4000, 0.7), processes.plateaus(rng, 4000, 1)
    assert sd.compare(x, y, baseline=True, kernel=sd.kernels.Gaussian(), rng=0).pvalue > 0.01


def test_the_accelerometer_of_a_real_pump_comes_first(shared):
    x, y = (
        sd.read(shared / "pump/other_6.csv.gz", rows=rows, exclude="anomaly,changepoint")
        for rows in (":573", "573:975")
    )
    result = sd.compare(x, y, dynamics=True, rng=0)
    assert result.verdict == "different" and "Accelerometer1RMS rose" in result.reason
    assert next(iter(result.channel_pvalues)) == "Accelerometer1RMS"
