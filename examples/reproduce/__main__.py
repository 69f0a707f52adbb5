"""The experiments of the paper and the tutorial: python -m examples.reproduce [FOLDER]."""

import argparse
from pathlib import Path

from benchmarks.trials import has_shared_data, trial_runner
from examples.reproduce import gait, paper_figures, paper_trials, tutorial

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("docs/figures"))
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    figures = paper_figures.ALL | tutorial.ALL | (gait.FIGURES if has_shared_data() else {})
    for name, draw in figures.items():
        draw().savefig(folder / f"{name}.png", dpi=80)
    with trial_runner() as run:
        paper_trials.report(run)
        if has_shared_data():
            gait.report(run)
