"""Results in a terminal and in a notebook."""

import io
import sys

import numpy as np

import samedyn as sd
from samedyn import progress


def test_every_result_prints_its_reason_and_keeps_names_as_text(rng):
    def run(by=0, rows=400):
        return sd.Recording(rng.normal(size=rows) + by, channels=["<i>\x1b"])

    monitor = sd.Monitor(run(), rng=0)
    for result in (
        sd.compare(run(), run(3), rng=0),
        sd.compare_groups([run(), run(), run(3)], rng=0),
        sd.change_points(run(5 * (np.arange(400) > 200)), rng=0),
        monitor.update(run(9)),
        sd.fit_simulator(run(9), lambda rng, by: run(by), {"by": [0]}, runs=19, rng=0),
    ):
        text, page = str(result), result._repr_html_()
        assert result.reason[:8] in text and "<i>\N{REPLACEMENT CHARACTER} rose" in text
        assert "&lt;i&gt;" in page and "<i>" not in page and "\x1b" not in page
    assert str(monitor.promise).startswith("The limits are set")


def test_a_long_job_shows_a_bar_on_a_terminal_alone(rng, monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    for is_a_terminal in (True, False):
        monkeypatch.setattr(sys, "stderr", stream := io.StringIO())
        stream.isatty = lambda answer=is_a_terminal: answer
        sd.fit_simulator(
            rng.normal(size=99), lambda rng, a: rng.normal(size=99), {"a": [1]}, runs=19
        )
        assert ("%" in stream.getvalue()) == is_a_terminal
