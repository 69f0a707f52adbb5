"""Judging simulated rates by a binomial test, so that no seed has to be lucky."""

import os
from unittest.mock import patch

import numpy as np
from scipy.special import bdtr
from scipy.stats import binom

_CHANCE = 0.002
# Trials are small, and the other tests keep the other cores busy.
_ONE_THREAD = {"SAMEDYN_THREADS": "1"}


def _each(trial, count):
    return (trial(np.random.default_rng([2026, index])) for index in range(count))


@patch.dict(os.environ, _ONE_THREAD)
def outcomes(trial, count):
    return list(_each(trial, count))


def assert_at_most(events, rate):
    assert binom.sf(sum(events) - 1, len(events), rate) > _CHANCE, f"{sum(events)} of {len(events)}"


def assert_at_least(events, rate):
    assert binom.cdf(sum(events), len(events), rate) > _CHANCE, f"{sum(events)} of {len(events)}"


@patch.dict(os.environ, _ONE_THREAD)
def assert_seldom(trial, count, rate):
    """`assert_at_most`, ended early once the trials rule out every rate that would fail it."""
    failing, events = (binom.isf(_CHANCE, count, rate) + 1) / count, []
    for event in _each(trial, count):
        events.append(event)
        if bdtr(int(sum(events)), len(events), failing) < _CHANCE:
            return
    assert_at_most(events, rate)
