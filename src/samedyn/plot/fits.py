"""The p-values of a simulator's parameters over their grid."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from samedyn.errors import InputError
from samedyn.plot.style import BLUE, GREY, RED, axes, label
from samedyn.simulation.result import SimulatorFit


def fit(result: SimulatorFit, *, parameters: tuple[str, ...] = (), ax: Axes | None = None) -> Axes:
    """The p-values over one or two `parameters`, by default the first that vary, at the best of
    any other. The set that is not ruled out is blue or ringed, and the best is red."""
    names = parameters or varying(result)[:2]
    if len(names) > 2 or not set(names) <= set(result.best):
        raise InputError(f"Choose one or two of the parameters {', '.join(result.best)}.")
    ax, largest = axes(ax), dict[tuple[Any, ...], float]()
    between = [(each, result.pvalue) for each in result.plausible if each not in result.candidates]
    for candidate, pvalue in (*zip(result.candidates, result.pvalues, strict=True), *between):
        place = tuple(_placed(candidate[name]) for name in names)
        largest[place] = max(pvalue, largest.get(place, 0))
    places = sorted(largest, key=lambda place: [(isinstance(v, str), v) for v in place])
    pvalues, best = np.array([largest[p] for p in places]), [_placed(result.best[n]) for n in names]
    columns, is_kept = list(zip(*places, strict=True)), pvalues > result.alpha
    if len(names) == 1:
        ax.plot(columns[0], pvalues, color=GREY, lw=0.8)
        ax.scatter(columns[0], pvalues, color=np.where(is_kept, BLUE, GREY), zorder=3)
        ax.axhline(result.alpha, color=GREY, linestyle="--", label="alpha")
        ax.plot(best * 2, [min(pvalues.min(), result.alpha) / 1.5, 1.2], color=RED, label="best")
        ax.set(yscale="log", ylabel="p-value")
        ax.yaxis.set_major_formatter("{x:g}")
    else:
        norm = LogNorm(min(pvalues.min(), result.alpha), 1)
        rings = np.where(is_kept, "black", "#dddddd").tolist()
        dots = ax.scatter(
            columns[0],
            columns[1],
            c=pvalues,
            s=160,
            norm=norm,
            cmap="YlGnBu",
            edgecolors=rings,
            linewidths=2,
        )
        ax.figure.colorbar(dots, ax=ax, label="p-value", format="{x:g}")
        ax.scatter(best[0], best[1], color=RED, marker="x", s=80, label="best", zorder=3)
        ax.set_ylabel(label(names[1]))
        ax.margins(0.08)
    ax.set_xlabel(label(names[0]))
    ax.legend(frameon=False, ncols=2, loc="lower right", bbox_to_anchor=(1, 0.97))
    return ax


def varying(result: SimulatorFit) -> tuple[str, ...]:
    names = [name for name in result.best if len({each[name] for each in result.candidates}) > 1]
    return tuple(names or list(result.best)[:1])


def _placed(value: Any) -> Any:
    return label(value) if isinstance(value, str | bool) else value
