"""Classification and novelty on simulated systems: python -m benchmarks.learning."""

from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import samedyn as sd
from benchmarks import processes as p
from benchmarks.trials import header, percent, row, trial_runner


def slow_lorenz(rng, rows, sigma):
    return sd.systems.Lorenz(sigma=sigma, step=0.02).simulate(rows, noise=1.0, rng=rng)


PROBLEMS = {
    "Lorenz, sigma 8, 10 and 12": [partial(p.lorenz, sigma=s) for s in (8, 10, 12)],
    "the same, five times the rate, with noise": [
        partial(slow_lorenz, sigma=s) for s in (8, 10, 12)
    ],
    "AR(0.6), AR(0.7) and AR(0.8)": [partial(p.ar, coefficient=c) for c in (0.6, 0.7, 0.8)],
    "resonators at 0.27, 0.30 and 0.33": [
        partial(p.resonator, frequency=f) for f in (0.27, 0.3, 0.33)
    ],
}


def accuracies(name, rng):
    """Trained on 15 recordings a class and tested on 15 others, of 1,500 rows each."""
    runs, labels = (
        [make(rng, 1500) for _ in range(30) for make in PROBLEMS[name]],
        np.tile(range(3), 30),
    )
    models = sd.learn.MMDClassifier(), sd.learn.MMDClassifier(rule="nearest", dynamics=False)
    return [model.fit(runs[:45], labels[:45]).score(runs[45:], labels[45:]) for model in models]


def one_of_sixteen(rng, change):
    """Subjects differ among themselves in every channel's level and gain."""
    x = p.ar(rng, 1000, 0.8, 16) * np.exp(0.15 * rng.normal(size=16)) + 0.3 * rng.normal(size=16)
    x[:, 5] = change(x[:, 5])
    return x


IN_ONE_CHANNEL = {
    "level up by 0.7": lambda x: x + 0.7,
    "spread times 1.4": lambda x: 1.4 * x,
    "both, by half as much": lambda x: 1.2 * x + 0.35,
}


def beside_a_baseline(name, rng):
    """Trained on 20 recordings a class, and tested on 50 others."""
    runs = [one_of_sixteen(rng, f) for _ in range(70) for f in (np.asarray, IN_ONE_CHANNEL[name])]
    labels = np.tile([0, 1], 70)
    moments = np.hstack([np.mean(runs, axis=1), np.std(runs, axis=1)])
    models = sd.learn.MMDClassifier(), make_pipeline(StandardScaler(), LogisticRegression())
    return [
        model.fit(data[:40], labels[:40]).score(data[40:], labels[40:])
        for model, data in zip(models, (runs, moments), strict=True)
    ]


def novelty(name, rng):
    normal = sd.systems.Lorenz().simulate(4000, runs=90, rng=rng)
    other = sd.systems.Lorenz(sigma=6).simulate(4000, runs=20, rng=rng)
    detector = sd.learn.NoveltyDetector().fit(normal[:40])
    return [np.mean(detector.predict(runs) == -1) for runs in (normal[40:], other)]


if __name__ == "__main__":
    with trial_runner() as run:
        header("Classes (4 repeats)", "default", "nearest on single rows")
        for problem in PROBLEMS:
            row(problem, *map(percent, np.transpose(run(accuracies, problem, 4))))
        header("One of 16 channels (10 repeats)", "default", "logistic, on means and deviations")
        for problem in IN_ONE_CHANNEL:
            row(problem, *map(percent, np.transpose(run(beside_a_baseline, problem, 10))))
        flagged = np.array(run(novelty, "Lorenz", 40))
        header("Novelty, 40 fits on 40 Lorenz runs", "flagged", "standard error")
        for title, shares in zip(
            ("50 new normal runs each", "20 runs with sigma 6 each"), flagged.T, strict=True
        ):
            row(title, percent(shares), percent(shares.std(ddof=1) / np.sqrt(len(shares))))
