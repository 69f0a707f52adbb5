"""Changes that lie between channels, and cycles that wander: python -m benchmarks.relations."""

import argparse
import re
from functools import partial

import numpy as np

import samedyn as sd
from benchmarks.trials import has_shared_data, header, percent, row, shared_processes, trial_runner

ROWS, FIELD_TRIALS = 4000, 40


def sides(process, rows=ROWS, first=None, **changed):
    def draw(rng):
        own = getattr(shared_processes(), process)
        return own(rng, rows, **first or {}), own(rng, rows, **(first or {}) | changed)

    return draw


def basic(kind, size, **settings):
    return sides("basic", first={"kind": kind, "size": 0, **settings}, size=size)


def mirrored(rng):
    x, y = sides("lorenz96", first={"points": 256})(rng)
    return x, y[:, ::-1]


def in_single_precision(rng, points=64):
    """The same equations and start as `lorenz96`, ported to float32."""
    seed = rng.integers(2**32)
    x = (2 + 3 * np.random.default_rng(seed).standard_normal(points)).astype(np.float32)
    step, rows = np.float32(0.05), []

    def slope(x):
        around = np.concatenate([x[-2:], x, x[:1]])
        return (around[3:] - around[:-3]) * around[1:-2] - x + 8

    for _ in range(4 * (ROWS + 150)):
        slopes = [slope(x)]
        for share in (2, 2, 1):
            slopes.append(slope(x + step / share * slopes[-1]))
        rows.append(x := x + step / 6 * (slopes[0] + 2 * (slopes[1] + slopes[2]) + slopes[3]))
    return shared_processes().lorenz96(np.random.default_rng(seed), ROWS), np.array(rows[600::4])


def names(kind, channels=(), count=None):
    """Whether the first finding is the true change."""

    def is_right(result):
        first = result.findings[0]
        is_there = {first.channel, first.partner} - {None} == set(channels)
        return first.kind == kind and is_there and (count is None or first.count == count)

    return is_right


def sensor_first(result):
    return next(iter(result.channel_pvalues)) == "1" == result.findings[0].channel


DYNAMICS = {"dynamics": True}
CASES = {
    "plant, steady": (sides("plant"), {}, None),
    "plant, bias 0.1": (sides("plant", bias=0.1), {}, sensor_first),
    "basic, steady, dynamics": (basic("mean", 0), DYNAMICS, None),
    "basic, correlation 0.15": (basic("correlation", 0.15), {}, names("relation", "12")),
    "basic, correlation 0.15, dynamics": (
        basic("correlation", 0.15),
        DYNAMICS,
        names("relation", "12"),
    ),
    "basic, coupling 0.2, dynamics": (basic("lagged", 0.2), DYNAMICS, names("coupling", "12", 10)),
    "gait, 1,000 rows, steady, dynamics": (sides("gait", 1000), DYNAMICS, None),
    "gait, a dozen cycles, steady, dynamics": (sides("gait", 660), DYNAMICS, None),
    "gait, 1,000 rows, limp 0.5, dynamics": (sides("gait", 1000, limp=0.5), DYNAMICS, None),
    "motor, steady, dynamics": (sides("motor"), DYNAMICS, None),
    "field of 64, forcing 8.1": (sides("lorenz96", forcing=8.1), {}, names("common spread")),
    "field of 256, forcing 8.1": (
        sides("lorenz96", first={"points": 256}, forcing=8.1),
        {},
        names("common spread"),
    ),
    "field of 256, mirrored, dynamics": (mirrored, DYNAMICS, names("neighbours")),
    "field of 64 in float32, dynamics, alpha 0.001": (
        in_single_precision,
        DYNAMICS | {"alpha": 0.001},
        None,
    ),
}


def trial(name, rng):
    draw, options, is_right = CASES[name]
    result = sd.compare(*draw(rng), rng=rng, **options)
    is_named = is_right and result.verdict == "different" and result.findings and is_right(result)
    return str(result.verdict), bool(is_named)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--only", default="", help="a regular expression for the rows to run")
    options = parser.parse_args()
    if not has_shared_data():
        return
    header("Case", "different", "inconclusive", "named first")
    with trial_runner() as run:
        for name in filter(partial(re.search, options.only), CASES):
            count = min(options.trials, FIELD_TRIALS) if "field" in name else options.trials
            found, is_named = map(np.array, zip(*run(trial, name, count), strict=True))
            rates = (percent(found == verdict) for verdict in ("different", "inconclusive"))
            row(name, *rates, percent(is_named) if CASES[name][2] else "")


if __name__ == "__main__":
    main()
