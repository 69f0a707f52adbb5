"""A small table of text, for tests to dress up."""

import numpy as np

VALUES = np.random.default_rng(0).normal(size=(300, 3)).round(5)


def table(values=VALUES, header="x,y,z", lead=None):
    lines = [
        ",".join(map(str, [*([lead(i)] if lead else []), *row])) for i, row in enumerate(values)
    ]
    return "\n".join([*filter(None, [header]), *lines]) + "\n"


def assert_is_the_table(found, channels=("x", "y", "z")):
    assert found.channels == channels
    np.testing.assert_allclose(found.values, VALUES)


def noted(found, words):
    return any(words in note for note in found.notes)
