"""`samedyn groups`."""

from typing import Annotated

import typer
from typer import Argument, Option

from samedyn.cli.compare import Like, Tolerance, tolerance_of
from samedyn.cli.reading import (
    Alpha,
    BurnIn,
    CentreEach,
    CheckVerdict,
    Conditions,
    Delays,
    Dynamics,
    Force,
    Json,
    Matching,
    Plot,
    Reading,
    Report,
    ScaleEach,
    Scheduler,
    Seed,
    parse_delays,
    text_option,
)
from samedyn.phrases import counted

_MOST_PRINTED = 15


def groups(
    sources: Annotated[
        list[str],
        Argument(help="A file, folder or quoted pattern for each group, or one that holds all."),
    ],
    *,
    dynamics: Dynamics = False,
    delays: Delays = None,
    conditions: Conditions,
    scatter: Annotated[
        bool, Option("--scatter", help="The groups differ by nature; only an outlier is odd.")
    ] = False,
    tolerance: Tolerance = None,
    like: Like = None,
    paired: Annotated[
        bool, Option("--paired", help="The same subjects are in every group.")
    ] = False,
    alpha: Alpha = 0.05,
    burn_in: BurnIn = 0,
    centre_each: CentreEach = False,
    scale_each: ScaleEach = False,
    matching: Matching,
    reading: Reading,
    split_by: Annotated[
        str | None, text_option("The label column that splits a table into groups.", "NAME")
    ] = None,
    plot: Plot = None,
    report: Report = None,
    force: Force = False,
    scheduler: Scheduler = None,
    seed: Seed = 0,
    json: Json = False,
    check: CheckVerdict = False,
) -> None:
    """Test whether groups agree, rank them, and name the odd one.

    A single source is split: into its sub-folders, or else into its files, chains or runs.
    """
    from samedyn.cli import sides, terminal
    from samedyn.cli.members import as_groups
    from samedyn.comparison.options import Options
    from samedyn.groups.compare_groups import analyse_groups
    from samedyn.io.sources import files_of
    from samedyn.io.writing import require_page_path, write_page
    from samedyn.report.groups import group_facts, pair_table, render_groups, standing_table

    sources = sides.sub_folders(sources)
    inputs = files_of([*sources, *(like or [])]) if report or plot else []
    if report:
        require_page_path(report, inputs, force)
    if plot:
        from samedyn.cli import pictures

        pictures.require_picture_path(plot, inputs, force)
    with terminal.working(scheduler):
        named = as_groups(sources, split_by, to_read := conditions.reading(reading.options()))
        if paired:
            first = next(filter(None, named.values()), [])
            named = {name: sides.pair_runs(first, runs)[1] for name, runs in named.items()}
        options = Options(
            dynamics=parse_delays(delays) or dynamics,
            tolerance=tolerance_of(tolerance, like, to_read),
            paired=paired,
            alpha=alpha,
            burn_in=burn_in,
            centre_each=centre_each,
            scale_each=scale_each,
            common=matching.common,
            resample=matching.resample,
            rng=seed,
            **conditions.options(sources[0], to_read),
        )
        result, prepared = analyse_groups(named, options, scatter)
        if plot:
            pictures.save_groups(plot, result, prepared)
        if report:
            write_page(report, render_groups(result, prepared, sides.command_line()))

    if json:
        terminal.print_json(result.to_dict())
    else:
        terminal.print_verdict(result.verdict, result.reason)
        for kind, table in (("group", standing_table(result)), ("pair", pair_table(result))):
            if len(table) > 1 and len(result.names) > 2:
                terminal.print_table(table[: 1 + _MOST_PRINTED])
                if (more := len(table) - 1 - _MOST_PRINTED) > 0:
                    print(f"and {counted(more, f'more {kind}')}; see --json or --report")
                print()
        terminal.print_facts(group_facts(result), result.notes)
    if check:
        raise typer.Exit(terminal.EXIT_CODES.get(result.verdict, 0))
