"""`samedyn fit`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

import samedyn as sd
from samedyn.cli.reading import (
    Alpha,
    BurnIn,
    CheckVerdict,
    Delays,
    Force,
    Json,
    Reading,
    Report,
    Scheduler,
    Seed,
    parse_delays,
    text_option,
)
from samedyn.cli.simulate import SYSTEMS, parameters_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_POINTS_PRINTED = 15
_VALUES_IN_A_BATCH = 2**20


def fit(
    measured: Annotated[str, Argument(help="The measurement: a file, a folder or a pattern.")],
    simulator: Annotated[
        str,
        Argument(
            help=f"A table of simulated files and their parameters, or: {', '.join(SYSTEMS)}."
        ),
    ],
    *,
    grid: Annotated[
        list[str] | None,
        text_option("Values of a built-in system's parameter.", "NAME=9,10,11|NAME=9:11:0.5"),
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="Fix a parameter, or the sensors' noise."),
    ] = None,
    runs: Annotated[
        int | None, text_option("Simulations for each point [default: 199].", "N")
    ] = None,
    dynamics: Annotated[bool, Option(help="Also compare how the runs move.")] = True,
    delays: Delays = None,
    alpha: Alpha = 0.05,
    burn_in: BurnIn = 0,
    reading: Reading,
    plot: Annotated[
        Path | None, text_option("Draw the p-values, as .png, .svg or .pdf.", "FILE")
    ] = None,
    report: Report = None,
    force: Force = False,
    scheduler: Scheduler = None,
    seed: Seed = 0,
    json: Json = False,
    check: CheckVerdict = False,
) -> None:
    """Find the simulator parameters that fit a measurement."""
    from samedyn.cli import sides, terminal
    from samedyn.io.labelled import read_simulations
    from samedyn.io.sources import files_of
    from samedyn.io.writing import require_page_path, write_page
    from samedyn.report import fit as shown
    from samedyn.simulation import fitting

    is_built_in = simulator in SYSTEMS and not Path(simulator).is_file()
    if not is_built_in and (grid or settings or runs):
        raise sd.InputError(f"--grid, --set and --runs belong to the systems {', '.join(SYSTEMS)}.")
    listed = (
        [] if is_built_in else read_simulations(Path(simulator), reading.encoding, reading.decimal)
    )
    inputs = [*files_of(measured), Path(simulator), *(path for path, _ in listed)]
    if report:
        require_page_path(report, inputs, force)
    if plot:
        from samedyn.cli.pictures import require_picture_path, save_picture

        require_picture_path(plot, inputs, force)
    with terminal.working(scheduler):
        recorded = sd.read_runs(measured, **reading.options())
        if is_built_in:
            plan = _built_in(
                simulator, grid or [], settings or [], 199 if runs is None else runs, recorded
            )
        else:
            plan = _from_files(listed, reading.options(), len(recorded))
        chosen = fitting.Settings.checked(parse_delays(delays) or dynamics, alpha, burn_in, seed)
        result = fitting.fit(recorded, *plan, chosen)
        if plot:
            save_picture(plot, (10, 8), partial(_draw, result))
        if report:
            write_page(report, shown.render_fit(result, sides.command_line()))

    if json:
        terminal.print_json(result.to_dict())
    else:
        terminal.print_verdict(result.verdict, result.reason)
        terminal.print_table(shown.table(result, _MOST_POINTS_PRINTED))
        print()
        terminal.print_facts([("Method", shown.settings(result))], result.notes)
    if check:
        raise typer.Exit(terminal.EXIT_CODES.get(result.verdict, 0))


Plan = tuple[Any, list[dict[str, Any]], list[int]]


def _built_in(
    name: str, grid: list[str], settings: list[str], runs: int, recorded: list[Any]
) -> Plan:
    from samedyn.simulation.fit_simulator import points_of
    from samedyn.simulation.sources import BuiltIn, Shape

    system = getattr(sd.systems, SYSTEMS[name])
    if not grid:
        raise sd.InputError("Say what to fit, as in --grid sigma=8:12:0.5.")
    fixed = parameters_of(system, settings, "--set", float, "noise")
    sets = points_of(parameters_of(system, grid, "--grid", _values, "noise"), runs)
    if name == "lorenz" and recorded[0].step:
        fixed = {"step": recorded[0].step} | fixed
    rows = max(int(Shape.of(run).rows[-1]) + 1 for run in recorded)
    return (
        BuiltIn(system, fixed, rows, max(1, _VALUES_IN_A_BATCH // rows // len(recorded))),
        sets,
        [runs] * len(sets),
    )


def _values(text: str) -> list[float]:
    """A list, or a first value, a last and a step."""
    if ":" not in text:
        return [float(each) for each in text.split(",")]
    first, last, step = map(float, text.split(":"))
    if not step > 0 or not 0 <= (last - first) / step < 1e6:
        raise ValueError(text)
    return [
        float(f"{first + at * step:.12g}") for at in range(int((last - first) / step + 1e-9) + 1)
    ]


def _from_files(
    listed: list[tuple[Path, dict[str, Any]]], options: dict[str, Any], measured: int
) -> Plan:
    from samedyn.simulation.sources import Files

    paths: dict[tuple[Any, ...], list[Path]] = {}
    for path, parameters in listed:
        paths.setdefault(tuple(parameters.values()), []).append(path)
    if min(map(len, paths.values())) < measured:
        raise sd.InputError(f"{measured} runs were measured, so every value needs that many files.")
    read = partial(sd.read, **{k: v for k, v in options.items() if k != "run_column"})
    sets = [dict(zip(listed[0][1], values, strict=True)) for values in paths]
    return Files(paths, read), sets, [len(own) // measured for own in paths.values()]


def _draw(result: "sd.SimulatorFit", figure: "Figure") -> None:
    from samedyn.report.fit import grid_panels, leading_channels

    panels, halves = grid_panels(result), figure.add_gridspec(2, height_ratios=[3, 2])
    above, below = (figure.add_subfigure(halves[at]) for at in (0, 1))
    for panel, ax in zip(panels, above.subplots(1, len(panels), squeeze=False)[0], strict=True):
        panel(ax=ax)
    sides, name = (list(result.simulated), list(result.measured)), leading_channels(result)[0]
    below.suptitle("A: the best simulation. B: the measurement.")
    for draw, ax in zip((sd.plot.traces, sd.plot.distributions), below.subplots(1, 2), strict=True):
        draw(*sides, channel=name, ax=ax)
