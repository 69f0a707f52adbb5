"""What all pictures share."""

from typing import Any

from matplotlib.axes import Axes

from samedyn.phrases import printable

BLUE, ORANGE, GREY, RED = "#0072b2", "#e69f00", "#666666", "#c0392b"
_LONGEST_LABEL = 32


def axes(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def label(name: Any) -> str:
    """A user's name as text: short, and never read as a formula."""
    text = printable(str(name))
    if len(text) > _LONGEST_LABEL:
        text = f"{text[:12]}…{text[13 - _LONGEST_LABEL :]}"
    return text.replace("$", r"\$")
