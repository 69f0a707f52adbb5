"""A tolerance in the channels' own unit, or in percent."""

from collections.abc import Iterator, Mapping

import numpy as np

from samedyn.arguments import Array
from samedyn.comparison.case import Case
from samedyn.comparison.effect import Effect
from samedyn.comparison.tolerance import Margin
from samedyn.effects.aspects import Aspects
from samedyn.errors import InputError
from samedyn.noise.student import two_tailed_quantile
from samedyn.phrases import listing
from samedyn.recording.recording import channel_key
from samedyn.summary.moments import LEVEL, SPREAD
from samedyn.wording.verdicts import Measure


def within_margin(
    case: Case, margin: Margin, aspects: Aspects, differs: Array, effects: Mapping[str, Effect]
) -> Iterator[Measure]:
    """A channel passes its limit only if it `differs` at all."""
    limits, alpha = _limits(margin, case), case.options.alpha
    for at, name in enumerate(case.names):
        changes = {}
        for aspect, word in ((LEVEL, ""), (SPREAD, "standard deviation")):
            value = aspects.after[at, aspect] - aspects.before[at, aspect]
            reach = aspects.error[at, aspect] * two_tailed_quantile(
                alpha, aspects.freedom[at, aspect]
            )
            changes[word] = _magnitudes(value, value - reach, value + reach, differs[at])
        mean, deviation = aspects.before[at, [LEVEL, SPREAD]]
        base = max(abs(mean), deviation)
        if effect := effects.get(name):
            changes[""] = _magnitudes(effect.value, *effect.interval, differs[at])
            changes["swing"] = swing_of(case, name, effect, differs[at])
            base = (
                abs(effect.usual)
                if effect.percent is not None
                else np.hypot(_swing(case, name), deviation)
            )
        factor, unit = (100 / (base + 1e-150), "%") if margin.percent else (1, "")
        for word, (value, low, high) in changes.items():
            yield Measure(name, factor * value, factor * low, factor * high, limits[at], word, unit)


def swing_of(case: Case, name: str, effect: Effect, differs: bool) -> Array:
    """How much further the output follows its conditions, in its own unit, with bounds."""
    low, high = effect.gain_interval
    return _swing(case, name) * _magnitudes(effect.gain - 1, low - 1, high - 1, differs)


def _swing(case: Case, name: str) -> float:
    assert case.conditioned
    return float(case.conditioned.sampled[1][case.conditioned.names.index(name)].std())


def _magnitudes(value: float, low: float, high: float, differs: bool) -> Array:
    return np.array([abs(value), max(low, -high, 0) * differs, max(-low, high)])


def _limits(margin: Margin, case: Case) -> list[float]:
    if not isinstance(margin.size, Mapping):
        return [float(margin.size)] * len(case.names)
    sizes = {channel_key(str(name)): float(size) for name, size in margin.size.items()}
    if missing := [name for name in case.names if channel_key(name) not in sizes]:
        raise InputError(
            f"The tolerance has no size for {listing(missing)}. Give one for every channel that is "
            "compared, or leave those out."
        )
    return [sizes[channel_key(name)] for name in case.names]
