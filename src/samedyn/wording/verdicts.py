"""The reason for a verdict, and the notes under it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from samedyn.checks.finding import Consequence, Finding
from samedyn.phrases import channel_listing, rounded
from samedyn.wording.findings import SHARED, aspect, change, sentence
from samedyn.wording.units import subject

_MOST_IN_A_REASON = 3
_MOST_OF_A_KIND = 4
_PLAIN_IN_A_PLOT = 1  # standard deviation
_MOST_DESCRIBED = 8


@dataclass(frozen=True)
class Measure:
    """A quantity with its interval and its limit: the distance (`channel` is None), the change
    of one channel in deviations, or that of all channels together (`channel` is empty)."""

    channel: str | None
    value: float
    low: float
    high: float
    limit: float
    aspect: str = ""
    unit: str = " sd"

    @property
    def is_over(self) -> bool:
        return self.low > self.limit

    @property
    def is_under(self) -> bool:
        return self.high <= self.limit

    def __str__(self) -> str:
        if self.channel is None:
            return f"Their distance is between {self.low:.2g} and {self.high:.2g}"
        name = subject(self.channel) if self.channel else "all channels together"
        name = f"the {self.aspect} of {name}" if self.aspect else name
        if self.value > 1e100:
            return f"The change in {name} is beyond measure"
        ends = f"{rounded(self.low)} and {rounded(self.high)}{self.unit}"
        return f"The change in {name} is between {ends}"

    @property
    def tolerance(self) -> str:
        return f"the tolerance of {rounded(self.limit)}{self.unit * (self.channel is not None)}"


@dataclass(frozen=True)
class Account:
    """All that is to be said. `findings` have their texts, and the weightiest come first."""

    verdict: str
    pvalue: float
    alpha: float
    question: str
    findings: Sequence[Finding]
    channel_pvalues: dict[str, float]
    measures: Sequence[Measure] | None
    burn_in: int | None
    would_differ_from_a_baseline: bool

    @property
    def reason(self) -> str:
        parts = [*sentences(leading := self._leading), self._conclusion()]
        if (
            len(parts) > 2
            and self.verdict == "different"
            and len(leading) > 1
            and _is_as_plain(*leading[1::-1])
        ):
            parts[:2] = [f"{parts[0].removesuffix('.')}, and {change(leading[1])}."]
        if self.burn_in:
            parts.append(f"Try --burn-in {self.burn_in} (burn_in={self.burn_in}).")
        elif self.would_differ_from_a_baseline and self.verdict == "inconclusive":
            parts.insert(
                1,
                "That alone does not prove another system, since A may have missed it. If A shows "
                "all that is normal, say so with --baseline (baseline=True), and they are "
                "different.",
            )
        return " ".join(filter(None, parts))

    @property
    def notes(self) -> list[str]:
        rest = [
            f
            for f in self.findings
            if f not in self._leading and f.consequence != Consequence.EVIDENCE
        ]
        proved = [f for f in self.findings if f.consequence == Consequence.EVIDENCE]
        # Under a tolerance they are no part of the reason, but may still matter to the reader.
        return sentences(proved[: _MOST_IN_A_REASON * (self.verdict != "different")] + rest)

    @property
    def changes(self) -> dict[str, str]:
        """For each channel that differs, in the order of their p-values."""
        words: dict[str, list[str]] = {name: [] for name in self.channel_pvalues}
        for found in self.findings:
            if found.consequence == Consequence.EVIDENCE and found.channel and not found.partner:
                words[found.channel].append(aspect(found, other_side(found)))
        return dict(
            [(name, "; ".join(own[:_MOST_OF_A_KIND])) for name, own in words.items() if own][
                :_MOST_DESCRIBED
            ]
        )

    @property
    def _leading(self) -> list[Finding]:
        """What the reason opens with: the largest change, or else the obstacles."""
        weighty = [f for f in self.findings if f.consequence != Consequence.NOTE]
        transients = [f for f in self.findings if f.kind == "transient"][: bool(self.burn_in)]
        if self.verdict == "different":
            first = weighty[:1] + [f for f in weighty[1:] if _is_as_plain(f, weighty[0])][:1]
            return first + [f for f in transients if f not in first]
        doubts = [f for f in weighty if f.consequence == Consequence.DOUBT]
        apart = [f for f in doubts if f.kind not in SHARED][: _MOST_IN_A_REASON - 1]
        shared = [f for f in doubts if f.kind in SHARED and not (apart and apart[0].rows)]
        return apart + shared + [f for f in transients if f not in apart]

    def _conclusion(self) -> str:
        what = "how they move or where they stay" if self.question == "dynamics" else "distribution"
        if self.measures is not None:
            return self._of_the_tolerance(self.measures)
        if self.verdict == "different":
            return f"A and B differ in {what} (p = {self.pvalue:.2g}){self._where()}"
        if self.verdict == "inconclusive":
            return ""
        return (
            f"No difference in {what} was found (p = {self.pvalue:.2g}). That does not show that "
            "they are the same: a difference could be too small for this much data."
        )

    def _where(self) -> str:
        flagged = [name for name, pvalue in self.channel_pvalues.items() if pvalue <= self.alpha]
        name, pvalue = next(iter(self.channel_pvalues.items()))
        if len(self.channel_pvalues) == 1:
            return "."
        if flagged:
            return f", most clearly in {channel_listing(flagged, 4)}."
        if pvalue < 0.2:
            return (
                f". No channel is proved to differ by itself; the likeliest is {name} (p "
                f"= {pvalue:.2g})."
            )
        return ". No channel stands out by itself."

    def _of_the_tolerance(self, measures: Sequence[Measure]) -> str:
        if self.verdict == "equivalent":
            each = ", as is the change in each channel" * (len(measures) > 1)
            return f"{measures[0]}, under {measures[0].tolerance}{each}."
        over = [each for each in measures if each.is_over]
        if self.verdict == "different":
            return (
                f"{over[0]}, over {over[0].tolerance}."
                if over
                else "B leaves the bounds of the baseline."
            )
        open_ = [each for each in measures if not each.is_under]
        if not open_ or any(f.consequence == Consequence.DOUBT for f in self.findings):
            return (
                f"A and B differ (p = {self.pvalue:.2g}), but not surely by more "
                "than the tolerance." * (self.pvalue <= self.alpha)
            )
        return (
            f"{open_[0]}, which may be over or under {open_[0].tolerance}. {_more_data(open_[0])}"
        )


def _is_as_plain(found: Finding, first: Finding) -> bool:
    """A channel that has both moved and changed its spread needs both to be said."""
    return (
        {found.kind, first.kind} == {"level", "spread"}
        and found.channel == first.channel
        and (found.size or 0) > _PLAIN_IN_A_PLOT
    )


def other_side(found: Finding) -> str:
    return "B" if found.group == "A" else "A"


def sentences(findings: Sequence[Finding]) -> list[str]:
    """Those of one kind stand together, and a long list of them is cut short."""
    order = list(dict.fromkeys(found.kind for found in findings))
    said = []
    for kind, group in groupby(
        sorted(findings, key=lambda f: order.index(f.kind)), lambda f: f.kind
    ):
        alike = list(group)
        if kind in SHARED:
            said.append(sentence(alike, other_side(alike[0])))
            continue
        said += [found.text for found in alike[:_MOST_OF_A_KIND] if found.text not in said]
        if len(alike) > _MOST_OF_A_KIND:
            said[-1] += f" The findings have {len(alike) - _MOST_OF_A_KIND} more like it."
    return said


def _more_data(measure: Measure) -> str:
    """The interval narrows as the root of the length."""
    gap = measure.limit - measure.value
    reach = abs((measure.high if gap > 0 else measure.low) - measure.value)
    if abs(gap) * 10 <= reach or not reach:
        return "It is so close to the tolerance that more data is unlikely to settle it."
    return f"About {max(2, 1.5 * (reach / gap) ** 2):.0f} times as much data should settle it."
