"""Changes between channels are found and named by every question, and none is invented."""

from functools import partial

import numpy as np
import pytest

import samedyn as sd
from benchmarks import processes as p
from tests.rates import assert_at_least, assert_seldom, outcomes

ROWS = 2000


def altered(process, column, offset=0.0, gain=1.0, noise=0.0):
    def draw(rng, rows):
        values = process(rng, rows)
        own = values[:, column]
        values[:, column] = gain * own + offset + noise * rng.standard_normal(own.shape)
        return values

    return draw


def many(rng, rows):
    return p.ar(rng, rows, 0.5, 24)


# The steady process, the changed one, whether it takes dynamics, and the first finding.
CHANGES = {
    "offset": (p.thermocouples, altered(p.thermocouples, 3, offset=0.15), False, {"channel": "4"}),
    "gain": (p.thermocouples, altered(p.thermocouples, 3, gain=1.1), False, {"channel": "4"}),
    "own noise": (
        p.thermocouples,
        altered(p.thermocouples, 3, noise=0.12),
        False,
        {"channel": "4"},
    ),
    "relation": (
        partial(p.driven, channels=18),
        partial(p.driven, strength=0.5, channels=18),
        False,
        {"channel": "1", "partner": "18"},
    ),
    "coupling": (
        p.driven,
        partial(p.driven, strength=0.4, delay=13),
        True,
        {"channel": "3", "partner": "1", "count": 13},
    ),
    "common level": (
        many,
        altered(many, slice(12, 24), offset=0.15),
        False,
        {"channels": tuple(map(str, range(13, 25)))},
    ),
    "common spread": (many, altered(many, slice(None), gain=1.05), False, {}),
    "neighbours": (p.advected, partial(p.advected, drift=0.03), True, {"count": 1}),
}


def is_it(finding, kind):
    wanted = {"kind": kind, **CHANGES[kind][3]}
    return all(getattr(finding, name) == value for name, value in wanted.items())


@pytest.mark.parametrize("kind", CHANGES)
def test_compare_names_it(kind):
    steady, changed, dynamics, _ = CHANGES[kind]

    def trial(rng):
        result = sd.compare(steady(rng, ROWS), changed(rng, ROWS), dynamics=dynamics, rng=rng)
        return result.verdict == "different" and any(is_it(f, kind) for f in result.findings)

    assert_at_least(outcomes(trial, 5), 0.9)


def test_a_biased_sensor_is_blamed_and_its_peers_are_not(rng):
    x, y = p.thermocouples(rng, 4000), p.thermocouples(rng, 4000) + 0.1 * np.eye(8)[2]
    result = sd.compare(x, y - 0.15 * np.eye(8)[6], alpha=0.01, rng=0)
    assert [name for name, pvalue in result.channel_pvalues.items() if pvalue <= 0.01] in (
        ["3", "7"],
        ["7", "3"],
    )
    offsets = {f.channel: f.after - f.before for f in result.findings if f.kind == "offset"}
    assert offsets == pytest.approx({"3": 0.1, "7": -0.15}, abs=0.04)
    assert "against what the other channels show" in result.reason


def test_small_changes_of_either_sign_add_up():
    def trial(rng):
        x, y = p.white(rng, 500, 80), p.white(rng, 500, 80) + 0.07 * rng.choice([-1, 1], 80)
        return sd.compare(x, y, rng=rng).verdict == "different"

    assert_at_least(outcomes(trial, 5), 0.9)


def test_a_change_in_a_field_is_not_blamed_on_a_pair():
    def names_a_pair(rng):
        x, y = p.ar(rng, 600, 0.9, 12), p.ar(rng, 600, 0.9, 12)
        return any(f.partner for f in sd.compare(x, 1.3 * y, rng=rng).findings)

    assert_seldom(names_a_pair, 60, 0.05)


def with_a_drifting_sensor(rng, rows):
    values = p.thermocouples(rng, rows, 4, 0.8)
    return values + 0.4 * p.ar(rng, rows, 0.9998) * [0, 1, 0, 0]


def sharing_rare_bursts(rng, rows):
    is_on = np.convolve(rng.random(rows) < 1.2 / rows, np.ones(60))[:rows, None]
    return p.white(rng, rows, 3) + 4 * is_on * p.white(rng, rows)


@pytest.mark.parametrize(
    ("process", "dynamics"),
    [
        (partial(p.thermocouples, channels=4), True),
        (partial(p.advected, channels=6), False),
        (sharing_rare_bursts, False),
    ],
    ids=["thermocouples", "field", "bursts"],
)
def test_related_channels_of_one_system_are_rarely_different(process, dynamics):
    def trial(rng):
        result = sd.compare(process(rng, 1000), process(rng, 700), dynamics=dynamics, rng=rng)
        return result.verdict == "different"

    assert_seldom(trial, 80, 0.05)


def test_a_residual_that_drifts_is_rarely_an_offset():
    def trial(rng):
        result = sd.compare(*(with_a_drifting_sensor(rng, 3000) for _ in "ab"), rng=rng)
        return any(each.kind == "offset" for each in result.findings)

    assert_seldom(trial, 60, 0.05)


@pytest.mark.parametrize("kind", ["offset", "coupling", "common level"])
@pytest.mark.parametrize("runs", [(8, 8), (39, 1)], ids=["permuted", "ranked"])
def test_whole_runs_show_it(kind, runs, rng):
    steady, changed, dynamics, _ = CHANGES[kind]
    x, y = (
        [own(rng, ROWS // runs[1]) for _ in range(count)]
        for own, count in zip((steady, changed), runs, strict=True)
    )
    result = sd.compare(x, y, dynamics=dynamics, rng=0)
    assert (result.method, result.verdict) == ("runs" if runs[1] > 1 else "rank", "different")
    assert kind in {each.kind for each in result.findings}


@pytest.mark.parametrize("kind", ["offset", "coupling", "common level"])
def test_groups_show_it(kind, rng):
    steady, changed, dynamics, _ = CHANGES[kind]
    groups = [own(rng, ROWS) for own in (steady, steady, changed, steady)]
    result = sd.compare_groups(groups, dynamics=dynamics, rng=0)
    assert result.odd == ("2",) and any(is_it(f, kind) for f in result.differences[0].findings)


@pytest.mark.parametrize(
    ("kind", "changed"),
    [
        ("offset", altered(p.thermocouples, 3, offset=0.3)),
        ("relation", partial(p.driven, strength=0.8, channels=18)),
        ("coupling", partial(p.driven, strength=0.6, delay=13)),
        ("common level", altered(many, slice(12, 24), offset=0.25)),
    ],
)
def test_change_points_show_it(kind, changed, rng):
    steady, _, dynamics, _ = CHANGES[kind]
    values = np.vstack([steady(rng, ROWS), changed(rng, ROWS)])
    [change] = sd.change_points(values, dynamics=dynamics, rng=0).changes
    assert abs(change.row - ROWS) < 150 and any(is_it(f, kind) for f in change.findings)


@pytest.mark.parametrize("kind", ["offset", "coupling", "common level"])
def test_a_fit_shows_it(kind, rng):
    steady, changed, dynamics, _ = CHANGES[kind]

    def simulate(rng, unused):
        return steady(rng, ROWS)

    grid = {"unused": [1]}
    fit = sd.fit_simulator(changed(rng, ROWS), simulate, grid, runs=59, dynamics=dynamics, rng=0)
    assert fit.verdict == "different" and any(is_it(f, kind) for f in fit.findings)
