"""What a method has to say of itself."""

from math import ceil

from samedyn.checks.mixing import AMPLE_EFFECTIVE_SIZE, LEAST_ROWS
from samedyn.mixing.mixing_time import rows_in_words
from samedyn.nulls.permutation import Design


def _runs(design: Design) -> str:
    n, m = design.first, design.second
    return f"{n} pairs" if design.paired else f"{n} run{'s' * (n > 1)} against {m}"


def too_few_runs(design: Design, alpha: float) -> str:
    floor = design.smallest_pvalue
    cause = f"give a p-value under {floor:.2g}" if floor > alpha else "show their noise"
    return f"{_runs(design)} cannot {cause}. Add runs, or use the rotation method."


def floor_of(design: Design) -> str:
    return f"With {_runs(design)}, the p-value cannot fall under {design.smallest_pvalue:.2g}."


def does_not_mix(group: str, tone: str) -> str:
    return f"{group} does not mix: {tone}. Use the rotation method."


def too_short_for_a_lag(group: str) -> str:
    return f"{group} is too short to show how fast it mixes; give the lag if you know it."


def not_seen_to_mix(group: str, reason: str) -> str:
    return f"{group} was not seen to mix. {reason}"


def faint_slow_component(lag: int) -> str:
    return (
        f"Rows {lag} apart look independent in pairs, but their average does not: a faint slow "
        "component remains. Use the rotation method."
    )


def too_few_kept(lag: int, step: float | None, kept: int) -> str:
    return (
        f"A lag of {rows_in_words(lag, step)} leaves only {kept} rows, and {LEAST_ROWS} are "
        f"needed. Record at least {ceil(AMPLE_EFFECTIVE_SIZE / kept)} times as long."
    )


def thinned(lag: int, step: float | None, *kept: int) -> str:
    return (
        f"Thinned at a lag of {rows_in_words(lag, step)}, which kept {kept[0]:,} and "
        f"{kept[1]:,} rows."
    )


def too_few_to_rank(runs: int, alpha: float) -> str:
    return (
        f"One run among {runs} others cannot rank under {1 / (runs + 1):.2g}, so nothing could be "
        f"different at alpha {alpha:g}. Add runs, or use method 'rotation'."
    )


def floor_of_a_rank(runs: int) -> str:
    return f"One run is ranked among {runs} others, so no p-value is under {1 / (runs + 1):.2g}."
