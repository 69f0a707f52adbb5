"""What an engineer should know, though it changes no verdict."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.finding import Finding
from samedyn.embedding.scale import bounded
from samedyn.summary.reference import CHANNELS
from samedyn.summary.summary import Summary

_ANGLE = re.compile(r"(?<![a-z])(yaw|heading|azimuth|bearing)(?![a-z])", re.IGNORECASE)
_BATCHES = 16
_MOST_ROWS = 8192
_DISAGREE = 5


def same_rows(pair: Sequence[Summary], stretches: Sequence[Array]) -> Iterator[Finding]:
    is_moving = (pair[0].low < pair[0].high).any()
    if is_moving and pair[0].rows == pair[1].rows and np.array_equal(stretches[0], stretches[1]):
        yield Finding(kind="same rows")


def wrapped_angles(summaries: Sequence[Summary], stretches: Sequence[Array]) -> Iterator[Finding]:
    span = np.max([each.high - each.low for each in summaries], axis=0)
    is_turn = np.any(
        [(span > 0.9 * turn) & (span < 1.001 * turn) for turn in (2 * np.pi, 360)], axis=0
    )
    for channel in np.flatnonzero(is_turn).tolist():
        steps = np.concatenate([[0], *(np.abs(np.diff(rows[:, channel])) for rows in stretches)])
        name = summaries[0].reference.channels[channel]
        jumps = steps.max() > 0.9 * span[channel] and np.quantile(steps, 0.75) < 0.1 * span[channel]
        is_marked = name in summaries[0].reference.embedding.arcs_by_channel
        if (jumps or _ANGLE.search(name)) and not is_marked:
            yield Finding(kind="angle", channel=name)


def other_motion(pair: Sequence[Summary], stretches: Sequence[Array]) -> Iterator[Finding]:
    """Channels whose change over a few rows differs far beyond its scatter between batches."""
    if min(map(len, stretches)) < 8 * _BATCHES:
        return
    scale = np.maximum(*(each.sample.scale for each in pair)) + 1e-150
    columns = [np.ascontiguousarray((rows[:_MOST_ROWS] / scale).T) for rows in stretches]
    differs = np.zeros(len(scale), bool)
    for lag in (1, 4, 16):
        squares = [bounded(own[:, lag:] - own[:, :-lag]) ** 2 for own in columns]
        batches = [
            own[:, own.shape[1] % _BATCHES :].reshape(len(own), _BATCHES, -1).mean(axis=2)
            for own in squares
        ]
        first, second = (batch.mean(axis=1) for batch in batches)
        error = np.sqrt(sum(batch.var(axis=1, ddof=1) / _BATCHES for batch in batches))
        differs |= np.abs(first - second) > np.maximum(5 * error, 0.1 * (first + second))
    for channel in np.flatnonzero(differs).tolist():
        yield Finding(kind="untested motion", channel=pair[0].reference.channels[channel])


def agreement_of_runs(summary: Summary) -> Iterator[Finding]:
    """Whether a group's runs differ by more than each varies in time."""
    between, power = len(summary.runs) - 1, (summary.coefficients(CHANNELS).noise ** 2).sum(axis=2)
    if between and power.shape[1] > between + 3:
        ratios = power[:, :between].mean(axis=1) / (
            power[:, between:][:, :16].mean(axis=1) + 1e-100
        )
        worst = int(ratios.argmax())
        if ratios[worst] > _DISAGREE + np.log(len(ratios)):
            yield Finding(
                kind="runs disagree",
                group=summary.name,
                count=between + 1,
                channel=summary.reference.channels[worst],
            )
        else:
            yield Finding(kind="runs agree", group=summary.name, count=between + 1)
