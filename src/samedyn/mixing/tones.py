"""Finding periodic signals, which never forget their phase."""

from dataclasses import dataclass
from math import gcd

import numpy as np

from samedyn.arguments import Array
from samedyn.embedding.scale import winsorised

_NEIGHBOURS = 10
_LINE_OVER_NEIGHBOURS = 150  # Simulated: in power, against narrow resonances
SHARP_ENOUGH_FOR_A_PHASE = 40  # a wandering loudness raises the neighbours of a line
_MOST_LINES = 12
_LOWEST_BIN = 4  # anything slower is drift
_LONGEST_PERIOD = 256


@dataclass(frozen=True)
class Lines:
    """One channel's spectral lines that are too sharp for any mixing process, strongest first.

    `frequencies` and their `errors` are in cycles per row. `leads` says whether the first is
    the highest peak of the whole spectrum.
    """

    channel: int
    frequencies: Array
    errors: Array
    power: Array
    leads: bool

    def whole_period(self, rows: int) -> tuple[int, int] | None:
        """(rows, cycles) after which the signal repeats, if it slips by under a row in `rows`."""
        periods = np.arange(2, min(_LONGEST_PERIOD, rows // _LOWEST_BIN) + 1)[:, None]
        cycles = periods * self.frequencies
        is_in_step = np.abs(cycles - np.round(cycles)) < 1 / rows + periods * self.errors
        fits = is_in_step[:, 0] & (is_in_step @ self.power > 0.9 * self.power.sum())
        if not fits.any():
            return None
        period, count = int(periods[fits][0, 0]), round(cycles[fits][0, 0])
        return period, count if gcd(period, count) == 1 else 1


def find_lines(rows: Array, over_neighbours: float = _LINE_OVER_NEIGHBOURS) -> list[Lines]:
    """For each channel that has any."""
    if len(rows) < 8 * _NEIGHBOURS:
        return []
    values = winsorised(rows)
    values = (values - values.mean(axis=0)).T / (np.ptp(values, axis=0)[:, None] + 1e-150)
    amplitude = np.abs(np.fft.rfft(values * np.hanning(len(rows) + 1)[:-1]))
    padded = np.pad(amplitude, ((0, 0), (_NEIGHBOURS, _NEIGHBOURS)), mode="reflect")
    before, after = (np.roll(padded, step, 1)[:, _NEIGHBOURS:-_NEIGHBOURS] for step in (1, -1))
    peaks = amplitude * ((amplitude >= before) & (amplitude >= after))
    peaks[:, :_LOWEST_BIN] = 0
    bins = np.argsort(-peaks, axis=1)[:, :_MOST_LINES]
    channels = np.arange(len(bins))[:, None]
    around = padded[channels[:, :, None], bins[:, :, None] + np.arange(2 * _NEIGHBOURS + 1)]
    height, left, right = (each[channels, bins] for each in (peaks, before, after))
    sharpness = height / (np.median(around, axis=2) + 1e-6 * np.sqrt(len(rows)))
    is_line = (sharpness**2 > over_neighbours) & (height > 1e-2 * height[:, :1])
    # Exact for a pure tone under this window.
    frequencies = (bins + 2 * (right - left) / (left + 2 * height + right + 1e-150)) / len(rows)
    errors = (0.002 + 2 / (sharpness + 1)) / len(rows)
    leads = is_line[:, 0] & (height[:, 0] >= amplitude.max(axis=1))
    return [
        Lines(c, frequencies[c, own], errors[c, own], height[c, own] ** 2, bool(leads[c]))
        for c, own in enumerate(is_line)
        if own.any()
    ]
