"""Channels that wrap are marked once, and stay marked."""

import json
import math

import numpy as np
import pytest

import samedyn as sd
from samedyn.recording.matching import reconciled
from samedyn.recording.views import piece, rescaled, with_channels

VALUES = np.random.default_rng(0).uniform(0, 360, (200, 3))
NAMES = ["phi", "psi", "x"]


@pytest.fixture
def path(tmp_path):
    rows = (f"{t},{t % 2},{a:.2f},{b:.2f},{c:.2f}" for t, (a, b, c) in enumerate(VALUES))
    (tmp_path / "a.csv").write_text("\n".join(["time,unit,phi,yaw (deg),T (°C)", *rows]), "utf-8")
    return tmp_path / "a.csv"


@pytest.mark.parametrize(
    ("angles", "found"),
    [
        (None, {}),
        ({"PHI": 360}, {"phi": 360}),
        ({"p*": "2pi"}, {"phi": math.tau, "psi": math.tau}),
        ({2: 24}, {"psi": 24}),
        ("phi=360, psi=pi", {"phi": 360, "psi": math.pi}),
    ],
)
def test_angles_are_named_as_columns_are(angles, found):
    run = sd.Recording(VALUES, channels=NAMES, angles=angles)
    assert run.angles == found and np.array_equal(run.values, VALUES)


@pytest.mark.parametrize(
    ("angles", "message"),
    [
        ({"phi": 0}, "period of phi"),
        ("phi=full", "360 or 2pi"),
        ("phi", "does not say where it wraps"),
        ("T*", "does not say where it wraps"),
        ({"chi": 360}, "no column 'chi'"),
        (360, "maps channels to periods"),
    ],
)
def test_bad_angles_are_explained(path, angles, message):
    with pytest.raises(sd.InputError, match=message):
        sd.read(path, angles=angles)


def test_views_keep_angles():
    run = sd.Recording(VALUES, channels=NAMES, angles={"psi": 360})
    assert piece(run, 10, 20).angles == sd.Recording(run).angles == {"psi": 360}
    assert with_channels(run, [1, 0], ["b", "a"]).angles == {"b": 360}
    assert with_channels(run, [2]).angles == {}
    assert rescaled(run, np.zeros(3), np.array([1, 2, 3])).angles == {"psi": 180}


def test_runs_and_the_command_keep_angles(path, command):
    runs = sd.read_runs(path, run_column="unit", angles={3: 360})
    assert [run.angles for run in runs] == [{"phi": 360}] * 2
    options = ("--angles", "phi=2pi", "--angles", "yaw*")
    [run] = json.loads(command("inspect", path, *options, "--json").out)["runs"]
    assert run["angles"] == {"phi": math.tau, "yaw (deg)": 360}
    assert "yaw (deg) (period 360)" in command("inspect", path, *options).out


def test_plumed_marks_its_periodic_variables(tmp_path):
    head = "#! FIELDS time d phi\n#! SET min_phi -pi\n#! SET max_phi pi\n"
    rows = (f"{t} {a / 100:.3f} {b / 60 - 3:.3f}\n" for t, (a, b, _) in enumerate(VALUES))
    (tmp_path / "COLVAR").write_text(head + "".join(rows))
    run = sd.read(tmp_path / "COLVAR")
    assert run.angles == {"phi": math.tau} and any("angles" in note for note in run.notes)


def test_an_angle_in_one_run_is_one_in_all_and_has_one_period():
    plain, degrees, radians = (
        sd.Recording(VALUES, channels=NAMES, angles={"phi": period} if period else None)
        for period in (None, 360, "2pi")
    )
    options = {"common": False, "resample": False, "dynamics": False}
    assert reconciled([plain, degrees], **options)[0].angles == {"phi": 360}
    with pytest.raises(sd.InputError, match="one unit"):
        reconciled([degrees, radians], **options)


def test_resampling_does_not_pass_through_the_far_side_of_the_circle():
    def north(step):
        values = 10 * np.sin(np.arange(0, 600, step) / 7) % 360
        return sd.Recording(values, channels=["wind"], step=step, angles={"wind": 360})

    for run in reconciled([north(0.4), north(1)], common=False, resample=True, dynamics=True):
        assert run.angles == {"wind": 360} and run.values.min() >= 0
        assert np.abs((run.values + 180) % 360 - 180).max() == pytest.approx(10, abs=0.2)
