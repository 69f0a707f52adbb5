"""`samedyn inspect`."""

from typing import Annotated

from typer import Argument

import samedyn as sd
from samedyn.cli.reading import Json, Matching, Reading


def inspect(
    sources: Annotated[list[str], Argument(help="Files, folders or patterns.")],
    *,
    matching: Matching,
    reading: Reading,
    json: Json = False,
) -> None:
    """Show what is read from a file, what is left out, and why."""
    from samedyn.cli import terminal
    from samedyn.recording.views import row_number
    from samedyn.report.words import recording_facts

    with terminal.working():
        runs = sd.read_runs(sources, **reading.options())
        if matching.common or matching.resample:
            runs = matching.apply(runs, dynamics=False)
    if json:
        described = [
            {
                "name": run.name,
                "rows": len(run),
                "channels": run.channels,
                "angles": run.angles,
                "categories": run.categories,
                "time_column": run.time_column,
                "step": run.step,
                "gaps": [row_number(run, row) for row in run.breaks],
                "notes": run.notes,
            }
            for run in runs
        ]
        return terminal.print_json({"schema": 1, "runs": described})
    for index, run in enumerate(runs):
        print(end="\n" if index else "")
        terminal.print_headline(run.name)
        terminal.print_facts(recording_facts(run), run.notes)
