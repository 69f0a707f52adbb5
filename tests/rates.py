"""Judging simulated rates by a binomial test, so that no seed has to be lucky."""

import numpy as np
from scipy.stats import binom


def outcomes(trial, count):
    return [trial(np.random.default_rng([2026, index])) for index in range(count)]


def assert_at_most(events, rate):
    assert binom.sf(sum(events) - 1, len(events), rate) > 0.002, f"{sum(events)} of {len(events)}"


def assert_at_least(events, rate):
    assert binom.cdf(sum(events), len(events), rate) > 0.002, f"{sum(events)} of {len(events)}"
