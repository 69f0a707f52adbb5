"""Everything that is fitted once, and then summarises any number of runs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from samedyn.arguments import Array
from samedyn.embedding import Embedding
from samedyn.embedding.features import Features, Nystrom
from samedyn.engine.blocks import Reducer
from samedyn.summary.moments import ChannelMoments
from samedyn.summary.products import Products
from samedyn.summary.spectra import Spectra

DISTANCE, JOINT, CHANNELS, PRODUCTS = "distance", "joint", "channels", "products"
RELATIONS = "relations"


@dataclass(frozen=True, eq=False)
class Reference:
    """`joint` masks the channels that the kernels test together; the distance has them all.

    `products` are of periodic channels, and `relations` of all pairs of the joint ones.
    """

    embedding: Embedding
    moments: ChannelMoments
    joint: Array = field(repr=False)
    spectra: tuple[Spectra, ...] = ()
    products: Products | None = None
    relations: Products | None = None

    @property
    def channels(self) -> Sequence[str]:
        return self.embedding.channels

    @property
    def has_dynamics(self) -> bool:
        return len(self.embedding.delays) > 1

    @cached_property
    def features(self) -> dict[str, Features]:
        """Of single rows, by name. The distance has sums of its own only where it needs them."""
        features: dict[str, Features] = {CHANNELS: self.moments}
        if self.joint.any():
            features[JOINT] = Nystrom(self.embedding, self.joint)
        if self.products:
            features[PRODUCTS] = self.products
        if self.relations:
            features[RELATIONS] = self.relations
        if not self.joint.all():
            features[DISTANCE] = Nystrom(
                replace(self.embedding, kernels=self.embedding.kernels[:1])
            )
        return features

    @property
    def reducers(self) -> dict[str, Reducer]:
        """All that the pass over the rows sums, by name."""
        return {**self.features, **{each.name: each for each in self.spectra}}

    @property
    def for_distance(self) -> str:
        """The name of the features whose first group is the kernel of the distance."""
        return JOINT if self.joint.all() else DISTANCE
