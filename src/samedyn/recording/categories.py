"""Channels of labels, such as a pump's RUN and STOP. A value is its label's place among them."""

from collections.abc import Sequence

import numpy as np

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.recording.cells import OUTAGES, as_label
from samedyn.recording.recording import channel_key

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
    labels = in_order([word for word in words if word])
    if len(labels) > MOST_CATEGORIES:
        raise InputError(
            f"{name} holds no numbers, and {len(labels):,} different texts such as "
            f"{labels[0][:40]!r}; the limit is {MOST_CATEGORIES} categories."
        )
    return places_among(words, labels)[codes], labels


def places_among(words: Sequence[str | None], labels: Labels) -> Array:
    """A word that is none of the labels comes after them all."""
    places = {channel_key(label): at for at, label in enumerate(labels)}
    return np.array(
        [places.get(channel_key(word), len(labels)) if word else np.nan for word in words], float
    )


def in_order(words: Sequence[str]) -> Labels:
    return tuple(sorted(one_spelling(words)[1], key=channel_key))


def one_spelling(words: Sequence[str]) -> tuple[Array, list[str]]:
    """Each word's place among those that differ as names of channels do, as first spelled."""
    firsts: dict[str, tuple[int, str]] = {}
    places = [firsts.setdefault(channel_key(word), (len(firsts), word))[0] for word in words]
    return np.array(places, int), [word for _, word in firsts.values()]
