"""The main job: do two sets of recordings come from the same dynamical system?"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from samedyn.arguments import Seed, integer_seed
from samedyn.comparison.by_rank import by_rank, held_to_its_rank
from samedyn.comparison.by_rotation import by_rotation
from samedyn.comparison.by_runs import by_runs
from samedyn.comparison.by_thinning import by_thinning
from samedyn.comparison.case import Case, Method, Outcome
from samedyn.comparison.conclusion import conclude
from samedyn.comparison.limits import find_limits
from samedyn.comparison.options import LEAST_RUNS, Options
from samedyn.comparison.result import Comparison
from samedyn.comparison.tolerance import Like, Tolerance
from samedyn.embedding import Embedding
from samedyn.engine.workers import single_threaded_blas
from samedyn.features.conditioning import Conditioned, at_equal_conditions
from samedyn.features.observation import FeatureConfiguration
from samedyn.features.preparation import Preparation, without_idle_channels
from samedyn.features.responses import with_responses
from samedyn.iid.significance import warn_if_blind
from samedyn.kernels.algebraic import as_kernel
from samedyn.progress import showing_progress
from samedyn.regression.conditions import Cycles, Given

_METHODS: dict[str, Method] = {
    "rotation": by_rotation,
    "runs": by_runs,
    "thinning": by_thinning,
    "rank": by_rank,
}
_ALIKE_IN_LENGTH = 1.1  # Judgement: their noise then differs by 5%


def compare(
    x: Any,
    y: Any,
    *,
    method: str = "auto",
    dynamics: bool | Sequence[int] = False,
    given: Given = None,
    cycle: Cycles = None,
    tolerance: Tolerance = None,
    baseline: bool = False,
    paired: bool = False,
    alpha: float = 0.05,
    kernel: object = None,
    standardize: bool = True,
    embedding: Embedding | None = None,
    burn_in: int = 0,
    lag: int | None = None,
    bound: bool = False,
    centre_each: bool = False,
    scale_each: bool = False,
    common: bool = False,
    resample: bool = False,
    rng: Seed = None,
) -> Comparison:
    """Test whether `x` (side A, the reference) and `y` (side B) come from one system.

    Each side is an array of shape (time,), (time, channels) or (runs, time, channels), a data
    frame, an xarray object, a `Recording`, or a list of those, one for each independent run.

    - `method`: "rotation", "thinning" (the paper's), "runs" (permutes whole runs), "rank" (of one
      run among many of its length), or "auto", which takes one of the last two where there are
      enough runs and "rotation" otherwise.
    - `dynamics`: also compare how the systems move; True, or the delays in rows.
    - `given`: the channels that are conditions, such as the weather or an input: names, patterns or
      1-based numbers. The others are compared at equal conditions, and `effects` has the sizes.
    - `cycle`: a condition from the clock: "day", "week", "year", a number of rows, or a list.
    - `tolerance`: what matters, as a distance, a `Shift`, a `Like` or a `Margin` such as "5%". The
      verdict can then be `equivalent`, and the embedding is fitted to `x` alone.
    - `baseline`: `x` shows all that is normal, so one excursion of `y` beyond it is a difference.
    - `paired`: run i of `x` and run i of `y` are the same subject.
    - `kernel`, `standardize`: the kernel, and whether channels are put on one scale first.
    - `embedding`: from an earlier result; it fixes channels, scale, delays and kernel.
    - `burn_in`: rows to drop from the start of every run.
    - `lag`, `bound`: for thinning, fix a*, and use the finite-sample bound of Theorem 3.
    - `centre_each`, `scale_each`: take out each recording's own mean or standard deviation.
    - `common`: keep only the channels that all recordings have.
    - `resample`: bring recordings of different rates to the slowest.
    """
    options = {name: value for name, value in locals().items() if name not in ("x", "y")}
    return analyse(x, y, Options(**options))[0]


def analyse(x: Any, y: Any, options: Options) -> tuple[Comparison, Case]:
    """`compare`, keeping the prepared sides for pictures."""
    seed = integer_seed(options.rng)
    kernel = None if options.kernel is None else as_kernel(options.kernel)
    has_tolerance = options.tolerance is not None
    configuration = FeatureConfiguration(
        options.dynamics, kernel, options.standardize, options.embedding, has_tolerance
    )
    with single_threaded_blas(), showing_progress():
        (a, b, *normal), conditioned, notes = _prepared(x, y, options, configuration)
    are_alike = max(map(len, [*a, *b])) <= _ALIKE_IN_LENGTH * min(map(len, [*a, *b]))
    method = options.method_for(len(a), len(b), are_alike)
    is_one_of_many = are_alike and min(len(a), len(b)) == 1 and len(a) + len(b) > LEAST_RUNS
    is_guarded = is_one_of_many and method == "rotation"
    configuration = replace(configuration, by_rows=is_guarded or method == "rank")
    if options.paired and method != "runs":
        notes.append("There are too few pairs to permute, so the rotation test was used.")

    with single_threaded_blas(), showing_progress():
        rng = np.random.default_rng(seed)
        seen = configuration.observe({"A": a, "B": b}, method in ("runs", "rank"), rng)
        case = Case([a, b], with_responses(seen, conditioned), options, rng, conditioned)
        warn_if_blind(case.seen.reference.embedding.kernel)
        is_apart = conditioned and conditioned.apart
        outcome = Outcome() if is_apart else _METHODS[method](case)
        outcome = held_to_its_rank(case, outcome) if is_guarded else outcome
        limits = find_limits(case, normal[0] if normal else [])
        return conclude(case, method, outcome, limits, seed, notes), case


def _prepared(
    x: Any, y: Any, options: Options, configuration: FeatureConfiguration
) -> tuple[list[Any], Conditioned | None, list[str]]:
    """The runs of both sides, and of what is called normal, without idle channels."""
    given = options.embedding
    has_dynamics = len(given.delays) > 1 if given else options.dynamics is not False
    preparation = options.preparation(has_dynamics)
    groups = {"x": x, "y": y}
    if isinstance(options.tolerance, Like):
        groups["like"] = options.tolerance.recordings
    sides, notes = preparation.apply(
        groups, None if options.has_conditions else given, configuration.kernel
    )
    if conditioned := at_equal_conditions(sides, options.given, options.cycle, judged=2):
        sides = conditioned.sides
    if given and options.has_conditions:
        sides = Preparation(dynamics=has_dynamics).apply(
            dict(zip(groups, sides, strict=True)), given
        )[0]
    if given:
        given.require_same_rate([run for side in sides for run in side])
    if given or not configuration.allows_dropping_channels:
        return sides, conditioned, notes
    sides, idle = without_idle_channels(sides, judged=2)
    return sides, conditioned, notes + idle
