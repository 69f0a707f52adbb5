"""Channels of labels, such as a pump's RUN and STOP. A value is its label's place among them."""

from collections.abc import Sequence

import numpy as np

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.recording.cells import OUTAGES, as_label

MOST_CATEGORIES = 100

Labels = tuple[str, ...]


def labels_in(column: Array) -> tuple[Array, list[str | None]]:
    """Each cell's place in a list of labels, in which None stands for a missing one."""
    import pandas as pd

    codes, distinct = pd.factorize(column)
    words = (*map(as_label, distinct), "")
    return codes, [word if word and word.lower() not in OUTAGES else None for word in words]


def as_categories(column: Array, name: str) -> tuple[Array, Labels]:
    """With the labels in alphabetical order, so that it does not matter which came first."""
    codes, words = labels_in(column)
    labels = tuple(sorted({word for word in words if word}))
    if len(labels) > MOST_CATEGORIES:
        raise InputError(
            f"{name} holds no numbers, and {len(labels):,} different texts such as "
            f"{labels[0][:40]!r}; the limit is {MOST_CATEGORIES} categories."
        )
    return places_among(words, labels)[codes], labels


def places_among(words: Sequence[str | None], labels: Labels) -> Array:
    """A word that is none of the labels comes after them all."""
    places = {label: at for at, label in enumerate(labels)}
    return np.array([places.get(word, len(labels)) if word else np.nan for word in words], float)
