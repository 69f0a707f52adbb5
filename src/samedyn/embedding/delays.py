"""Choosing the delays at which rows are stacked with their past."""

from collections.abc import Iterable, Sequence

import numpy as np

from samedyn.arguments import Array, whole_number
from samedyn.embedding.scale import bounded, robust_scale
from samedyn.engine.rows import STRETCH_ROWS, stretch
from samedyn.errors import InputError
from samedyn.recording import Recording
from samedyn.series import autocovariance

_MOST_DELAYS = 32
_SHORTEST_PIECE = 60


def autocorrelation(rows: Array) -> Array:
    """Of each channel at lags up to half the rows; zero for a constant channel."""
    centre, scale = robust_scale(rows)
    z = bounded((rows - centre) / scale)
    covariance = autocovariance(z - z.mean(axis=0))[: len(z) // 2 + 1]
    return covariance / np.maximum(covariance[0], 1e-300)


def resolve_delays(dynamics: object, runs: Sequence[Recording]) -> tuple[int, ...]:
    """The delays, starting at 0, that a `dynamics=` argument stands for."""
    is_wanted, given = checked_dynamics(dynamics)
    delays = _from_data(runs) if is_wanted and not given else (0, *given)
    require_reach(runs, delays)
    return delays


def checked_dynamics(dynamics: object) -> tuple[bool, tuple[int, ...]]:
    """Whether a `dynamics=` argument asks for them, and the delays above 0 that it names."""
    if isinstance(dynamics, bool | np.bool_):
        return bool(dynamics), ()
    if not isinstance(dynamics, Iterable) or isinstance(dynamics, str):
        raise InputError(f"dynamics must be True, False or a list of delays, not {dynamics!r}.")
    given = tuple(sorted({whole_number("A delay", delay, 0) for delay in dynamics} - {0}))
    if len(given) > _MOST_DELAYS:
        raise InputError(f"At most {_MOST_DELAYS} delays can be stacked; {len(given)} were given.")
    return bool(given), given


def require_reach(runs: Sequence[Recording], delays: Sequence[int]) -> None:
    for run in runs:
        if _longest_segment(run) <= max(delays) + bool(max(delays)):
            raise InputError(
                f"{run.name} has no stretch longer than {_longest_segment(run)} rows, too few "
                f"for a delay of {max(delays)} rows."
            )


def delay_scales(runs: Sequence[Recording]) -> list[tuple[int, ...]]:
    """Windows of four evenly spaced rows, from the finest spacing that matters to the widest."""
    delays = resolve_delays(True, runs)
    widest = max(1, min(delays[-1], min(map(_longest_segment, runs)) // 12))
    spacings = {round(spacing) for spacing in np.geomspace(min(delays[1], widest), widest, 4)}
    scales = [tuple(range(0, 4 * spacing, spacing)) for spacing in sorted(spacings)]
    require_reach(runs, scales[-1])
    return scales


def _longest_segment(run: Recording) -> int:
    return max(stop - start for start, stop in run.segments)


def _from_data(runs: Sequence[Recording]) -> tuple[int, ...]:
    some = runs[:: max(1, len(runs) // 32)]
    times = np.median([_decay_times(stretch(run, STRETCH_ROWS)) for run in some], axis=0)
    return delays_for(times, runs)


def delays_for(times: Array, runs: Sequence[Recording]) -> tuple[int, ...]:
    """Three delays, from well inside the fastest of these decay times to past the slowest."""
    longest = max(1, min(map(_longest_segment, runs)) // 10)
    first = min(max(1.0, np.quantile(times, 0.25) / 4), longest / 4)
    last = min(max(4.0, 3 * np.quantile(times, 0.75)), longest)
    return tuple(sorted({0, *(max(1, round(delay)) for delay in np.geomspace(first, last, 3))}))


def usual_decay_times(rows: Array, pieces: int) -> Array:
    """Measured piece by piece, since a step would pass for a long memory."""
    count = np.clip(len(rows) // _SHORTEST_PIECE, 2, pieces)
    side_by_side = np.hstack(np.split(rows[: len(rows) // count * count], count))
    return np.median(_decay_times(side_by_side).reshape(count, -1), axis=0)


def _decay_times(rows: Array) -> Array:
    """When each channel has lost 1 - 1/e of the correlation that outlasts measurement noise."""
    correlation = autocorrelation(rows)
    if len(correlation) < 3:
        return np.ones(rows.shape[1])
    start = np.minimum(1, 2 * correlation[1] - correlation[2])
    start = np.where(correlation[1] > 4 / np.sqrt(len(rows)), np.maximum(start, correlation[1]), 1)
    fallen = correlation < start / np.e
    return np.where(fallen.any(axis=0), np.maximum(1, fallen.argmax(axis=0)), len(correlation))
