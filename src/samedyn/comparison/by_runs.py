"""`method="runs"`: each run is one observation, and their labels are permuted."""

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.finding import Consequence, Finding
from samedyn.comparison.by_rotation import rotation_evidence
from samedyn.comparison.case import Case, Outcome
from samedyn.comparison.spectra import bin_pvalues, by_channel, permuted_spectra
from samedyn.effects.distance import estimate_distance, with_remainder
from samedyn.nulls.calibration import adjusted, draw_count, neg_log_p, pvalue_of, strongest
from samedyn.nulls.evidence import Evidence
from samedyn.nulls.permutation import Design
from samedyn.nulls.rotation import Rotations
from samedyn.nulls.statistics import CHANNEL_RIDGE, KERNEL_RIDGE, whitening
from samedyn.summary.coefficients import contrasts, cosines
from samedyn.summary.reference import CHANNELS, JOINT
from samedyn.summary.summary import Summary
from samedyn.wording import methods as words

_LOPSIDED = 2
_RUNS_FOR_NOISE = 64


def by_runs(case: Case) -> Outcome:
    alpha, (n, m) = case.options.alpha, (len(side.runs) for side in case.pair)
    design, effective_size = Design(n, m, case.options.paired), (float(n), float(m))
    if min(n, m) < 2 or design.smallest_pvalue > alpha:
        doubt = Finding(
            kind="few runs", consequence=Consequence.DOUBT, text=words.too_few_runs(design, alpha)
        )
        return Outcome(findings=[doubt], effective_size=effective_size)

    labels = design.labels(draw_count(alpha), case.rng)
    means, noises = _run_features(case, JOINT)
    joint = neg_log_p(design.studentised(np.vstack(_views(means, noises, KERNEL_RIDGE)), labels))
    # Few runs allow few p-values, so channels are compared by their statistics instead.
    views = _views(*_run_features(case, CHANNELS), CHANNEL_RIDGE)[:2]
    channels = np.maximum(*(design.studentised(view, labels) for view in views))
    families = [*joint] if case.has_own_kernel else [*joint, neg_log_p(channels.max(axis=0))]
    of_channels = adjusted(channels[:, 0], channels.max(axis=0))
    if spectra := permuted_spectra(case, design, labels):
        bins = by_channel(spectra)
        families.append(neg_log_p(bins.max(axis=0)))
        of_channels = np.minimum(of_channels, adjusted(bins[:, 0], bins.max(axis=0)))
    # With spectra a channel has two chances, so it must not be surer than the whole.
    pvalue = max(pvalue_of(strongest(families)), _guard(case, means[0], noises))
    evidence = Evidence(pvalue, np.maximum(of_channels, pvalue))

    floor = max(design.smallest_pvalue, 1 / len(labels))
    distance = with_remainder(
        estimate_distance(*_difference(means[0], n), alpha, case.rng), case.pair, alpha
    )
    notes = [Finding(kind="floor", text=words.floor_of(design))] * (design.smallest_pvalue > 1e-3)
    return Outcome([evidence], floor, distance, notes, effective_size, bins=bin_pvalues(spectra))


def _guard(case: Case, means: Array, noises: list[Array]) -> float:
    """Where permuting could mislead, the p-value of the rotation test; otherwise 0."""
    short, long = sorted(side.rows / len(side.runs) for side in case.pair)
    if long <= 1.5 * short and not _is_lopsided(means, noises, len(case.pair[0].runs)):
        return 0.0
    rotations = Rotations(draw_count(case.options.alpha, len(case.names)), case.rng)
    return rotation_evidence(case, rotations, whole_runs=True).evidence[0].pvalue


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
