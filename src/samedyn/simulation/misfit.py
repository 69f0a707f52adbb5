"""How a measurement differs from the runs of one candidate: channel, aspect and frequency."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.finding import Band, Consequence, Finding
from samedyn.nulls.calibration import adjusted
from samedyn.nulls.rank import left_out_scores
from samedyn.recording import Recording
from samedyn.simulation.features import FeatureConfiguration
from samedyn.summary.spectra import FAINTEST
from samedyn.wording.findings import worded

_MOST_FINDINGS = 8
_HEAD_START = 1.5  # a change of level or spread shows in many bins too, and says more


def misfits(
    points: Array, configuration: FeatureConfiguration, measured: Recording, alpha: float
) -> list[Finding]:
    """From the rows of the measurement and then of its twins; the clearest first."""
    names, count = measured.channels, len(measured.channels)
    sizes = [
        count,
        count,
        len(configuration.pairs[0]),
        *(count * each.window // 2 for each in configuration.spectra),
    ]
    points = points[:, : sum(sizes)]
    scores = np.abs(left_out_scores(points))
    pvalues = adjusted(scores[0], scores.max(axis=1))
    table = np.array([points[1:].mean(axis=0), points[0], scores[0], pvalues])
    level, spread, relation, *spectra = np.split(table, np.cumsum(sizes)[:-1], axis=1)
    found = [
        *_of_channels(level, spread, names, configuration.scale),
        *_of_pairs(relation, names, configuration.pairs),
        *_of_spectra(spectra, names, measured.step),
    ]
    ordered = [each for _, each in sorted(found, key=lambda pair: -pair[0])]
    proved = [each for each in ordered if (each.pvalue or 1) <= alpha][:_MOST_FINDINGS]
    proved = [replace(each, consequence=Consequence.EVIDENCE) for each in proved]
    return [
        worded(replace(each, group="the measurement"), "the simulation")
        for each in proved or ordered[:1]
    ]


Scored = Iterator[tuple[float, Finding]]


def _of_channels(level: Array, spread: Array, names: Sequence[str], scale: Array) -> Scored:
    deviations = np.exp(spread[:2]) * scale
    for kind, table, values in (
        ("level", level, level[:2] * scale),
        ("spread", spread, deviations),
    ):
        for at, name in enumerate(names):
            before, after = values[:, at].tolist()
            moves = deviations[0, at] > 1e-8 * scale[at]
            size = abs(after - before) / float(deviations[0, at]) if moves else None
            yield (
                _HEAD_START * table[2, at],
                Finding(
                    kind=kind,
                    channel=name,
                    before=before,
                    after=after,
                    size=size,
                    pvalue=float(table[3, at]),
                ),
            )


def _of_pairs(table: Array, names: Sequence[str], pairs: tuple[Array, Array]) -> Scored:
    for a, b, (before, after, score, pvalue) in zip(*pairs, table.T.tolist(), strict=True):
        yield (
            score,
            Finding(
                kind="relation",
                channel=names[a],
                partner=names[b],
                before=before,
                after=after,
                pvalue=pvalue,
            ),
        )


def _of_spectra(spectra: Sequence[Array], names: Sequence[str], step: float | None) -> Scored:
    """One band for each channel: about its clearest bin, at that bin's resolution."""
    for at, name in enumerate(names if spectra else ()):
        tables = (own.reshape(4, len(names), -1)[:, at] for own in spectra)
        before, after, scores, pvalues = max(tables, key=lambda table: table[2].max())
        top, width = int(scores.argmax()), 1 / (2 * len(scores) * (step or 1))
        is_out = (scores < scores[top] / 2) | ((after > before) != (after[top] > before[top]))
        edges = np.r_[-1, np.flatnonzero(is_out), len(scores)]
        start, stop = int(edges[edges < top][-1]) + 1, int(edges[edges > top][0])
        gains = 30 * np.log10((after + FAINTEST) / (before + FAINTEST))
        band = Band(
            channel=name,
            low=(start + 0.5) * width,
            high=min(stop + 0.5, len(scores)) * width,
            decibels=float(gains[start:stop].mean()),
            pvalue=float(pvalues[top]),
            peak=(top + 1) * width,
            unit="Hz" if step else "cycles per row",
        )
        yield scores[top], Finding(kind="band", channel=name, band=band, pvalue=band.pvalue)
