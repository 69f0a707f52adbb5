"""From evidence to episodes: when an alarm or a warning is raised, and when its fault has ended.

A long window holds a fault long after it has gone, but its first row does not move past the fault's
last. So an episode lasts while the latest first row of any window past a limit keeps moving on, and
ends once that has stood still for much longer than it used to.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from samedyn.arguments import Array

NEVER = -(2**60)
# Simulated: times the usual lag, and rows. A long fault has had more chances to dip, and gets more.
_PATIENCE, _LEAST_PATIENCE = 1.5, 5
_TOGETHER = 64  # Judgement: rows within which two channels' faults count as one
_RECURRING = 100  # Judgement: rows
_WORSE = 1.4  # Judgement: times the worst score so far
_NOISE = 0.8  # Judgement: of a warning limit; how far noise goes past its peak in a few rows
_LOOK_AHEAD = 1024  # rows; bounds the work that a turn makes void


@dataclass(eq=False)
class Episode:
    """It has some `groups`, of which the last came at row `grown`, and is blind where the row's
    `column` is missing. `latest` is the first row of its latest evidence. That has moved on by
    `moved` rows in all, and `lags` sums how old it was by then, for each of those rows.

    `leads` showed it best when it was raised: each is a source, a feature, and 1 or -1.
    """

    number: int
    groups: Array
    grown: int
    latest: int
    moved: float
    lags: float
    column: int = 0
    severity: Array = field(default_factory=lambda: np.zeros(2))
    is_acknowledged: bool = False
    leads: tuple[tuple[int, ...], ...] = ()

    def follow(self, firsts: Array, is_blind: Array, start: int, keeps: bool) -> int | None:
        """Where it ends among the rows from `start` on, whose evidence has those `firsts`."""
        rows = start + np.arange(len(firsts))
        latest = np.maximum.accumulate(np.r_[self.latest, np.where(is_blind, rows, firsts)])
        moves = np.diff(latest) * ~is_blind
        moved = self.moved + np.cumsum(moves)
        lags = self.lags + np.cumsum(moves * (rows - latest[:-1]))
        if keeps:
            self.latest, self.moved, self.lags = int(latest[-1]), float(moved[-1]), float(lags[-1])
        patience = _PATIENCE * lags / moved + _LEAST_PATIENCE + np.sqrt(moved) / 2
        return _first(rows - latest[1:] > patience)

    def is_worse(self, severity: Array, start: int, joint: int) -> Array:
        """(rows, groups): where a fault on top of this one shows, as a jump of its own scores."""
        own = np.vstack([self.severity, severity[:-1, self.groups].max(axis=1)])
        sides = own[:1] if self.is_acknowledged else np.maximum.accumulate(own)
        worst = sides.max(axis=1, keepdims=True)
        bounds = np.maximum(_WORSE * np.maximum(1, worst), worst + _NOISE)
        # A large shift that has kept to one side does not explain one to the other.
        bounds = np.where((sides == 0) & (worst > 1 + _NOISE), 1, bounds)[:, None]
        if not self.is_acknowledged:
            bounds[: max(0, self.grown + _TOGETHER + 1 - start)] = np.inf
        is_worse: Array = np.asarray((severity > bounds).any(axis=2))
        is_worse[:, joint] = False
        return is_worse


class Seen(NamedTuple):
    """Of the rows from `start` on. The first three are as in `Evidence`. What is
    past the lower limits of `holding` keeps an episode going, as a deadband does.

    `is_blind` is (rows, columns). The group `joint` says nothing of where a fault lies, and those
    after it are hard limits. `lingering` gives the first row of a window that speaks against an
    episode's end at some row, if there is one.
    """

    raising: Array
    holding: Array
    severity: Array
    is_blind: Array
    start: int
    joint: int
    lingering: Callable[[Episode, int], int | None]


class Turn(NamedTuple):
    """At the row `at` among those given, the episode was raised by some `groups`, or was joined
    by them, or cleared. It `is_on_top` if an earlier one had those groups."""

    kind: Literal["raised", "joined", "cleared"]
    at: int
    episode: Episode
    groups: Array
    is_on_top: bool = False


@dataclass
class Tracker:
    """`count` episodes have been raised. No window raises one that begins before row `fresh`."""

    standing: tuple[Episode, ...] = ()
    count: int = 0
    fresh: int = NEVER

    def turns(self, seen: Seen) -> Iterator[Turn]:
        at = 0
        while at < len(seen.raising):
            some, start = slice(at, at + _LOOK_AHEAD), seen.start + at
            is_new = seen.raising[some] >= max(self.fresh, NEVER + 1)
            for each in self.standing:
                is_new &= ~each.groups | each.is_worse(seen.severity[some], start, seen.joint)
            firsts = [seen.holding[some][:, each.groups].max(axis=1) for each in self.standing]
            ends = [
                each.follow(own, seen.is_blind[some, each.column], start, keeps=False)
                for each, own in zip(self.standing, firsts, strict=True)
            ]
            new = _first(is_new.any(axis=1))
            last = min(own for own in (new, *ends, len(is_new) - 1) if own is not None)
            done, at, ended = slice(at, at + last + 1), at + last, []
            for each, own, end in zip(self.standing, firsts, ends, strict=True):
                is_blind = seen.is_blind[done, each.column]
                each.follow(own[: last + 1], is_blind, start, keeps=True)
                if end == last and (first := seen.lingering(each, at)) is not None:
                    each.follow(np.array([first]), is_blind[-1:], start + last, keeps=True)
                elif end == last:
                    ended.append(each)
                if not each.is_acknowledged:
                    worst = seen.severity[done][:, each.groups].max(axis=(0, 1))
                    each.severity = np.maximum(each.severity, worst)
            if new == last:
                yield from self._raise(is_new[last], seen.raising[at], at, start + last, seen.joint)
            for each in self.standing:
                if (each in ended and new != last) or not each.groups.any():
                    yield self._clear(each, at, start + last)
            at += 1

    def _raise(self, groups: Array, firsts: Array, at: int, row: int, joint: int) -> Iterator[Turn]:
        first = int(firsts[groups].max())
        is_joint = not (groups[:joint].any() or groups[joint + 1 :].any())
        hosts = [
            each
            for each in self.standing
            if is_joint or (first <= each.grown + _TOGETHER and not each.is_acknowledged)
            if not groups[joint + 1 :].any()
        ]
        is_on_top = any((each.groups & groups).any() for each in self.standing)
        for each in self.standing:  # an acknowledged fault that got worse is a new one
            each.groups = each.groups & ~groups
        if hosts:
            hosts[-1].groups, hosts[-1].grown = hosts[-1].groups | groups, row
            yield Turn("joined", at, hosts[-1], groups)
            return
        lag, self.count = row + 1 - first, self.count + 1
        if row - self.fresh < _RECURRING:  # a fault that comes and goes is not told each time
            lag = max(lag, row - self.fresh)
        episode = Episode(self.count, groups.copy(), row, first, lag, lag * lag)
        self.standing += (episode,)
        yield Turn("raised", at, episode, groups, is_on_top)

    def _clear(self, episode: Episode, at: int, row: int) -> Turn:
        self.standing = tuple(each for each in self.standing if each is not episode)
        self.fresh = max(self.fresh, min(row, episode.latest + round(episode.lags / episode.moved)))
        return Turn("cleared", at, episode, episode.groups)


@dataclass
class Episodes:
    """As version 1 stored them, in ticks: when the open one was `raised`, or -1; and `fresh`."""

    over: Array
    last_stir: Array
    raised: int = -1
    fresh: int = NEVER


def _first(mask: Array | np.bool_) -> int | None:
    at = int(mask.argmax())
    return at if mask.any() else None
