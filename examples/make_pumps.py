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


def as_a_historian_has_it(frame):
    """The pump rests from 22:00 to 06:00. A tag is written when its rounded value changes."""
    frame = frame.set_index("time").round({"flow": 1, "pressure": 2})
    frame["state"] = "RUN"
    frame.loc[(frame.index.hour < 6) | (frame.index.hour >= 22)] = 0, 0, "STOP"
    tags = []
    for delay, (tag, values) in enumerate(frame.items()):
        values = values[values != values.shift()]
        time = values.index - pd.Timedelta(seconds=7 + 11 * delay)
        tags.append(pd.DataFrame({"time": time, "tag": tag, "value": values.to_numpy(object)}))
    export = pd.concat(tags).sort_values("time", ignore_index=True)
    export.loc[(export.tag == "flow") & export.index.isin(range(300, 310)), "value"] = "Bad Input"
    return export


if __name__ == "__main__":
    frames = {f"pumps/pump_{at}.csv": pump(1500, "2026-02-02", at) for at in (1, 2, 3, 4)}
    frames["pumps/pump_3.csv"].pressure -= 0.04
    week = frames["log/week.csv"] = pump(2016, "2026-03-02", 5)
    week.loc[1100:1499, "flow"] -= 2
    for name, frame in frames.items():
        (path := Path(__file__).parent / name).parent.mkdir(exist_ok=True)
        frame.to_csv(path, index=False, float_format="%.3f", date_format="%Y-%m-%d %H:%M")
    (folder := Path(__file__).with_name("historian")).mkdir(exist_ok=True)
    march = pump(576, "2026-03-02", 7)
    march.loc[420:, "pressure"] -= 0.2
    for name, frame in (("february", pump(1440, "2026-02-02", 6)), ("march", march)):
        as_a_historian_has_it(frame).to_csv(folder / f"{name}.csv", index=False)
