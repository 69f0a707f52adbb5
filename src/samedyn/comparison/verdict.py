"""The one place where a verdict is decided."""

from collections.abc import Sequence

from samedyn.checks.finding import Consequence, Finding
from samedyn.comparison.result import Verdict
from samedyn.wording.verdicts import Measure


def decide(
    is_rejected: bool, findings: Sequence[Finding], measures: Sequence[Measure] | None = None
) -> Verdict:
    """`measures` is None without a tolerance, and empty where nothing could be measured."""
    if is_rejected and (measures is None or any(each.is_over for each in measures)):
        return Verdict.DIFFERENT
    if any(finding.consequence == Consequence.DOUBT for finding in findings):
        return Verdict.INCONCLUSIVE
    if measures is None:
        return Verdict.NOT_DISTINGUISHED
    is_within = bool(measures) and all(each.is_under for each in measures)
    return Verdict.EQUIVALENT if is_within else Verdict.INCONCLUSIVE
