"""Channels that each have a rate, a start and a length of their own, as one table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

import numpy as np

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.io.content import require_within_limit
from samedyn.phrases import listing
from samedyn.recording.table import NOT_SELECTED, TIME, Selection, Table


@dataclass(frozen=True)
class Channel:
    name: str
    unit: str
    step: float | None
    rows: int
    load: Callable[[], Array]
    is_selected: bool = True
    start: float = 0.0  # in seconds, from any moment that all channels share
    is_clock: bool = False


def table_of(path: Path, name: str, channels: Sequence[Channel], selection: Selection) -> Table:
    """The chosen channels, which must have one rate. The others keep only their places."""
    header = [channel.name for channel in channels]
    table = Table(name, [np.empty(0)] * len(channels), header, is_upright=True)
    named = table.find(selection.columns) or [i for i, c in enumerate(channels) if c.is_selected]
    excluded, _ = table.excluded(selection.exclude)
    chosen = [index for index in named if index not in excluded]
    if len(steps := {channels[at].step for at in chosen}) > 1 and all(steps) and selection.step:
        return _of_several_rates(path, table, {at: channels[at] for at in chosen})
    spans, notes = _shared_rows(name, [channels[at] for at in chosen])
    first, rows = channels[chosen[0]], len(spans[0])
    require_within_limit(path, 4 * rows * len(chosen))
    longest = max(channels[at].rows for at in chosen)
    spans_of = dict(zip(chosen, spans, strict=True))
    # The unchosen may still hold the time or the labels; long ones are not worth loading for it.
    helpers = (
        selection.time_column,
        *selection.grouping,
        *(c.column for c in selection.conditions),
    )
    needed = table.find([column for column in helpers if column])
    for at, channel in enumerate(channels):
        is_needed = at in needed or channel.is_clock or not first.step
        if is_needed and at not in excluded and spans[0].stop <= channel.rows <= longest:
            spans_of.setdefault(at, spans[0])
    columns = [
        channel.load()[spans_of[at].start : spans_of[at].stop]
        if at in spans_of
        else np.broadcast_to(np.nan, rows)
        for at, channel in enumerate(channels)
    ]
    units = [f"{channels[i].name} in {channels[i].unit}" for i in chosen if channels[i].unit]
    return replace(
        table,
        columns=columns,
        units=[channel.unit for channel in channels],
        notes=notes + [f"Units, which are not converted: {listing(units)}."] * bool(units),
        step=first.step,
        start=timedelta(seconds=first.start + spans[0].start * (first.step or 0)),
        stated={index: NOT_SELECTED for index in range(len(channels)) if index not in chosen},
    )


def _shared_rows(name: str, channels: Sequence[Channel]) -> tuple[list[range], list[str]]:
    """The rows of each at which all were recorded, and a note if that is not all of them."""
    steps, rows = {channel.step for channel in channels}, 0
    if len(steps) == 1:
        [step], latest = steps, max(channel.start for channel in channels)
        skips = [round((latest - channel.start) / step) if step else 0 for channel in channels]
        rows = min(channel.rows - skip for channel, skip in zip(channels, skips, strict=True))
    longest = max((channel.rows for channel in channels), default=1)
    if rows < longest * (0.5 if any(steps) else 0.99):
        kinds: dict[tuple[float | None, int, float], list[str]] = {}
        for channel in channels:
            kinds.setdefault((channel.step, channel.rows, channel.start), []).append(channel.name)
        earliest = min((channel.start for channel in channels), default=0)
        each = (
            f"{listing(names, 4)} ({count:,} rows{f' at {1 / step:g} Hz' if step else ''}"
            f"{f', from {start - earliest:g} s on' * (start > earliest)})"
            for (step, count, start), names in kinds.items()
        )
        problem = f"channels of different rates or lengths: {'; '.join(each)}" if kinds else "none"
        raise InputError(
            f"{name} has {problem}. Choose channels of one kind with --columns"
            + ", or bring them to one rate with --every" * (len(steps) > 1 and all(steps))
            + "."
        )
    how = "start at different times, and were aligned" if any(skips) else "differ in length"
    note = f"The channels {how}; the {rows:,} rows that all have were kept, of {longest:,}."
    return [range(skip, skip + rows) for skip in skips], [note] * (rows < longest)


def _of_several_rates(path: Path, table: Table, channels: dict[int, Channel]) -> Table:
    """A row for each sample of each channel, which a grid then brings together."""
    start = min(channel.start for channel in channels.values())
    times = [c.start - start + (c.step or 0) * np.arange(c.rows) for c in channels.values()]
    moments = np.unique(np.concatenate(times).round(9))
    require_within_limit(path, 4 * len(moments) * len(channels))
    columns = [np.broadcast_to(np.nan, len(moments))] * len(table.columns)
    for (at, channel), own in zip(channels.items(), times, strict=True):
        columns[at] = np.full(len(moments), np.nan)
        columns[at][np.searchsorted(moments, own.round(9))] = channel.load()
    stated = {at: NOT_SELECTED for at in range(len(columns)) if at not in channels}
    return with_clock(
        replace(table, columns=columns, stated=stated, start=timedelta(seconds=start)), moments
    )


def with_clock(table: Table, seconds: Array) -> Table:
    count = len(table.columns)
    return replace(
        table,
        columns=[*table.columns, seconds],
        header=[*table.names, "time"],
        units=[*map(table.unit, range(count)), "s"],
        stated={**table.stated, count: TIME},
    )
