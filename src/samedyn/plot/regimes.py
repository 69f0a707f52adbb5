"""A recording's regimes and the changes between them."""

from matplotlib.axes import Axes

from samedyn.changes.result import ChangePoints
from samedyn.errors import InputError
from samedyn.plot.recordings import draw_trace
from samedyn.plot.style import BLUE, GREY, RED, axes, label
from samedyn.recording.views import row_number, with_channels


def changes(result: ChangePoints, *, channel: str | None = None, ax: Axes | None = None) -> Axes:
    """One channel's trace with its regimes shaded, a return like the regime that it returns to.

    Each change is a red line within its interval, and a suggested burn-in is hatched. By default
    the channel is that of the first change. With conditions, it is brought to equal ones.
    """
    segments = result.adjusted or result.segments
    names = segments[0].channels
    channel = str(channel or next((c.channel for c in result.changes if c.channel), names[0]))
    if channel not in names:
        raise InputError(f"There is no channel {channel!r}; there are {', '.join(names)}.")
    ax, shades = axes(ax), [0]
    for change in result.changes:
        shades.append(max(shades) + 1 if change.returns_to is None else shades[change.returns_to])
        ax.axvspan(*change.interval, color=(RED, 0.25), lw=0)
        ax.axvline(change.row, color=RED, lw=1)
    for segment, shade in zip(segments, shades, strict=True):
        ends = row_number(segment, 0), row_number(segment, len(segment) - 1) + 1
        ax.axvspan(*ends, color=f"C{shade % 10}", alpha=0.12, lw=0, zorder=0)
        draw_trace(ax, with_channels(segment, [names.index(channel)]), color=BLUE)
    if result.suggested_burn_in:
        first = row_number(segments[0], 0)
        last = first + result.suggested_burn_in - result.burn_in
        ax.axvspan(first, last, fill=False, hatch="//", color=GREY, lw=0)
    ax.set(xlabel="row", ylabel=label(channel))
    ax.margins(x=0)
    return ax
