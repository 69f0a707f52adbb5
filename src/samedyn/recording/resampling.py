"""Bringing recordings of different rates to one."""

from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.phrases import listing
from samedyn.recording.angles import on_the_circle
from samedyn.recording.recording import Recording
from samedyn.recording.views import on_the_clock_of, row_number

_SAME_RATE = 0.005
# In cycles per row. Filters against aliasing are flat up to about 0.4.
_PASSED, _STOPPED = 0.33, 0.4
_DECIBELS_DOWN = 120
_WINDOW = 32


def reconcile_rates(
    runs: Sequence[Recording], *, dynamics: bool, resample: bool
) -> tuple[list[Recording], list[str]]:
    """The runs, at the slowest of their rates if asked, and notes on the rates."""
    for run in runs if dynamics else ():
        require_one_rate(run)
    steps = [run.step for run in runs if run.step]
    differ = bool(steps) and max(steps) > (1 + _SAME_RATE) * min(steps)
    rates = listing(dict.fromkeys(f"{1 / step:.4g} Hz" for step in sorted(steps)))
    notes = []
    if dynamics and len(steps) < len(runs) > 1:
        notes.append("Not every sampling rate is known; the rates are assumed to be equal.")
    if resample and len(steps) < len(runs):
        raise InputError(
            "Resampling needs the rate of every recording, from a time column or from --rate (in "
            "compare, --rate-a and --rate-b)."
        )
    if differ and resample:
        notes.append(f"The sampling rates differ ({rates}); all were resampled to the slowest.")
        if dynamics:
            notes.append(
                f"Loggers treat the highest frequencies differently, so all above "
                f"{_PASSED / max(steps):.3g} Hz was filtered out of every recording."
            )
        return _at_one_rate(runs, max(steps), dynamics), notes
    if differ and dynamics:
        raise InputError(
            f"The sampling rates differ ({rates}), which would pass for a difference in dynamics. "
            "Bring them to one rate; --resample (resample=True) does that."
        )
    if differ:
        notes.append(f"The sampling rates differ ({rates}), which the distribution does not show.")
    return list(runs), notes


def require_one_rate(run: Recording) -> None:
    for row, text in run._rate_changes:
        if row_number(run, 0) < row <= row_number(run, len(run) - 1):
            raise InputError(f"{run.name}: {text}")


def require_rate(runs: Sequence[Recording], step: float | None) -> None:
    """That at which the dynamics were learnt, where both are known."""
    for run in runs:
        require_step(run.name, run.step, step)


def require_step(name: str, own: float | None, step: float | None) -> None:
    if step and own and abs(own / step - 1) > _SAME_RATE:
        raise InputError(
            f"{name} is sampled at {1 / own:.4g} Hz, but the dynamics were learnt at "
            f"{1 / step:.4g} Hz. --every (every= in read) brings rows to another step."
        )


def _at_one_rate(runs: Sequence[Recording], step: float, dynamics: bool) -> list[Recording]:
    sampled = [_resampled(run, step, _every) for run in runs]
    if not dynamics:
        return sampled
    # A slow logger may have filtered before it sampled, or not. Only its spectrum can tell.
    filtered = [_resampled(run, step, _filtered) for run in runs]
    is_slow = [run is own for run, own in zip(runs, sampled, strict=True)]
    chosen = min(filtered, sampled, key=lambda version: _mismatch(version, is_slow))
    return [_remade(run, step, _below_any_filter) for run in chosen]


def _resampled(run: Recording, step: float, how: Callable[[Array, Fraction], Array]) -> Recording:
    assert run.step is not None
    ratio = Fraction(min(step / run.step, len(run))).limit_denominator(100)
    if abs(ratio - 1) <= _SAME_RATE:
        return run
    return _remade(run, step, lambda values: how(values, ratio))


def _remade(run: Recording, step: float, change: Callable[[Array], Array]) -> Recording:
    def changed(own: Array) -> Array:
        new = np.array(change(own))
        for channel, period in run.angles.items():
            at = [run.channels.index(channel)]
            new[:, at] = on_the_circle(change, own[:, at], period)
        for channel in run.categories:  # the nearest row's, since labels have no mean
            at = [run.channels.index(channel)]
            new[:, at] = own[np.arange(len(new)) * len(own) // len(new)][:, at]
        return new

    values = run.values
    parts = [
        changed(own) if len(own) > 1 else own
        for own in (values[start:stop] for start, stop in run.segments)
    ]
    if (rows := sum(map(len, parts))) < 2:
        raise InputError(
            f"Resampling {run.name} to {1 / step:.4g} Hz leaves {rows} row; at least 2 are needed."
        )
    breaks = np.cumsum([len(part) for part in parts[:-1]], dtype=int).tolist()
    remade = Recording(
        np.vstack(parts),
        channels=run.channels,
        step=step,
        breaks=breaks,
        name=run.name,
        notes=run.notes,
    )
    kept = {name: getattr(run, name) for name in ("_periods", "_labels", "_reading")}
    return on_the_clock_of(remade._changed(**kept), run)


def _every(values: Array, ratio: Fraction) -> Array:
    """The signal as a logger without a filter would have sampled it, with all of its spread."""
    if ratio.denominator == 1:
        return values[:: ratio.numerator]
    from scipy.signal import firwin

    up = ratio.denominator
    return _polyphase(values, ratio, firwin(80 * up + 1, 1 / up, window=("kaiser", 6.0)))


def _filtered(values: Array, ratio: Fraction) -> Array:
    """As a logger with a perfect filter would have, as far up as spectra are compared."""
    edges = np.array([_STOPPED, 1 - _STOPPED]) / ratio.numerator
    return _polyphase(values, ratio, _low_pass(*edges))


def _polyphase(values: Array, ratio: Fraction, taps: Array) -> Array:
    from scipy.signal import resample_poly

    mean = values.mean(axis=0)
    up, down = ratio.denominator, ratio.numerator
    return resample_poly(values - mean, up, down, window=taps, padtype="reflect") + mean


def _below_any_filter(values: Array) -> Array:
    from scipy.ndimage import convolve1d

    # Less the first row, so that a constant stays exactly that.
    return values[0] + convolve1d(
        values - values[0], _low_pass(_PASSED, _STOPPED), axis=0, mode="mirror"
    )


def _low_pass(passed: float, stopped: float) -> Array:
    """With edges in cycles per row."""
    from scipy.signal import firwin, kaiserord

    length, shape = kaiserord(_DECIBELS_DOWN, 2 * (stopped - passed))
    return firwin(length | 1, passed + stopped, window=("kaiser", shape))


def _mismatch(runs: Sequence[Recording], is_slow: Sequence[bool]) -> float:
    """Between the mean log spectra of the runs that were slow already, and of the others."""
    from scipy.signal import welch

    window = min(_WINDOW, *map(len, runs))
    logs = np.log([welch(run.values, nperseg=window, axis=0)[1] + 1e-300 for run in runs])
    slow, fast = (logs[np.equal(is_slow, kind)].mean(axis=0) for kind in (True, False))
    return float(np.abs(slow - fast)[: int(_PASSED * window) + 1].sum())
