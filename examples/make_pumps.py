"""Writes the simulated pump examples: python -m examples.make_pumps."""

from pathlib import Path

import pandas as pd

import samedyn as sd


def pump(rows, start, seed):
    """A row every five minutes. The pressure follows the flow."""
    demand, noise = sd.systems.Autoregressive(0.7).simulate(rows, runs=2, rng=seed)[..., 0]
    time = pd.date_range(start, periods=rows, freq="5min")
    flow, pressure = 32 + 0.5 * demand, 4.1 - 0.04 * demand + 0.03 * noise
    return pd.DataFrame({"time": time, "flow": flow, "pressure": pressure})


if __name__ == "__main__":
    frames = {f"pumps/pump_{at}.csv": pump(1500, "2026-02-02", at) for at in (1, 2, 3, 4)}
    frames["pumps/pump_3.csv"].pressure -= 0.04
    week = frames["log/week.csv"] = pump(2016, "2026-03-02", 5)
    week.loc[1100:1499, "flow"] -= 2
    for name, frame in frames.items():
        (path := Path(__file__).parent / name).parent.mkdir(exist_ok=True)
        frame.to_csv(path, index=False, float_format="%.3f", date_format="%Y-%m-%d %H:%M")
