"""Pictures of a comparison at equal conditions."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from samedyn.arguments import Array
from samedyn.comparison.result import Comparison
from samedyn.errors import InputError
from samedyn.features.conditioning import Conditioned
from samedyn.plot.style import BLUE, GREY, ORANGE, RED, axes, label
from samedyn.regression.conditions import Condition

_MOST_POINTS = 3000


def against_condition(conditioned: Conditioned, channel: str, ax: Axes) -> Axes:
    """Both sides' rows against the output's main condition; faint outside the common support."""
    ax, output = axes(ax), conditioned.names.index(channel)
    source, reader = conditioned.main[output], conditioned.regression.reader
    for group, name, colour in zip(conditioned.groups, "AB", (BLUE, ORANGE), strict=False):
        rows = np.random.default_rng(0).permutation(len(group.weights))[:_MOST_POINTS]
        x = group.rows.inputs[source, rows] * reader.scale[source] + reader.centre[source]
        x, y = _placed(x, reader.conditions[source]), group.rows.outputs[output, rows]
        is_shared, size = group.rows.is_shared[rows], 3 if len(rows) > 1000 else 5
        style = {"ms": size, "mew": 0, "alpha": 0.5}
        ax.plot(x[is_shared], y[is_shared], ".", color=colour, label=name, **style)  # type: ignore[arg-type]
        ax.plot(x[~is_shared], y[~is_shared], ".", color=colour, mec=GREY, ms=size, alpha=0.15)
    _name_the_axis(ax, reader.conditions[source])
    ax.set_ylabel(label(channel))
    ax.legend(frameon=False, ncols=2, loc="lower right", bbox_to_anchor=(1, 0.97), markerscale=3)
    return ax


def effect(result: Comparison, *, channel: str | None = None, ax: Axes | None = None) -> Axes:
    """B less A in each range of the main condition, and overall, with their intervals."""
    name = next(iter(result.effects), None) if channel is None else str(channel)
    if name not in result.effects:
        raise InputError("There is no such effect; it takes a comparison with given= or cycle=.")
    ax, own = axes(ax), result.effects[name]
    ax.axhline(0, color=GREY, lw=0.8)
    ax.axhspan(*own.interval, color=BLUE, alpha=0.12, lw=0, label="overall")
    ax.axhline(own.value, color=BLUE, lw=1)
    for each in own.ranges:
        middle, reach = (each.low + each.high) / 2, (each.high - each.low) / 2
        colour = RED if each.differs else GREY
        ax.errorbar(middle, each.value, each.interval[1] - each.value, reach, "o", color=colour)
    ax.set(xlabel=label(own.condition), ylabel=f"B less A, in {label(name)}")
    ax.legend(frameon=False, loc="lower right", bbox_to_anchor=(1, 0.97))
    return ax


def panels(
    result: Comparison, conditioned: Conditioned, channel: str, pair: Sequence[Axes]
) -> None:
    """Those two side by side."""
    against_condition(conditioned, channel, pair[0])
    if channel not in result.effects:
        pair[1].set_axis_off()
        return
    effect(result, channel=channel, ax=pair[1])
    _name_the_axis(
        pair[1], conditioned.conditions[conditioned.main[conditioned.names.index(channel)]]
    )


def _placed(values: Array, condition: Condition) -> Array:
    """Categories are spread a little, so that their rows can be seen."""
    width = 0.5 / len(condition.labels) if condition.labels else 0
    return values + width * (np.random.default_rng(0).random(len(values)) - 0.5)


def _name_the_axis(ax: Axes, condition: Condition) -> None:
    ax.set_xlabel(label(condition.name))
    if condition.labels:
        step = 1 + len(condition.labels) // 12
        places = np.arange(len(condition.labels)) / len(condition.labels)
        ax.set_xticks(places[::step], list(map(label, condition.labels[::step])))
    elif condition.cycle == "week":
        ax.set_xticks(np.arange(7) / 7, ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"])
    elif condition.knots:
        whole = {"day": 24, "year": 12}.get(str(condition.cycle), condition.period)
        shares = np.linspace(0, 1, 5)
        ax.set_xticks(shares, [f"{each * whole:.3g}" for each in shares])
