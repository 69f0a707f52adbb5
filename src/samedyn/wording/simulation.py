"""The fit of a simulator in words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil, floor, log10
from typing import Any

from samedyn.checks.finding import Consequence, Finding
from samedyn.phrases import counted, listing, rounded
from samedyn.wording.changes import in_words

Parameters = Mapping[str, Any]
_MOST_TOLD = 3


def setting(parameters: Parameters, widths: Mapping[str, float] | None = None) -> str:
    return ", ".join(
        f"{name} = {shown(value, (widths or {}).get(name))}" for name, value in parameters.items()
    )


def shown(value: object, width: float | None = None) -> str:
    """To the digits that matter within that `width`, or to all that anyone would type."""
    if not isinstance(value, float):
        return str(value)
    if width:
        value = round(value, 1 - floor(log10(width))) + 0.0
    elif f"{value:.13g}" != f"{value:.11g}":  # it was computed, as a third is
        return f"{value:.6g}"
    return f"{value:.13g}"


def interval(ends: tuple[float, float]) -> str:
    low, high = (shown(end, width_of(ends)) for end in ends)
    return low if low == high else f"{low} to {high}"


def width_of(ends: tuple[float, float]) -> float:
    """An interval that spans decades needs the digits of its smaller end."""
    return min(ends[1] - ends[0], ends[0]) if ends[0] > 1e-6 * ends[1] > 0 else ends[1] - ends[0]


def estimate(name: str, value: float, ends: tuple[float, float]) -> str:
    return f"{name} = {shown(value, width_of(ends))} ({interval(ends)})"


def all_fail(parameters: Parameters, why: str) -> str:
    return f"No simulated run could be used. At {setting(parameters)}: {why.removesuffix('.')}."


def cut_short(rows: int) -> list[str]:
    return [f"The simulations have {rows:,} rows, so no more of the measurement was used."]


def repeated(residual: float | None) -> list[str]:
    if residual == 0:
        return ["All runs at the best point are the same, and match the measurement to rounding."]
    return [
        "All runs at the best point are the same, so any other measurement stands out among them. "
        "Draw the simulator's start and noise from the rng or seed that it is given."
    ] * bool(residual)


def row_by_row(residual: float) -> str:
    share = f"{rounded(100 * residual)}% of its deviation"
    return f"The simulator has no noise, and row by row it is off the measurement by {share}."


def lost(reasons: Sequence[str]) -> list[str]:
    return [
        "Lost, and counted neither for nor against any parameters: "
        f"{counted(len(reasons), 'run')}; the first: {why[:200].removesuffix('.')}."
        for why in reasons[:1]
    ]


def how_it_fails(findings: Sequence[Finding]) -> str:
    told = [
        each for each in findings if each.rows is None and (each.band or each.after is not None)
    ]
    proved = [each for each in told if each.consequence == Consequence.EVIDENCE]
    # One of each kind says more than the same in every channel.
    kinds = list({each.kind: None for each in proved})[:_MOST_TOLD]
    if how := "; ".join(in_words(next(f for f in proved if f.kind == kind)) for kind in kinds):
        return f"From that simulation to the measurement, {how}."
    largest = f" The largest difference from it: {in_words(told[0])}." if told else ""
    return f"No one aspect fails by itself; how they go together does.{largest}"


def in_doubt(reason: str) -> str:
    return f"With the best simulation as A and the measurement as B: {reason}"


def inexact(counts: Sequence[int], alpha: float) -> list[str]:
    return [
        f"An exact rank at alpha {alpha:g} takes {ceil(1 / alpha - 1e-9) - 1} runs a value, and "
        f"at {counted(len(counts), 'value')} there are as few as {min(counts, default=0)}. There "
        "the p-value is that of compare, which assumes that the runs mix well."
    ] * bool(counts)


def failed(candidates: Sequence[tuple[Parameters, int, Sequence[str]]]) -> list[str]:
    own = [each for each in candidates if each[2]]
    return [
        f"At {setting(parameters)}, {len(why)} of {count} runs failed, which counts against it; "
        f"the first: {why[0][:200].removesuffix('.')}."
        for parameters, count, why in own[:_MOST_TOLD]
    ] + [f"Runs failed at {counted(len(own) - _MOST_TOLD, 'more point')}."] * (
        len(own) > _MOST_TOLD
    )


@dataclass(frozen=True)
class Account:
    """`levels` are the grid's values of each parameter that is a number, in order. Some take
    only `whole` numbers. The `untested` points had no usable run, but too few to rule them out."""

    verdict: str
    best: Parameters
    plausible: Sequence[Parameters]
    grid: Sequence[Parameters]
    levels: Mapping[str, Sequence[float]]
    findings: Sequence[Finding]
    pvalue: float
    alpha: float
    untested: Sequence[Parameters]
    whole: Sequence[str]
    residual: float | None

    @property
    def _best(self) -> str:
        """A value between the grid's gets three digits of its step."""
        steps = {
            name: min(b - a for a, b in pairwise(own)) / 10
            for name, own in self.levels.items()
            if self.best[name] not in own
        }
        return setting(self.best, steps)

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        values = {name: [each[name] for each in self.plausible] for name in self.levels}
        return {name: (min(own), max(own)) for name, own in values.items() if own}

    @property
    def reason(self) -> str:
        parts = self._of_a_fit() if self.plausible else self._of_none()
        touched = self.ranges or {name: (self.best[name],) * 2 for name in self.levels}
        if edges := [
            name
            for name, (low, high) in touched.items()
            if low <= self.levels[name][0] or high >= self.levels[name][-1]
        ]:
            what = "The set touches" if self.plausible else "The best lies at"
            parts.append(f"{what} the grid's edge in {listing(edges)}; widen the grid there.")
        return " ".join(parts)

    def _of_a_fit(self) -> list[str]:
        best = f"The best fit is {self._best}."
        if not (count := sum(each in self.grid for each in self.plausible)):
            fractions = [name for name in self.whole if self.best[name] % 1]
            return [
                f"{best} It is not ruled out (p = {self.pvalue:.2g}), but every point of the grid "
                "is: the set falls between them, so take a finer grid there.",
                *[f"No whole value of {listing(fractions)} fits, and the simulator takes others."]
                * bool(fractions),
            ]
        spans = [
            f"{name} from {shown(low)} to {shown(high)}" if low < high else f"{name} = {shown(low)}"
            for name, (low, high) in self.ranges.items()
        ]
        spans += [
            f"{name} = {' or '.join(dict.fromkeys(shown(each[name]) for each in self.plausible))}"
            for name in self.best
            if name not in self.levels
        ]
        narrow = [
            name
            for name, (low, high) in self.ranges.items()
            if low == high and name not in self.whole
        ]
        return [
            f"{best} The measurement leaves {count} of {len(self.grid)} points at alpha "
            f"{self.alpha:g}, with {', '.join(spans)}.",
            *[
                f"The set ends between the grid's points in {listing(narrow)}; "
                "a finer grid would show how wide it is."
            ]
            * bool(narrow),
        ]

    def _of_none(self) -> list[str]:
        if self.untested:
            return [
                f"No run at {setting(self.untested[0])} could be used, and all else is ruled out."
            ]
        if self.verdict == "inconclusive":
            return [
                f"Every point of the grid is ruled out, but {self._best}, between them, "
                "may fit. Simulate there."
            ]
        nearest = f"Nothing on the grid fits (p = {self.pvalue:.2g}); {self._best} comes nearest."
        if self.residual and not self.findings:
            return [nearest, row_by_row(self.residual)]
        return [nearest, how_it_fails(self.findings)]
