"""Running a source over many sets of parameters. Each run is summarised, and dropped."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from threading import Lock

import numpy as np

from samedyn.arguments import Array
from samedyn.engine.workers import run_tasks
from samedyn.recording import Recording
from samedyn.simulation.features import RunFeatures
from samedyn.simulation.sources import Parameters, Shape, Source

# A short run is summarised in many brief calls, over which threads would only fight for the GIL.
_SHORT_VALUES = 2**13
_one_at_a_time = Lock()


@dataclass(frozen=True)
class Candidate:
    """`points` has a row for each twin of the measurement that came out; `failures` say why the
    others did not. `key` and a twin's number make its seed."""

    parameters: Parameters
    key: int
    points: Array
    numbers: list[int]
    failures: list[str]

    @property
    def count(self) -> int:
        return len(self.points) + len(self.failures)


@dataclass(frozen=True)
class Campaign:
    """A twin of the measurement is one simulated run for each of its `shapes`."""

    source: Source
    shapes: Sequence[Shape]
    features: RunFeatures
    seed: int

    def run(
        self, sets: Sequence[Parameters], counts: Sequence[int], first_key: int
    ) -> list[Candidate]:
        step = self.source.batch
        tasks = [
            ((self,), parameters, first_key + at, range(start, min(start + step, count)))
            for at, (parameters, count) in enumerate(zip(sets, counts, strict=True))
            for start in range(0, count, step)
        ]
        results, found = run_tasks(_summarised, tasks, "Simulating"), []
        for at, (parameters, count) in enumerate(zip(sets, counts, strict=True)):
            own = [each for _ in range(0, count, step) for each in next(results)]
            numbers = [number for number, each in enumerate(own) if not isinstance(each, str)]
            failures = [each for each in own if isinstance(each, str)]
            points = np.array([own[number] for number in numbers])
            found.append(Candidate(parameters, first_key + at, points, numbers, failures))
        next(results, None)  # lets the threads go
        return found

    def takes(self, parameters: Parameters) -> bool:
        [run] = self.source.runs(parameters, range(1), (self.seed, 0))
        return not isinstance(run, str)

    def twins(
        self, parameters: Parameters, key: int, numbers: range
    ) -> list[list[Recording] | str]:
        size = len(self.shapes)
        runs = self.source.runs(
            parameters, range(size * numbers.start, size * numbers.stop), (self.seed, key)
        )
        made = ([shape.cut(next(runs)) for shape in self.shapes] for _ in numbers)
        return [
            next(
                (run for run in own if isinstance(run, str)),
                [r for r in own if not isinstance(r, str)],
            )
            for own in made
        ]


def _summarised(
    held: tuple[Campaign], parameters: Parameters, key: int, numbers: range
) -> list[Array | str]:
    """The campaign comes in a tuple, which Dask sends to each worker once."""
    [campaign] = held
    twins = campaign.twins(parameters, key, numbers)
    values = max(len(shape.rows) * len(shape.channels) for shape in campaign.shapes)
    with _one_at_a_time if values <= _SHORT_VALUES else nullcontext():
        return [twin if isinstance(twin, str) else campaign.features.of(twin) for twin in twins]
