"""Putting a method's outcome together with all else that the summaries show."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.changes import plain_changes, sizes
from samedyn.checks.finding import AGAINST_PEERS, Consequence, Finding
from samedyn.checks.hints import other_motion, same_rows, wrapped_angles
from samedyn.checks.mixing import effective_size_of
from samedyn.comparison.at_equal_conditions import effects_of, told_at_equal_conditions, with_a_size
from samedyn.comparison.case import Case, Outcome
from samedyn.comparison.combination import described
from samedyn.comparison.departures import find_departures
from samedyn.comparison.limits import Limits, measures
from samedyn.comparison.result import Comparison
from samedyn.comparison.verdict import decide
from samedyn.effects.yardsticks import between_halves, equivalent_shift
from samedyn.features.family import Family, Tested
from samedyn.features.suggestions import suggestions
from samedyn.nulls.evidence import Evidence, weighted_bonferroni
from samedyn.summary.summary import Summary
from samedyn.wording.findings import worded
from samedyn.wording.verdicts import Account, other_side

_LESS_SURE = 10  # Judgement: an order of magnitude; it only orders the words
_SIZELESS = ("level", "freeze", "faint", "episodes")  # without a size, these are beyond measure


def conclude(
    case: Case,
    method: str,
    outcome: Outcome,
    limits: Limits | None,
    seed: int,
    notes: Sequence[str],
) -> Comparison:
    options, reference, (a, b) = case.options, case.seen.reference, case.pair
    alpha, distance = float(options.alpha), outcome.distance
    departures = find_departures(case, whole_runs=method in ("runs", "rank"))

    def weighed(baseline: bool) -> Evidence:
        sources = list(outcome.evidence)
        if sources and not case.has_own_kernel:
            sources += [departures.repeated] * (reference.has_dynamics and method == "rotation")
            sources += [departures.from_baseline] * baseline
        return weighted_bonferroni(sources, outcome.floor, len(case.names))

    def leaves_baseline(evidence: Evidence) -> bool:
        return (
            not case.has_own_kernel
            and max(evidence.pvalue, 2 * departures.from_baseline.pvalue) <= alpha
        )

    evidence = weighed(options.baseline)
    is_rejected = evidence.pvalue <= alpha
    proved, bands = (
        described(case, evidence.channels, outcome.families) if is_rejected else ([], [])
    )
    evidence = _crediting(case, evidence, proved)
    differs = (evidence.channels <= alpha) & is_rejected
    effects = effects_of(case, differs)
    found = [*departures.findings, *outcome.findings, *proved]
    findings = _findings(case, evidence, differs, found, limits)
    if case.conditioned:
        findings = told_at_equal_conditions(case.conditioned, findings, effects)
    else:
        findings += suggestions(case.seen, case.samples, findings)
    measured = measures(case, limits, distance, differs, effects) if limits else None
    # What leaves a baseline is different, whatever the tolerance.
    verdict = decide(
        is_rejected, findings, None if options.baseline and leaves_baseline(evidence) else measured
    )

    order = np.lexsort((-sizes(case.pair).max(axis=1), evidence.channels))
    account = Account(
        verdict,
        evidence.pvalue,
        alpha,
        "dynamics" if reference.has_dynamics else "distribution",
        findings,
        {case.names[channel]: float(evidence.channels[channel]) for channel in order},
        measured,
        suggested_burn_in(case.pair, findings, options.burn_in),
        leaves_baseline(weighed(baseline=True)),
    )
    reason = with_a_size(case, account, effects)
    return Comparison(
        verdict=verdict,
        reason=reason,
        conditions=tuple(each.name for each in case.conditioned.conditions)
        if case.conditioned
        else (),
        effects=effects,
        overlap=case.conditioned.groups[1].overlap if case.conditioned else None,
        pvalue=evidence.pvalue,
        method=method,
        question=account.question,
        alpha=alpha,
        baseline=bool(options.baseline),
        seed=seed,
        rows=(a.rows, b.rows),
        runs=(len(a.runs), len(b.runs)),
        effective_samples=outcome.effective_size or (effective_size_of(a), effective_size_of(b)),
        distance=distance.value if distance else None,
        interval=distance.interval if distance else None,
        shift=equivalent_shift(reference.embedding, a.sample, distance.value) if distance else None,
        halves=(between_halves(a), between_halves(b)) if distance else None,
        tolerance=limits.distance if limits else None,
        channel_pvalues=account.channel_pvalues,
        changes=account.changes,
        findings=tuple(findings),
        bands=tuple(bands),
        lag=outcome.lag,
        suggested_burn_in=account.burn_in,
        notes=(*notes, *(note for note in account.notes if note not in reason)),
        embedding=reference.embedding,
    )


def _findings(
    case: Case, evidence: Evidence, differs: Array, found: list[Finding], limits: Limits | None
) -> list[Finding]:
    """All of them, worded: the largest change first, and notes last."""
    pair, seen = case.pair, case.seen
    is_told = np.isin(case.names, [f.channel or "" for f in found if f.rows and f.kind != "wild"])
    # An event makes a channel look slow, and a longer recording would not help with that.
    found = [f for f in found if not (f.kind in ("slow", "drift") and _is_explained(f, found))]
    if limits is None:
        found += plain_changes(pair, ~differs & ~is_told, Consequence.DOUBT)
    elif limits.channels is None:
        found += plain_changes(pair, ~is_told, Consequence.NOTE)
    if all((side.low == pair[0].high).all() and (side.high == pair[0].low).all() for side in pair):
        found.append(Finding(kind="constant", consequence=Consequence.DOUBT))
    found += [*same_rows(pair, seen.stretches), *wrapped_angles(pair, seen.stretches)]
    if evidence.pvalue > case.options.alpha and not seen.reference.has_dynamics:
        found += other_motion(pair, seen.stretches)

    return [worded(finding, other_side(finding)) for finding in _by_weight(found)]


def _crediting(case: Case, evidence: Evidence, proved: Sequence[Finding]) -> Evidence:
    """A channel that alone has left its peers differs, though it passed its own tests."""
    channels = evidence.channels.copy()
    for each in proved:
        if each.kind in AGAINST_PEERS:
            at = case.names.index(each.channel)
            channels[at] = min(channels[at], max(each.pvalue or 1, evidence.pvalue))
    return replace(evidence, channels=channels)


def differences(case: Case, channels: Array, tested: Mapping[Family, Tested]) -> list[Finding]:
    """How the second side differs from the first, worded, the largest change first."""
    found = described(case, channels, tested)[0]
    return [worded(finding, case.pair[0].name) for finding in _by_weight(found)]


def _by_weight(found: Sequence[Finding]) -> list[Finding]:
    def weight(finding: Finding) -> tuple[object, ...]:
        """However far a slow channel has wandered, that is no change unless it is proved."""
        is_change = (
            finding.consequence == Consequence.EVIDENCE
            or finding.rows is not None
            or (finding.size is not None and finding.channel not in slow)
        )
        size = np.inf if finding.size is None and finding.kind in _SIZELESS else finding.size or 0
        # Beside a sure change, a small and borderline one is as likely to be chance.
        is_borderline = size < 1 and (finding.pvalue or 0) > _LESS_SURE * surest
        is_note = finding.consequence == Consequence.NOTE
        return is_note, not is_change, is_borderline, -size, finding.pvalue or 1

    surest = min((each.pvalue for each in found if each.pvalue), default=1)
    slow = {each.channel for each in found if each.kind == "slow"}
    return sorted(found, key=weight)


def _is_explained(mixing: Finding, found: Sequence[Finding]) -> bool:
    return any(
        each.rows is not None
        and each.consequence == Consequence.DOUBT
        and each.channel == mixing.channel
        and mixing.group in (None, each.group)
        for each in found
    )


def suggested_burn_in(
    summaries: Sequence[Summary], findings: Sequence[Finding], dropped: int
) -> int | None:
    """Only one that leaves at least half of every run, counted from the start of the input."""
    rows = max((f.count or 0 for f in findings if f.kind == "transient"), default=0)
    shortest = min(run.rows for side in summaries for run in side.runs)
    return dropped + rows if 0 < rows <= shortest / 2 else None
