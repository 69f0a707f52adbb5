"""Every job on public data, beside the plain method: python -m benchmarks.scoreboard.

Each job gives rows of what is counted, our count and the plain method's. Tests are at 5%.
"""

import argparse
import json
import warnings
from itertools import combinations, pairwise

import numpy as np
import pandas as pd

import samedyn as sd
from benchmarks import changes, groups, monitor_logs, plain
from benchmarks.conditions import newey_west
from benchmarks.cusum import Cusum
from benchmarks.trials import SHARED, has_shared_data, header, row, trial_runner

ENGINE_CONDITIONS = ["alt", "mach", "tra"]
MONTH = 4320  # rows of the turbine


def pump_experiments():
    """For each: the time before the fault, the fault, and the two halves of the time before."""
    for path in sorted((SHARED / "pump").glob("*_*.csv.gz")):
        whole = sd.read(path)
        sensors = [name for name in whole.channels if name not in ("anomaly", "changepoint")]
        start, stop = np.flatnonzero(sd.read(path, columns="anomaly").values)[[0, -1]]
        cuts = [(0, start), (start, stop + 1), (0, start // 2), (start // 2, start)]
        yield [sd.read(path, columns=sensors, rows=f"{a}:{b}") for a, b in cuts]


def told_apart(pairs, **options):
    """How many pairs each method calls different."""
    ours = theirs = 0
    for x, y in pairs:
        ours += sd.compare(x, y, rng=0, **options).verdict == "different"
        theirs += plain.batch_means(x.values, y.values).min() <= 0.05
    return ours, theirs


def faults_and_controls(title, faulty, healthy, counted, **options):
    """The last row moves the plain limit until it raises as many false alarms as we do."""
    found, false = (told_apart(pairs, **options) for pairs in (faulty, healthy))
    yield title, f"of {len(faulty)} faults found", *found
    yield "The same", f"of {len(healthy)} {counted} called different", *false
    faults, controls = (
        np.sort([plain.batch_means(x.values, y.values).min() for x, y in pairs])
        for pairs in (faulty, healthy)
    )
    counted = "faults found at as many false alarms"
    yield "The same", counted, found[0], (faults < controls[false[0]]).sum()


def halves(run):
    values = np.array_split(run.values, 2)
    return [sd.Recording(own, channels=run.channels) for own in values]


def two_recordings():
    experiments = list(pump_experiments())
    faulty, healthy = [own[:2] for own in experiments], [own[2:] for own in experiments]
    yield from faults_and_controls("A pump", faulty, healthy, "healthy halves", dynamics=True)
    ours = (told_apart(own, dynamics=True, baseline=True)[0] for own in (faulty, healthy))
    yield "The same", "faults and healthy halves, with `baseline`", "{} and {}".format(*ours), ""
    normal = sd.read(SHARED / "tep/d00_te.dat.gz", rows="160:")
    faulty, healthy = (
        [(normal, sd.read(SHARED / f"tep/d{k:02}_te.dat.gz", rows=rows)) for k in range(1, 22)]
        for rows in ("160:", ":160")
    )
    yield from faults_and_controls("Tennessee Eastman", faulty, healthy, "healthy starts")
    walks = [
        sd.read(path, columns="Gyr_*", rows="1500:11500")
        for path in sorted((SHARED / "treadmill").glob("*.txt.gz"))
    ]
    yield "A treadmill", "of 3 pairs of walks told apart", *told_apart(combinations(walks, 2))
    level, stairs = (sd.read_runs(SHARED / "gait" / name) for name in ("walk", "upstairs"))
    counted = "of 24 people's walks told from their stairs"
    yield "Gait", counted, *told_apart(zip(level, stairs, strict=True), dynamics=True)
    yield (
        "The same",
        "of 24 walks told from the next person's",
        *told_apart(zip(level, [*level[1:], level[0]], strict=True), dynamics=True),
    )
    yield (
        "The same",
        "of 24 halves of one walk called different",
        *told_apart(map(halves, level), dynamics=True),
    )


def samplers():
    arrays = np.load(SHARED / "models/dipeptide.npz")
    names = arrays["channels"].tolist()
    x, y = (sd.Recording(arrays[side], channels=names) for side in "AB")
    first = next(iter(sd.compare(x, y, rng=0).channel_pvalues))
    theirs = names[plain.batch_means(x.values, y.values).argmin()]
    yield "A dipeptide", "the channel named first; `phi` sets the states apart", first, theirs
    angles = [sd.read(SHARED / f"models/omega_{side}.dat") for side in "ab"]
    yield "An angle that wraps", "a move of 0.1 found", *told_apart([angles])
    stuck = [sd.read(SHARED / f"chains/mix_output.{at}.csv") for at in (1, 2)]
    yield "Two stuck chains", "told apart", *told_apart([stuck])
    sides = [sd.read_runs(SHARED / f"chains/{n}_eight.nc") for n in ("centered", "non_centered")]
    names = [name for name in sides[0][0].channels if name in sides[1][0].channels]
    x, y = (
        np.vstack([run.values[:, [run.channels.index(n) for n in names]] for run in side])
        for side in sides
    )
    theirs = np.array(names)[plain.batch_means(x, y) <= 0.05]
    ours = sd.compare(*sides, common=True, rng=0).changes
    yield (
        "Eight schools",
        "named; `tau` is wrong",
        *(", ".join(n) or "none" for n in (ours, theirs)),
    )


def equal_conditions():
    def counts(pairs, **options):
        pairs = list(pairs)
        ours = (
            sd.compare(x, y, given=2, rng=0, **options).verdict == "different" for x, y in pairs
        )
        return sum(ours), sum(newey_west(x, y, options.get("cycle")) <= 0.05 for x, y in pairs)

    folder = SHARED / "conditions"
    days = sd.read(folder / "building.csv.gz").values
    yield "A building", "its saving found", *counts([(days[:364], days[728:])], cycle=7)
    table = sd.read(folder / "turbine.csv.gz", columns=["Y", "V"]).values
    months = [table[at * MONTH : (at + 1) * MONTH] for at in range(11)]
    pairs = ((x, y * [0.9, 1]) for x, y in pairwise(months))
    yield "A wind turbine", "of 10 pairs of months with a loss of 10% found", *counts(pairs)
    yield "The same", "of 10 called different as they are", *counts(pairwise(months))
    x, y = (sd.read(folder / f"circuit_{s}.csv.gz", columns=["V_C", "V_IN"]).values for s in "ab")
    yield "A circuit", "a gain of 1.05 found", *counts([(x, y * [1.05, 1])])
    yield "The same", "called different under another input", *counts([(x, y)])
    yield "The same", "likewise, with `dynamics`", *counts([(x, y)], dynamics=True)


def engines():
    frame = pd.read_csv(SHARED / "conditions/turbofan.csv.gz")
    return [own.drop(columns=["unit", "cycle"]) for _, own in frame.groupby("unit")]


def left_by_conditions(frame):
    outputs = frame.drop(columns=ENGINE_CONDITIONS).to_numpy()
    return plain.residuals(outputs, frame[ENGINE_CONDITIONS].to_numpy())


def orders():
    every, theirs = engines(), 0
    for at in range(8):
        fleet = [own[-60:] if k == at else own[:60] for k, own in enumerate(every[8 * at :][:8])]
        means = left_by_conditions(pd.concat(fleet)).reshape(8, 60, -1).mean(axis=1)
        theirs += plain.farthest_from_the_median(means) == at
    ours = sum(is_first for is_first, *_ in groups.turbofans())
    yield "Fleets of engines", "of 8 with the worn one first", ours, theirs
    models = dict(np.load(SHARED / "models/laser.npz"))
    truth, broken = models.pop("test"), {"poly", "ESN_collapsed", "ESN300a"}
    ours = sd.rank_models(truth, models, rng=0).order
    theirs = sorted(models, key=lambda name: plain.model_error(truth, models[name]))
    yield "A laser's models", "the two closest", *(", ".join(own[:2]) for own in (ours, theirs))
    last = (len(broken & set(own[-3:])) for own in (ours, theirs))
    yield "The same", "of the 3 broken ones last", *last


def change_points():
    marks = json.loads((SHARED / "steps/marks.json").read_text(encoding="utf-8"))
    for name, title in (("well_log", "A well log"), ("run_log", "A runner's pace")):
        x = sd.read(SHARED / f"steps/{name}.csv").values
        rows = plain.binary_segmentation(x)
        theirs = np.mean([changes.covering(own, rows, len(x)) for own in marks[name]])
        yield title, "covering", f"{changes.covering_of_marks(name):.2f}", f"{theirs:.2f}"
    names, theirs = pd.read_csv(SHARED / "segments/changes.csv").name, []
    for x, true in map(changes.spliced, names):
        theirs.append(changes.covering(true, plain.binary_segmentation(x), len(x)))
    ours = [np.mean([changes.covering_of(name, seed) for name in names]) for seed in range(3)]
    said = f"{np.mean(ours):.2f} ({min(ours):.2f} to {max(ours):.2f})"
    yield "38 spliced series", "covering, over 3 seeds", said, f"{np.mean(theirs):.2f}"
    ours = sum(
        changes.wears(unit, 0)
        for unit in pd.read_csv(SHARED / "conditions/turbofan.csv.gz").unit.unique()
    )
    theirs = sum(plain.has_a_trend(left_by_conditions(own)) for own in engines())
    yield "Engines", "of 70 with a trend or a bend", ours, theirs
    days = sd.read(SHARED / "conditions/building.csv.gz")
    ours = sd.change_points(days, given="temp", cycle="week", rng=0).rows
    theirs = plain.binary_segmentation(plain.residuals(days.values[:, :1], days.values[:, 1:]))
    counts = (f"{sum(365 <= at < 730 for at in own)} of {len(own)}" for own in (ours, theirs))
    yield "A building", "changes in the year of its works, of all", *counts


def monitors():
    for ours, theirs in zip(*map(monitor_logs.figures, (sd.Monitor, Cusum)), strict=True):
        yield *ours, theirs[-1]


QUESTIONS = {
    "Two recordings": (two_recordings, "batch means"),
    "Samplers and molecules": (samplers, "batch means"),
    "At equal conditions": (equal_conditions, "regression, Newey-West"),
    "In order": (orders, "plain distances"),
    "When it changed": (change_points, "binary segmentation, a line"),
    "A monitor": (monitors, "regression and CUSUM"),
}


def rows_of(name, rng):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # the plain methods meet constant channels
        return list(QUESTIONS[name][0]())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="the start of one table's title")
    only = parser.parse_args().only
    if not has_shared_data():
        return
    with trial_runner() as run:
        for name, (_, method) in QUESTIONS.items():
            if name.startswith(only):
                header(name, "counted", "samedyn", method)
                for cells in run(rows_of, name, 1)[0]:
                    row(*cells)


if __name__ == "__main__":
    main()
