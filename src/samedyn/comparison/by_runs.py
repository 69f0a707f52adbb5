"""`method="runs"`: each run is one observation, and their labels are permuted."""

from dataclasses import replace

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.finding import Consequence, Finding
from samedyn.comparison.by_rotation import rotated
from samedyn.comparison.case import Case, Outcome
from samedyn.inference.calibration import adjusted, draw_count, pvalue_of, strongest, surprise
from samedyn.inference.distance import estimate_distance, with_remainder
from samedyn.inference.evidence import Evidence
from samedyn.inference.permutation import Design
from samedyn.inference.rotation import Rotations
from samedyn.inference.statistics import CHANNEL_RIDGE, KERNEL_RIDGE, whitening
from samedyn.summary.modes import contrasts, cosines
from samedyn.summary.reference import CHANNELS, JOINT
from samedyn.summary.summary import Summary
from samedyn.wording import methods as words

_LOPSIDED = 2
_RUNS_FOR_NOISE = 64


def by_runs(case: Case) -> Outcome:
    alpha, (n, m) = case.options.alpha, (len(side.runs) for side in case.pair)
    design, worth = Design(n, m, case.options.paired), (float(n), float(m))
    if min(n, m) < 2 or design.smallest_pvalue > alpha:
        doubt = Finding(
            kind="few runs", consequence=Consequence.DOUBT, text=words.too_few_runs(design, alpha)
        )
        return Outcome(findings=[doubt], worth=worth)

    labels = design.labels(draw_count(alpha), case.rng)
    means, noises = _run_features(case, JOINT)
    joint = surprise(design.studentised(np.vstack(_views(means, noises, KERNEL_RIDGE)), labels))
    # Few runs allow few p-values, so channels are compared by their statistics instead.
    views = _views(*_run_features(case, CHANNELS), CHANNEL_RIDGE)[:2]
    channels = np.maximum(*(design.studentised(view, labels) for view in views))
    largest = channels.max(axis=0)
    families = [*joint] if case.has_own_kernel else [*joint, surprise(largest)]
    evidence = Evidence(pvalue_of(strongest(families)), adjusted(channels[:, 0], largest))

    lengths = sorted(side.rows / len(side.runs) for side in case.pair)
    if lengths[1] > 1.5 * lengths[0] or _is_lopsided(means[0], noises, n):
        guard = rotated(
            case, Rotations(draw_count(alpha), case.rng), np.ones(len(channels), bool)
        ).pvalue
        evidence = replace(
            evidence,
            pvalue=max(evidence.pvalue, guard),
            channels=np.maximum(evidence.channels, guard),
        )
    floor = max(design.smallest_pvalue, 1 / len(labels))
    distance = with_remainder(
        estimate_distance(*_difference(means[0], n), alpha, case.rng), case.pair, alpha
    )
    notes = [Finding(kind="floor", text=words.floor_of(design))] * (design.smallest_pvalue > 1e-3)
    return Outcome([evidence], floor, distance, notes, worth)


def _run_features(case: Case, name: str) -> tuple[Array, list[Array]]:
    """Each run's mean, and for each side slow cosines within runs, which no labelling changes."""
    features, count = case.seen.reference.features[name], sum(len(side.runs) for side in case.pair)

    def within(side: Summary) -> Array:
        runs = range(min(len(side.runs), _RUNS_FOR_NOISE))
        own = [
            cosines(side.sums[name].of_run(run), int(np.clip(256 // count, 2, 12))) for run in runs
        ]
        return features.coordinates(np.vstack(own))

    means = np.vstack([(sums := side.sums[name]).merged(sums.firsts).means for side in case.pair])
    return features.coordinates(means - means.mean(axis=0)), [within(side) for side in case.pair]


def _views(means: Array, noises: list[Array], ridge: float) -> list[Array]:
    """Plain, against the noise within runs, and against the noise between them."""
    within = np.hstack(noises)
    return [means, means @ whitening(within, ridge), means @ whitening(means, CHANNEL_RIDGE)]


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
