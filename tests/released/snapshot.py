"""What a release promises: its names, flags and JSON, and objects that users may have pickled.

To pin a release, add what is new in it here, unpack it, and run
`PYTHONPATH=RELEASE/src python -m tests.released.snapshot FOLDER`. What is here may not change,
since the older folders were made with it.
"""

import inspect
import json
import pickle
import subprocess
import sys
from dataclasses import fields, is_dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import typer

import samedyn as sd
from samedyn.cli.app import app

COMMANDS = {
    "compare": "compare slow/0.csv fast/0.csv --dynamics",
    "mixing": "mixing fast/0.csv",
    "distances": "distances slow fast",
    "classify": "classify .",
    "classify new": "classify . slow/0.csv",
    "inspect": "inspect slow/0.csv",
    "compare with findings": "compare slow/0.csv stream.csv --dynamics --rate 50",
    "groups": "groups slow/0.csv slow/1.csv slow/2.csv fast/0.csv --dynamics",
    "changes": "changes stream.csv --rate 50",
    "learn": "learn slow --output learnt.samedyn --force",
    "watch": "watch learnt.samedyn stream.csv",
    "fit": "fit lorenz.csv lorenz --grid rho=40,45 --runs 19",
}


def recordings(count=4, rows=300, seed=0):
    """Slow and fast runs by turns, from a generator whose stream NumPy has frozen."""
    runs = np.random.RandomState(seed).standard_normal((count, rows, 2))
    for row in range(1, rows):
        runs[:, row] += np.resize([0.8, 0.1], count)[:, None] * runs[:, row - 1]
    return runs


def stream():
    """A slow run whose second channel is raised in rows 300:600."""
    run = recordings(1, 1200, seed=3)[0]
    run[300:600, 1] += 15
    return run


def drive(rng, level):
    return rng.standard_normal((300, 2)) + level


def write_recordings(folder):
    for index, run in enumerate(recordings(8)):
        path = Path(folder, ("slow", "fast")[index % 2], f"{index // 2}.csv")
        path.parent.mkdir(exist_ok=True)
        np.savetxt(path, run, "%.6f", ",", header="a,b", comments="")


def prepare(folder, name):
    """Writes the files that a command reads. `classify .` would take later ones for its own."""
    write_recordings(folder)
    if "stream.csv" in COMMANDS[name]:
        np.savetxt(Path(folder, "stream.csv"), stream(), "%.6f", ",", header="a,b", comments="")
    if name == "fit":
        run = sd.systems.Lorenz().simulate(300, rng=0)
        np.savetxt(Path(folder, "lorenz.csv"), run, "%.6f", ",", header="x,y,z", comments="")
    if name == "watch":
        sd.Monitor(sd.read_runs(Path(folder, "slow")), rng=0).save(Path(folder, "learnt.samedyn"))


def parsed(name, printed):
    """`watch` prints a line for each event; the first of each kind stands for all."""
    if name != "watch":
        return json.loads(printed)
    events = [json.loads(line) for line in printed.splitlines()]
    return {"schema": events[0]["schema"]} | {each["event"]: each for each in reversed(events)}


def objects():
    runs, labels = recordings(20), ["slow", "fast"] * 10
    x, y, small = runs[0], runs[1], {"n_landmarks": 8}
    result = sd.compare(x, y + 1, dynamics=[2], tolerance=sd.Shift(0.3), rng=0)
    kernels, systems = sd.kernels, sd.systems
    return {
        "comparison": result,
        "embedding": result.embedding,
        "laplace embedding": sd.compare(x, y, kernel=kernels.Laplace(), rng=0).embedding,
        "verdict": result.verdict,
        "shift": sd.Shift(0.3),
        "like": sd.Like([sd.Recording(run) for run in runs[2:5:2]]),
        "recording": sd.Recording(x, channels=["a", "b"], step=0.5, breaks=[150], name="rig"),
        "mixing": sd.mixing_time(runs[1::2], max_lag=20, rng=0),
        "significance": sd.mmd_test(x[:40], y[:40], n_resamples=99, rng=0),
        "independence": sd.approximate_independence(runs, y, 20, count=5, rng=0),
        "coco": sd.coco(x[:12], y[:12]),
        "witness": sd.witness(x[:12], y[:12]),
        "hsic witness": sd.hsic_witness(x[:12], y[:12]),
        "mean embedding": sd.learn.MeanEmbedding(dynamics=True, **small).fit(runs),
        "ridge": sd.learn.MMDClassifier(**small).fit(runs, labels),
        "nearest": sd.learn.MMDClassifier(rule="nearest", **small).fit(runs, labels),
        "thinned": sd.learn.MMDClassifier(rule="nearest", dynamics=False, lag=30, **small).fit(
            runs, labels
        ),
        "novelty": sd.learn.NoveltyDetector(alpha=0.1, dynamics=True, **small).fit(runs[::2]),
        "kernels": [
            *(getattr(kernels, name)(1.5) for name in ("Gaussian", "Laplace", "Matern", "Sinc")),
            *(getattr(kernels, name)(1.5) for name in ("BSpline", "InverseMultiquadric")),
            *(getattr(kernels, name)(1.5) for name in ("Periodic", "Histogram", "Rotation")),
            kernels.Polynomial(3),
            kernels.Sum((kernels.Linear(), kernels.Gaussian(2.0))),
            kernels.TensorProduct([kernels.Gaussian(1.0), kernels.Laplace(1.0)], [2, 2]),
            kernels.Custom(np.inner),
        ],
        "systems": [getattr(systems, name)() for name in systems.__all__ if name != "System"],
        **answers(),
        **classifiers(),
    }


def answers():
    """Of each question, with its tuples filled and with each of its verdicts."""
    runs, named = recordings(8), {"channels": ["a", "b"], "step": 0.5}
    long = sd.Recording(stream(), **named)
    monitor = sd.Monitor([sd.Recording(run, **named) for run in runs[::2]], rng=0)
    update = monitor.update(stream()[:400])
    grid, few = {"level": [-0.5, 0.0, 0.5]}, {"runs": 19, "rng": 0}
    return {
        "comparison with bands": sd.compare(*recordings(2, 2000), dynamics=True, rng=0),
        "groups": sd.compare_groups(
            dict(zip("pqrs", [*runs[1:6:2], runs[7] + 3], strict=True)), rng=0
        ),
        "changes": sd.change_points(long, rng=0),
        "no changes": sd.change_points(runs[1], dynamics=False, rng=0),
        "changes of a constant": sd.change_points(np.ones(50), rng=0),
        "changes of too few rows": sd.change_points(runs[1, :12], rng=0),
        "changes of too few rows for min_rows": sd.change_points(runs[1], min_rows=200, rng=0),
        "fit": sd.fit_simulator(runs[1], drive, grid, dynamics=False, **few),
        "misfit": sd.fit_simulator(runs[0], drive, grid, **few),
        "monitor": monitor,
        "promise": monitor.promise,
        "promise without dynamics": sd.Monitor(runs[1::2], dynamics=False, rng=0).promise,
        "update": update,
    }


def subtle(count, seed):
    """Three classes that overlap, in runs long enough for every spectrum."""
    runs = recordings(2 * count, 600, seed)[1::2]
    runs[1::3, 1:] += 0.15 * runs[1::3, :-1]
    runs[2::3, :, 1] += 0.15 * runs[2::3, :, 0]
    return runs


def classifiers():
    """With the long spectrum, which the runs of "ridge" are too short for."""
    clear = recordings(20, 600), ["slow", "fast"] * 10
    close = subtle(18, seed=4), ["plain", "smooth", "coupled"] * 6
    return {
        "ridge on many features": sd.learn.MMDClassifier(n_landmarks=8).fit(*clear),
        "ridge on few features": sd.learn.MMDClassifier(n_landmarks=8).fit(*close),
    }


def uses():
    """For each stored object, something to compute with it that may never change."""
    new = recordings(6, seed=1)
    points, unit = new[0, :5], np.abs(new[:2, :3].reshape(3, 4))
    unit /= np.linalg.norm(unit, axis=1, keepdims=True)

    def classified(model, new=new):
        return [model.predict(new), model.decision_function(new), model.kneighbors(new)]

    def spanned(rows):
        """Eigenvectors have no fixed sign, but the distances between rows are fixed."""
        return np.linalg.norm(rows[:, None] - rows, axis=2)

    def shown(result):
        return result.to_dict()

    def segmented(result):
        return [result.to_dict(), [[len(run), run.values[0], run.step] for run in result.segments]]

    def fitted(result):
        return [result.to_dict(), [run.values[0] for run in (*result.measured, *result.simulated)]]

    def watched(monitor):
        scores = monitor.update(stream()[400:]).scores
        return [scores[::50], [[a.row, a.began, a.cleared, a.channels] for a in monitor.alarms]]

    return {
        "comparison": shown,
        "embedding": lambda embedding: sd.distances(new, embedding=embedding),
        "laplace embedding": lambda embedding: sd.distances(new, embedding=embedding),
        "verdict": lambda verdict: verdict.value,
        "shift": lambda shift: shift.deviations,
        "like": lambda like: [run.values[:2] for run in like.recordings],
        "recording": lambda run: [run.values[:2], run.channels, run.step, run.segments, run.name],
        "mixing": lambda mixing: mixing.to_dict(),
        "significance": vars,
        "independence": vars,
        "coco": lambda found: [found.value, found.f(points), found.g(points)],
        "witness": lambda function: function(points),
        "hsic witness": lambda function: function(points, points[::-1]),
        "mean embedding": lambda model: spanned(model.transform(new)),
        "ridge": classified,
        "nearest": classified,
        "thinned": classified,
        "novelty": lambda model: [model.predict(new), model.pvalues(new)],
        "kernels": lambda kernels: [kernel.matrix(unit, unit) for kernel in kernels],
        "systems": lambda systems: [system.simulate(3, rng=0).shape for system in systems],
        "comparison with bands": shown,
        "groups": shown,
        "changes": segmented,
        "no changes": segmented,
        "changes of a constant": segmented,
        "changes of too few rows": segmented,
        "changes of too few rows for min_rows": segmented,
        "fit": fitted,
        "misfit": fitted,
        "monitor": watched,
        "promise": shown,
        "promise without dynamics": shown,
        "update": shown,
        "ridge on many features": lambda model: classified(model, subtle(9, seed=5)),
        "ridge on few features": lambda model: classified(model, subtle(9, seed=5)),
    }


def plain(value):
    return json.loads(json.dumps(value, default=lambda array: array.tolist()))


def names():
    """Each public name, with the parameters of whatever can be called, and each field."""
    found = {}
    for module in (sd, sd.kernels, sd.learn, sd.plot, sd.systems, sd.testing):
        for name in module.__all__:
            item, path = getattr(module, name), f"{module.__name__}.{name}"
            found[path] = _parameters(item)
            if not inspect.isclass(item):
                continue
            for key, member in inspect.getmembers(item):
                if key[0] != "_" and _is_ours(getattr(member, "fget", member)):
                    found[f"{path}.{key}"] = _parameters(member)
            for field in fields(item) if is_dataclass(item) else ():
                found[f"{path}.{field.name}"] = []
    return found


def _is_ours(member):
    return str(getattr(member, "__module__", "")).startswith("samedyn")


def _parameters(item):
    if not callable(item) or (inspect.isclass(item) and issubclass(item, BaseException | str)):
        return []
    return [
        [p.name, p.kind.name, None if p.default is p.empty else repr(p.default)]
        for p in inspect.signature(item).parameters.values()
    ]


def flags():
    commands = typer.main.get_command(app).commands
    return {
        name: [flag for p in command.params for flag in p.opts + p.secondary_opts if flag[0] == "-"]
        for name, command in commands.items()
    }


def main(folder):
    stored = objects()
    for name, item in stored.items():
        (folder / f"{name.replace(' ', '_')}.pickle").write_bytes(pickle.dumps(item))
    program, printed = [sys.executable, "-c", "from samedyn.cli import main; main()"], {}
    for name, call in COMMANDS.items():
        with TemporaryDirectory() as scratch:
            prepare(scratch, name)
            out = subprocess.check_output([*program, *call.split(), "--json"], cwd=scratch)
        printed[name] = parsed(name, out)
    results = {name: plain(use(stored[name])) for name, use in uses().items()}
    parts = {"results": results, "printed": printed, "names": names(), "flags": flags()}
    for name, content in parts.items():
        lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in content.items())
        (folder / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
