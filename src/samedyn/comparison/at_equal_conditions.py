"""What a comparison at equal conditions adds to its answer: sizes, overlap and caveats."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from samedyn.arguments import Array
from samedyn.checks.finding import Consequence, Finding
from samedyn.comparison.case import Case
from samedyn.comparison.effect import Effect, LocalEffect
from samedyn.features import caveats
from samedyn.features.conditioning import Conditioned
from samedyn.features.responses import (
    FIRST_RANGE,
    GAIN,
    LEAST_SHARE,
    LEVEL,
    NAME,
    RANGES,
    SIZED,
    Responses,
)
from samedyn.noise.contrast import Contrast
from samedyn.noise.student import two_tailed_quantile
from samedyn.wording import conditions as words
from samedyn.wording.verdicts import Account


def effects_of(case: Case, differs: Array) -> dict[str, Effect]:
    family, alpha = case.seen.responses, case.options.alpha
    if not isinstance(family, Responses) or family.conditioned.apart:
        return {}
    contrast, shape = case.contrast(NAME), (len(case.names), -1)
    difference = contrast.as_one()
    values = -contrast.effect.reshape(shape)
    reach, wide = (margins(difference, each).reshape(shape) for each in (alpha, alpha / RANGES))
    firsts = contrast.parts[0].mean.reshape(shape)
    # A level is never known better than the regression's arithmetic.
    reach[:, LEVEL] = np.maximum(reach[:, LEVEL], family.resolution)
    found = {}
    for index, name in enumerate(case.names):
        effect = _effect(family, index, firsts[index], values[index], reach[index], wide[index])
        found[name] = replace(effect, text=words.effect(name, effect, bool(differs[index])))
    return found


def margins(contrast: Contrast, alpha: float) -> Array:
    """Half the interval of each single statistic."""
    noise = contrast.model
    errors = np.sqrt(noise.variance(contrast.noise[:, :, 0] ** 2))
    return errors * [two_tailed_quantile(alpha, count) for count in noise.cosines.tolist()]


def _effect(
    family: Responses, index: int, first: Array, values: Array, reach: Array, wide: Array
) -> Effect:
    conditioned, output = family.conditioned, family.outputs[index]
    usual, seen = float(conditioned.usual[output] + first[LEVEL]), conditioned.sampled[2][output]
    ends = np.column_stack([values - reach, values + reach])
    is_signed = not np.mean((seen + first[LEVEL]) * usual > 0) > 0.5 or np.quantile(
        (seen + first[LEVEL]) * np.sign(usual), 0.05
    ) < -0.1 * abs(usual)
    percents = None if is_signed else 100 * np.r_[values[LEVEL], ends[LEVEL]] / abs(usual)
    gains = 1 + family.gain_of(index, first[GAIN], np.r_[values[GAIN], ends[GAIN]])
    has_moved, has_gain = np.abs(values[[LEVEL, GAIN]]) > reach[[LEVEL, GAIN]]
    # Under a gain, the level moves by that share of itself; under an offset, all ranges move alike.
    by_gain, doubt = usual * (gains[0] - 1), usual * np.ptp(gains[1:]) / 2
    could_be_a_gain = abs(values[LEVEL] - by_gain) <= np.hypot(reach[LEVEL], doubt)
    is_even = (abs(values[FIRST_RANGE:] - values[LEVEL]) <= wide[FIRST_RANGE:]).all()
    kind = None
    if has_gain and could_be_a_gain:
        kind = "gain"
    elif has_moved and is_even and not (has_gain or could_be_a_gain):
        kind = "offset"
    shares = np.min(
        [
            np.bincount(family.ranges_of(own, index), minlength=RANGES + 1) / len(own.weights)
            for own in conditioned.groups[:2]
        ],
        axis=0,
    )
    ranges = [
        LocalEffect(
            low=(span := family.range_of(index, at)).low,
            high=span.high,
            text=words.among(span),
            value=float(values[place := FIRST_RANGE + at]),
            interval=_pair(ends[place]),
            differs=bool(abs(values[place]) > max(wide[place], family.resolution[index])),
        )
        for at in np.flatnonzero(shares[:RANGES] >= LEAST_SHARE).tolist()
    ]
    return Effect(
        value=float(values[LEVEL]),
        interval=_pair(ends[LEVEL]),
        usual=usual,
        percent=None if percents is None else float(percents[0]),
        percent_interval=None if percents is None else _pair(percents[1:]),
        gain=float(gains[0]),
        gain_interval=_pair(gains[1:]),
        kind=kind,
        condition=conditioned.conditions[family.sources[index]].name,
        ranges=tuple(ranges),
        explained=float(conditioned.explained[output]),
    )


def _pair(ends: Array) -> tuple[float, float]:
    return float(ends[0]), float(ends[1])


def told_at_equal_conditions(
    conditioned: Conditioned, findings: Sequence[Finding], effects: Mapping[str, Effect]
) -> list[Finding]:
    """With each output's proved change in the words of its effect, and with the caveats."""
    if conditioned.apart:
        text = caveats.apart(conditioned, 1, "B", "A")
        return [Finding(kind="no overlap", consequence=Consequence.DOUBT, group="B", text=text)]
    opening = words.at_equal([each.name for each in conditioned.conditions])
    told = [
        replace(each, text=f"{opening}, {effects[each.channel].text}.")
        if each.kind in SIZED and each.consequence == Consequence.EVIDENCE and each.channel
        else each
        for each in findings
    ]
    return [*told, *caveats.outside(conditioned, 1, "B", "A"), *caveats.on_the_fit(conditioned)]


def with_a_size(case: Case, account: Account, effects: Mapping[str, Effect]) -> str:
    """The reason, which gives the leading output's effect also where nothing is found."""
    if not case.conditioned or not effects:
        return account.reason
    opening = words.at_equal([each.name for each in case.conditioned.conditions])
    if account.reason.startswith(opening):
        return account.reason
    if sized := next((each.text for each in account.findings if each.text.startswith(opening)), ""):
        return f"{sized} {account.reason}"
    if account.verdict == "different" and account.measures is None:
        return f"{opening}: {account.reason}"
    return f"{opening}, {effects[next(iter(account.channel_pvalues))].text}. {account.reason}"
