"""Encodings, quotes, headers of numbers, and the lines of a serial monitor."""

import numpy as np
import pytest

import samedyn as sd
from tests.io.tables import VALUES, assert_is_the_table, noted, table


@pytest.mark.parametrize("name", ["Δp", "µ", "Ω", "é", "温度", "°C", "Ã©"])
@pytest.mark.parametrize("rows", [3, 30])
def test_valid_utf8_is_read_as_utf8(read, name, rows):
    assert read(table(VALUES[:rows], f"{name},y,z")).channels[0] == name


@pytest.mark.parametrize(
    "text",
    [
        table().replace("\n", "\r\r\n"),
        table().replace("\n", "\n\0", 2),
        table() + "\0" * 20_000,
        table() + "\x1a",
    ],
)
def test_padding_is_not_content(read, text):
    assert_is_the_table(found := read(text))
    assert not found.notes


def test_bytes_lost_within_a_number_are_not_closed_up(read):
    with pytest.raises(sd.InputError, match="data row 300"):
        read(table() + "1.5\0\0\0\0" + "25,2,3\n")


@pytest.mark.parametrize(
    "remarks",
    [
        {100: '"5 inch', 200: '12"'},
        {100: '"5 inch', 101: '12"'},
        {299: '"never closed'},
        {0: '"open', 150: '"open again'},
        {100: '"two\nlines"', 101: '"three, with 2 numbers\n4\nlines ""quoted"""'},
        dict.fromkeys(range(300), '"a\nb"'),
    ],
)
@pytest.mark.parametrize("is_first", [False, True])
def test_no_row_is_lost_to_a_quote(read, remarks, is_first):
    lines = zip(
        table().splitlines(), ["c", *(remarks.get(i, "ok") for i in range(300))], strict=True
    )
    assert_is_the_table(read("\n".join(",".join(pair[:: -1 if is_first else 1]) for pair in lines)))


def test_quotes_that_pair_up_wrongly_are_named(read):
    rows = [f"{line},a,b" for line in table().splitlines()]
    rows[200] = rows[200].replace("a,b", '3","open')
    rows[250] = rows[250].replace("a,b", 'shut",4"')
    with pytest.raises(sd.InputError, match="quote"):
        read("\n".join(rows))


def test_line_breaks_within_names(read):
    header = '"Time\n(ms)","Force\n(N)","Pump\nspeed","z"'
    found = read(table(header=header, lead=lambda i: 5 * i))
    assert_is_the_table(found, ("Force", "Pump speed", "z"))
    assert found.step == pytest.approx(0.005)


def test_a_rare_remark_does_not_make_a_table_irregular(read):
    lines = table(np.tile(VALUES, (4, 1)), "x,y,z,remark").splitlines()
    lines[400] += ",valve open"
    assert read("\n".join(lines)).values.shape == (1200, 3)


@pytest.mark.parametrize(
    ("header", "lead"),
    [
        ("0.5,1.0,1.5", None),
        ("400,450,520", None),
        ("1.5,1.0,0.5", None),
        ("time,0.5,1.0,2.5", float),
        (",0.5,1,2", int),
    ],
)
def test_a_header_of_numbers(read, header, lead):
    assert_is_the_table(read(table(header=header, lead=lead)), tuple(header.split(",")[-3:]))


def test_a_first_row_that_may_be_either_is_noted_and_can_be_settled(read):
    text = table(header="0.1,0.5,2")
    assert len(read(text)) == 301 and noted(read(text), "--header")
    assert_is_the_table(read(text, header=True), ("0.1", "0.5", "2"))
    assert len(read(table(header="0.5,1.0,1.5"), header=False)) == 301
    smooth = np.array([0.5, 1, 1.5]) + np.sin(np.arange(300)[:, None] / [31, 43, 57])
    assert len(found := read(table(smooth, None))) == 300 and not found.notes


@pytest.mark.parametrize(
    ("above", "spelled", "channels"),
    [
        ("", "{},{},{}", ("2", "3", "4")),
        ("Ready", "{} {} {}", ("2", "3", "4")),
        ("x,y,z", "{},{},{}", ("x", "y", "z")),
        ("Booting", "x:{}, y:{}, z:{}", ("x", "y", "z")),
        ("", "x = {}\ty = {}\tz = {}", ("x", "y", "z")),
    ],
)
def test_an_arduino_serial_log(read, above, spelled, channels):
    lines = [f"10:25:{i / 10:06.3f} -> {spelled.format(*row)}" for i, row in enumerate(VALUES)]
    found = read("\n".join([f"10:24:59.000 -> {above}", *lines]))
    assert_is_the_table(found, channels)
    assert found.step == pytest.approx(0.1)


def test_arduino_lines_of_one_value_or_without_a_time(read):
    found = read("".join(f"10:25:{i / 10:06.3f} -> {500 + i % 7}\n" for i in range(300)))
    assert found.values.ravel().tolist() == [500 + i % 7 for i in range(300)]
    assert_is_the_table(read("".join("x:{} y:{} z:{}\n".format(*row) for row in VALUES)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["°C", "µ", "m³/h", "Größe", "é", "T°", "½", "€"])
def test_the_usual_encodings_need_no_option(read, encoding, name):
    assert read(table(header=f"{name},y,z").encode(encoding)).channels[0] == name


@pytest.mark.parametrize(
    ("encoding", "name"), [("cp1251", "давление"), ("shift_jis", "温度計"), ("utf-16-be", "Δp")]
)
def test_any_other_encoding_can_be_named(read, encoding, name):
    data = table(header=f"{name},y,z").encode(encoding)
    assert_is_the_table(read(data, encoding=encoding), (name, "y", "z"))
    with pytest.raises(sd.InputError, match="not text in utf-8"):
        read(data, encoding="utf-8")


def test_a_wrong_encoding_is_pointed_out(read):
    assert noted(read(table(header="давление,y,z").encode("cp1251")), "--encoding")
    for encoding in ("klingon", "hex"):
        with pytest.raises(sd.InputError, match="no encoding"):
            read(table(), encoding=encoding)


def test_text_that_is_called_a_spreadsheet(read):
    assert_is_the_table(read(table().replace(",", "\t"), "a.xls"))
