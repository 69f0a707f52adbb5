"""A few runs before all others: they tell how long runs are, and set the features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samedyn.checks.mixing import LEAST_ROWS
from samedyn.errors import InputError
from samedyn.phrases import counted
from samedyn.recording import Recording
from samedyn.simulation.campaign import Campaign
from samedyn.simulation.features import RunFeatures
from samedyn.simulation.settings import Settings
from samedyn.simulation.shapes import Shape, within
from samedyn.simulation.sources import Files, Made, Parameters, Source, require_readable
from samedyn.wording import simulation as words

PILOTS = 12
_NEAR = 30  # ranges of the measurement


@dataclass(frozen=True)
class Measurement:
    """The measured `runs`, as far as the simulations reach."""

    runs: list[Recording]
    shapes: list[Shape]
    notes: list[str]

    @classmethod
    def cut(cls, runs: list[Recording], lengths: Sequence[int], burn_in: int) -> "Measurement":
        usual = np.median([length for length in lengths if length])
        rows = min(length for length in lengths if length > usual / 2)
        if rows <= burn_in:
            raise InputError(f"The simulations have {rows:,} rows, and the burn-in is {burn_in:,}.")
        cut = [within(run, rows - burn_in) for run in runs]
        if (shortest := min(map(len, cut))) < LEAST_ROWS:
            raise InputError(
                f"A run has {counted(shortest, 'row')}, and a fit needs {LEAST_ROWS} or more."
            )
        notes = words.cut_short(rows) * (sum(map(len, cut)) < sum(map(len, runs)))
        return cls(cut, [Shape.of(run, burn_in) for run in cut], notes)

    def features(
        self,
        pilots: Sequence[Made | None],
        settings: Settings,
        is_among_them: bool = False,
        seeks_lines: bool = True,
    ) -> RunFeatures:
        cut = [shape.cut(run) for run in pilots if run is not None for shape in self.shapes[:4]]
        # Features for runs on a far larger scale would show nothing of the measurement.
        near = [r for r in cut if isinstance(r, Recording) and self.shapes[0].width_of(r) < _NEAR]
        usable = [*self.runs[:is_among_them], *near] or self.runs
        rng = np.random.default_rng([settings.seed, 1])
        return RunFeatures.fit(usable, settings.dynamics, rng, seeks_lines)


def tried(
    source: Source, runs: Sequence[tuple[Parameters, int]], seed: int, kept: int = PILOTS
) -> tuple[list[Made | None], list[int]]:
    """Each of the `runs` is a set and a number. The first are `kept`, and all have a length."""
    tasks = [((source,), *run, seed, rank < kept) for rank, run in enumerate(runs)]
    made, lengths = zip(*source.spread(_pilot, tasks, "Trying"), strict=True)
    return list(made), list(lengths)


def plan(
    runs: list[Recording],
    source: Source,
    sets: Sequence[Parameters],
    settings: Settings,
) -> tuple[Measurement, Campaign[RunFeatures]]:
    """For the points of a grid."""
    rng, is_a_pilot = np.random.default_rng([settings.seed, 0]), False
    if isinstance(source, Files):
        # Any file, or the measurement, is as likely to be a pilot, which keeps the ranks exact.
        every = [(own, at) for own in sets for at in range(len(source.paths_at(own)))]
        order = rng.permutation(len(every) + 1)
        chosen = [every[at] for at in order if at < len(every)]
        is_a_pilot = len(every) in order[:PILOTS]
    else:
        order = np.resize(rng.permutation(len(sets)), PILOTS)
        chosen = [(sets[at], number) for number, at in enumerate(order.tolist())]
    made, lengths = tried(source, chosen, settings.seed, PILOTS - is_a_pilot)
    if isinstance(source, Files):
        require_readable(made)
    if not any(lengths):
        raise InputError(words.all_fail(chosen[0][0], str(made[0])))
    measurement = Measurement.cut(runs, lengths, settings.burn_in)
    features = measurement.features(made, settings, is_a_pilot, seeks_lines=False)
    return measurement, Campaign(source, measurement.shapes, features, settings.seed)


def _pilot(
    held: tuple[Source], parameters: Parameters, number: int, seed: int, is_kept: bool
) -> tuple[Made | None, int]:
    [run] = held[0].runs([parameters], range(number, number + 1), (seed, 0))
    return (run, 0) if isinstance(run, str) else (run if is_kept else None, len(run))
