"""From the recordings of a healthy system to a model, and to what that can promise."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta
from numbers import Real

import numpy as np

from samedyn.arguments import Array
from samedyn.changes.change_points import change_points
from samedyn.checks.mixing import LEAST_EFFECTIVE_SIZE, MixingDiagnostics, diagnose_mixing
from samedyn.embedding.delays import checked_dynamics
from samedyn.engine.rows import STRETCH_ROWS, stretch
from samedyn.errors import InputError
from samedyn.monitor.features import LEVEL
from samedyn.monitor.fitting import Fitting, fit_units
from samedyn.monitor.model import Model, gap_rows
from samedyn.monitor.prediction import fit_predictor
from samedyn.monitor.result import Promise, Sensitivity
from samedyn.recording import Recording
from samedyn.recording.units import seconds_in
from samedyn.recording.views import piece
from samedyn.summary.row_sample import RowSample
from samedyn.wording import monitor as words

LEAST_ROWS, MOST_CHANNELS = 100, 256
_LEAST_STRETCH = 40
_MOST_ROWS, _MOST_VALUES = 2**18, 2**21
_STRETCHES = 16
_RUNS_SEARCHED = 8
_DEFAULT_EXTRAPOLATION, _FARTHEST_EXTRAPOLATION = 10, 1000
_LEAST_EPISODES = 8
_MOST_PAST_VALUES = 2**11  # the stored weights have a row for each


def learn(
    runs: Sequence[Recording],
    every: object,
    dynamics: object,
    seed: int,
    notes: Sequence[str],
    burn_in: int,
) -> tuple[Model, Promise]:
    dynamics, delays = checked_dynamics(dynamics)
    channels, step = runs[0].channels, next((run.step for run in runs if run.step), None)
    if len(channels) > MOST_CHANNELS:
        raise InputError(
            f"A monitor takes up to {MOST_CHANNELS} channels, and there are {len(channels):,}; "
            "choose some with --columns."
        )
    given = sum(map(len, runs))
    horizon = rows_between(every, step) if every is not None else _DEFAULT_EXTRAPOLATION * given
    stretches, rng = list(_stretches(runs)), np.random.default_rng(seed)
    _require_room(stretches, reach := max(delays, default=0))
    rows, gap = sum(map(len, stretches)), np.full((gap_rows(reach), len(channels)), np.nan)
    values = np.concatenate([part for each in stretches for part in (gap, each.values)][1:])

    longest = max(stretches, key=len)
    mixing = diagnose_mixing(
        [RowSample.draw(runs, [0], rng)], [(stretch(longest, STRETCH_ROWS), len(longest))]
    )
    units = fit_units(values, mixing.effective_size[0] < LEAST_EFFECTIVE_SIZE)
    run_rows = int(np.median(np.repeat(lengths := list(map(len, stretches)), lengths)))
    fitting = Fitting(
        values, run_rows, float(mixing.effective_size.min()), horizon / rows, bool(mixing.cycles)
    )
    steady = units.steadied(units.scaled(values))
    predictor, residuals = fit_predictor(steady, dynamics, not mixing.cycles, rng, delays)
    spectra, deviation = fitting.spectra * dynamics, np.nanstd(values, axis=0)
    gauges = fitting.gauges(units, predictor, residuals, spectra)
    model = Model(channels, step, runs[0].time_column, units, deviation, predictor, spectra, gauges)

    drifting = tuple(np.array(channels)[units.is_drifting].tolist())
    doubts = tuple(_doubts(runs, values, mixing, horizon / rows, drifting, seed, burn_in))
    return model, Promise(
        false_alarm_every=horizon,
        rows=rows,
        runs=len(runs),
        extrapolation=horizon / rows,
        is_promised=not doubts,
        doubts=doubts,
        drifting=drifting,
        sensitivity=tuple(_sensitivity(model)),
        reason=words.promise(horizon, rows, step, doubts),
        notes=(
            *notes,
            *words.delays(delays),
            *words.of_the_reference(given, rows, np.array(channels)[deviation == 0]),
        ),
        dynamics=dynamics,
        seed=seed,
    )


def rows_between(every: object, step: float | None) -> int:
    """From a count of rows, a `timedelta`, or text such as "40000" or "30d"."""
    rows = np.nan
    match = isinstance(every, str) and re.fullmatch(
        r"(\d[\d_]*(?:,\d{3})*(?:\.\d+)?(?:e\d+)?) *([a-z]*)", every.strip().lower()
    )
    seconds = every.total_seconds() if isinstance(every, timedelta) else None
    if match:
        number, unit = float(re.sub("[_,]", "", match[1])), match[2]
        if unit in ("", "row", "rows"):
            rows = number
        elif size := _LONG_UNITS.get(unit.removesuffix("s")) or seconds_in(unit):
            seconds = number * size
    elif isinstance(every, Real):
        rows = float(every)
    if seconds is not None:
        if step is None:
            raise InputError(
                f"A duration such as {every} needs the sampling rate, from a time column or from "
                "--rate. Or give false_alarm_every in rows."
            )
        rows = seconds / step
    if not LEAST_ROWS <= rows <= 1e15:
        raise InputError(
            f"false_alarm_every must come to between {LEAST_ROWS} and 1e15 rows, given as a count "
            f"or as a duration such as 90min, 12h, 30d, 2w or 1y; not {every!r}."
        )
    return round(rows)


_LONG_UNITS = {"w": 7 * 86400, "week": 7 * 86400, "y": 365.25 * 86400, "year": 365.25 * 86400}


def _stretches(runs: Sequence[Recording]) -> Iterator[Recording]:
    """Those without a gap; of a very long reference, some from all over it."""
    whole = [piece(run, *span) for run in runs for span in run.segments]
    whole = [each for each in whole if len(each) >= _LEAST_STRETCH]
    if (rows := sum(map(len, whole))) < LEAST_ROWS:
        raise InputError(
            f"A reference needs {LEAST_ROWS} rows or more, in stretches of {_LEAST_STRETCH} or "
            f"more without a gap. This one has {rows:,} such rows, of {sum(map(len, runs)):,}."
        )
    most = min(_MOST_ROWS, _MOST_VALUES // len(runs[0].channels))
    if rows > most:
        length = most // _STRETCHES
        whole = [piece(run, at, at + length) for run in whole for at in range(0, len(run), length)]
        whole = [each for each in whole if len(each) >= _LEAST_STRETCH]
        places = np.linspace(0, len(whole) - 1, max(1, len(whole) * most // rows))
        whole = [whole[at] for at in np.unique(places.astype(int))]
    yield from whole


def _require_room(stretches: Sequence[Recording], delay: int) -> None:
    count = len(stretches[0].channels)
    if delay * count > _MOST_PAST_VALUES:
        raise InputError(
            f"A monitor of {count} channel(s) takes delays up to "
            f"{_MOST_PAST_VALUES // count:,} rows."
        )
    if (left := sum(max(0, len(each) - delay) for each in stretches)) < LEAST_ROWS:
        raise InputError(
            f"A delay of {delay:,} rows leaves {left} rows of the reference to learn from, and "
            f"{LEAST_ROWS} are needed."
        )


def _doubts(
    runs: Sequence[Recording],
    values: Array,
    mixing: MixingDiagnostics,
    extrapolation: float,
    drifting: Sequence[str],
    seed: int,
    burn_in: int,
) -> Iterator[str]:
    names = np.array(runs[0].channels)
    for run in sorted(runs, key=len)[-_RUNS_SEARCHED:]:
        found = change_points(run, dynamics=False, alpha=0.01 / len(runs), rng=seed)
        if found.suggested_burn_in:
            yield words.starts_with_a_transient(run.name, burn_in + found.suggested_burn_in)
        for change in found.changes[:1]:
            yield words.holds_a_change(run.name, change.row, change.time, change.text)
    if drifting:
        yield words.drifts(drifting)
    if (is_rare := _episodes(values) < _LEAST_EPISODES).any():
        yield words.rare_episodes(names[is_rare].tolist())
    if cycles := list(mixing.coarse_cycles):
        yield words.whole_period(names[cycles].tolist())
    if extrapolation > _FARTHEST_EXTRAPOLATION:
        yield words.too_far(_FARTHEST_EXTRAPOLATION)


def _episodes(values: Array) -> Array:
    """How many of 64 parts carry each channel's spread."""
    values = values[np.isfinite(values[:, 0])]
    squares = (values - np.median(values, axis=0)) ** 2
    parts = np.add.reduceat(squares, np.arange(64) * len(values) // 64)
    parts = parts / (parts.max(axis=0) + 1e-300) + 1e-100
    return parts.sum(axis=0) ** 2 / (parts**2).sum(axis=0)


def _sensitivity(model: Model) -> Iterator[Sensitivity]:
    limits, layout = model.gauges[0].limits, model.sources[0].layout
    own = (layout.kinds == LEVEL) & ~layout.is_spread
    reach = np.minimum((limits.above + limits.below)[:, own] / 2, 30)
    # A step is drawn in together with the noise around it.
    steps = 3 * np.sinh(1.05 * reach) * model.units.scale
    for channel, name in enumerate(model.channels):
        best = int(steps[:, channel].argmin())
        yield Sensitivity(
            channel=name,
            deviation=float(model.deviation[channel]),
            sudden=float(steps[:2, channel].min()),
            least=float(steps[best, channel]),
            rows=model.windows[best].rows,
        )
