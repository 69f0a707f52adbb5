"""The commands, and how the program ends."""

import os
import sys
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

import samedyn
from samedyn.cli import classify, compare, distances, inspect, mixing, simulate
from samedyn.cli.reading import with_reading_options
from samedyn.errors import InputError


def _quiet_on_a_closed_pipe(command: Callable[..., None]) -> Callable[..., None]:
    """Typer would exit 1, which means `different` here."""

    @wraps(command)
    def wrapper(**values: Any) -> None:
        try:
            command(**values)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise typer.Exit(141) from None

    return wrapper


app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    compare.compare,
    mixing.mixing,
    distances.distances,
    classify.classify,
    inspect.inspect,
):
    app.command()(_quiet_on_a_closed_pipe(with_reading_options(command)))
app.command()(_quiet_on_a_closed_pipe(simulate.simulate))


def _version(wanted: bool) -> None:
    if wanted:
        print(f"samedyn {samedyn.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Do these recordings come from the same dynamical system?

    Exits 0 when the analysis ran and 2 on bad input.
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _complain("Warning", message)
            app(prog_name="samedyn")
    except (InputError, MemoryError) as error:
        _complain(
            "Error",
            error if isinstance(error, InputError) else "This machine's memory is too small.",
        )
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)


def _complain(kind: str, message: object) -> None:
    from samedyn.phrases import printable

    print(f"{kind}: {printable(str(message))}", file=sys.stderr)
