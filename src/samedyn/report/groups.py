"""A comparison of many groups as lines, and as a page."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from samedyn.groups.result import GroupComparison
from samedyn.phrases import listing
from samedyn.recording import Recording
from samedyn.report.words import HEADLINES

_CHANNELS_DRAWN = 4


def pair_table(result: GroupComparison) -> list[list[str]]:
    return [["from", "to", "p", "what changed"]] + [
        [str(pair.first), pair.second, f"{pair.pvalue:.2g}", pair.text] for pair in result.pairs
    ]


def group_facts(result: GroupComparison) -> list[tuple[str, str]]:
    sizes = (
        f"{name} ({rows:,} rows{f' in {runs} runs' * (runs > 1)})"
        for name, rows, runs in zip(result.names, result.rows, result.runs, strict=True)
    )
    method = f"each against the others, by {result.question}{', in pairs of runs' * result.paired}"
    method += f"; alpha {result.alpha:g}"
    return [("Groups", listing(sizes, 12)), ("Method", f"{method}, seed {result.seed}")]


def leading_channels(
    result: GroupComparison, groups: Mapping[str, Sequence[Recording]]
) -> list[str]:
    changed = [name for each in (*result.differences, *result.pairs) for name in each.channels]
    doubted = [each.channel for each in result.findings if each.channel]
    every = [channel for runs in list(groups.values())[:1] for channel in runs[0].channels]
    return list(dict.fromkeys([*changed, *doubted, *every]))[:_CHANNELS_DRAWN] * (len(groups) > 1)


def render_groups(
    result: GroupComparison, groups: Mapping[str, Sequence[Recording]], command: str
) -> str:
    from samedyn import plot
    from samedyn.report.page import picture, rendered

    matrix = np.array(result.distances)
    return rendered(
        "groups.html",
        result=result,
        headline=HEADLINES[result.verdict],
        kind=result.verdict.value,
        pairs=pair_table(result),
        facts=group_facts(result),
        matrix=matrix.size and picture(6, partial(plot.heat_map, matrix, result.names)),
        map=matrix.size and picture(4, partial(plot.group_map, result)),
        channels=[
            (name, picture(3, partial(plot.group_ranges, groups, result, channel=name)))
            for name in leading_channels(result, groups)
        ],
        command=command,
    )
