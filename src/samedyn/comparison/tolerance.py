"""Ways to say how large a difference has to be before it matters."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from samedyn.arguments import positive
from samedyn.errors import InputError


@dataclass(frozen=True)
class Shift:
    """A tolerance: as much as moving one channel of side A by `deviations`.

    It holds for the distance, and for the change of level and spread in each channel.
    """

    deviations: float

    def __post_init__(self) -> None:
        positive("deviations", self.deviations)


@dataclass(frozen=True, eq=False)
class Like:
    """A tolerance: as far as normal `recordings`, and side A, may be from each other.

    It holds for the distance and for each channel. Give repeat recordings, or one long one, which
    is cut into pieces as long as those compared.
    """

    recordings: Any


@dataclass(frozen=True)
class Margin:
    """A tolerance in the channels' own unit or, with `percent`, in percent of side A's mean.

    `size` is one number for all channels, or a mapping that has one for each. It holds for the
    change of level, of standard deviation and, at equal conditions, of the swing that follows them.
    A channel that swings about zero takes its percent of its standard deviation.
    """

    size: float | Mapping[str, float]
    percent: bool = False

    def __post_init__(self) -> None:
        for each in self.size.values() if isinstance(self.size, Mapping) else [self.size]:
            positive("A margin", each)


Tolerance = float | str | Mapping[str, float] | Shift | Like | Margin | None


def as_tolerance(tolerance: Tolerance) -> Any:
    """Text is read as `--tolerance` is: "0.1", "0.3sd", "5%", "load=3,flow=0.2" or "load=5%"."""
    if isinstance(tolerance, Mapping):
        return Margin(dict(tolerance))
    if not isinstance(tolerance, str):
        return tolerance
    pairs = [each.strip().rpartition("=") for each in tolerance.split(",")]
    [percent, *mixed] = {size.endswith("%") for _, _, size in pairs}
    try:
        if all(name for name, _, _ in pairs) and not mixed:
            return Margin({name: float(size.removesuffix("%")) for name, _, size in pairs}, percent)
        number = float(tolerance.strip().lower().removesuffix("sd").removesuffix("%"))
    except ValueError as error:
        if isinstance(error, InputError):
            raise
        raise InputError(
            "--tolerance takes a distance such as 0.1, a shift such as 0.3sd, a share such as 5%, "
            f"or sizes of one kind such as load=3,flow=0.2; not {tolerance!r}."
        ) from None
    if percent:
        return Margin(number, percent=True)
    return Shift(number) if tolerance.strip().lower().endswith("sd") else number
