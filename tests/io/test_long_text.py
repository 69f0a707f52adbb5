"""Text that is long, wide, or read by several threads at once."""

import gzip
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import samedyn as sd
from samedyn.io import content, delimited, formats, lines, text_form
from samedyn.recording.views import time_of
from tests.io.tables import VALUES, table


def test_the_size_limit_counts_unpacked_bytes(read, monkeypatch):
    monkeypatch.setattr(content, "MOST_BYTES", 10_000)
    with pytest.raises(sd.InputError, match="limit"):
        read(gzip.compress(b"1,2\n" * 10_000), "a.csv.gz")


def test_a_very_wide_table_is_refused_before_it_is_parsed_and_can_be_turned(read, monkeypatch):
    wide = np.tile(VALUES, (70, 1))
    text = table(wide.T, None, lead="xyz".__getitem__)
    found = read(text, transpose=True)
    assert found.channels == ("x", "y", "z") and (found.values == wide).all()
    monkeypatch.delattr(delimited, "Layout")
    with pytest.raises(sd.InputError, match=r"21,001 columns.*--transpose"):
        read(text)
    with pytest.raises(sd.InputError, match="limit is 20,000"):
        read(text, transpose=False)


def test_reading_from_threads_leaves_the_warning_filters_alone(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text(table(header="when,x,y,z", lead=lambda i: f"13/01/2024 {i // 60}:{i % 60:02}"))
    sd.read(path)  # imports add filters of their own
    before, interval = list(warnings.filters), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            assert set(pool.map(lambda _: sd.read(path).step, range(40))) == {60}
    finally:
        sys.setswitchinterval(interval)
    assert warnings.filters == before


@pytest.fixture
def in_parts(monkeypatch):
    """From then on, a small file is read as a long one is."""

    def switch():
        monkeypatch.setattr(formats, "parts_of", lambda path: content.parts_of(path, 5000))
        monkeypatch.setattr(lines, "_LEAST_HEAD_CHARACTERS", 0)
        monkeypatch.setattr(text_form, "_CHARACTERS_PER_COLUMN", 0)
        monkeypatch.setattr(text_form, "STRETCH_BYTES", 1500)

    return switch


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("lead", [lambda i: i / 4, lambda i: "ok"])
@pytest.mark.parametrize(
    "late",
    [
        "",
        "\n" * 6,
        "# 1,2,3,4\n",
        "99,1,,3\n",
        "99,1,ERR,3\n",
        "99, NA, 2,3\n",
        "oops\n",
        " , \n",
        "99,1\0\0.5,2,3\n",
        '"9,1,2,3\n',
        '"9,1,2,3\n9,1,2,3\n9",1,2,3\n',
        '"9",1,2,3\n',
        "é,1,2,3\n",
    ],
)
def test_reading_in_parts_changes_nothing(read, end, lead, late, in_parts):
    def outcome():
        try:
            found = read(data, missing="split", exclude="k")
        except sd.InputError as error:
            return str(error)
        return found.channels, found.values.tolist(), found.breaks, found.notes

    rows = table(header=None, lead=lead)
    data = f"Café\nk,x,y,z\n{rows}{late}{rows}\n".replace("\n", end).encode("cp1252")
    expected = outcome()
    in_parts()
    assert outcome() == expected


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(encoding, in_parts, tmp_path):
    text = table(np.tile(VALUES, (2, 1)), "k,x,y,z", lambda i: "zu" if i < 400 else "öffen")
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    in_parts()
    assert list(sd.read_groups(tmp_path / "a.csv", "k")) == ["zu", "öffen"]


@pytest.mark.parametrize(
    ("mark", "late", "value"),
    [
        (",", "1.473", 1.473),
        (",", '"0,5"', 0.5),
        (";", "0,5", 0.5),
        (";", "1.234,5", 1234.5),
        ("\t", "0,5", 0.5),
    ],
)
@pytest.mark.parametrize("footer", ["", "Exported by version 2\n"])
def test_a_decimal_mark_may_first_show_late(read, mark, late, value, footer, in_parts):
    rows = "".join(f"{i % 7}{mark}{i % 5 if i < 1900 else late}\n" for i in range(2000))
    in_parts()
    for data, name in (
        ((text := f"a{mark}b\n{rows}{footer}"), "a.csv"),
        (gzip.compress(text.encode()), "a.csv.gz"),
    ):
        found = read(data, name)
        assert len(found) == 2000 and found.values[[1899, 1999], 1].tolist() == [4, value]


def test_a_late_mark_that_is_unclear_waits_for_one_that_is_not(read, in_parts):
    text = "a;b\n" + "1;2\n" * 2000 + "1;1.473\n" * 2000
    in_parts()
    with pytest.raises(sd.InputError, match="--decimal"):
        read(text)
    assert [read(text + f"1;0{mark}5\n").values[3000, 1] for mark in ".,"] == [1.473, 1473]


@pytest.mark.parametrize("zone", ["", "Z"])
@pytest.mark.parametrize(
    "late", [None, "", "soon", "#2024-03-01 16:40:00", "2024-03-01 18:40+02:00"]
)
def test_dates_read_alike_in_parts(read, zone, late, rng, in_parts):
    def outcome():
        try:
            found = read(text)
        except sd.InputError as error:
            return str(error)
        return found.values.tolist(), found.step, found.notes, time_of(found, 1100)

    moments = np.datetime64("2024-03-01T00:00:00") + 60 * np.arange(1200)
    cells = [f"{moment}{zone}" for moment in moments]
    cells[1000] = cells[1000] if late is None else late
    text = "when,x\n" + "".join(f"{cell},{rng.normal():.3f}\n" for cell in cells)
    expected = outcome()
    in_parts()
    assert outcome() == expected
