"""The wording of results, shared by the terminal, the page and failed assertions."""

from samedyn.comparison.result import Comparison, Verdict
from samedyn.phrases import channel_listing, duration, joined, listing, printable
from samedyn.recording import Recording
from samedyn.recording.views import row_number

HEADLINES = {
    Verdict.DIFFERENT: "Different",
    Verdict.NOT_DISTINGUISHED: "Not distinguished",
    Verdict.EQUIVALENT: "Equivalent",
    Verdict.INCONCLUSIVE: "Inconclusive",
}
_MOST_EFFECTS = 8
_METHODS = {
    "rotation": "rotation test on all rows",
    "thinning": "MMD test on thinned rows",
    "rank": "rank of one run among the others",
    "runs": "permutation of whole runs",
}


def facts(result: Comparison) -> list[tuple[str, str]]:
    """Labelled lines that follow the verdict and its reason."""
    lines = [("Question", _question(result))]
    shown = [name for name in result.channel_pvalues if name in result.effects][:_MOST_EFFECTS]
    lines += [
        ("Effect" * (not at), f"{result.effects[name].text}.") for at, name in enumerate(shown)
    ]
    if result.overlap is not None:
        lines.append(
            ("Overlap", f"{result.overlap:.0%} of B's rows lie at conditions that A has shown.")
        )
    if result.distance is not None and result.interval is not None and not result.effects:
        lines.append(("How much", _how_much(result, result.distance, *result.interval)))
    if result.halves and not result.effects:
        lines.append(("", _halves(result, *result.halves)))
    lines += [
        ("Where" if rank == 0 else "", f"{name}: {change} (p = {result.channel_pvalues[name]:.2g})")
        for rank, (name, change) in enumerate(result.changes.items())
    ]
    lines += [("Data", _side(result, 0)), ("", _side(result, 1))]
    if result.runs == (1, 1):
        lines.append(("", "This compares two recordings, not two populations."))
    method = f"{_METHODS[result.method]}, alpha {result.alpha:g}, seed {result.seed}"
    return [*lines, ("Method", method)]


def _question(result: Comparison) -> str:
    channels = result.embedding.channels
    subject = channel_listing(channels) if len(channels) <= 6 else f"{len(channels)} channels"
    subject += f" at equal {joined(result.conditions)}" * bool(result.conditions)
    if result.question == "dynamics":
        delays = listing(result.embedding.delays[1:], 12)
        return f"Dynamics: the values of {subject}, and how they move (delays of {delays} rows)."
    return f"Distribution: the values of {subject}, not the order they come in."


def _how_much(result: Comparison, distance: float, low: float, high: float) -> str:
    text = (
        f"Distance {distance:.2g} ({100 * (1 - result.alpha):g}% interval {low:.2g} to {high:.2g})"
    )
    if result.shift is None:
        text += ", more than moving one channel by 2.5 standard deviations"
    elif distance > 0:
        text += f", like moving one channel by {result.shift:.2g} standard deviations"
    if result.verdict == Verdict.DIFFERENT and low == 0:
        text += ". One overall length hardly shows a change in a few channels or frequencies"
    return text + "."


def _halves(result: Comparison, first: float, second: float) -> str:
    """A yardstick: what each side does by itself."""
    text = f"For scale, A's first half is {first:.2g} from its second half, and B's {second:.2g}."
    if result.verdict == Verdict.DIFFERENT and max(first, second) > (result.distance or 0):
        text += (
            " So a side wanders further than the two are apart; they differ in what wanders least."
        )
    return text


def _side(result: Comparison, side: int) -> str:
    text = f"{'AB'[side]}: {result.rows[side]:,} rows"
    if result.runs[side] > 1:
        text += f" in {result.runs[side]} runs"
    if result.method == "rotation":
        worth = float(f"{result.effective_samples[side]:.2g}")
        text += f", worth about {worth:,.0f} independent one{'s' * (worth >= 1.5)}"
        text += " in the slowest channel" * (len(result.channel_pvalues) > 1)
    return text


def summary(result: Comparison) -> str:
    lines = [f"{HEADLINES[result.verdict]}. {result.reason}", ""]
    lines += [f"{label:<10}{text}" for label, text in facts(result)]
    return "\n".join(map(printable, [*lines, *(f"{'Note':<10}{note}" for note in result.notes)]))


def _step(seconds: float) -> str:
    return f"{seconds:.6g} s ({duration(seconds) if seconds >= 120 else f'{1 / seconds:.6g} Hz'})"


def recording_facts(run: Recording) -> list[tuple[str, str]]:
    gaps = listing(row_number(run, row) for row in run.breaks)
    angles = listing((f"{name} (period {period:g})" for name, period in run.angles.items()), 200)
    return [
        ("Rows", f"{len(run):,}"),
        ("Channels", f"{len(run.channels)}: {listing(run.channels, 200)}"),
        *[("Angles", angles)] * bool(angles),
        ("Time", run.time_column or "no time column"),
        ("Step", _step(run.step) if run.step else "unknown"),
        ("Gaps", f"{len(run.breaks):,}, before row {gaps}" if gaps else "none"),
    ]
