"""`samedyn simulate`."""

import sys
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import samedyn as sd
from samedyn.cli.reading import Force, Seed

_SYSTEMS = {
    "lorenz": "Lorenz",
    "linear": "Linear",
    "ar": "Autoregressive",
    "beta": "BetaMap",
    "logistic": "LogisticMap",
    "gauss": "GaussMap",
    "circle": "Circle",
}


def simulate(
    system: Annotated[str, Argument(help=f"One of: {', '.join(_SYSTEMS)}.")],
    *,
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="FILE", help="A .csv, .csv.gz or .npy file [default: print]."
        ),
    ] = None,
    rows: Annotated[int, Option(min=1, help="Rows per run.")] = 4000,
    runs: Annotated[int, Option(min=1, help="Several runs get a column called run.")] = 1,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="A parameter, such as sigma=6."),
    ] = None,
    noise: Annotated[float, Option(help="The deviation of the measurement noise.")] = 0.0,
    force: Force = False,
    seed: Seed = 0,
) -> None:
    """Write a recording of a simulated system."""
    import numpy as np
    import pandas as pd

    from samedyn.arguments import one_of
    from samedyn.io.writing import require_writable, whole_file

    one_of("The system", system, _SYSTEMS)
    if output:
        one_of(
            "The ending of the output's name",
            output.suffix.lower(),
            (".csv", ".txt", ".gz", ".npy"),
        )
        require_writable(output, [], force)
    model = _configured(getattr(sd.systems, _SYSTEMS[system]), settings or [])
    values = model.simulate(rows, runs=runs, noise=noise, rng=seed)
    table = pd.DataFrame(values.reshape(runs * rows, -1), columns=list("xyz"[: values.shape[2]]))
    if system == "lorenz":
        table.insert(0, "time", np.tile(np.arange(rows) * model.step, runs))
    if runs > 1:
        table.insert(0, "run", np.repeat(np.arange(1, runs + 1), rows))
    if output is None:
        return table.to_csv(sys.stdout, index=False, float_format="%.9g")
    with whole_file(output) as path:
        if output.suffix.lower() == ".npy":
            with path.open("wb") as stream:
                np.save(stream, values if runs > 1 else values[0])
        else:
            table.to_csv(path, index=False, float_format="%.9g")


def _configured(system: Any, settings: list[str]) -> Any:
    known = [field.name for field in fields(system) if isinstance(field.default, float)]
    parameters = {}
    for setting in settings:
        name, _, value = (part.strip() for part in setting.partition("="))
        if name not in known:
            raise sd.InputError(
                f"--set knows {', '.join(known) or 'nothing'} for this system, not {name!r}."
            )
        try:
            parameters[name] = float(value)
        except ValueError:
            raise sd.InputError(
                f"--set {name} takes a number, as in {name}=1.5; not {value!r}."
            ) from None
    return system(**parameters)
