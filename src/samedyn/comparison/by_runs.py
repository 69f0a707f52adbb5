"""`method="runs"`: each run is one observation, and their labels are permuted."""

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.finding import Consequence, Finding
from samedyn.comparison.by_rotation import rotation_evidence
from samedyn.comparison.case import Case, Outcome
from samedyn.comparison.combination import combined
from samedyn.effects.distance import estimate_distance, with_remainder
from samedyn.nulls.calibration import adjusted, draw_count, pvalue_of
from samedyn.nulls.evidence import Evidence
from samedyn.nulls.permutation import Design
from samedyn.nulls.rotation import Rotations
from samedyn.summary.coefficients import contrasts
from samedyn.summary.reference import JOINT
from samedyn.wording import methods as words

_LOPSIDED = 2  # Simulated: on runs of unlike length and memory


def by_runs(case: Case) -> Outcome:
    alpha, (n, m) = case.options.alpha, (len(side.runs) for side in case.pair)
    design, effective_size = Design(n, m, case.options.paired), (float(n), float(m))
    if min(n, m) < 2 or design.smallest_pvalue > alpha:
        doubt = Finding(
            kind="few runs", consequence=Consequence.DOUBT, text=words.too_few_runs(design, alpha)
        )
        return Outcome(findings=[doubt], effective_size=effective_size)

    labels = design.labels(draw_count(alpha), case.rng)
    scores = {each: each.permuted(case.samples, design, labels) for each in case.seen.families}
    rarest, families = combined(scores)
    assert rarest is not None
    by_channel = [own.channels for own in scores.values() if own.channels is not None]
    of_channels = np.min([adjusted(own[:, 0], own.max(axis=0)) for own in by_channel], axis=0)
    means, noises = case.samples.run_coordinates(JOINT)
    # With spectra a channel has two chances, so it must not be surer than the whole.
    pvalue = max(pvalue_of(rarest), _guard(case, means[0], noises))
    evidence = Evidence(pvalue, np.maximum(of_channels, pvalue))

    floor = max(design.smallest_pvalue, 1 / len(labels))
    distance = with_remainder(
        estimate_distance(*_difference(means[0], n), alpha, case.rng), case.pair, alpha
    )
    notes = [Finding(kind="floor", text=words.floor_of(design))] * (design.smallest_pvalue > 1e-3)
    return Outcome([evidence], floor, distance, notes, effective_size, families=families)


def _guard(case: Case, means: Array, noises: list[Array]) -> float:
    """Where permuting could mislead, the p-value of the rotation test; otherwise 0."""
    short, long = sorted(side.rows / len(side.runs) for side in case.pair)
    if long <= 1.5 * short and not _is_lopsided(means, noises, len(case.pair[0].runs)):
        return 0.0
    rotations = Rotations(draw_count(case.options.alpha, len(case.names)), case.rng)
    return rotation_evidence(case, rotations, whole_runs=True).evidence[0].pvalue


def _is_lopsided(means: Array, noises: list[Array], n: int) -> bool:
    """Whether one side's runs are much noisier, as short ones are. Permuting then misleads."""
    within = [(noise[0] ** 2).sum() / max(1, noise.shape[1]) for noise in noises]
    few, many = sorted((means[:n], means[n:]), key=len)
    between = few.var(axis=0, ddof=1).sum() > 4 * many.var(axis=0, ddof=1).sum()
    return bool(max(within) > _LOPSIDED * min(within) or (between and len(many) > 1.5 * len(few)))


def _difference(means: Array, n: int) -> tuple[Array, Array]:
    """The difference of the sides, and rows that vary as its error does, in pairs or not."""
    x, y = (contrasts(side, np.full(len(side), 1 / len(side))) for side in (means[:n], means[n:]))
    count = min(len(x), len(y))
    return means[:n].mean(axis=0) - means[n:].mean(axis=0), x[:count] - y[:count]
