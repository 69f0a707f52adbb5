import subprocess
import sys
from pathlib import Path

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from samedyn.io.short_text import plain_columns
from samedyn.io.text_form import TextForm
from samedyn.recording.table import Table

PLAIN = st.from_regex(r"-?[0-9]{1,7}(\.[0-9]{1,7})?([eE][-+]?0?[0-7])?", fullmatch=True)
NEARLY = st.tuples(
    st.sampled_from(["", "-", "+", " "]),
    st.text("0123456789٣", max_size=20),
    st.sampled_from(["", "."]),
    st.text("0123456789_", max_size=20),
    st.just("") | st.builds("{}{}".format, st.sampled_from("ed"), st.integers(-999, 999)),
).map("".join)


def tables(cells):
    return st.integers(1, 3).flatmap(
        lambda width: st.lists(st.lists(cells, min_size=width, max_size=width), min_size=1)
    )


def assert_as_pandas(rows, mark):
    form = TextForm(Table("t", []), mark, len(rows[0]))
    body = "\n".join(map(mark.join, rows))
    if (columns := plain_columns(body, mark, form.width)) is not None:
        for ours, theirs in zip(columns, form.columns("\n" + body), strict=True):
            np.testing.assert_array_equal(ours, theirs, strict=True)
    return columns


@given(tables(PLAIN), st.sampled_from(",;\t|"))
def test_plain_numbers_are_those_of_pandas_to_the_last_bit(rows, mark):
    assert assert_as_pandas(rows, mark) is not None


@settings(max_examples=300)
@given(tables(NEARLY))
def test_any_other_cell_is_left_to_pandas_or_read_alike(rows):
    assert_as_pandas(rows, ",")


def test_rows_of_another_width_are_left_to_pandas():
    assert plain_columns("1,2,3\n4", ",", 2) is None
    assert plain_columns("1,2\n\n3,4", ",", 2) is None


def test_comparing_two_small_files_loads_no_heavy_library():
    files = sorted(Path(__file__).parents[2].glob("examples/lorenz_*.csv"))
    script = (
        "import sys, samedyn as sd; sd.compare(*map(sd.read, sys.argv[1:]));"
        "print({'pandas', 'scipy', 'sklearn', 'matplotlib'} & set(sys.modules))"
    )
    ended = subprocess.run([sys.executable, "-c", script, *files], capture_output=True, text=True)
    assert ended.stdout.strip() == "set()"
