"""From the scores of all windows to episodes: one alarm each, and when it cleared."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from samedyn.arguments import Array

Blind = Callable[
    [int, int], Array
]  # for that many ticks from one on: the alarm's values are missing

_CALM = 0.8  # of a limit
_MOSTLY = 0.6
_LEAST_CALM, _FAINT_WAIT = 4, 16  # ticks
_LOOK_AHEAD = 256
_NEVER = -(2**60)


@dataclass
class Episodes:
    """All times are in ticks. Long windows hold a fault long after it has gone, so an episode ends
    when a window that mostly saw it is calm again. The longer ones then start afresh.

    - `raised`: when the open episode began, or -1.
    - `over`, `last_stir`: for each window, the ticks over its limit, and the last not calm.
    - `fresh`: no window counts that reaches back before this.
    """

    over: Array
    last_stir: Array
    raised: int = -1
    fresh: int = _NEVER

    @classmethod
    def none(cls, windows: int) -> "Episodes":
        return cls(np.zeros(windows, int), np.zeros(windows, int))

    def turns(self, scores: Array, first: int, spans: Array, blind: Blind) -> Iterator[int]:
        """The ticks at which an alarm is raised or cleared, in (ticks, windows) from `first` on.

        Scores that do not count are set to 0. No episode ends while it is `blind`.
        """
        at = 0
        while at < len(scores):
            is_open = self.raised >= 0
            if not is_open and first + at - spans.max() >= self.fresh:
                some, ticks = scores[at:], None
            else:
                some = scores[at : at + _LOOK_AHEAD]
                ticks = first + at + np.arange(len(some))[:, None]
            counted = some if ticks is None else some * (ticks - spans >= self.fresh)
            found = (
                self._clearing(counted, ticks, spans, blind(first + at, len(some)))
                if is_open and ticks is not None
                else _first((counted > 1).any(axis=1))
            )
            done = len(some) if found is None else found + is_open
            some[:done] = counted[:done]
            if found is not None:
                self.raised = -1 if is_open else first + at + found
                if not is_open:
                    self.over[:], self.last_stir[:] = 0, self.raised
                yield first + at + found
            at += done

    def _clearing(self, scores: Array, ticks: Array, spans: Array, is_blind: Array) -> int | None:
        over = self.over + np.cumsum(scores > 1, axis=0)
        stirs = np.maximum.accumulate(
            np.where((scores > _CALM) | is_blind[:, None], ticks, self.last_stir), axis=0
        )
        lengths = stirs - self.raised + 1
        wait = np.maximum(_LEAST_CALM, spans)
        is_calm = ticks - stirs >= wait
        shortest_over = np.where(scores > 1, spans, np.inf).min(axis=1, keepdims=True)
        has_seen_it = (over >= _MOSTLY * lengths) & (over >= 2 * spans)
        is_witness = is_calm & has_seen_it & (shortest_over > 2 * (spans + wait))
        # A faint fault may pass a short window's limit just once, before a long one has filled.
        has_waited = ticks - stirs >= np.where(over > 0, np.maximum(wait, _FAINT_WAIT), 1)
        is_over = is_witness.any(axis=1) | has_waited.all(axis=1)
        found = _first(is_over)
        if found is None:
            self.over, self.last_stir = over[-1], stirs[-1]
        elif is_witness[found].any():
            self.fresh = int(stirs[found][is_witness[found]].min())
        return found


def _first(mask: Array | np.bool_) -> int | None:
    at = int(mask.argmax())
    return at if mask.any() else None
