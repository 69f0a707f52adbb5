"""A few runs before all others: they tell how long runs are, and set the ruler."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from samedyn.checks.mixing import LEAST_ROWS
from samedyn.engine.workers import run_tasks
from samedyn.errors import InputError
from samedyn.recording import Recording
from samedyn.simulation.campaign import Campaign
from samedyn.simulation.features import RunFeatures
from samedyn.simulation.sources import Files, Made, Parameters, Shape, Source, within
from samedyn.wording import simulation as words

_PILOTS = 12
_NEAR = 30  # ranges of the measurement


def plan(
    runs: list[Recording],
    source: Source,
    sets: Sequence[Parameters],
    counts: Sequence[int],
    dynamics: bool | Sequence[int],
    seed: int,
    burn_in: int,
) -> tuple[list[Recording], Campaign, list[str]]:
    """The measurement as far as the simulations reach, and a ruler from pilot runs."""
    rng = np.random.default_rng([seed, 0])
    if isinstance(source, Files):
        # Any file, or the measurement, is as likely to be a pilot, which keeps the ranks exact.
        every = [(own, at) for own, count in zip(sets, counts, strict=True) for at in range(count)]
        order = rng.permutation(len(every) + 1)
        tasks = [
            ((source,), *every[at], 0, rank < _PILOTS)
            for rank, at in enumerate(order)
            if at < len(every)
        ]
        own = runs[: bool(len(every) in order[:_PILOTS])]
    else:
        chosen = np.resize(rng.permutation(len(sets)), _PILOTS).tolist()
        tasks, own = (
            [((source,), sets[at], rank, seed, True) for rank, at in enumerate(chosen)],
            [],
        )
    first: Any = tasks[0][1]
    made, lengths = zip(*run_tasks(_pilot, tasks, "Trying"), strict=True)
    if not any(lengths):
        raise InputError(words.all_fail(first, made[0]))
    usual = np.median([length for length in lengths if length])
    rows = min(length for length in lengths if length > usual / 2)
    if rows <= burn_in:
        raise InputError(f"The simulations have {rows:,} rows, and the burn-in is {burn_in:,}.")
    cut = [within(run, rows - burn_in) for run in runs]
    if (shortest := min(map(len, cut))) < LEAST_ROWS:
        raise InputError(f"A run has {shortest} row(s), and a fit needs {LEAST_ROWS} or more.")
    shapes = [Shape.of(run, burn_in) for run in cut]
    pilots = [shape.cut(run) for run in made if run is not None for shape in shapes[:4]]
    # A ruler for runs on a far larger scale would show nothing of the measurement.
    near = (run for run in pilots if isinstance(run, Recording) and shapes[0].width_of(run) < _NEAR)
    usable = [*cut[: len(own)], *near] or cut
    campaign = Campaign(source, shapes, RunFeatures.fit(usable, dynamics, rng), seed)
    return cut, campaign, words.cut_short(rows) * (sum(map(len, cut)) < sum(map(len, runs)))


def _pilot(
    held: tuple[Source], parameters: Parameters, number: int, seed: int, is_kept: bool
) -> tuple[Made | None, int]:
    [run] = held[0].runs(parameters, range(number, number + 1), (seed, 0))
    return (run, 0) if isinstance(run, str) else (run if is_kept else None, len(run))
