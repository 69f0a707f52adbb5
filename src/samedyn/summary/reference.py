"""Everything that is fitted once, and then summarises any number of runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

from samedyn.arguments import Array
from samedyn.embedding import Embedding
from samedyn.embedding.features import Features
from samedyn.engine.blocks import Reducer
from samedyn.summary.moments import ChannelMoments
from samedyn.summary.spectra import Spectra

DISTANCE, JOINT, CHANNELS = "distance", "joint", "channels"


@dataclass(frozen=True, eq=False)
class Reference:
    """`reducers` are all that the pass over the rows sums, by name.

    `joint` masks the channels that are tested together; the distance has them all.
    """

    embedding: Embedding
    joint: Array = field(repr=False)
    reducers: Mapping[str, Reducer] = field(repr=False)

    @property
    def channels(self) -> Sequence[str]:
        return self.embedding.channels

    @property
    def has_dynamics(self) -> bool:
        return len(self.embedding.delays) > 1

    @cached_property
    def features(self) -> dict[str, Features]:
        """Those of single rows."""
        return {name: each for name, each in self.reducers.items() if isinstance(each, Features)}

    @property
    def moments(self) -> ChannelMoments:
        return cast(ChannelMoments, self.reducers[CHANNELS])

    @cached_property
    def spectra(self) -> tuple[Spectra, ...]:
        return tuple(each for each in self.reducers.values() if isinstance(each, Spectra))

    @property
    def for_distance(self) -> str:
        """The name of the features whose first group is the kernel of the distance."""
        return JOINT if self.joint.all() else DISTANCE
