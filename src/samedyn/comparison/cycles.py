"""The evidence in periodic channels, less whatever a starting phase could have put into it."""

from dataclasses import replace

import numpy as np

from samedyn.arguments import Array
from samedyn.comparison.case import Case
from samedyn.noise.contrast import Contrast
from samedyn.nulls.bins import rotate_bins
from samedyn.nulls.calibration import neg_log_p
from samedyn.nulls.rotation import Rotations
from samedyn.summary.products import Products
from samedyn.summary.reference import CHANNELS, PRODUCTS


def channels_beyond_phase(case: Case) -> Contrast:
    contrast, moments = case.contrast(CHANNELS), case.seen.reference.moments
    if not case.seen.mixing.coarse_cycles:
        return contrast
    allowance = np.zeros_like(contrast.effect)
    for channel, cycles in case.seen.mixing.coarse_cycles.items():
        allowance[channel] = np.max(
            [c.allowance(moments.of_channel(channel)) for c in cycles], axis=0
        )
    x, y = contrast.parts
    x = replace(x, mean=x.mean - np.clip(contrast.effect, -allowance, allowance))
    return replace(contrast, parts=[x, y])


def pair_neg_log_p(case: Case, products: Products, rotations: Rotations) -> Array:
    """Of the pair whose relation differs most."""
    cycles = case.seen.mixing.cycles
    allowance = [
        np.max(
            [
                first.allowance(products.of_pair(index), second)
                for first, second in zip(cycles[a], cycles[b], strict=True)
            ],
            axis=0,
        )
        for index, (a, b) in enumerate(products.pairs.tolist())
    ]
    bins = rotate_bins(case.contrast(PRODUCTS), np.array(allowance), rotations)
    return neg_log_p(bins.largest.max(axis=0))
