"""A stream's way through the features and the windows."""

from dataclasses import dataclass

import numpy as np

from samedyn.arguments import Array
from samedyn.monitor.features import TICK
from samedyn.monitor.model import Model, rungs_of, window_means
from samedyn.monitor.recent import VALUES, Recent
from samedyn.monitor.windows import Ladder


@dataclass
class Scoring:
    """`latest` holds each window's last signed scores, and `held` the largest of each."""

    ladders: tuple[Ladder, ...]
    latest: tuple[Array, ...]
    held: Array

    @classmethod
    def blank(cls, model: Model) -> "Scoring":
        pairs = list(zip(model.sources, model.gauges, strict=True))
        return cls(
            tuple(Ladder.empty(rungs_of(source, g.count), g.usual) for source, g in pairs),
            tuple(np.zeros_like(gauge.limits.centre) for gauge in model.gauges),
            np.zeros(len(model.windows)),
        )

    def advance(self, model: Model, recent: Recent) -> "Scores":
        """Over all ticks that the `recent` rows complete."""
        first, stop = self.ladders[0].count, recent.count // TICK
        largest = np.tile(self.held, (stop - first, 1))
        signed: dict[int, Array] = {}
        at = 0
        for source, gauge, ladder, latest in zip(
            model.sources, model.gauges, self.ladders, self.latest, strict=True
        ):
            start, end = ladder.count, recent.count // source.block
            if end > start:
                rows = recent.between(start * source.block - source.history, end * source.block)
                blocks = source.of_blocks(rows[:, VALUES], start, gauge.usual)
                for place, means in enumerate(window_means(source, ladder, blocks)):
                    scores = gauge.limits.scores(place, means)
                    signed[at + place] = np.concatenate([latest[place : place + 1], scores])
                    latest[place] = scores[-1]
                    hop = model.windows[at + place].hop // TICK
                    own = largest[hop - 1 - first % hop :, at + place]
                    own[:] = np.abs(scores).max(axis=1).repeat(hop)[: len(own)]
            at += len(latest)
        self.held = largest[-1].copy()
        return Scores(first, largest, signed)


@dataclass(frozen=True)
class Scores:
    """`largest` is (ticks, windows), from the tick `first` on. `signed` has the features' scores
    of the windows that moved on, after those that they had before."""

    first: int
    largest: Array
    signed: dict[int, Array]

    def of_features(self, model: Model, scoring: Scoring, index: int, tick: int) -> Array:
        window = model.windows[index]
        if index not in self.signed:
            return scoring.latest[window.source][window.place]
        hop = window.hop // TICK
        return self.signed[index][(tick + 1) // hop - self.first // hop]
