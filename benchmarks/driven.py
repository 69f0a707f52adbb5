"""Driven systems, each under two sets of conditions. A run has its output first.

Each takes (rng, rows, side, change), where `change` is 0 for the same system.
"""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import samedyn as sd
from benchmarks.processes import ar


def _noise(rng, rows, memory):
    return ar(rng, rows, memory)[:, 0]


def heated_room(rng, rows, side, change=0.0):
    """A closed loop: a saturating PI controller holds the set point against the weather.

    The outputs are the heater's power and the room's temperature. `change` adds to the heat loss.
    """
    outside = 6 - 5 * side + 4 * _noise(rng, rows + 300, 0.98)
    setting = 20 + np.repeat(rng.integers(-1, 2, rows // 100 + 4), 100)[: rows + 300]
    gusts, sensor = 0.03 * _noise(rng, rows + 300, 0.5), 0.05 * rng.standard_normal(rows + 300)
    room, integral, found = 20.0, 3.0, np.empty((rows + 300, 2))
    for at in range(rows + 300):
        error = setting[at] - room - sensor[at]
        integral = min(max(integral + 0.08 * error, 0), 8)
        power = min(max(integral + error, 0), 8)
        found[at] = power, room + sensor[at]
        room += 0.1 * power - 0.02 * (1 + change) * (room - outside[at]) + gusts[at]
    return np.column_stack([found, outside, setting])[300:]


def conveyor(rng, rows, side, change=0.0):
    """Moisture at the far end, 45 rows after the feed's, and noisier when wet."""
    feed = 10 + side + 2 * _noise(rng, rows + 45, 0.9)
    wet = 2 + 0.03 * feed[:-45] ** 2
    return np.column_stack([wet * (1 + change + 0.05 * _noise(rng, rows, 0.6)), feed[45:]])


def solar_array(rng, rows, side, change=0.0):
    """Power from sunshine, less what a warm panel loses. Nights are exactly 0."""
    sun = np.maximum(-np.cos(2 * np.pi * np.arange(rows) / 96) + 0.15 * side, 0)
    sun *= 1 / (1 + np.exp(-1 - 1.5 * _noise(rng, rows, 0.95)))
    air = 12 + 5 * side + 5 * _noise(rng, rows, 0.99)
    panel = air + lfilter([6], [1, -0.8], sun)
    power = (
        100 * (1 + change) * sun * (1 - 0.004 * (panel - 25)) * (1 + 0.03 * _noise(rng, rows, 0.7))
    )
    return np.column_stack([power, sun, air])


def extruder(rng, rows, side, change=0.0):
    """A motor's current by speed and by product, a category. Only the third product changes."""
    shares = [[0.5, 0.3, 0.2], [0.2, 0.3, 0.5]][side]
    product = np.repeat(rng.choice(3, rows // 50 + 1, p=shares), 50)[:rows]
    speed = 60 + 5 * side + 8 * _noise(rng, rows, 0.95)
    slope = np.array([0.3, 0.45, 0.6 * (1 + change)])[product]
    current = 10 + slope * speed + rng.standard_t(4, rows) + _noise(rng, rows, 0.8)
    frame = pd.DataFrame(
        {"current": current, "speed": speed, "product": np.array(list("abc"))[product]}
    )
    return sd.read(frame, columns=list(frame))


def mast(rng, rows, side, change=0.0):
    """Strain from the wind's square and its direction, an angle, beside five idle conditions."""
    wind = np.abs(8 + side + 3 * _noise(rng, rows, 0.95))
    direction = (340 + 40 * side + 70 * _noise(rng, rows, 0.97)) % 360
    strain = (1 + change) * wind**2 * (1 + 0.4 * np.cos(np.radians(2 * direction)))
    values = np.column_stack(
        [strain + 6 * _noise(rng, rows, 0.6), wind, direction, ar(rng, rows, 0.9, 5)]
    )
    return sd.Recording(values, angles={3: 360})


# The conditions, and a change that an engineer would want found.
SYSTEMS = {
    heated_room: ([3, 4], 0.03),
    conveyor: (2, 0.02),
    solar_array: ([2, 3], 0.02),
    extruder: (["speed", "product"], 0.03),
    mast: (list(range(2, 9)), 0.03),
}
