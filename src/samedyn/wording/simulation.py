"""The fit of a simulator in words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

from samedyn.checks.finding import Consequence, Finding
from samedyn.phrases import listing
from samedyn.wording.changes import in_words

Parameters = Mapping[str, Any]
_MOST_TOLD = 3


def setting(parameters: Parameters) -> str:
    return ", ".join(f"{name} = {shown(value)}" for name, value in parameters.items())


def shown(value: object) -> str:
    return f"{value:.5g}" if isinstance(value, float) else str(value)


def all_fail(parameters: Parameters, why: str) -> str:
    return f"No simulated run could be used. At {setting(parameters)}: {why.removesuffix('.')}."


def cut_short(rows: int) -> list[str]:
    return [f"The simulations have {rows:,} rows, so no more of the measurement was used."]


def repeated() -> list[str]:
    return [
        "All runs at the best point are the same, so any measurement stands out among them. Draw "
        "the simulator's start and noise from the rng that it is given."
    ]


def in_doubt(reason: str) -> str:
    return f"With the best simulation as A and the measurement as B: {reason}"


def inexact(counts: Sequence[int], alpha: float) -> list[str]:
    return [
        f"An exact rank at alpha {alpha:g} takes {ceil(1 / alpha - 1e-9) - 1} runs a value, and "
        f"{len(counts)} value(s) have as few as {min(counts, default=0)}. There the p-value is "
        "that of compare, which assumes that the runs mix well."
    ] * bool(counts)


def failed(candidates: Sequence[tuple[Parameters, int, Sequence[str]]]) -> list[str]:
    own = [each for each in candidates if each[2]]
    return [
        f"At {setting(parameters)}, {len(why)} of {count} runs failed, which counts against it; "
        f"the first: {why[0][:200].removesuffix('.')}."
        for parameters, count, why in own[:_MOST_TOLD]
    ] + [f"Runs failed at {len(own) - _MOST_TOLD} more point(s)."] * (len(own) > _MOST_TOLD)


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
        best = f"The best fit is {setting(self.best)}."
        if not (count := sum(each in self.grid for each in self.plausible)):
            return [
                f"{best} It is not ruled out (p = {self.pvalue:.2g}), but every point of the grid "
                "is: the set falls between them, so take a finer grid there."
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
                f"Every point of the grid is ruled out, but {setting(self.best)}, between them, "
                "may fit. Simulate there."
            ]
        parts = [
            f"Nothing on the grid fits (p = {self.pvalue:.2g}); {setting(self.best)} comes nearest."
        ]
        told = [
            each
            for each in self.findings
            if each.rows is None and (each.band or each.after is not None)
        ]
        proved = [each for each in told if each.consequence == Consequence.EVIDENCE]
        # One of each kind says more than the same in every channel.
        kinds = list({each.kind: None for each in proved})[:_MOST_TOLD]
        how = "; ".join(in_words(next(f for f in proved if f.kind == kind)) for kind in kinds)
        if how:
            return [*parts, f"From that simulation to the measurement, {how}."]
        largest = f" The largest difference from it: {in_words(told[0])}." if told else ""
        return [*parts, f"No one aspect fails by itself; how they go together does.{largest}"]
