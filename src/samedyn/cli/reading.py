"""The options that say how to read files, which most commands share."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, fields
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from samedyn.errors import InputError

if TYPE_CHECKING:
    from samedyn.recording import Recording


def text_option(help: str, metavar: str) -> Any:
    return Option(help=help, metavar=metavar, show_default=False)


Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Dynamics = Annotated[bool, Option("--dynamics", help="Also compare how the systems move.")]
Delays = Annotated[str | None, text_option("Compare dynamics at these delays, in rows.", "1,4,16")]
Force = Annotated[bool, Option("--force", help="Replace output files that exist.")]
Scheduler = Annotated[str | None, text_option("Spread the work over this Dask cluster.", "ADDRESS")]
Alpha = Annotated[float, Option(help="The rate of false alarms to allow.")]
BurnIn = Annotated[int, Option(min=0, help="Rows to drop from the start of each run.")]
CentreEach = Annotated[
    bool, Option("--centre-each", "--center-each", help="Take out each recording's own mean.")
]
ScaleEach = Annotated[
    bool, Option("--scale-each", help="Divide each recording by its own deviation.")
]
Plot = Annotated[Path | None, text_option("Draw the result, as .png, .svg or .pdf.", "FILE")]
Report = Annotated[Path | None, text_option("Write a self-contained HTML page.", "FILE")]
CheckVerdict = Annotated[
    bool, Option("--check", help="Exit 1 for different and 3 for inconclusive.")
]
Seed = Annotated[int, Option(min=0, help="The seed of every random choice.")]


def parse_delays(text: str | None) -> list[int] | None:
    try:
        return None if text is None else [int(delay) for delay in text.split(",")]
    except ValueError:
        raise InputError(
            f"--delays takes whole numbers of rows, as in 1,4,16; not {text!r}."
        ) from None


@dataclass(frozen=True)
class Reading:
    columns: Annotated[
        list[str] | None,
        text_option("Channels to use: names, patterns or 1-based numbers.", "A,B*,3"),
    ] = None
    exclude: Annotated[
        list[str] | None, text_option("Columns to leave out, in the same form.", "A,B*,3")
    ] = None
    rows: Annotated[str | None, text_option("A Python slice of the data rows.", "START:STOP")] = (
        None
    )
    select: Annotated[str | None, text_option("The arrays, groups or sheets to read.", "A,B*")] = (
        None
    )
    axes: Annotated[
        str | None, text_option("The order of a three-dimensional array.", "time,runs,channels")
    ] = None
    run_column: Annotated[
        str | None, text_option("The column that tells the runs of a long table apart.", "NAME")
    ] = None
    tags: Annotated[
        str | None, text_option("The column of a long table that names each sensor.", "NAME")
    ] = None
    every: Annotated[
        str | None, text_option("Bring all rows to one clock with this step.", "1min")
    ] = None
    hold: Annotated[
        str | None, text_option("With --every, a longer silence is a gap.", "30min")
    ] = None
    where: Annotated[
        list[str] | None, text_option("Keep the rows that meet this condition.", "state=RUN")
    ] = None
    time_format: Annotated[
        str | None, text_option("The clock's form, in the codes of strptime.", "'%d/%m/%y %H'")
    ] = None
    time_column: Annotated[
        str | None, text_option("The clock, where its name does not say so.", "NAME")
    ] = None
    angles: Annotated[
        list[str] | None, text_option("Channels that wrap, with their periods.", "A=360,B=2pi")
    ] = None
    rate: Annotated[float | None, text_option("Rows per second.", "HZ")] = None
    transpose: Annotated[
        bool | None,
        Option(
            "--transpose/--no-transpose",
            help="Whether time runs along the rows.",
            show_default=False,
        ),
    ] = None
    missing: Annotated[
        str, Option(help="At a missing value, stop or split the recording.", metavar="error|split")
    ] = "error"
    missing_value: Annotated[
        list[float] | None, text_option("A number that stands for a missing value.", "NUMBER")
    ] = None
    delimiter: Annotated[str | None, text_option("One character, 'tab' or 'space'.", "CHAR")] = None
    decimal: Annotated[str | None, text_option("The decimal mark.", ".|,")] = None
    encoding: Annotated[str | None, text_option("That of a text file.", "cp1251")] = None
    header: Annotated[
        bool | None,
        Option(
            "--header/--no-header",
            help="Whether a first row of numbers names the columns.",
            show_default=False,
        ),
    ] = None

    def options(self, **overrides: Any) -> dict[str, Any]:
        """For `read_runs`, with those of `overrides` that are given."""
        joined = {
            name: ",".join(getattr(self, name) or []) or None
            for name in ("columns", "exclude", "angles")
        }
        return (
            asdict(self)
            | joined
            | {name: value for name, value in overrides.items() if value is not None}
        )


@dataclass(frozen=True)
class Matching:
    common: Annotated[bool, Option("--common", help="Keep the channels that all files have.")] = (
        False
    )
    resample: Annotated[bool, Option("--resample", help="Bring all rates to the slowest.")] = False

    def apply(self, runs: "Sequence[Recording]", *, dynamics: bool) -> "list[Recording]":
        """Runs that can be set side by side. What that took is in their notes."""
        from samedyn.recording.matching import reconciled

        return reconciled(runs, common=self.common, resample=self.resample, dynamics=dynamics)


@dataclass(frozen=True)
class Conditions:
    given: Annotated[
        list[str] | None, text_option("Columns that are conditions, such as the weather.", "A,B*,3")
    ] = None
    cycle: Annotated[
        list[str] | None, text_option("A condition from the clock.", "day|week|year|ROWS")
    ] = None

    def reading(self, options: dict[str, Any]) -> dict[str, Any]:
        """So that the conditions are read too, even those of text."""
        if not self.given:
            return options
        return options | {"columns": ",".join([options["columns"] or "*", *self.given])}

    def options(self, source: str, reading: dict[str, Any]) -> dict[str, Any]:
        """Numbers count the file's columns, as in --columns, so they become names."""
        given: str | list[str] | None = ",".join(self.given or []) or None
        if any(each.strip().isdecimal() for each in ",".join(self.given or []).split(",")):
            from samedyn.io.read import read_runs

            only: dict[str, Any] = {"columns": given}
            given = list(read_runs(source, **reading | only)[0].channels)
        cycles = [each.strip() for own in self.cycle or [] for each in own.split(",")]
        rows = [float(each) if each.replace(".", "", 1).isdecimal() else each for each in cycles]
        return {"given": given, "cycle": rows or None}


_BUNDLES = (Reading, Matching, Conditions)


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Shows a parameter that is one of `_BUNDLES` to Typer as that class's fields."""
    own = signature(command).parameters
    bundles = {name: p.annotation for name, p in own.items() if p.annotation in _BUNDLES}
    parameters = [
        shown
        for name, parameter in own.items()
        for shown in (_as_parameters(bundles[name]) if name in bundles else [parameter])
    ]

    @wraps(command)
    def wrapper(**values: Any) -> None:
        from samedyn.io.streams import streams_kept
        from samedyn.io.writing import outputs_guarded

        for name, bundle in bundles.items():
            values[name] = bundle(
                **{field.name: values.pop(field.name) for field in fields(bundle)}
            )
        with streams_kept(), outputs_guarded():
            command(**values)

    wrapper.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper


def _as_parameters(bundle: Any) -> list[Parameter]:
    return [
        Parameter(field.name, Parameter.KEYWORD_ONLY, default=field.default, annotation=field.type)
        for field in fields(bundle)
    ]
