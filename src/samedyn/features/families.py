"""Which families the questions look through. A new family is one file and one entry here."""

from collections.abc import Sequence

from samedyn.engine.blocks import Reducer
from samedyn.features.family import Family
from samedyn.features.kernels import Kernels
from samedyn.features.moments import Moments
from samedyn.features.neighbours import Neighbours
from samedyn.features.products import CycleProducts, LaggedProducts
from samedyn.features.relations import Relations
from samedyn.features.residuals import Residuals
from samedyn.features.spectra import PowerSpectra
from samedyn.features.summed import SummedMoments
from samedyn.features.survey import Survey
from samedyn.features.waveforms import Waveforms

Kinds = Sequence[type[Family]]

# In the order in which they describe a difference: each leaves out what is already told.
COMMON: Kinds = (
    PowerSpectra,
    Moments,
    Kernels,
    CycleProducts,
    Neighbours,
    Residuals,
    Relations,
    SummedMoments,
)
FOR_CHANGES: Kinds = (*COMMON, Waveforms)
FOR_FITS: Kinds = (*COMMON, LaggedProducts)
BESIDE_AN_OWN_KERNEL: Kinds = (Moments, Kernels)


def fit_families(kinds: Kinds, survey: Survey) -> list[Family]:
    return [family for kind in kinds if (family := kind.fit(survey))]


def reducers_of(families: Sequence[Family]) -> dict[str, Reducer]:
    return {name: each for family in families for name, each in family.reducers.items()}
