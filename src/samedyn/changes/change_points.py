"""When did it change?"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from samedyn.arguments import Array, Seed, integer_seed, level, whole_number
from samedyn.changes.regimes import burn_in, drifting, earlier_alike
from samedyn.changes.regression_breaks import BreakSearch
from samedyn.changes.result import LEAST_ROWS, Change, ChangePoints
from samedyn.checks.finding import Finding
from samedyn.comparison.compare import analyse
from samedyn.comparison.options import Options
from samedyn.embedding.circle import cut_open
from samedyn.embedding.delays import checked_dynamics, delays_for, usual_decay_times
from samedyn.engine.rows import constant_values
from samedyn.engine.workers import single_threaded_blas
from samedyn.errors import InputError
from samedyn.features import caveats
from samedyn.features.conditioning import Conditioned, at_equal_conditions
from samedyn.features.families import FOR_CHANGES
from samedyn.features.observation import FeatureConfiguration
from samedyn.features.responses import SIZED
from samedyn.features.survey import spread_out_rows
from samedyn.noise.effective_size import long_run_variance
from samedyn.nulls.calibration import SMALLEST_ALPHA
from samedyn.progress import showing_progress
from samedyn.recording import Recording
from samedyn.recording.resampling import require_one_rate
from samedyn.recording.runs import after_burn_in, as_runs
from samedyn.recording.views import piece, row_number, time_of, with_channels
from samedyn.regression.conditions import Cycles, Given, given_columns, resolve_conditions
from samedyn.segmentation.change import PLAUSIBLE_MISFIT, Step, odds_of
from samedyn.segmentation.search import SHORTEST_REGIME, Search
from samedyn.segmentation.tracks import Track, of_kind
from samedyn.summary.patterns import MOST_SHAPED
from samedyn.wording import changes as words
from samedyn.wording.conditions import at_equal
from samedyn.wording.units import spans_days

_MEMORIES_IN_A_REGIME = 8  # Simulated: on the steady processes
_ROWS_TO_DESCRIBE = 20_000


@dataclass(frozen=True)
class _Regimes:
    """The recording with its conditions, and how to compare two parts of it."""

    run: Recording
    options: Options
    conditioned: Conditioned | None

    def compared(self, start: int, row: int, stop: int) -> Sequence[Finding]:
        start, stop = max(start, row - _ROWS_TO_DESCRIBE), min(stop, row + _ROWS_TO_DESCRIBE)
        sides = piece(self.run, start, row), piece(self.run, row, stop)
        # A regime's length or gaps may leave no room for delays, or for a regression.
        for dynamics in (self.options.dynamics, False):
            with suppress(InputError):
                return analyse(*sides, replace(self.options, dynamics=dynamics))[0].findings
        return ()

    def pvalue_of_a_response(self, start: int, row: int, stop: int) -> float:
        found = replace(self, options=replace(self.options, dynamics=False)).compared(
            start, row, stop
        )
        return min((each.pvalue or 1 for each in found if each.kind in SIZED), default=1)


def change_points(
    x: Any,
    *,
    dynamics: bool | Sequence[int] = True,
    given: Given = None,
    cycle: Cycles = None,
    alpha: float = 0.05,
    min_rows: int | None = None,
    burn_in: int = 0,
    rng: Seed = None,
) -> ChangePoints:
    """Find where one recording passes from one regime to another.

    - `dynamics`: also look for changes of motion, spectrum and waveform, besides those of level,
      spread, shape and relation. A list gives the delays, in rows.
    - `given`, `cycle`: conditions, as in `compare`. Changes are then sought in what they leave.
    - `alpha`: the chance of reporting any change in a steady recording.
    - `min_rows`: the shortest regime that matters. By default it follows from the recording's
      length and memory.
    - `burn_in`: rows to drop from the start. The others keep their numbers.
    """
    run, seed, alpha = after_burn_in(_one_run(x, given), burn_in), integer_seed(rng), level(alpha)
    has_dynamics, delays = checked_dynamics(dynamics)
    if min_rows is not None:
        min_rows = whole_number("min_rows", min_rows, SHORTEST_REGIME)
    is_moving = np.isnan(constant_values([run]))
    conditions = resolve_conditions([run], given, cycle)
    is_output = ~np.isin(range(len(is_moving)), given_columns(run, given))
    result = ChangePoints(
        changes=(),
        reason=words.constant(),
        notes=(
            *run.notes,
            *words.left_out(np.array(run.channels)[~is_moving & is_output & is_moving.any()]),
        ),
        drifting=(),
        suggested_burn_in=None,
        alpha=alpha,
        dynamics=has_dynamics,
        delays=delays,
        burn_in=int(burn_in),
        min_rows=min_rows or SHORTEST_REGIME,
        seed=seed,
        conditions=tuple(each.name for each in conditions),
        segments=(run,),
    )
    if len(run) < (needed := result._rows_needed):
        return replace(result, reason=words.too_short(len(run), needed))
    if not (is_moving & is_output).any():
        return result
    kept = np.flatnonzero(is_moving | ~is_output).tolist()
    [[moving]] = cut_open([[with_channels(run, kept)]])
    given = [run.channels[each.column] for each in conditions if each.column is not None]
    options = Options(dynamics=delays or has_dynamics, given=given or None, cycle=cycle, rng=seed)
    with single_threaded_blas(), showing_progress():
        conditioned = at_equal_conditions([[moving]], given, cycle)
        regimes = _Regimes(moving, options, conditioned)
        if conditioned:
            [[moving]] = conditioned.sides
            notes = (each.text for each in caveats.on_the_fit(conditioned))
            result = replace(result, notes=(*result.notes, *notes))
        memory = usual_decay_times(spread_out := spread_out_rows(moving), pieces=48)
        min_rows = min_rows or _shortest_regime(len(run), memory.min())
        return _searched(replace(result, min_rows=min_rows), moving, spread_out, memory, regimes)


def _one_run(x: Any, wanted: Given) -> Recording:
    runs = as_runs(x, "x", wanted)
    if len(runs) > 1:
        raise InputError(f"Changes are sought in one run, and there are {len(runs)}; pass one.")
    require_one_rate(runs[0])
    return runs[0]


def _shortest_regime(rows: int, memory: float) -> int:
    """Anything briefer is an episode of one regime, such as a burst, and not another."""
    by_length = min(rows // 50, max(100, rows // 256))
    wanted = max(30, _MEMORIES_IN_A_REGIME * memory, by_length)
    return int(max(SHORTEST_REGIME, min(rows // 6, wanted)))


def _searched(
    blank: ChangePoints, run: Recording, spread_out: Array, memory: Array, regimes: _Regimes
) -> ChangePoints:
    rng, rows = np.random.default_rng(blank.seed), len(run)
    longest = max(stop - start for start, stop in run.segments)
    delays = delays_for(memory, [run]) if blank.dynamics and longest >= LEAST_ROWS else False
    configuration = FeatureConfiguration(blank.delays or delays, families=FOR_CHANGES)
    seen = configuration.observe({"A": [run]}, True, rng, fit_to=[spread_out])
    [summary] = seen.summaries
    tracks = [track for family in seen.families for track in family.tracks(summary)]
    levels, spreads = (of_kind(tracks, kind) for kind in ("level", "spread"))
    steps = Search(tracks, rows, blank.min_rows, run.breaks, blank.alpha).steps()

    settled = burn_in(levels, summary.sample, steps, rows)
    steps = [_to_the_row(step, run) for step in steps if step.row > (settled or 0)]
    steps = _with_breaks(steps, levels, settled or 0, blank, regimes)
    spans = list(pairwise([0, *(step.row for step in steps), rows]))
    is_drifting = drifting(levels, [(max(start, settled or 0), stop) for start, stop in spans])
    changes = [
        _described(step, run, (before[0], after[1]), regimes, alike)
        for step, (before, after), alike in zip(
            steps, pairwise(spans), earlier_alike(steps, spreads, ~is_drifting, rows), strict=True
        )
    ]
    wandering = [name for name, is_so in zip(run.channels, is_drifting, strict=True) if is_so]
    ends = time_of(run, 0), time_of(run, rows - 1)
    to_drop = settled and blank.burn_in + settled
    firsts = [(change.row, change.time, change.text) for change in changes]
    reason = words.reason(firsts, blank.min_rows, wandering, to_drop, spans_days(*ends))
    return replace(
        blank,
        changes=tuple(changes),
        reason=f"{at_equal(blank.conditions)}: {reason}" if blank.conditions else reason,
        adjusted=tuple(piece(run, *span) for span in spans if blank.conditions),
        notes=(
            *blank.notes,
            *words.limits(len(run.channels), MOST_SHAPED * blank.dynamics),
        ),
        drifting=tuple(wandering),
        suggested_burn_in=to_drop,
        segments=tuple(piece(blank.segments[0], *span) for span in spans),
    )


def _with_breaks(
    steps: list[Step], levels: Track, first: int, blank: ChangePoints, regimes: _Regimes
) -> list[Step]:
    """With the changes of response that lie between them."""
    if regimes.conditioned is None:
        return steps
    test = replace(
        regimes, options=replace(regimes.options, alpha=max(min(blank.alpha, 0.05), SMALLEST_ALPHA))
    )
    search = BreakSearch(
        regimes.conditioned, test.pvalue_of_a_response, blank.min_rows, blank.alpha
    )
    found = [
        Step(levels, each.output, start, stop, each.row, odds_of(each.pvalue), each.low, each.high)
        for start, stop in pairwise([first, *(step.row for step in steps), len(regimes.run)])
        for each in search.between(start, stop)
    ]
    return sorted([*steps, *found], key=lambda step: step.row)


def _to_the_row(step: Step, run: Recording) -> Step:
    """A step in level may be sharper than the blocks that it was found in."""
    block = int(step.track.blocks.counts.max())
    if step.track.kind != "level" or block == 1:
        return step
    start, stop = max(step.start, step.row - 2 * block), min(step.stop, step.row + 2 * block)
    before, after = step.sides[:, 0]
    values = piece(run, start, stop).values[:, step.group]
    misfit = 2 * np.cumsum((values - (before + after) / 2) * (after - before))[:-1]
    row = start + 1 + int(misfit.argmin())
    noise = long_run_variance(values - np.where(np.arange(start, stop) < row, before, after))
    near = start + 1 + np.flatnonzero(misfit <= misfit.min() + PLAUSIBLE_MISFIT * noise.clip(0))
    if abs(near - row).max() < block / 8 and step.high - step.low <= 2 * block:
        return replace(step, row=row, low=int(near[0]), high=int(near[-1]))
    return replace(step, row=row, low=min(step.low, row), high=max(step.high, row))


def _described(
    step: Step, run: Recording, span: tuple[int, int], regimes: _Regimes, alike: int | None
) -> Change:
    findings = regimes.compared(span[0], step.row, span[1])
    seen_in = step.track.channel_of(step.group)
    channel, text = words.what_changed(
        findings, step.track.kind, seen_in, step.sides[:, 0].tolist()
    )
    return Change(
        row=row_number(run, step.row),
        time=time_of(run, step.row),
        interval=(row_number(run, step.low), row_number(run, min(step.high, len(run) - 1))),
        pvalue=step.pvalue,
        channel=channel,
        text=text,
        findings=tuple(findings),
        returns_to=alike,
    )
