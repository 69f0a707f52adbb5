"""Why an alarm was raised, and when the change probably began."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samedyn.arguments import Array
from samedyn.monitor.features import ALL_CHANNELS, FREEZE, LEVEL, SPECTRUM, TICK, Layout
from samedyn.monitor.model import Model, Window
from samedyn.monitor.recent import NUMBER, VALUES, Recent, time_in
from samedyn.monitor.result import Alarm
from samedyn.wording import monitor as words

_MOST_NAMED = 4
_NEARLY = 0.6  # of a limit; a feature that comes so near may explain the alarm more plainly
_PLAIN_SHIFT, _PLAIN_GROWTH = 3.0, 1.2


@dataclass(frozen=True)
class Sign:
    """One feature's signed score in one window."""

    window: Window
    feature: int
    score: float
    kind: str
    channel: int
    is_spread: bool


def explain(
    model: Model, recent: Recent, stop: int, scores: dict[int, Array], number: int, earliest: int
) -> Alarm:
    """At the row before `stop`, from the features' `scores` in each window that counts."""
    signs = sorted(_signs(model, scores), key=lambda sign: -abs(sign.score))
    began = _onset(model, recent, stop, signs[0], earliest)
    rows = recent.between(began, stop)
    rows = rows[np.isfinite(rows[:, VALUES]).any(axis=1)]
    rows = rows if len(rows) else recent.between(stop - 1, stop)
    before = recent.between(began - 1, began)[0, VALUES]
    named = [sign for sign in signs if sign.channel != ALL_CHANNELS]
    over = [sign for sign in named if abs(sign.score) > 1] or named[:1]
    accounts = {
        channel: _account(
            model, channel, [s for s in named if s.channel == channel], rows[:, VALUES], before
        )
        for channel in dict.fromkeys(sign.channel for sign in over)
    }
    # One channel's fault spoils the predictions of the others, which says nothing more.
    plain = {c: own for c, own in accounts.items() if own[0] not in ("relation", "motion")}
    told = list((plain or accounts).items())
    last = recent.between(stop - 1, stop)[0]
    return Alarm(
        number=number,
        row=int(last[NUMBER]),
        time=time_in(last),
        began=int(rows[0, NUMBER]),
        began_time=time_in(rows[0]),
        channels=tuple(model.channels[channel] for channel, _ in told),
        kinds=tuple(kind for _, (kind, _) in told),
        text=words.accounts([text for _, (_, text) in told], _MOST_NAMED),
    )


def newcomers(
    model: Model, recent: Recent, stop: int, scores: dict[int, Array], known: Sequence[str]
) -> dict[str, str]:
    """The words for each channel, beside the `known` ones, that has itself gone past a limit."""
    is_known, signs = np.isin(model.channels, known), []
    for index, own in scores.items():
        window = model.windows[index]
        layout = model.sources[window.source].layout
        is_over = (np.abs(own) > 1) & ~is_known[layout.channels] & layout.is_of_one
        signs += [_sign(window, layout, at, own[at]) for at in np.flatnonzero(is_over).tolist()]
    found = {}
    for sign in sorted(signs, key=lambda sign: -abs(sign.score)):
        if (name := model.channels[sign.channel]) not in found:
            rows = recent.between(stop - sign.window.rows - 1, stop)[:, VALUES]
            own_signs = [sign, *(each for each in signs if each.channel == sign.channel)]
            found[name] = _account(model, sign.channel, own_signs, rows[1:], rows[0])[1]
    return found


def _sign(window: Window, layout: Layout, at: int, score: float) -> Sign:
    return Sign(window, at, score, layout.kinds[at], layout.channels[at], layout.is_spread[at])


def _signs(model: Model, scores: dict[int, Array]) -> list[Sign]:
    """Those that come near a limit, and the largest of each window in any one channel."""
    signs = []
    for index, own in scores.items():
        window = model.windows[index]
        layout = model.sources[window.source].layout
        is_kept = np.abs(own) > _NEARLY
        is_kept[(np.abs(own) * (layout.channels != ALL_CHANNELS)).argmax()] = True
        signs += [_sign(window, layout, at, own[at]) for at in np.flatnonzero(is_kept).tolist()]
    return signs


def _onset(model: Model, recent: Recent, stop: int, sign: Sign, earliest: int) -> int:
    """The start of the likeliest step in the feature that raised the alarm."""
    source, gauge = model.sources[sign.window.source], model.gauges[sign.window.source]
    block = source.block if sign.kind == SPECTRUM else 1
    end = stop // block
    first = max(0, earliest // block, end - max(2 * sign.window.rows, 16 * TICK) // block)
    first = min(first, end - 1)
    values = recent.between(first * block - source.history, end * block)[:, VALUES]
    series = source.of_blocks(values, first, np.nan) if block > 1 else model.moments.of_rows(values)
    moves = np.nan_to_num(series[::-1, sign.feature] - gauge.usual[sign.feature])
    sums = np.cumsum(moves) * np.sign(sign.score)
    return (end - 1 - int((sums / np.sqrt(np.arange(1, len(sums) + 1))).argmax())) * block


def _account(
    model: Model, channel: int, signs: Sequence[Sign], rows: Array, before: Array
) -> tuple[str, str]:
    """The kind of change in one channel and its words: the plainest that the `rows` bear out.

    A drifting channel is held against the row `before` them.
    """
    name, values = model.channels[channel], rows[np.isfinite(rows[:, channel]), channel]
    centre, usual = float(model.units.centre[channel]), float(model.deviation[channel])
    is_steady = not model.units.is_drifting[channel]
    if any(sign.kind == FREEZE and sign.score > 1 for sign in signs) and values.size:
        return FREEZE, words.frozen(name, float(values[-1]))
    if values.size:
        mean, spread = float(values.mean()), float(values.std())
        jump = abs(values[-1] - before[channel]) / model.units.scale[channel]
        if (
            not is_steady
            and jump * model.units.gain[channel] > 2 * _PLAIN_SHIFT * len(values) ** 0.5
        ):
            return LEVEL, words.moved(name, float(before[channel]), float(values[-1]), 0)
        shift, own = abs(mean - centre), [sign for sign in signs if sign.kind == LEVEL]
        is_over = any(abs(sign.score) > 1 for sign in own)
        is_moved = is_steady and shift > usual * (_PLAIN_SHIFT / 2 if own else _PLAIN_SHIFT)
        is_wider = is_steady and spread > usual * (
            _PLAIN_GROWTH + _PLAIN_SHIFT / len(values) ** 0.5
        )
        is_of_level = is_over and not own[0].is_spread and not is_wider
        if is_of_level or ((is_over or is_moved) and shift > abs(spread - usual)):
            return LEVEL, words.moved(name, centre, mean, usual)
        if is_over or is_wider:
            return "spread", words.spread(name, usual, spread)
    if bins := [sign for sign in signs if sign.kind == SPECTRUM and abs(sign.score) > 1]:
        window = model.spectra[bins[0].window.source - 1]
        at = bins[0].feature % (window // 2) + 1
        band = (at - 0.5) / window, min(at + 0.5, window / 2) / window
        return SPECTRUM, words.power(name, band, model.step, bins[0].score > 0)
    kind = "relation" if any(sign.kind == "relation" for sign in signs) else "motion"
    return kind, words.unpredicted(name, kind)
