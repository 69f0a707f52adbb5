"""Text formats with a header of their own."""

import numpy as np
import pytest

import samedyn as sd
from tests.io.tables import VALUES, assert_is_the_table, noted, table

SPACED = table(header=None, lead=lambda i: i / 1000).replace(",", "  ")


def lvm(*blocks):
    text = "LabVIEW Measurement\t\nSeparator\tTab\nDecimal_Separator\t.\n***End_of_Header***\t\n"
    for step, rows in blocks:
        text += f"\t\nChannels\t3\nDelta_X\t{step}\t{step}\t{step}\t\n***End_of_Header***\n"
        text += "X_Value\tx\ty\tz\tComment\n" + rows.replace(",", "\t")
    return text


def test_labview_blocks_are_segments_of_one_rate(read):
    def rows(values, lead):
        return table(values, None, lead)

    for lead in (lambda i: "", lambda i: i / 100):
        found = read(
            lvm((0.01, rows(VALUES[:100], lead)), (0.01, rows(VALUES[100:], lead))), "a.lvm"
        )
        assert_is_the_table(found)
        assert (found.step, found.breaks) == (pytest.approx(0.01), (100,))
    with pytest.raises(sd.InputError, match=r"0\.01 s, then 0\.001 s"):
        read(lvm((0.01, rows(VALUES, lambda i: "")), (0.001, rows(VALUES, lambda i: ""))), "a.lvm")


def test_a_labview_comment(read):
    lines = table(header=None, lead=lambda i: i / 100).splitlines()
    lines[120] += ',"valve open'
    assert_is_the_table(read(lvm((0.01, "\n".join(lines))), "a.lvm"))


@pytest.mark.parametrize(
    ("label", "step"),
    [(r"Time (\xm\f{}s)", 1e-9), ("Time [ns]", 1e-12), ("t (ms)", 1e-6), ("Time", 1e-15)],
)
def test_a_gromacs_time_axis(read, label, step):
    found = read(
        f'# three more words here\n@ xaxis label "{label}"\n@ s1 legend "y"\n{SPACED}', "a.xvg"
    )
    assert_is_the_table(found, ("1", "y", "3"))
    assert found.step == pytest.approx(step, abs=0, rel=1e-6)


def test_a_gromacs_axis_that_is_not_time(read):
    text = '@ xaxis label "projection (nm)"\n' + table(header=None).replace(",", " ")
    assert_is_the_table(found := read(text, "a.xvg"), ("projection (nm)", "1", "2"))
    assert (found.step, found.time_column) == (None, None)


def test_plumed_restarts_are_segments(tmp_path):
    header = "#! FIELDS time x y z\n#! SET min_x -pi\n#! SET max_x pi and\n"
    parts = [
        table(VALUES[:200], None, lambda i: i / 2),
        table(VALUES[200:], None, lambda i: 90 + i / 2),
    ]
    (tmp_path / "COLVAR").write_text("".join(header + part.replace(",", " ") for part in parts))
    assert_is_the_table(found := sd.read(tmp_path))
    assert (found.step, found.breaks) == (pytest.approx(5e-13, abs=0, rel=1e-6), (200,))


@pytest.mark.parametrize(
    ("settings", "marker", "count"),
    [
        ("#     num_warmup = 50\n#     save_warmup = true\n", "# Adaptation terminated\n", 50),
        ("# warmup=99\n# save_warmup=1\n# thin=2\n", "", 50),
        ("# num_warmup = 50\n# save_warmup = 0 (Default)\n", "# Adaptation terminated\n", 0),
        ("# num_warmup = 50\n# save_warmup = 1\n# algorithm = fixed_param\n", "", 0),
    ],
)
def test_stan_warm_up_is_left_out(read, settings, marker, count):
    warm_up = table(9 + VALUES[:count], "lp__,x,y,z", np.sin)
    found = read(settings + warm_up + marker + table(header=None, lead=np.sin) + "# Elapsed Time\n")
    assert_is_the_table(found)
    assert noted(found, "50 draws of warm-up") == bool(count)


def test_a_cassy_file(read):
    above = 'MIN=0\t-4\t-4\t-4\nDEF="Zeit" t / ms\t"x" F / N\t"y" I / A\t"" z / V\n'
    rows = table(header=None, lead=lambda i: i / 5).replace(",", "\t").replace(".", ",")
    assert_is_the_table(found := read(above + rows, "a.txt"))
    assert found.step == pytest.approx(2e-4)


def test_a_plumed_line_that_a_restart_cut_short(read):
    header, rows = "#! FIELDS time x y z\n", SPACED.splitlines(keepends=True)
    found = read(header + "".join(rows[:200]) + rows[200][:-3] + header + "".join(rows[150:]))
    assert (len(found), found.breaks) == (350, (200,)) and noted(found, "cut short")


def test_a_universal_file_is_named(read):
    with pytest.raises(sd.InputError, match="UFF"):
        read("    -1\n    58\ncasing\nNONE\n" + SPACED, "a.uff")
