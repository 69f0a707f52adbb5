"""Which of these is unlike the rest?"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from samedyn.arguments import Seed, integer_seed, whole_number
from samedyn.checks.finding import Consequence, Finding
from samedyn.checks.mixing import LEAST_ROWS
from samedyn.comparison.compare import analyse
from samedyn.comparison.conclusion import differences, suggested_burn_in
from samedyn.comparison.options import Options
from samedyn.comparison.result import Verdict
from samedyn.comparison.verdict import decide
from samedyn.embedding.delays import checked_dynamics
from samedyn.engine.workers import single_threaded_blas
from samedyn.errors import InputError
from samedyn.features import caveats
from samedyn.features.conditioning import Conditioned, at_equal_conditions
from samedyn.features.observation import FeatureConfiguration
from samedyn.features.preparation import without_idle_channels
from samedyn.features.responses import with_responses
from samedyn.groups.doubts import Doubts, find_doubts
from samedyn.groups.panel import Panel, Trial
from samedyn.groups.result import Difference, GroupComparison
from samedyn.groups.sorting import MOST_PAIRS, Sorting, differing_pairs, sort
from samedyn.nulls.calibration import draw_count
from samedyn.phrases import question_of
from samedyn.progress import showing_progress
from samedyn.recording import Recording
from samedyn.recording.runs import as_runs
from samedyn.regression.conditions import Cycles, Given
from samedyn.wording import groups as words
from samedyn.wording.conditions import at_equal

MOST_GROUPS = 500
_SHORTER, _LONG_ENOUGH = 20, 200  # so short a group would set the delays and spectra of all
_MOST_DESCRIBED = 12

Groups = dict[str, Sequence[Recording]]


def compare_groups(
    groups: Any,
    *,
    dynamics: bool | Sequence[int] = False,
    given: Given = None,
    cycle: Cycles = None,
    paired: bool = False,
    alpha: float = 0.05,
    burn_in: int = 0,
    centre_each: bool = False,
    scale_each: bool = False,
    common: bool = False,
    resample: bool = False,
    rng: Seed = None,
) -> GroupComparison:
    """Test whether all `groups` come from one system, and say which do not.

    `groups` is a mapping from names to sides as `compare` takes them, or a list of sides, which
    are named "0", "1" and so on. An array of shape (runs, time, channels), or an xarray object with
    chains, has one run in each group. With `paired`, run i of every group is the same subject. The
    other options are those of `compare`, and two groups give its verdict.
    """
    options = {name: value for name, value in locals().items() if name != "groups"}
    return analyse_groups(groups, Options(**options))[0]


def analyse_groups(groups: Any, options: Options) -> tuple[GroupComparison, Groups]:
    """`compare_groups`, keeping the prepared groups for pictures."""
    options = replace(options, rng=(seed := integer_seed(options.rng)))
    given = _named(groups, options.given)
    short = _too_short(given, whole_number("burn_in", options.burn_in, 0)) if len(given) > 2 else {}
    kept = {name: runs for name, runs in given.items() if name not in short}
    blank = GroupComparison(
        verdict=Verdict.INCONCLUSIVE,
        reason=words.too_few(),
        pvalue=1.0,
        names=tuple(kept),
        rows=tuple(sum(len(run) - options.burn_in for run in runs) for runs in kept.values()),
        runs=tuple(map(len, kept.values())),
        too_short=tuple(short),
        notes=tuple(words.left_out(short)),
        question=question_of(checked_dynamics(options.dynamics)[0]),
        paired=bool(options.paired),
        alpha=float(options.alpha),
        seed=seed,
    )
    if len(kept) < 2:
        return blank, kept
    if len(kept) == 2:
        return _of_two(blank, kept, options)
    sides, notes = options.preparation(options.dynamics is not False).apply(kept)
    with single_threaded_blas(), showing_progress():
        conditioned = at_equal_conditions(sides, options.given, options.cycle)
    if conditioned and conditioned.apart:
        return _without(blank, kept, conditioned, options)
    sides, idle = without_idle_channels(conditioned.sides if conditioned else sides)
    kept, fewest = dict(zip(kept, sides, strict=True)), min(map(len, sides))
    whole_runs = all(options.method_for(fewest, len(side)) == "runs" for side in sides)
    with single_threaded_blas(), showing_progress():
        rng = np.random.default_rng(seed)
        named: Groups = dict(zip(map(words.group, kept), sides, strict=True))
        seen = FeatureConfiguration(options.dynamics).observe(named, whole_runs, rng)
        panel = Panel(with_responses(seen, conditioned), options, rng, whole_runs)
        result = _concluded(replace(blank, notes=(*blank.notes, *notes, *idle)), panel)
    return _at_equal_conditions(result, conditioned) if conditioned else result, kept


def _without(
    blank: GroupComparison, groups: Groups, conditioned: Conditioned, options: Options
) -> tuple[GroupComparison, Groups]:
    """Those that have not met the others' conditions, of which nothing can be said."""
    doubts = [
        Finding(
            kind="no overlap",
            consequence=Consequence.DOUBT,
            group=blank.names[at],
            text=caveats.apart(conditioned, at, words.group(blank.names[at]), "the rest"),
        )
        for at in conditioned.apart
    ]
    rest = {
        name: runs for at, (name, runs) in enumerate(groups.items()) if at not in conditioned.apart
    }
    result, kept = (
        analyse_groups(rest, options) if len(rest) > 1 else (replace(blank, reason=""), {})
    )
    texts = [each.text for each in doubts]
    is_proved = result.verdict == Verdict.DIFFERENT
    return replace(
        result,
        verdict=result.verdict if is_proved else Verdict.INCONCLUSIVE,
        reason=result.reason if is_proved else f"{texts[0]} {result.reason}".strip(),
        findings=(*doubts, *result.findings),
        too_short=blank.too_short,
        notes=(*blank.notes, *texts[not is_proved : _MOST_DESCRIBED], *result.notes),
    ), kept


def _at_equal_conditions(result: GroupComparison, conditioned: Conditioned) -> GroupComparison:
    names = tuple(each.name for each in conditioned.conditions)
    overlaps = [each.overlap for each in conditioned.groups]
    least = int(np.argmin(overlaps))
    found = [*caveats.outside(conditioned, least, words.group(result.names[least]), "the rest")]
    found += caveats.on_the_fit(conditioned)
    return replace(
        result,
        reason=f"{at_equal(names)}: {result.reason}",
        conditions=names,
        overlaps=tuple(overlaps),
        findings=(*result.findings, *found),
        notes=(*result.notes, *(each.text for each in found)),
    )


def _named(groups: Any, wanted: Given) -> Groups:
    if isinstance(groups, Mapping) and not hasattr(groups, "coords"):
        named = {str(name): as_runs(side, str(name), wanted) for name, side in groups.items()}
        if len(named) < len(groups):
            raise InputError("Two groups have the same name.")
    elif isinstance(groups, list | tuple) and not any(map(np.isscalar, groups[:1])):
        sides = enumerate(groups[: MOST_GROUPS + 1])
        named = {str(at): as_runs(side, f"groups[{at}]", wanted) for at, side in sides}
    else:
        named = {str(at): [run] for at, run in enumerate(as_runs(groups, "groups"))}
    if not 2 <= len(named) <= MOST_GROUPS:
        raise InputError(
            f"It takes from 2 to {MOST_GROUPS} groups, as a mapping or a list of sides; there "
            f"{'is one' if len(named) == 1 else 'are more' if named else 'are none'}."
        )
    return dict(named)


def _too_short(groups: Groups, burn_in: int) -> dict[str, int]:
    rows = {name: sum(max(0, len(run) - burn_in) for run in runs) for name, runs in groups.items()}
    least = np.clip(np.median(list(rows.values())) / _SHORTER, LEAST_ROWS, _LONG_ENOUGH)
    return {name: count for name, count in rows.items() if count < least}


def _of_two(
    blank: GroupComparison, groups: Groups, options: Options
) -> tuple[GroupComparison, Groups]:
    (first, x), (second, y) = groups.items()
    result, case = analyse(x, y, options)
    channels = tuple(name for name, p in result.channel_pvalues.items() if p <= result.alpha)
    text = words.of_two(first, second, result.findings[0].text if result.findings else "")
    pair = Difference(
        first=first,
        second=second,
        pvalue=result.pvalue,
        channels=channels,
        text=text,
        findings=result.findings,
    )
    distance = result.distance or 0.0
    return replace(
        blank,
        verdict=result.verdict,
        reason=words.of_two(first, second, result.reason),
        pvalue=result.pvalue,
        pairs=(pair,) * (result.verdict == Verdict.DIFFERENT),
        distances=((0.0, distance), (distance, 0.0)) * (result.distance is not None),
        findings=result.findings,
        conditions=result.conditions,
        overlaps=tuple(own.overlap for own in case.conditioned.groups) if case.conditioned else (),
        notes=(*blank.notes, *result.notes),
        suggested_burn_in=result.suggested_burn_in,
    ), dict(zip(groups, case.sides, strict=True))


def _concluded(blank: GroupComparison, panel: Panel) -> GroupComparison:
    doubts, names = find_doubts(panel), blank.names
    sorting, findings = sort(panel, doubts.unsteady), doubts.findings
    is_rejected, pvalue = sorting.pvalue <= blank.alpha, _floored(sorting.pvalue, blank.alpha)
    if is_rejected:  # the differences say it
        findings = [each for each in findings if each.rows or each.before is None]
    camps = [[names[at] for at in camp] for camp in sorting.camps] * (
        is_rejected and not sorting.odd
    )
    apart = _apart(panel, sorting, names, doubts)
    pairs = sorted(differing_pairs(panel, sorting.camps), key=lambda each: each[0])
    across = (len(names) ** 2 - sum(len(camp) ** 2 for camp in sorting.camps)) // 2
    burn_in = suggested_burn_in(panel.seen.summaries, findings, panel.options.burn_in)
    verdict = decide(is_rejected, findings)
    told = [finding for each in apart for finding in each.findings[:1]]
    untold = [each for each in findings if each not in told]
    account = words.Account(verdict, pvalue, blank.question, len(names), untold, burn_in)
    odd = tuple(names[at] for at in sorting.odd)
    return replace(
        blank,
        verdict=verdict,
        reason=account.reason(odd, camps, [each.text for each in apart]),
        pvalue=pvalue,
        odd=odd,
        camps=tuple(map(tuple, camps)),
        differences=tuple(apart),
        pairs=tuple(_described(trial, own, names, True) for own, trial in pairs),
        distances=tuple(map(tuple, panel.distances().tolist())),
        findings=tuple(findings),
        notes=(*blank.notes, *account.notes, *words.untested_pairs(across, MOST_PAIRS)),
        suggested_burn_in=burn_in,
    )


def _floored(pvalue: float, alpha: float) -> float:
    """As in `compare`: beyond the draws, an extrapolated p-value says no more."""
    return max(pvalue, 1 / (draw_count(alpha) + 1))


def _apart(
    panel: Panel, sorting: Sorting, names: Sequence[str], doubts: Doubts
) -> list[Difference]:
    """Each odd group against the majority, or the second camp against the first."""
    main = [at for at in sorting.camps[0] if at not in doubts.unsteady] or sorting.camps[0]
    sides = [[at] for at in sorting.odd[:_MOST_DESCRIBED]]
    found = []
    for side in sides or sorting.camps[1:] * (len(sorting.camps) == 2):
        trial = panel.test(main, side, panel.options.alpha / len(names))
        pvalue = min(trial.evidence.pvalue, doubts.unsteady.get(side[0], 1)) * len(names)
        own = _described(trial, min(pvalue, 1), names, False)
        # Where a group left the others at some time, that says more than its average does.
        events = [f for f in doubts.findings if f.rows and f.group == trial.case.pair[1].name]
        if events := [f for f in events if f.consequence == Consequence.DOUBT and f.channel]:
            channels = tuple(dict.fromkeys([*(str(f.channel) for f in events), *own.channels]))
            findings = (*events, *own.findings)
            own = replace(own, channels=channels, text=words.event(events[0]), findings=findings)
        found.append(own)
    return found


def _described(trial: Trial, pvalue: float, names: Sequence[str], is_a_pair: bool) -> Difference:
    """What differs is named at alpha, since that something does has been shown."""
    case = trial.case
    found = differences(case, trial.evidence.channels, trial.families)
    found = [each for each in found if each.consequence == Consequence.EVIDENCE]
    channels = [name for each in found for name in (each.channel, each.partner) if name]
    return Difference(
        first=names[trial.first[0]] if is_a_pair else None,
        second=", ".join(names[at] for at in trial.second),
        pvalue=_floored(pvalue, case.options.alpha),
        channels=tuple(dict.fromkeys(channels)),
        text=words.difference(found),
        findings=tuple(found),
    )
