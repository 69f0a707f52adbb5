"""A collection's distances as a heat map under its dendrogram."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.plot.style import GREY, axes, label

_MOST_LABELS = 100


def heat_map(matrix: Array, names: Sequence[str] | None = None, *, ax: Axes | None = None) -> Axes:
    """The result of `distances`, ordered by Ward's clustering, with the tree above it."""
    from scipy.cluster.hierarchy import dendrogram, linkage
    from scipy.spatial.distance import squareform

    if names is not None and len(names) != len(matrix):
        raise InputError(f"There are {len(matrix)} recordings but {len(names)} names.")
    ax, count = axes(ax), len(matrix)
    tree = dendrogram(linkage(squareform(matrix), "ward"), no_plot=True)
    order = tree["leaves"]
    image = ax.imshow(matrix[np.ix_(order, order)], cmap="viridis_r", aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="distance (MMD)", shrink=0.6)
    # The tree stands in the same axes, above row 0; SciPy puts leaf i at 10 i + 5.
    height = 0.2 * count / (np.max(tree["dcoord"]) or 1)
    for across, up in zip(tree["icoord"], tree["dcoord"], strict=True):
        ax.plot((np.array(across) - 5) / 10, -0.5 - height * np.array(up), color=GREY, lw=1)
    shown = (
        [label(i if names is None else names[i]) for i in order] if count <= _MOST_LABELS else []
    )
    size = min(9, 450 / count)
    ax.set_xticks(range(len(shown)), shown, rotation=90, fontsize=size)
    ax.set_yticks(range(len(shown)), shown, fontsize=size)
    ax.set(xlim=(-0.5, count - 0.5), ylim=(count - 0.5, -0.5 - 0.21 * count))
    ax.spines[:].set_visible(False)
    return ax
