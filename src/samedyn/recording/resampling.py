"""Bringing recordings of different rates to one."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.phrases import listing
from samedyn.recording.recording import Recording

_SAME_RATE = 0.005


def reconcile_rates(
    runs: Sequence[Recording], *, dynamics: bool, resample: bool
) -> tuple[list[Recording], list[str]]:
    """The runs, at the slowest of their rates if asked, and notes on the rates."""
    steps = [run.step for run in runs if run.step]
    differ = bool(steps) and max(steps) > (1 + _SAME_RATE) * min(steps)
    rates = listing(dict.fromkeys(f"{1 / step:.4g} Hz" for step in sorted(steps)))
    notes = []
    if dynamics and len(steps) < len(runs):
        notes.append("Not every sampling rate is known; the rates are assumed to be equal.")
    if resample and len(steps) < len(runs):
        raise InputError(
            "Resampling needs the rate of every recording: give --rate-a and --rate-b."
        )
    if differ and resample:
        notes.append(f"The sampling rates differ ({rates}); all were resampled to the slowest.")
        return [_resampled(run, max(steps)) for run in runs], notes
    if differ and dynamics:
        raise InputError(
            f"The sampling rates differ ({rates}), which would pass for a difference in dynamics. "
            "Bring them to one rate; in compare, --resample (resample=True) does that."
        )
    if differ:
        notes.append(f"The sampling rates differ ({rates}), which the distribution does not show.")
    return list(runs), notes


def require_rate(runs: Sequence[Recording], step: float | None) -> None:
    """That at which the dynamics were learnt, where both are known."""
    for run in runs:
        if step and run.step and abs(run.step / step - 1) > _SAME_RATE:
            raise InputError(
                f"{run.name} is sampled at {1 / run.step:.4g} Hz, but the dynamics were learnt "
                f"at {1 / step:.4g} Hz."
            )


def _resampled(run: Recording, step: float) -> Recording:
    assert run.step is not None
    ratio = Fraction(step / run.step).limit_denominator(100)
    if ratio == 1:
        return run
    values = run.values
    parts = [_every(values[start:stop], ratio) for start, stop in run.segments]
    if (rows := sum(map(len, parts))) < 2:
        raise InputError(
            f"Resampling {run.name} to {1 / step:.4g} Hz leaves {rows} row; at least 2 are needed."
        )
    breaks = np.cumsum([len(part) for part in parts[:-1]], dtype=int).tolist()
    return Recording(
        np.vstack(parts),
        channels=run.channels,
        step=step,
        breaks=breaks,
        name=run.name,
        notes=run.notes,
    )


def _every(values: Array, ratio: Fraction) -> Array:
    """The signal as a slower logger would have sampled it. A low-pass would shrink its spread."""
    if ratio.denominator == 1 or len(values) < 2:
        return values[:: ratio.numerator]
    from scipy.signal import firwin, resample_poly

    up = ratio.denominator
    interpolator = firwin(80 * up + 1, 1 / up, window=("kaiser", 6.0))
    mean = values.mean(axis=0)
    centred = resample_poly(values - mean, up, ratio.numerator, window=interpolator, padtype="edge")
    return centred + mean
