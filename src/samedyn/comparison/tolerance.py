"""Ways to say how large a difference has to be before it matters."""

from dataclasses import dataclass
from typing import Any

from samedyn.arguments import positive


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
