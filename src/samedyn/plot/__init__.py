"""Results as pictures. Each function draws on the Matplotlib axes `ax`, or new ones, and returns them."""

from samedyn.plot.recordings import channels, distance, distributions, traces
from samedyn.plot.toolbox import coco, mixing, null, witness

__all__ = ["channels", "coco", "distance", "distributions", "mixing", "null", "traces", "witness"]
