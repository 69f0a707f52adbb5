"""How much, where, and whether it matters."""

import numpy as np
import pytest

import samedyn as sd
from benchmarks import processes
from tests.rates import assert_at_least, assert_at_most, outcomes

UNIT = {"kernel": sd.kernels.Gaussian(1.0), "standardize": False}


def true_distance(shift):
    return np.sqrt(2 / np.sqrt(3) * (1 - np.exp(-(shift**2) / 6)))


def shifted(rng, shift, rows=4000, **options):
    return sd.compare(processes.ar(rng, rows), processes.ar(rng, rows) + shift, rng=rng, **options)


@pytest.mark.parametrize("shift", [0, 0.5])
def test_the_interval_covers_the_true_distance(shift):
    results = outcomes(lambda rng: shifted(rng, shift, **UNIT), 50)
    assert_at_least([r.interval[0] <= true_distance(shift) <= r.interval[1] for r in results], 0.94)
    assert np.mean([r.distance**2 for r in results]) == pytest.approx(
        true_distance(shift) ** 2, abs=0.008
    )
    assert np.median([np.ptp(r.interval) for r in results]) < 0.25


def test_equivalence_is_shown_only_well_inside_the_tolerance():
    def verdicts(shift, tolerance, count, **options):
        return outcomes(
            lambda rng: shifted(rng, shift, tolerance=tolerance, **UNIT, **options).verdict, count
        )

    assert_at_least([verdict == "equivalent" for verdict in verdicts(0, 0.2, 20)], 0.8)
    assert_at_most(
        [verdict != "inconclusive" for verdict in verdicts(0.5, true_distance(0.5), 40)], 0.08
    )
    assert set(verdicts(2, 0.2, 3)) == {"different"}
    assert "equivalent" not in verdicts(0, 0.1, 10, rows=300)


def test_the_yardstick_and_a_shift_tolerance_speak_in_deviations(rng):
    x, y = 7 * rng.normal(size=(2, 30_000, 3))
    y[:, 1] += 7 * 0.4
    assert sd.compare(x, y, rng=0).shift == pytest.approx(0.4, rel=0.25)
    assert [sd.compare(x, y, tolerance=sd.Shift(s), rng=0).verdict for s in (0.2, 0.8)] == [
        "different",
        "equivalent",
    ]


def test_with_a_tolerance_only_the_reference_sets_the_ruler(rng):
    x, y = rng.normal(size=(2, 3000, 2))
    first, second = (
        sd.compare(x, y * k, tolerance=0.1, dynamics=True, rng=0).embedding for k in (1, 5)
    )
    assert first.to_dict() == second.to_dict()


@pytest.mark.parametrize("is_one_long", [False, True])
def test_a_tolerance_is_learnt_from_normal_recordings(is_one_long, rng):
    days = [processes.ar(rng, 3000, 0.5) + offset for offset in (-0.4, 0.3, 0, 0.4, -0.2)]
    like = sd.Like(np.vstack(days) if is_one_long else days)
    x, y = processes.ar(rng, 3000, 0.5, 2).T
    assert [sd.compare(x, y + s, tolerance=like, rng=0).verdict for s in (0.3, 2)] == [
        "equivalent",
        "different",
    ]


def test_everything_works_on_whole_runs(rng):
    x, y = rng.normal(size=(2, 8, 800, 2))
    result = sd.compare(x, y + np.array([0, 0.3]), dynamics=True, tolerance=sd.Shift(1.0), rng=0)
    assert (result.method, result.verdict) == ("runs", "equivalent")
    assert result.interval[0] > 0 and result.changes["2"].startswith("level higher")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda rng, x: x - 0.4, "level lower"),
        (lambda rng, x: 1.4 * x, "spread 1."),
        (lambda rng, x: rng.laplace(0, np.sqrt(0.5), len(x)), "tails heavier"),
        (lambda rng, x: (rng.gamma(4, size=len(x)) - 4) / 2, "skewed to the right"),
    ],
)
def test_the_changed_channel_leads_and_is_described(change, words, rng):
    x, y = rng.normal(size=(2, 5000, 5))
    y[:, 3] = change(rng, y[:, 3])
    result = sd.compare(x, y, rng=0)
    assert next(iter(result.channel_pvalues)) == "4" and words in result.changes["4"]


def test_a_change_in_the_relation_alone_is_called_so(rng):
    x, y = (rng.multivariate_normal([0, 0], [[1, r], [r, 1]], 3000) for r in (0.7, -0.7))
    y[:, 0] = np.sort(x[:, 0])[y[:, 0].argsort().argsort()]
    y[:, 1] = np.sort(x[:, 1])[y[:, 1].argsort().argsort()]
    assert "relation between channels" in sd.compare(x, y, rng=0).reason


def test_nuisance_is_taken_out_on_request(rng):
    x, y = rng.normal(size=(2, 2000))
    assert sd.compare(x, 3 * y + 5, centre_each=True, scale_each=True, rng=0).pvalue > 0.01
    assert sd.compare(x, 3 * y + 5, centre_each=True, rng=0).verdict == "different"


def test_notes_point_to_dynamics_and_to_wrapped_angles(rng):
    slow = processes.ar(rng, 4000)
    assert any(
        "--dynamics" in note for note in sd.compare(slow, rng.permutation(slow), rng=0).notes
    )
    assert not sd.compare(slow, processes.ar(rng, 4000), rng=0).notes
    x, y = (np.cumsum(rng.normal(5, 3, 3000)) % 360 for _ in "xy")
    assert any("wraps around" in note for note in sd.compare(x, y, rng=0).notes)


@pytest.mark.parametrize("rate", [100, 75])
def test_different_rates_are_refused_for_dynamics_unless_resampled(rate):
    x, y = (
        sd.Recording(sd.systems.Lorenz(step=1 / hz).simulate(120 * hz, rng=hz), step=1 / hz)
        for hz in (50, rate)
    )
    assert any("rates differ" in note for note in sd.compare(x, y, rng=0).notes)
    with pytest.raises(sd.InputError, match="resample"):
        sd.compare(x, y, dynamics=True)
    assert sd.compare(x, y, dynamics=True, resample=True, rng=0).pvalue > 0.01
    assert sd.compare(x.values, y.values, dynamics=True, rng=0).verdict == "different"


def test_assert_same_system(rng):
    x, y = processes.ar(rng, 6000, 0.8, 2).T
    assert sd.testing.assert_same_system(x, y).question == "dynamics"
    assert sd.testing.assert_same_system(x, y, tolerance=sd.Shift(1.0)).verdict == "equivalent"
    with pytest.raises(AssertionError, match=r"(?s)Different.*motion"):
        sd.testing.assert_same_system(x, processes.ar(rng, 6000, 0.6))
    with pytest.raises(AssertionError, match="Inconclusive"):
        sd.testing.assert_same_system(x[:300], y[:300], tolerance=sd.Shift(0.2))
