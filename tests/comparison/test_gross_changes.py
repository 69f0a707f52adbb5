"""Changes that no engineer would overlook, where the test alone has too little to go on."""

import numpy as np
import pandas as pd
import pytest

import samedyn as sd
from benchmarks import processes
from tests.rates import assert_at_most, assert_seldom, outcomes


@pytest.mark.parametrize(
    ("runs", "change", "words"),
    [
        (5, lambda run: 1e6 * run, "reached"),
        (3, np.zeros_like, "freezes at 0"),
        (3, lambda run: run / 1000, "far smaller scale"),
        (2, lambda run: run + 12, "never passes"),
    ],
)
@pytest.mark.parametrize("tolerance", [None, 0.5])
def test_one_odd_run_is_named(runs, change, words, tolerance, rng):
    x, y = ([processes.ar(rng, 500, 0.8, 3) for _ in range(runs)] for _ in "xy")
    y[1] = change(y[1])
    result = sd.compare(x, y, tolerance=tolerance, rng=0)
    assert result.verdict in ("inconclusive", "different")
    assert words in result.reason and "y[1]" in result.reason


@pytest.mark.parametrize("gain", [0, 5])
def test_one_dead_or_swollen_channel_among_many(gain, rng):
    x, y = (processes.ar(rng, 500, 0.8, 50) for _ in "xy")
    y[:, 8] *= gain
    result = sd.compare(x, y, rng=0)
    assert result.verdict != "not_distinguished" and "hannel 9" in result.reason


def test_a_freeze_in_a_short_recording(rng):
    x, y = rng.normal(size=(2, 60, 3))
    y[30:, 1] = y[30, 1]
    [freeze] = sd.compare(x, y, rng=0).findings
    assert (freeze.kind, freeze.channel, freeze.rows) == ("freeze", "2", (30, 60))


def test_a_periodic_channel_does_not_hide_the_others(rng):
    x, y = (
        np.hstack([processes.tone(rng, 4000, 4), processes.ar(rng, 4000, 0.5) + s])
        for s in (0, 0.5)
    )
    assert sd.compare(x, y, rng=0).verdict == "different"


@pytest.mark.parametrize(("channels", "shift", "width"), [(3, 4, 1), (20, 1, 3), (3, 100, 1)])
def test_the_distance_includes_what_the_landmarks_miss(channels, shift, width):
    spread = width**2 + 2
    truth = np.sqrt(
        2 * (width**2 / spread) ** (channels / 2) * (1 - np.exp(-(shift**2) / (2 * spread)))
    )

    def misses(rng):
        x, y = (processes.ar(rng, 4000, 0.5, channels) for _ in "xy")
        y[:, 0] += shift
        options = {"kernel": sd.kernels.Gaussian(width), "standardize": False, "tolerance": 0.1}
        low, high = sd.compare(x, y, rng=rng, **options).interval
        return not low <= truth <= high

    assert_at_most(outcomes(misses, 15), 0.07)


def test_pairs_of_unequal_length_hold_the_level():
    def alarms(rng):
        x, y = ([processes.ar(rng, rows, 0.95, 3) for _ in range(8)] for rows in (50, 1000))
        return sd.compare(x, y, paired=True, rng=rng).verdict == "different"

    assert_seldom(alarms, 120, 0.07)


def test_an_episode_within_one_day_of_a_long_log_has_its_date(rng):
    hours = pd.date_range("2026-01-01", periods=2000, freq="h")
    x, y = (pd.DataFrame({"flow": rng.normal(size=2000)}, hours) for _ in "xy")
    y.loc["2026-02-10 03:00":"2026-02-10 14:00", "flow"] += 30
    assert "between 2026-02-10 03:00:00 and 2026-02-10 14:00:00" in str(sd.compare(x, y, rng=0))
