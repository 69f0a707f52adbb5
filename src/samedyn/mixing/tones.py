"""Finding periodic signals, which never forget their phase."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from samedyn.arguments import Array
from samedyn.embedding.scale import bounded, robust_scale

_NEIGHBOURS = 10
_LINE_OVER_NEIGHBOURS = 150


def strongest_tone(rows: Array) -> tuple[int, float] | None:
    """The channel and period of a spectral line too sharp for any mixing process, if any."""
    if len(rows) < 8 * _NEIGHBOURS:
        return None
    centre, scale = robust_scale(rows)
    z = bounded((rows - centre) / scale)
    power = np.abs(np.fft.rfft((z - z.mean(axis=0)) * np.hanning(len(z))[:, None], axis=0)) ** 2
    lowest = 4  # anything slower is drift
    peaks = lowest + power[lowest:].argmax(axis=0)
    padded = np.pad(power, ((_NEIGHBOURS, _NEIGHBOURS), (0, 0)), mode="reflect")
    channels = np.arange(rows.shape[1])
    around = sliding_window_view(padded, 2 * _NEIGHBOURS + 1, axis=0)[peaks, channels]
    sharpness = power[peaks, channels] / (np.median(around, axis=1) + 1e-12 * len(z))
    sharpness *= power[peaks, channels] >= power[:lowest].max(axis=0)
    best = int(sharpness.argmax())
    return (best, len(z) / peaks[best]) if sharpness[best] > _LINE_OVER_NEIGHBOURS else None
