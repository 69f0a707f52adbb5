"""A monitor's score over time."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from samedyn.arguments import Array
from samedyn.monitor.result import Alarm
from samedyn.plot.style import BLUE, GREY, RED, axes


def scores(
    values: Array,
    alarms: Sequence[Alarm] = (),
    *,
    rows: Array | None = None,
    ax: Axes | None = None,
) -> Axes:
    """An update's `scores` against their `rows`, by default from 0, under the limit of 1.

    Each alarm is shaded while it stood, and a dotted line marks when its change probably began.
    """
    ax, rows = axes(ax), np.arange(len(values)) if rows is None else rows
    ax.plot(rows, values, color=BLUE, lw=0.8, label="score")
    ax.axhline(1, color=GREY, linestyle="--", label="limit")
    for alarm in alarms:
        end = max(rows[-1:], default=alarm.row) if alarm.cleared is None else alarm.cleared
        name = "alarm" * (alarm is alarms[0])
        ax.axvspan(alarm.row, end, facecolor=(RED, 0.15), edgecolor=(RED, 0.4), label=name)
        ax.axvline(alarm.began, color=RED, lw=0.8, linestyle=":")
    ax.set_yscale("symlog", linthresh=2, linscale=2)
    ax.set(xlabel="row", ylabel="score", ylim=(0, max(1.5, 1.2 * np.max(values, initial=0))))
    ax.set_yticks([tick for tick in (0, 0.5, 1, 2, 5, 10, 100, 1000) if tick <= ax.get_ylim()[1]])
    ax.yaxis.set_major_formatter("{x:g}")
    ax.margins(x=0)
    ax.legend(frameon=False, ncols=3, loc="lower right", bbox_to_anchor=(1, 0.97))
    return ax
