"""From what the tests found to a verdict and its reason."""

from dataclasses import dataclass

from samedyn.comparison.distance import Distance
from samedyn.comparison.result import Verdict
from samedyn.phrases import channel_listing


@dataclass(frozen=True)
class Findings:
    """`doubts` are obstacles to a test, and `departure` what a side did that is not stationary."""

    pvalue: float
    alpha: float
    question: str
    flagged: list[str]
    doubts: tuple[str, ...]
    departure: str | None
    distance: Distance | None
    tolerance: float | None


def sentence(words: str) -> str:
    return words[0].upper() + words[1:].rstrip(".") + "."


def decide(found: Findings) -> tuple[Verdict, str]:
    obstacles = " ".join(map(sentence, filter(None, (found.departure, *found.doubts))))
    departure = f" {sentence(found.departure)}" if found.departure else ""
    where = f", most clearly in {channel_listing(found.flagged, 4)}" if found.flagged else ""
    aspect = "how they move or where they stay" if found.question == "dynamics" else "distribution"
    differ = f"A and B differ in {aspect} (p = {found.pvalue:.2g}){where}."

    if found.tolerance is None:
        if found.pvalue <= found.alpha:
            return Verdict.DIFFERENT, differ + departure
        if obstacles:
            return Verdict.INCONCLUSIVE, obstacles
        return Verdict.NOT_DISTINGUISHED, (
            f"No difference in {aspect} was found (p = {found.pvalue:.2g}). That does not show "
            "that they are the same: a difference could be too small for this much data."
        )

    if found.distance is None:
        seen = f"{differ} How far cannot be measured. " if found.pvalue <= found.alpha else ""
        return Verdict.INCONCLUSIVE, seen + obstacles
    low, high = found.distance.interval
    span, limit = f"Their distance is between {low:.2g} and {high:.2g}", f"{found.tolerance:.2g}"
    if low > found.tolerance:
        return Verdict.DIFFERENT, f"{span}, over the tolerance of {limit}{where}.{departure}"
    if obstacles:
        return Verdict.INCONCLUSIVE, obstacles
    if high < found.tolerance:
        return Verdict.EQUIVALENT, f"{span}, under the tolerance of {limit}."
    return Verdict.INCONCLUSIVE, (
        f"{span}, which may be over or under the tolerance of {limit}. "
        + _more_data(found.distance, found.tolerance)
    )


def _more_data(distance: Distance, tolerance: float) -> str:
    """The interval narrows as the root of the length."""
    gap = tolerance - distance.value
    reach = abs(distance.interval[gap > 0] - distance.value)
    if abs(gap) * 10 < reach:
        return "It is so close to the tolerance that more data is unlikely to settle it."
    return f"About {max(2, 1.5 * (reach / gap) ** 2):.0f} times as much data should settle it."
