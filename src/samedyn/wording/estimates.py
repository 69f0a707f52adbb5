"""A fit within bounds in words."""

from collections.abc import Mapping, Sequence

from samedyn.checks.finding import Finding
from samedyn.phrases import counted, listing
from samedyn.wording.simulation import Parameters, how_it_fails, row_by_row, setting, width_of

_ALL = 20
_SURPRISING = 0.01  # the chance of so low a coverage in any parameter, were all as promised


def best(
    values: Parameters, intervals: Mapping[str, tuple[float, float]], fails: bool, pvalue: float
) -> str:
    own = setting(values, {name: width_of(ends) for name, ends in intervals.items()})
    if fails:
        return f"The best fit found within the bounds is ruled out (p = {pvalue:.2g}): {own}."
    return f"The best fit is {own}."


def ranked(verdict: str, pvalue: float, runs: int, findings: Sequence[Finding]) -> str:
    if verdict == "different":
        return how_it_fails(findings[:1])  # the others may come of the fit's making up for it
    return f"The measurement does not stand out among {runs:,} runs there (p = {pvalue:.2g})."


def too_coarse(pvalue: float) -> str:
    return (
        f"That point is ruled out (p = {pvalue:.2g}), but others within the intervals may fit. "
        "Raise the budget, or narrow the bounds to the intervals."
    )


def without_noise(residual: float) -> str:
    return (
        f"{row_by_row(residual)} The intervals allow for white noise at most, so they may mislead. "
        "For a test, draw the sensors' noise from the rng or seed that the simulator is given."
    )


def no_run_at_the_best(why: str) -> str:
    return f"No run there could be used: {why[:200].removesuffix('.')}."


def not_determined(
    undetermined: Sequence[str], together: Sequence[Sequence[str]], split: Sequence[str]
) -> list[str]:
    alone = [f"It does not determine {listing(undetermined, _ALL)}."] * bool(undetermined)
    alone += [f"Separate ranges of {listing(split, _ALL)} fit; see the plot."] * bool(split)
    return alone + [
        f"It determines {listing(group[:-1], _ALL)} and {group[-1]} only together."
        for group in together
    ]


def at_the_edge(names: Sequence[str]) -> list[str]:
    text = f"The fit lies at a bound of {listing(names, _ALL)}; widen the bounds there if you can."
    return [text] * bool(names)


def of_intervals(
    coverage: Mapping[str, float], held_out: int, alpha: float, fails: bool
) -> list[str]:
    from scipy.special import bdtr

    if fails:
        return ["The intervals assume that the simulator is right. It is not, so they may mislead."]
    low, high = (f"{way(coverage.values()):.0%}" for way in (min, max))
    short = [
        name
        for name, share in coverage.items()
        if bdtr(round(share * held_out), held_out, 1 - alpha) < _SURPRISING / len(coverage)
    ]
    return [
        f"The intervals are approximate. Meant to hold the truth in {100 - 100 * alpha:g}%, they "
        f"held it in {low}{f' to {high}' * (low != high)} of {held_out} held-out runs.",
        *[f"Those of {listing(short, _ALL)} are too narrow; more runs may mend that."]
        * bool(short),
    ]


def failed(reasons: Sequence[str]) -> list[str]:
    return [
        f"{counted(len(reasons), 'run')} failed, which counts against those parameters; "
        f"the first: {why[:200].removesuffix('.')}."
        for why in reasons[:1]
    ]


def ranked_among_neighbours(least: int) -> str:
    return (
        "The p-value is approximate, and misses much: it ranks the measurement among the nearest "
        f"runs of the table. For an exact one, list {least} or more runs at the best point alone."
    )


def too_small(parameters: int, needed: int) -> str:
    return (
        f"To fit {counted(parameters, 'parameter')} here, the budget must be at least {needed:,} "
        "runs."
    )


def too_few_rows(parameters: int, rows: int, needed: int) -> str:
    return (
        f"The table has {counted(rows, 'run')} within the bounds. With one run a row, a fit of "
        f"{counted(parameters, 'parameter')} needs {needed:,} or more."
    )


def too_few_came_out(usable: int, count: int, why: str) -> str:
    return (
        f"Only {usable:,} of {count:,} runs could be used, too few to go on; narrow the bounds. "
        f"One of the others: {why[:200].removesuffix('.')}."
    )


def hint_of_whole(why: str) -> str:
    hint = " If a parameter must be a whole number, add 'whole' to its bounds."
    return hint * any(word in why for word in ("integer", "int(", "int value"))
