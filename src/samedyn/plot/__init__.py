"""Results as pictures. Each takes Matplotlib axes `ax`, or makes them, and returns them."""

from samedyn.plot.alarms import scores
from samedyn.plot.collection import heat_map
from samedyn.plot.conditions import effect
from samedyn.plot.fits import fit
from samedyn.plot.groups import group_map, group_ranges
from samedyn.plot.recordings import channels, distance, distributions, spectra, traces
from samedyn.plot.regimes import changes
from samedyn.plot.toolbox import coco, mixing, null, witness

__all__ = [
    "changes",
    "channels",
    "coco",
    "distance",
    "distributions",
    "effect",
    "fit",
    "group_map",
    "group_ranges",
    "heat_map",
    "mixing",
    "null",
    "scores",
    "spectra",
    "traces",
    "witness",
]
