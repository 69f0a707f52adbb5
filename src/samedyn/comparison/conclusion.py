"""Putting a method's outcome together with everything else that the evidence shows."""

from dataclasses import dataclass

import numpy as np

from samedyn.comparison.calibration import draw_count
from samedyn.comparison.changes import clarity, describe_channels, describe_relation, stretch_notes
from samedyn.comparison.departures import find_departures
from samedyn.comparison.distance import between_halves, equivalent_shift
from samedyn.comparison.evidence import Evidence
from samedyn.comparison.oddities import gross_difference
from samedyn.comparison.outcome import Outcome
from samedyn.comparison.result import Comparison, Verdict
from samedyn.comparison.verdict import Findings, decide, sentence
from samedyn.phrases import listing

_LEAST_ROWS_FOR_A_CONSTANT = 15


@dataclass(frozen=True)
class Analysis:
    result: Comparison
    evidence: Evidence


def conclude(
    evidence: Evidence,
    outcome: Outcome,
    method: str,
    alpha: float,
    tolerance: float | None,
    seed: int,
) -> Analysis:
    """`evidence` is on all channels; `outcome.evidence` on those that could be tested."""
    tested, distance = outcome.evidence, outcome.distance
    departures = find_departures(evidence, exchangeable=method == "runs")
    beyond_the_test = departures.pvalues | _unequal_constants(evidence, alpha)
    pvalue = min([outcome.pvalue, *beyond_the_test.values()])
    channel_pvalues = _ranked(evidence, outcome.channel_pvalues, beyond_the_test)
    flagged = [name for name, value in channel_pvalues.items() if value <= alpha]
    doubts = outcome.doubts
    if all(
        (side.low == evidence.x.high).all() and (side.high == evidence.x.low).all()
        for side in evidence.sides
    ):
        doubts = (
            "every channel is constant, and equal on both sides, so there is nothing to compare",
        )
    if pvalue > alpha and tolerance is None and not (doubts or departures.sentence):
        doubts = tuple(filter(None, [gross_difference(evidence)]))
    question = "dynamics" if len(evidence.embedding.delays) > 1 else "distribution"
    named = flagged if len(evidence.names) > 1 else []
    verdict, reason = decide(
        Findings(pvalue, alpha, question, named, doubts, departures.sentence, distance, tolerance)
    )

    notes = [*outcome.notes, *departures.notes]
    if verdict == Verdict.DIFFERENT:
        notes += map(sentence, doubts)
        if len(tested.names) > 1 and not flagged:
            reason += " " + _without_a_leader(tested, channel_pvalues)
    if aside := [name for name in evidence.names if name not in tested.names]:
        notes.append(f"Set aside, and not in the distance: {listing(aside)}.")
    is_open = question == "distribution" and verdict != Verdict.DIFFERENT
    notes += stretch_notes(evidence, suggest_dynamics=is_open)
    x, y = tested.sides
    result = Comparison(
        verdict=verdict,
        reason=reason,
        pvalue=pvalue,
        method=method,
        question=question,
        alpha=alpha,
        seed=seed,
        rows=(sum(map(len, x.runs)), sum(map(len, y.runs))),
        runs=(len(x.runs), len(y.runs)),
        effective_samples=outcome.effective_samples,
        distance=distance.value if distance else None,
        interval=distance.interval if distance else None,
        shift=equivalent_shift(tested.embedding, x.sample, distance.value) if distance else None,
        halves=(between_halves(x), between_halves(y)) if distance else None,
        tolerance=tolerance,
        channel_pvalues=channel_pvalues,
        changes=describe_channels(evidence, channel_pvalues, alpha) if pvalue <= alpha else {},
        lag=outcome.lag,
        suggested_burn_in=departures.burn_in,
        notes=tuple(notes),
        embedding=evidence.embedding,
    )
    return Analysis(result, evidence)


def _unequal_constants(evidence: Evidence, alpha: float) -> dict[str, float]:
    """Channels that rest at one value on one side and at another on the other."""
    x, y = evidence.sides
    if min(x.rows, y.rows) < _LEAST_ROWS_FOR_A_CONSTANT:
        return {}
    unequal = np.flatnonzero((x.low == x.high) & (y.low == y.high) & (x.low != y.low))
    return {evidence.names[channel]: 1 / (draw_count(alpha) + 1) for channel in unequal}


def _ranked(evidence: Evidence, *sources: dict[str, float]) -> dict[str, float]:
    """Every channel's smallest p-value, in order; ties go to the clearer difference."""
    pvalues = [min(source.get(name, 1.0) for source in sources) for name in evidence.names]
    clearest = [-clarity(evidence, channel).max() for channel in range(len(pvalues))]
    return {evidence.names[index]: pvalues[index] for index in np.lexsort((clearest, pvalues))}


def _without_a_leader(evidence: Evidence, channel_pvalues: dict[str, float]) -> str:
    name, pvalue = next(iter(channel_pvalues.items()))
    if pvalue < 0.2:
        return (
            f"No channel is proved to differ by itself; the likeliest is {name} (p = {pvalue:.2g})."
        )
    return describe_relation(evidence)
