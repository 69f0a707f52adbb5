"""What must be said beside any answer at equal conditions."""

from collections.abc import Iterator

import numpy as np

from samedyn.checks.finding import Finding
from samedyn.features.conditioning import LEAST_OVERLAP, Conditioned
from samedyn.wording import conditions as words

_COPY = 0.99  # Judgement: of an output's variance, by a straight line on one condition
_ALL = 0.995


def apart(conditioned: Conditioned, place: int, group: str, other: str) -> str:
    overlap = conditioned.groups[place].overlap
    return words.apart(group, other, overlap, _unshown(conditioned, place), LEAST_OVERLAP)


def outside(conditioned: Conditioned, place: int, group: str, other: str) -> Iterator[Finding]:
    if (overlap := conditioned.groups[place].overlap) < _ALL:
        text = words.outside(group, other, overlap, _unshown(conditioned, place))
        yield Finding(kind="overlap", group=group, text=text)


def on_the_fit(conditioned: Conditioned) -> Iterator[Finding]:
    """How much the conditions explain, and which of them all but copy an output."""
    names, (inputs, _, outputs) = conditioned.names, conditioned.sampled
    shares = dict(zip(names, conditioned.explained.tolist(), strict=True))
    yield Finding(kind="explained", text=words.explained(shares, conditioned.regression.memory))
    x, y = (
        (own - own.mean(axis=1, keepdims=True)) / (own.std(axis=1, keepdims=True) + 1e-150)
        for own in (inputs.astype(float), outputs)
    )
    for source, output in np.argwhere((x @ y.T / x.shape[1]) ** 2 > _COPY)[:4]:
        if conditioned.conditions[source].column is not None:
            text = words.copies(conditioned.conditions[source].name, names[output])
            yield Finding(kind="copy", channel=names[output], text=text)


def _unshown(conditioned: Conditioned, place: int) -> list[words.Range]:
    """The conditions at which most of that group's rows outside the common support lie."""
    reader, support = conditioned.regression.reader, conditioned.regression.support
    inputs = conditioned.groups[place].rows.inputs
    inputs = inputs[:, :: 1 + inputs.shape[1] // 2**16]
    spans = []
    for source, (edges, values) in enumerate(zip(support.edges, inputs, strict=True)):
        gaps = np.searchsorted(edges, values)
        for gap in np.unique(gaps[gaps % 2 == 0]):
            own = values[gaps == gap] * reader.scale[source] + reader.centre[source]
            spans.append(
                (
                    len(own),
                    words.Range(reader.conditions[source], float(own.min()), float(own.max())),
                )
            )
    spans.sort(key=lambda each: -each[0])
    return [span for count, span in spans[:3] if count >= spans[0][0] / 5]
