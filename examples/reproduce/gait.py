"""The protocol of the paper's Section 8, on MotionSense recordings instead of its own."""

from functools import cache
from importlib.util import find_spec

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

import samedyn as sd
from benchmarks.trials import SHARED, header, percent, row
from examples.reproduce.canvas import panels

ACTIVITIES = ("walk", "upstairs", "downstairs", "jog")
SUBJECTS = 24
PAPERS_LAG = 60  # keeps 25 rows of a recording, as the paper did


@cache
def recordings(count):
    runs = [
        run.values for name in ACTIVITIES[:count] for run in sd.read_runs(SHARED / "gait" / name)
    ]
    return runs, np.repeat(range(count), SUBJECTS), np.tile(range(SUBJECTS), count)


def mixing():
    figure, [ax] = panels("Figure 3: 72 recordings, level and on stairs")
    figure.set_figwidth(6)
    runs = [sd.Recording(run, step=0.02) for run in recordings(3)[0]]
    sd.plot.mixing(sd.mixing_time(runs, max_lag=600, rng=0), ax=ax)
    return figure


def nineteen_features(runs):
    """Each channel's extremes and four strongest frequencies, and the norm of the recording."""

    def of(run):
        strongest = np.argsort(-np.abs(np.fft.rfft(run - run.mean(axis=0), axis=0)), axis=0)[
            :4
        ] / len(run)
        return [
            *run.max(axis=0),
            *run.min(axis=0),
            *strongest.ravel(),
            np.linalg.norm(run) / np.sqrt(len(run)),
        ]

    return np.array([of(run) for run in runs])


def equal_lengths(runs):
    """For MiniRocket: shorter recordings are repeated up to 1,500 rows."""
    return np.array([np.resize(run, (1500, 3)).T for run in runs])


def model(name, rng):
    if name == "MiniRocket":
        from aeon.classification.convolution_based import MiniRocketClassifier

        return make_pipeline(
            FunctionTransformer(equal_lengths), MiniRocketClassifier(random_state=0)
        )
    by_hand = FunctionTransformer(nineteen_features), StandardScaler()
    return {
        "The paper's rule, 25 kept rows": sd.learn.MMDClassifier(
            rule="nearest", dynamics=False, lag=PAPERS_LAG, random_state=int(rng.integers(2**31))
        ),
        "Nearest neighbour on all single rows": sd.learn.MMDClassifier(
            rule="nearest", dynamics=False
        ),
        "19 features, linear SVM": make_pipeline(*by_hand, SVC(kernel="linear")),
        "19 features, logistic regression": make_pipeline(
            *by_hand, LogisticRegression(max_iter=1000)
        ),
        "`MMDClassifier()`": sd.learn.MMDClassifier(),
    }[name]


def accuracy(task, rng):
    """Leaving out one subject at a time."""
    count, name = task.split(":")
    runs, labels, subjects = recordings(int(count))
    predicted = cross_val_predict(
        model(name, rng), runs, labels, groups=subjects, cv=LeaveOneGroupOut()
    )
    return np.mean(predicted == labels)


def report(run):
    names = {
        "The paper's rule, 25 kept rows": 10,
        "Nearest neighbour on all single rows": 1,
        "19 features, linear SVM": 1,
        "19 features, logistic regression": 1,
        "MiniRocket": 1,
        "`MMDClassifier()`": 1,
    }
    header("Leaving one subject out", "walk against upstairs", "four activities")
    for name, repeats in names.items():
        if name == "MiniRocket" and not find_spec("aeon"):
            row(name, "needs the bench extra", "")
            continue
        row(name, *(percent(run(accuracy, f"{count}:{name}", repeats)) for count in (2, 4)))


FIGURES = {"gait": mixing}
