"""Writes examples/boiler: a simulated boiler, before and after a service that saves 6%."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import samedyn as sd

rng = np.random.default_rng(0)
folder = Path(__file__).with_name("boiler")
folder.mkdir(exist_ok=True)
for name, start, mean, share in (("before", "2025-10-06", 9, 1), ("after", "2026-01-05", 6, 0.94)):
    time = pd.date_range(start, periods=8 * 168, freq="h")
    weather, noise = (
        sd.systems.Autoregressive(a).simulate(len(time), rng=rng)[:, 0] for a in (0.97, 0.6)
    )
    air = mean + 4 * weather - 3 * np.cos(2 * np.pi * (time.hour.to_numpy() - 3) / 24)
    walls = air[0] + lfilter([0.2], [1, -0.8], air - air[0])
    is_open = (time.day_of_week < 5) & (time.hour >= 7) & (time.hour < 18)
    gas = share * (12 + (1.5 + is_open) * np.maximum(17 - walls, 0)) + 1.5 * noise
    table = pd.DataFrame({"time": time, "gas": gas.round(1), "air": air.round(1)})
    table.to_csv(folder / f"{name}.csv", index=False)
