"""Text that is long, wide, growing, or read by several threads at once."""

import gzip
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import samedyn as sd
from samedyn.io import content, delimited, long_text, text_form
from samedyn.io.request import Request
from samedyn.recording.assembly import recording_of
from samedyn.recording.roles import assign_roles
from samedyn.recording.table import Selection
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


def test_later_lines_parse_in_the_form_of_the_first():
    text = table(header="time,x,y,z", lead=lambda i: i / 4).replace(",", ";").replace(".", ",")
    lines = text.splitlines(keepends=True)
    form, head, start = delimited.find_form("".join(["Title\n", *lines[:50]]), "a", Request())
    roles = assign_roles(form.parse(head[start:]), Selection(), np.arange(49))
    assert form.parse("# a remark\n\n").rows == 0
    for count in (1, 100):
        later, rows = form.parse("".join(["\n", *lines[101 : 101 + count]])), np.arange(count)
        run = recording_of(later, roles.for_rows_of(later), rows, rows + 100, Selection())
        np.testing.assert_allclose(run.values, VALUES[100 : 100 + count])
        assert (run.channels, time_of(run, 0)) == (("x", "y", "z"), 25)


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
def test_the_short_cut_for_long_files_changes_nothing(read, end, lead, late, monkeypatch, tmp_path):
    def outcome():
        try:
            found = read(data, missing="split", exclude="k")
        except sd.InputError as error:
            return str(error)
        return found.channels, found.values.tolist(), found.breaks, found.notes

    rows = table(header=None, lead=lead)
    data = f"Café\nk,x,y,z\n{rows}{late}{rows}\n".replace("\n", end).encode("cp1252")
    expected = outcome()
    monkeypatch.setattr(long_text, "_LEAST_BYTES", 0)
    monkeypatch.setattr(long_text, "_HEAD_BYTES", 8000)
    assert outcome() == expected
    is_taken = long_text.parse_if_clean(tmp_path / "a.csv", Request()) is not None
    monkeypatch.setattr(long_text, "_BYTES_PER_COLUMN", 0)
    monkeypatch.setattr(long_text, "_STRETCH_BYTES", 1500)
    assert outcome() == expected
    assert is_taken == (
        late in ("", "99,1,,3\n", "99,1,ERR,3\n", "oops\n", "99, NA, 2,3\n", '"9",1,2,3\n')
    )


@pytest.mark.parametrize("encodings", ["utf-8 utf-8", "utf-8 cp1252", "cp1252 cp1252"])
def test_the_short_cut_reads_accents_alike(encodings, monkeypatch, tmp_path):
    def outcome():
        groups = sd.read_groups(path, "k")
        return {label: run.values.tolist() for label, [run] in groups.items()}

    rows, (first, last) = table(header=None, lead=lambda i: "öffen"), encodings.split()
    path = tmp_path / "a.csv"
    path.write_bytes(f"k,x,y,z\n{rows}".encode(first) + rows.encode(last))
    expected = outcome()
    monkeypatch.setattr(long_text, "_LEAST_BYTES", 0)
    monkeypatch.setattr(long_text, "_HEAD_BYTES", 8000)
    assert outcome() == expected
    assert (long_text.parse_if_clean(path, Request()) is not None) == (last == "utf-8")


@pytest.mark.parametrize("zone", ["", "Z"])
@pytest.mark.parametrize(
    "late", [None, "", "soon", "#2024-03-01 16:40:00", "2024-03-01 18:40+02:00"]
)
@pytest.mark.parametrize("chunk_cells", [1, 2**19])
def test_the_short_cut_reads_dates_alike(read, zone, late, chunk_cells, rng, monkeypatch, tmp_path):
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
    monkeypatch.setattr(long_text, "_LEAST_BYTES", 0)
    monkeypatch.setattr(long_text, "_HEAD_BYTES", 8000)
    monkeypatch.setattr(text_form, "_CHUNK_CELLS", chunk_cells)
    assert outcome() == expected
    is_taken = long_text.parse_if_clean(tmp_path / "a.csv", Request()) is not None
    assert is_taken == (not late) or "+" in late  # pandas 2 reads a stray offset itself
