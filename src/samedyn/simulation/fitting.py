"""From a source of runs to a p-value for each set of parameters, and to the best of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from samedyn.arguments import Array, Seed, integer_seed, level, whole_number
from samedyn.checks.finding import Finding
from samedyn.comparison.compare import compare
from samedyn.comparison.result import Comparison, Verdict
from samedyn.embedding.delays import checked_dynamics
from samedyn.engine.workers import single_threaded_blas
from samedyn.errors import InputError
from samedyn.features.preparation import Preparation
from samedyn.nulls.calibration import pvalue_of
from samedyn.nulls.rank import left_out_scores, rank_statistic
from samedyn.progress import counted, showing_progress
from samedyn.recording import Recording
from samedyn.simulation.campaign import Campaign, Candidate
from samedyn.simulation.misfit import misfits
from samedyn.simulation.pilots import plan
from samedyn.simulation.result import SimulatorFit
from samedyn.simulation.sources import Files, Parameters, Source
from samedyn.simulation.surface import Surface
from samedyn.wording import simulation as words

_MOST_REFINEMENTS = 3
_PROGRESS = 0.8  # of the misfit; a refinement that leaves more is the last


@dataclass(frozen=True)
class Settings:
    dynamics: bool | tuple[int, ...]
    alpha: float
    burn_in: int
    seed: int

    @classmethod
    def checked(cls, dynamics: object, alpha: float, burn_in: int, rng: Seed) -> "Settings":
        has_dynamics, delays = checked_dynamics(dynamics)
        burn_in = whole_number("burn_in", burn_in, 0)
        return cls(delays or has_dynamics, level(alpha), burn_in, integer_seed(rng))


@dataclass(frozen=True)
class Judged:
    """`misfit` orders the candidates whose p-values are all at the floor."""

    candidate: Candidate
    pvalue: float
    misfit: float
    comparison: Comparison | None = None


def fit(
    measured: Any,
    source: Source,
    sets: Sequence[Parameters],
    counts: Sequence[int],
    settings: Settings,
) -> SimulatorFit:
    """`counts` are the twins of the measurement that each of the `sets` has."""
    preparation = Preparation(burn_in=settings.burn_in, dynamics=bool(settings.dynamics))
    [runs], notes = preparation.apply({"measured": measured})
    with single_threaded_blas(), showing_progress():
        runs, campaign, cut = plan(
            runs, source, sets, counts, settings.dynamics, settings.seed, settings.burn_in
        )
        fitting = _Fitting(runs, campaign, sets, settings)
        fitting.add(campaign.run(sets, counts, 1))
        return fitting.result([*notes, *cut])


class _Fitting:
    def __init__(
        self,
        runs: list[Recording],
        campaign: Campaign,
        grid: Sequence[Parameters],
        settings: Settings,
    ) -> None:
        self.runs, self.campaign, self.grid, self.settings = runs, campaign, grid, settings
        self.measured = campaign.features.of(runs).astype(float)
        self.judged: list[Judged] = []
        self.whole: list[str] = []

    def add(self, candidates: Sequence[Candidate]) -> None:
        self.surface = Surface(self.grid, [*(each.candidate for each in self.judged), *candidates])
        for candidate in counted(candidates, "Ranking"):
            self.judged.append(self._judged(candidate, self.surface.rivals(len(self.judged))))

    def _judged(self, candidate: Candidate, rivals: Array) -> Judged:
        share = (1 + len(candidate.points)) / (1 + candidate.count)  # a failed run ranks below
        if not len(candidate.points):
            return Judged(candidate, share, np.inf)
        points = np.vstack([self.measured, candidate.points])
        if self.settings.alpha * (1 + candidate.count) >= 1 - 1e-9:
            statistic = rank_statistic(points, rivals, 2 * len(self.runs[0].channels))
            misfit = float(np.mean(left_out_scores(points)[0] ** 2)) if len(points) > 2 else np.inf
            return Judged(candidate, share * pvalue_of(statistic), misfit)
        twins = [run for twin in self._twins(candidate, candidate.count) for run in twin]
        options = self.settings
        found = compare(
            twins, self.runs, dynamics=options.dynamics, alpha=options.alpha, rng=options.seed
        )
        return Judged(candidate, share * found.pvalue, found.distance or np.inf, found)

    def _twins(self, candidate: Candidate, count: int) -> list[list[Recording]]:
        twins = self.campaign.twins(candidate.parameters, candidate.key, range(count))
        return [twin for twin in twins if not isinstance(twin, str)]

    @property
    def _leader(self) -> int:
        def merit(at: int) -> tuple[bool, float, float]:
            own = self.judged[at]
            pvalue = own.pvalue if own.pvalue > self.settings.alpha else 0
            return len(own.candidate.points) > 0, pvalue, -own.misfit

        return max(range(len(self.judged)), key=merit)

    def _best(self) -> tuple[Parameters, Array]:
        """Where no point of the grid fits, what lies between them is simulated too."""
        best, expected = self._refined()
        for _ in range(0 if isinstance(self.campaign.source, Files) else _MOST_REFINEMENTS):
            leader = self.judged[self._leader]
            is_known = any(best == each.candidate.parameters for each in self.judged)
            if leader.pvalue > self.settings.alpha or is_known:
                break
            self.add(self.campaign.run([best], [leader.candidate.count], len(self.judged) + 1))
            if self.judged[-1].pvalue > self.settings.alpha:
                break
            best, expected = self._refined()
            if self.judged[-1].misfit > _PROGRESS * leader.misfit:
                break
        if self.whole and self.judged[self._leader].pvalue <= self.settings.alpha:
            self._try_the_next_numbers()
            best = self.judged[self._leader].candidate.parameters
        return best, expected

    def _try_the_next_numbers(self) -> None:
        """What counts things may move too abruptly for a parabola."""
        leader, known = (
            self.judged[self._leader].candidate,
            [each.candidate.parameters for each in self.judged],
        )
        near = [
            leader.parameters | {name: value}
            for name in self.whole
            for value in (leader.parameters[name] - 1, leader.parameters[name] + 1)
            if self.surface.levels[name][0] < value < self.surface.levels[name][-1]
        ]
        new = [each for each in near if each not in known]
        self.add(self.campaign.run(new, [leader.count] * len(new), len(known) + 1))

    def _refined(self) -> tuple[Parameters, Array]:
        """In whole numbers, where the grid's are and the simulator takes no others."""
        best, expected = self.surface.refined(self._leader, self.measured)
        whole = [
            name
            for name, own in self.surface.levels.items()
            if all(isinstance(v, int) for v in own)
        ]
        if whole and not self.campaign.takes(best):
            self.whole = whole
            best = best | {name: round(best[name]) for name in whole}
        return best, expected

    def _would_fit(self, leader: Judged, expected: Array) -> bool:
        """Whether the leader's runs would, if their mean were that of the best set."""
        points = leader.candidate.points
        if leader.comparison or len(self.judged) < 2 or not isinstance(self.campaign.source, Files):
            return False
        moved = np.vstack([self.measured, points - points.mean(axis=0) + expected])
        return pvalue_of(rank_statistic(moved)) > self.settings.alpha

    def _findings(self, leader: Judged) -> list[Finding]:
        if leader.comparison:
            return list(leader.comparison.findings)
        points = np.vstack([self.measured, leader.candidate.points])
        return (
            misfits(points, self.campaign.features, self.runs[0], self.settings.alpha)
            if len(points) > 2
            else []
        )

    def result(self, notes: Sequence[str]) -> SimulatorFit:
        alpha, on_the_grid = self.settings.alpha, list(self.judged)
        if not any(len(each.candidate.points) for each in on_the_grid):
            raise InputError(words.all_fail(self.grid[0], on_the_grid[0].candidate.failures[0]))
        best, expected = self._best()
        leader = self.judged[self._leader]
        kept = [each.candidate for each in self.judged if each.pvalue > alpha]
        plausible = [each.parameters for each in kept if len(each.points)]
        untested = [each.parameters for each in kept if not len(each.points)]
        verdict = Verdict.NOT_DISTINGUISHED if plausible else Verdict.DIFFERENT
        if plausible and leader.comparison and leader.comparison.verdict == Verdict.INCONCLUSIVE:
            verdict, notes = (
                Verdict.INCONCLUSIVE,
                [words.in_doubt(leader.comparison.reason), *notes],
            )
        elif not plausible and (untested or self._would_fit(leader, expected)):
            verdict = Verdict.INCONCLUSIVE
        findings = self._findings(leader) if verdict == Verdict.DIFFERENT else []
        candidates = [each.candidate for each in on_the_grid]
        account = words.Account(
            verdict,
            best,
            plausible,
            self.grid,
            self.surface.levels,
            findings,
            leader.pvalue,
            alpha,
            untested,
            self.whole,
        )
        inexact = [each.candidate.count for each in on_the_grid if each.comparison]
        first = leader.candidate.numbers[0]
        return SimulatorFit(
            verdict=verdict,
            reason=account.reason,
            pvalue=leader.pvalue,
            best=best,
            plausible=tuple(plausible),
            ranges=account.ranges,
            candidates=tuple(self.grid),
            pvalues=tuple(each.pvalue for each in on_the_grid),
            failures=tuple(len(each.failures) for each in candidates),
            is_exact=not inexact,
            findings=tuple(findings),
            notes=(
                *words.inexact(inexact, alpha),
                *words.failed(
                    [(each.parameters, each.count, each.failures) for each in candidates]
                ),
                *words.repeated() * _repeats(leader.candidate),
                *notes,
            ),
            runs=min(each.count for each in candidates),
            alpha=alpha,
            dynamics=bool(self.settings.dynamics),
            delays=checked_dynamics(self.settings.dynamics)[1],
            burn_in=self.settings.burn_in,
            seed=self.settings.seed,
            measured=tuple(self.runs),
            simulated=tuple(next(iter(self._twins(leader.candidate, first + 1)), ())),
        )


def _repeats(candidate: Candidate) -> bool:
    return len(candidate.points) > 1 and not np.ptp(candidate.points, axis=0).any()
