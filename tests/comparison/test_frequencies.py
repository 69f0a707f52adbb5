"""Which frequency changed, and what periodic signals are told."""

import json

import dask.array as da
import numpy as np
import pytest
from scipy.signal import decimate, resample_poly

import samedyn as sd
from benchmarks import cases, processes
from samedyn.effects.spans import find_spans
from tests.rates import assert_at_least, assert_at_most, outcomes


def at_1_khz(*sides, **options):
    return sd.compare(*(sd.Recording(s, step=1e-3) for s in sides), dynamics=True, rng=0, **options)


def with_tone(rng, rows, hertz=137, amplitude=0.3, channels=1):
    values = processes.ar(rng, rows, channels=channels)
    values[:, -1:] += amplitude * processes.tone(rng, rows, 1000 / hertz, noise=0)
    return values


@pytest.mark.parametrize("name", cases.TONES)
def test_the_first_band_holds_a_faint_tone(name):
    def holds(rng):
        bands = sd.compare(*cases.ALL[name](rng), dynamics=True, rng=rng).bands
        return bool(bands) and bands[0].low <= 1 / cases.TONES[name][2] <= bands[0].high

    assert_at_least(outcomes(holds, 50), 0.95)


def test_a_line_is_named_in_hertz_and_decibels(rng):
    x, y = processes.ar(rng, 60_000, channels=3), with_tone(rng, 60_000, channels=3)
    result = at_1_khz(x, y)
    [band] = result.bands
    assert (band.channel, band.unit) == ("3", "Hz") and band.low < 137 < band.high < band.low + 5
    density = 0.19 / (1.81 - 1.8 * np.cos(2 * np.pi * 0.137))
    assert band.decibels == pytest.approx(10 * np.log10(0.3**2 / 4 * 4096 / 1.5 / density), abs=2)
    assert "a new line at 137 Hz, +2" in result.reason and "137 Hz" in result.changes["3"]
    assert "the line at 137 Hz is gone, -2" in at_1_khz(y, x).reason
    assert json.loads(json.dumps(result.to_dict()))["bands"][0]["low"] == band.low
    assert sd.compare(x, y, rng=0).bands == ()


def test_a_loud_tone_has_a_narrow_band_too(rng):
    [band] = at_1_khz(processes.ar(rng, 60_000), with_tone(rng, 60_000, amplitude=20)).bands
    assert band.low < 137 < band.high < band.low + 5


def test_a_moved_peak_is_told_as_one(rng):
    x, y = (processes.three_resonances(rng, 20_000, middle) for middle in (0.9, 0.945))
    [move] = [each for each in at_1_khz(x, y).findings if each.kind == "moved peak"]
    assert (move.before, move.after) == pytest.approx((143.2, 150.4), abs=1.5)


def test_a_series_of_lines_is_named_by_its_spacing(rng):
    strikes = np.diff(np.floor(np.arange(60_001) * 0.0317))[:, None]
    result = at_1_khz(processes.white(rng, 60_000), processes.white(rng, 60_000) + 2 * strikes)
    [series] = [each for each in result.findings if each.kind == "harmonics"]
    assert series.after == pytest.approx(31.7, abs=0.02) and "multiples of 31.7 Hz" in series.text


def test_unrelated_lines_are_no_series(rng):
    tones = sum(processes.tone(rng, 20_000, 1000 / hz, 0) for hz in (53, 127.3, 211, 298.9, 431))
    result = at_1_khz(processes.white(rng, 20_000), processes.white(rng, 20_000) + 0.3 * tones)
    assert [each.kind for each in result.findings if each.band] == ["new line"] * 5


@pytest.mark.parametrize("runs", [2, 6])
def test_several_runs_have_bands(runs, rng):
    x, y = ([with_tone(rng, 4000, amplitude=a) for _ in range(runs)] for a in (0, 0.3))
    band = sd.compare(x, y, dynamics=True, rng=0).bands[0]
    assert band.low < 0.137 < band.high and band.unit == "cycles per row"


def test_bands_do_not_depend_on_where_the_rows_lie(rng):
    x, y = processes.ar(rng, 300_000), with_tone(rng, 300_000, amplitude=0.05)
    lazy = sd.compare(da.from_array(x, 7001), da.from_array(y, 90_000), dynamics=True, rng=0)
    assert lazy.bands and lazy.bands == sd.compare(x, y, dynamics=True, rng=0).bands


@pytest.mark.parametrize("dynamics", [False, True])
@pytest.mark.parametrize("name", cases.DIFFERENT_CYCLES)
def test_a_change_of_a_cycle_is_found(name, dynamics):
    results = outcomes(lambda rng: sd.compare(*cases.ALL[name](rng), dynamics=dynamics, rng=0), 4)
    assert {result.verdict for result in results} == {"different"}


def test_which_tone_leads_is_a_matter_of_dynamics(rng):
    x, y = (processes.voltage_and_current(rng, 4000, lag) for lag in (0.5, -0.5))
    assert sd.compare(x, y, alpha=0.01, rng=0).verdict == "not_distinguished"
    assert sd.compare(x, y, dynamics=True, rng=0).verdict == "different"


def test_the_period_is_looked_for_in_the_whole_run(rng):
    def kinds(hertz):
        sides = (processes.tone(rng, 20_000, 400 / hertz) for _ in "xy")
        return [finding.kind for finding in sd.compare(*sides, rng=0).findings]

    assert (kinds(50), kinds(50.02)) == (["periodic"], [])


@pytest.mark.parametrize(
    ("logger", "ratio"),
    [
        (lambda values: values[::4], 4),
        (lambda values: decimate(values, 4, axis=0), 4),
        (lambda values: resample_poly(values, 2, 5), 2.5),
    ],
    ids=["no filter", "Chebyshev filter", "uneven ratio"],
)
def test_resampling_never_sets_an_aliased_spectrum_against_a_clean_one(logger, ratio):
    def compared(rng, amplitude):
        x, y = (with_tone(rng, 12_000, 370, 1) for _ in "xy")
        y = logger(y + amplitude * processes.tone(rng, 12_000, 23.3, noise=0))
        fast, slow = sd.Recording(x, step=1e-3), sd.Recording(y, step=ratio * 1e-3)
        return sd.compare(fast, slow, dynamics=True, resample=True, rng=rng)

    # Getting this wrong gives an alarm every time.
    assert_at_most(outcomes(lambda rng: compared(rng, 0).verdict == "different", 8), 0.05)
    assert "a new line at 42.9 Hz" in compared(np.random.default_rng(0), 1).changes["1"]


@pytest.mark.parametrize(("start", "stop"), [(800, 4000), (2400, 4000), (1600, 2400)])
def test_a_tone_that_sets_in_is_told_with_its_time(start, stop, rng):
    x, y = rng.normal(size=(2, 4000))
    y[start:stop] += 1.5 * np.sin(2 * np.pi * 0.14 * np.arange(stop - start))
    result = at_1_khz(x, y)
    assert result.verdict != "not_distinguished" and "more power at 140 Hz" in result.reason
    assert result.findings[0].rows == pytest.approx((start, stop), abs=250)
    assert at_1_khz(x, y, baseline=True).verdict == "different"


def test_sidebands_are_no_series_of_harmonics(rng):
    def gear(depth):
        mesh = sum(processes.tone(rng, 20_000, 5000 / (568.1 * k), 0) for k in (1, 3))
        shaft = processes.tone(rng, 20_000, 5000 / 24.7, 0)
        return mesh * (1 + depth * shaft) + processes.white(rng, 20_000)

    result = sd.compare(gear(0), gear(0.6), dynamics=True, rng=0)
    assert [each.kind for each in result.findings if each.band] == ["new line"] * 4


def test_a_line_that_moves_by_under_a_bin_is_said_to_move(rng):
    first = at_1_khz(*(processes.tone(rng, 20_000, 1000 / hz, 0.3) for hz in (50, 50.1))).findings[
        0
    ]
    assert first.kind == "moved peak"
    assert (first.before, first.after) == pytest.approx((50, 50.1), abs=0.02)


def test_one_short_run_does_not_coarsen_the_spectra(rng):
    x = [processes.ar(rng, rows) for rows in (4000, 4000, 40)]
    band = sd.compare(x, [with_tone(rng, 4000) for _ in range(3)], dynamics=True, rng=0).bands[0]
    assert band.low < 0.137 < band.high < band.low + 0.01


def test_a_line_within_the_tolerance_is_still_mentioned(rng):
    result = at_1_khz(processes.ar(rng, 20_000), with_tone(rng, 20_000), tolerance=sd.Shift(0.5))
    assert result.verdict == "equivalent" and "a new line at 137 Hz" in result.notes[0]


def test_a_band_takes_in_the_neighbour_that_chance_left_unproved():
    levels, pvalues = np.zeros((2, 128)), np.ones(128)
    levels[1, 40:44], pvalues[41] = [2, 7, 8, 1], 0.01
    [span] = find_spans([levels], [pvalues], 0.05)
    assert (span.start, span.stop) == (41, 43)
