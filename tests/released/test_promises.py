"""Programs and stored objects from a release keep working. Never regenerate a pinned folder."""

import json
import pickle
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
import pytest

import samedyn as sd
from samedyn.report.words import summary
from tests.released import snapshot

RELEASE = Path(__file__).with_name("a7c98e5")

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def pinned(name):
    return json.loads((RELEASE / f"{name}.json").read_text())


def stored(name):
    return pickle.loads((RELEASE / f"{name.replace(' ', '_')}.pickle").read_bytes())


def assert_holds(new, old):
    """All of `old` is in `new`, which may have further keys."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert_holds(new[key], value)
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds(*pair)
    else:
        assert new == (pytest.approx(old, rel=1e-3, abs=1e-4) if isinstance(old, float) else old)


@pytest.mark.parametrize("name", pinned("results"))
def test_a_stored_object_gives_what_it_gave(name):
    item = stored(name)
    assert_holds(snapshot.plain(snapshot.uses()[name](item)), pinned("results")[name])
    for field in fields(item) if is_dataclass(item) else ():
        assert hasattr(item, field.name)


def test_stored_objects_work_as_arguments():
    x, y = snapshot.recordings(2, 2000, seed=2)
    for name in ("embedding", "laplace embedding"):
        assert sd.compare(x, y, embedding=stored(name), rng=0).verdict == "different"
    for name in ("shift", "like"):
        assert sd.compare(x, x[::-1] + 5, tolerance=stored(name), rng=0).verdict == "different"
    moved = sd.compare(stored("recording"), y + 5, dynamics=True, rng=0)
    assert moved.verdict == "different" and set(moved.channel_pvalues) == {"a", "b"}


def test_a_stored_result_can_be_shown():
    result = stored("comparison")
    assert result.reason in summary(result)
    for draw in (sd.plot.distance, sd.plot.channels):
        assert draw(result).has_data()
    assert sd.plot.mixing(stored("mixing")).has_data()


def test_names_and_their_arguments_stay():
    today = snapshot.names()
    for name, parameters in pinned("names").items():
        assert [p for p in parameters if p not in today[name]] == [], name
        positional = [p for p in parameters if p[1].startswith("POSITIONAL")]
        assert today[name][: len(positional)] == positional, name
        added = [p for p in today[name] if p not in parameters]
        assert all(p[2] is not None or p[1].startswith("VAR") for p in added), name


def test_flags_stay():
    today = snapshot.flags()
    for name, flags in pinned("flags").items():
        assert set(flags) <= set(today[name])


def assert_same_form(new, old):
    if isinstance(old, dict):
        assert isinstance(new, dict)
        # These are keyed by the user's names, and their entries depend on the method.
        for key in old.keys() - {"changes", "mistakes"}:
            assert_same_form(new[key], old[key])
    elif isinstance(old, list):
        assert isinstance(new, list)
        for pair in zip(new, old, strict=False):
            assert_same_form(*pair)
    elif old is not None and new is not None:
        assert np.isreal(new) if isinstance(old, int | float) else isinstance(new, str)


@pytest.mark.parametrize("name", pinned("printed"))
def test_json_fields_stay(name, command, tmp_path, monkeypatch):
    snapshot.write_recordings(tmp_path)
    monkeypatch.chdir(tmp_path)
    new, old = (
        json.loads(command(*snapshot.COMMANDS[name].split(), "--json").out),
        pinned("printed"),
    )
    assert new["schema"] == 1 and old[name].keys() <= new.keys()
    assert_same_form(new, old[name])
