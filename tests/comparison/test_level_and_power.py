"""Small versions of the studies in benchmarks/."""

import pytest

import samedyn as sd
from benchmarks import cases, processes
from tests.rates import assert_at_least, assert_at_most, outcomes


def verdicts(draw, count, **options):
    return outcomes(lambda rng: sd.compare(*draw(rng), rng=rng, **options).verdict, count)


STATIONARY = {
    name: draw
    for name, draw in (cases.SAME | cases.FURTHER).items()
    if not any(slow in name for slow in ("walks", "50 channels", "drawn at random"))
}


@pytest.mark.parametrize("name", STATIONARY)
def test_one_distribution_is_rarely_different_or_declined(name):
    found = verdicts(STATIONARY[name], 25)
    assert_at_most([verdict == "different" for verdict in found], 0.05)
    assert_at_most([verdict == "inconclusive" for verdict in found], 0.05)


@pytest.mark.parametrize("name", cases.TRAPS)
def test_traps_raise_few_alarms(name):
    assert_at_most([verdict == "different" for verdict in verdicts(cases.TRAPS[name], 25)], 0.07)


def test_the_level_is_neither_exceeded_nor_wasted():
    pvalues = outcomes(
        lambda rng: sd.compare(*cases.both(cases.ar(0.7), 600)(rng), rng=rng).pvalue, 300
    )
    assert_at_most([p <= 0.05 for p in pvalues], 0.05)
    assert_at_least([p <= 0.25 for p in pvalues], 0.18)


@pytest.mark.parametrize(
    ("name", "power"), list(zip(cases.DIFFERENT, (0.9, 0.8, 0.6, 0.6), strict=True))
)
def test_real_differences_are_found(name, power):
    assert_at_least(
        [verdict == "different" for verdict in verdicts(cases.DIFFERENT[name], 25)], power
    )


@pytest.mark.parametrize("name", cases.DIFFERENT_DYNAMICS)
def test_dynamics_are_seen_only_when_asked(name):
    draw = cases.DIFFERENT_DYNAMICS[name]
    assert_at_least([verdict == "different" for verdict in verdicts(draw, 10, dynamics=True)], 0.85)
    assert_at_most([verdict == "different" for verdict in verdicts(draw, 10)], 0.05)


@pytest.mark.parametrize("name", ["AR(0.9)", "resonator", "6 runs of 100 rows a side"])
def test_dynamics_hold_the_level(name):
    assert_at_most([v == "different" for v in verdicts(cases.ALL[name], 30, dynamics=True)], 0.06)


def test_thinning_holds_its_level_and_finds_a_shift():
    same = verdicts(cases.both(processes.ar), 30, method="thinning")
    assert_at_most([verdict == "different" for verdict in same], 0.1)
    assert_at_most([verdict == "inconclusive" for verdict in same], 0.1)
    assert set(verdicts(cases.changed(processes.ar, lambda x: x + 1), 3, method="thinning")) == {
        "different"
    }


def test_pairing_finds_what_subjects_hide():
    def subjects(rng, change):
        own = 3 * rng.standard_normal(8)
        return [
            [processes.ar(rng, 400, 0.5) + offset + shift for offset in own]
            for shift in (0, change)
        ]

    def found(change, count, **options):
        return [
            v == "different" for v in verdicts(lambda rng: subjects(rng, change), count, **options)
        ]

    assert_at_least(found(0.6, 15, paired=True), 0.7)
    assert not any(found(0.6, 5))
    assert_at_most(found(0, 60, paired=True), 0.05)
