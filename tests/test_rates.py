from contextlib import suppress

import numpy as np

from tests.rates import assert_at_least, assert_at_most, assert_seldom


def passes(true_rate, seed):
    """Whether 200 trials pass for 5%: ended early, and in full."""
    events, found = np.random.default_rng(seed).random(200) < true_rate, [False, False]
    each = iter(events)
    with suppress(AssertionError):
        assert_seldom(lambda rng: next(each), 200, 0.05)
        found[0] = True
    with suppress(AssertionError):
        assert_at_most(events, 0.05)
        found[1] = True
    return found


def test_ending_early_still_tells_5_from_15_percent():
    assert_at_least([passes(0.05, seed)[0] for seed in range(30)], 0.99)
    early, full = np.transpose([passes(0.15, seed) for seed in range(100)])
    assert_at_most(early, 0.03)
    assert_at_most(early & ~full, 0.005)
