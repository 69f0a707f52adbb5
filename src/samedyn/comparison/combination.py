"""All families' scores as one test, and what the families then make of a difference."""

from collections.abc import Mapping, Sequence
from math import log

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.finding import Band, Finding
from samedyn.comparison.case import Case
from samedyn.features.family import Family, Proof, Scores, Tested
from samedyn.nulls.calibration import adjusted, strongest


def combined(scores: Mapping[Family, Scores]) -> tuple[Array | None, dict[Family, Tested]]:
    """The rarest statistic under each draw, by a weighted min-P, and what each family found."""
    weighted = {
        family: [row + log(family.share) for row in own.overall] for family, own in scores.items()
    }
    if not (rows := [row for own in weighted.values() for row in own]):
        return None, {family: Tested() for family in scores}
    rarest, largest = strongest(rows), np.max(rows, axis=0)
    observed = np.array(
        [max((row[0] for row in own), default=-np.inf) for own in weighted.values()]
    )
    pvalues = adjusted(np.maximum(observed, -1e9), largest)
    # The family that leads is as sure as the whole, whatever broke the ties.
    pvalues[observed.argmax()] = adjusted(rarest[:1], rarest)[0]
    return rarest, {
        family: Tested(own.bins, float(pvalue))
        for (family, own), pvalue in zip(scores.items(), pvalues, strict=True)
    }


def described(
    case: Case, channels: Array, tested: Mapping[Family, Tested]
) -> tuple[list[Finding], list[Band]]:
    """Of a difference that has been shown. `channels` are their adjusted p-values."""
    proof = Proof(case.options.alpha, channels, tested)
    findings: list[Finding] = []
    bands: list[Band] = []
    for family in tested:
        said: Sequence[Finding | Band] = list(family.described(case.samples, proof, findings))
        findings += [each for each in said if isinstance(each, Finding)]
        bands += [each for each in said if isinstance(each, Band)]
    return findings, bands
