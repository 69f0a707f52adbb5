"""Clocks and counters as devices write them."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

import samedyn as sd
from samedyn.recording.views import time_of
from tests.io.tables import VALUES, assert_is_the_table, noted, table

START = datetime(2024, 3, 13, 22, 30)
MIDNIGHT = datetime(2024, 3, 13)


def with_column(header, lead):
    return table(header=f"{header},x,y,z", lead=lead)


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y-%m-%d %H:%M:%S.%f+05:30",
        "%Y-%m-%d %H:%M:%S +0100",
        "%Y-%m-%d %H:%M:%S UTC",
        "%Y/%m/%d %H:%M:%S:000",
        "%d.%m.%Y %H:%M",
        '"%d.%m.%y %H:%M:%S,000"',
        "%d.%m.%Y,%H.%M.%S",
        "%m/%d/%Y %I:%M:%S %p",
        "%m/%d/%y,%I:%M %p",
        "%d-%b-%Y %H:%M:%S",
        '"%B %d, %Y %H:%M"',
        '"%a, %d %b %Y %H:%M:%S GMT"',
        "%Y-%m-%d_%H-%M-%S",
        "%Y%m%dT%H%M%S",
        "%Y%m%d %H:%M:%S",
        "%Y%m%d,%H:%M:%S",
        "%Y%m%d%H%M%S",
        "%Y%m%d%H%M",
        "[%Y-%m-%d %H:%M:%S]",
    ],
)
def test_dates_as_programs_write_them(read, form):
    header = "Date,Time" if "," in form and form[0] != '"' else "Timestamp"
    found = read(with_column(header, lambda i: f"{START + timedelta(minutes=5 * i):{form}}"))
    assert_is_the_table(found)
    assert (found.step, found.breaks) == (300, ())
    assert time_of(found, 200) == START + timedelta(minutes=1000)


@pytest.mark.parametrize(
    ("header", "clock", "step", "first"),
    [
        (
            "Unit7_Timestamp_Unix_CAL",
            lambda i: 1.7e12 + 20 * i,
            0.02,
            datetime.fromtimestamp(1.7e9, UTC),
        ),
        ("loggingTime(s)", lambda i: 7 + i / 50, 0.02, 7),
        ("imu.time_us", lambda i: 1000 * i, 0.001, 0),
        ("TimeMs", lambda i: 10 * i, 0.01, 0),
        ("uptime_ms", lambda i: 10 * i + i % 3, 0.01, 0),
        ("Time (seconds)", lambda i: 2 * i, 2, 0),
        ("Time [Minutes]", lambda i: i, 60, 0),
        ("time in hours", lambda i: i, 3600, 0),
        ("Zeit / Sekunden", lambda i: 2 * i, 2, 0),
        ("Milliseconds", lambda i: 4 * i, 0.004, 0),
        ("Hours", lambda i: i / 4, 900, 0),
        ("micros", lambda i: (2**32 - 10**5 + 1000 * i) % 2**32, 0.001, 4294.867296),
        ("timestamp", lambda i: f"{45364 + i / 1440:.10f}", 60, MIDNIGHT),
        ("time", lambda i: f"{739324 + i / 96:.8f}", 900, MIDNIGHT),
        ("time", lambda i: f"{i // 4:02}:{15 * (i % 4):02}:00", 900, 0),
        ("time", lambda i: f"{1000 + i}:00:00", 3600, 3_600_000),
        ("elapsed", lambda i: f'"{timedelta(minutes=20 * i)}"', 1200, 0),
        ("elapsed", lambda i: f"{1 + i // 24}.{i % 24:02}:00:00", 3600, 86400),
        ("time", lambda i: f"{(58 + i // 120) % 60:02}:{i % 120 / 2:04.1f}", 0.5, 58 * 60),
        ("time", lambda i: f"{START + timedelta(seconds=30 * i):%H%M%S}", 30, START - MIDNIGHT),
        ("time", lambda i: 100 * i, 100, 0),
        ("time (mm:ss)", lambda i: f"{i // 60:02}:{i % 60:02}", 1, 0),
        ("time", lambda i: f"{START + timedelta(minutes=i):%I:%M:%S %p}", 60, START - MIDNIGHT),
        ("time", lambda i: f"01/02/2024 10:{i // 60:02}:{i % 60:02}", 1, timedelta(hours=10)),
    ],
)
def test_clocks_as_devices_write_them(read, header, clock, step, first):
    found = read(with_column(header, clock))
    assert_is_the_table(found)
    assert (found.step, found.breaks) == (pytest.approx(step, rel=1e-3), ())
    assert time_of(found, 0) == (pytest.approx(first) if np.isscalar(first) else first)


@pytest.mark.parametrize(
    "clock", [lambda i: 45364 + i / 100, lambda i: f"{i // 6}:{10 * (i % 6):02}"]
)
def test_a_unit_that_could_be_either_is_not_guessed(read, clock):
    found = read(with_column("time", clock))
    assert found.step is None and noted(found, "--rate") and time_of(found, 5) is None


def test_the_clock_that_gives_a_step_is_chosen(read):
    found = read(
        with_column(
            "stamp.sec,stamp.nanosec,pc_time_ms",
            lambda i: f"{1_700_000_000 + i // 20},{i % 20 * 50_000_000},{50 * i}",
        )
    )
    assert_is_the_table(found)
    assert (found.time_column, found.step) == ("pc_time_ms", pytest.approx(0.05))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("reaction_time_ms", lambda i: 300 + 50 * VALUES[i, 0]),
        ("lap_time_s", lambda i: i % 100 / 10),
        ("T_oven", lambda i: 20 + i / 10),
        ("Pressure (psi/min)", lambda i: i / 10),
        ("step_count", lambda i: 2 * i),
        ("temp_min", lambda i: VALUES[i, 1]),
    ],
)
def test_signals_with_such_words_stay(read, name, values):
    assert read(with_column(name, values)).channels[0] == name


@pytest.mark.parametrize("name", ["RecNo", "Record Number", "No.", "IMU2_packet_count", "SeqNum"])
@pytest.mark.parametrize("cycle", [256, 65_536])
def test_a_counter_is_no_channel_and_reveals_gaps(read, name, cycle):
    found = read(with_column(name, lambda i: (65_500 + i + (i > 99) + 40 * (i > 199)) % cycle))
    assert_is_the_table(found)
    assert found.breaks == (200,) and noted(found, "1 dropped")


def test_the_index_of_a_filtered_or_shuffled_frame(read, rng):
    index = rng.choice(900, 300, replace=False)
    for order in (index, np.sort(index)):
        assert_is_the_table(read(with_column("", order.item)))


@pytest.mark.parametrize("offset", [False, True])
def test_a_repeated_hour_in_autumn(read, offset):
    def clock(i):
        wall = datetime(2023, 10, 28, 22) + timedelta(minutes=10 * i - 60 * (i >= 30))
        return f"{wall}" + f"+0{1 + (i < 30)}:00" * offset

    found = read(with_column("Timestamp", clock))
    assert_is_the_table(found)
    assert (found.step, found.breaks, noted(found, "goes back")) == (600, (), not offset)
    assert time_of(found, 30) == time_of(found, 24) == datetime(2023, 10, 29, 2)


@pytest.mark.parametrize("start", [datetime(2023, 10, 29, 8), datetime(2023, 7, 1, 22)])
def test_an_hour_back_at_any_other_time_is_an_error(read, start):
    with pytest.raises(sd.InputError, match="backwards at row 30"):
        read(with_column("time", lambda i: start + timedelta(minutes=10 * i - 60 * (i >= 30))))


def test_a_slower_channel_is_read_at_its_own_rate(read):
    cells = VALUES.astype(str)
    cells[np.arange(300) % 5 > 0, 2] = ""
    text = table(cells, "time,x,y,slow", lambda i: i / 100)
    with pytest.raises(sd.InputError, match="slow has a value in one row of 5"):
        read(text)
    for options, columns in ({"columns": "slow"}, [2]), ({"missing": "split"}, [0, 1, 2]):
        found = read(text, **options)
        assert (found.step, found.breaks) == (pytest.approx(0.05), ())
        np.testing.assert_allclose(found.values, VALUES[::5, columns])
    cells[100, 2] = ""
    text = table(cells, "time,x,y,slow", lambda i: i / 100)
    with pytest.raises(sd.InputError, match="is missing"):
        read(text, columns="slow")
    assert read(text, columns="slow", missing="split").breaks == (20,)


def test_a_dash_in_the_units_row_states_no_unit(read):
    assert read(table(header="time,x,y,z\n-,-,-,-", lead=lambda i: i / 4)).step == 0.25


def test_a_rate_in_the_preamble(read):
    assert read("// Sample rate: 120.0Hz\n" + table()).step == 1 / 120
    assert read("Sampling rate: 2 kHz\n" + table(), rate=10).step == 0.1


@pytest.mark.parametrize("spelled", [float, lambda s: START + timedelta(seconds=s)])
def test_a_few_missing_times_do_not_hide_the_step_or_a_gap(read, spelled):
    found = read(with_column("time", lambda i: spelled(i + 50 * (i > 199)) if i % 70 else ""))
    assert_is_the_table(found)
    assert (found.step, found.breaks, time_of(found, 70)) == (1, (200,), spelled(70))
    assert noted(found, "no time at row 0, 70")


def test_ticks_as_large_as_unix_time_are_not_taken_for_it(read):
    assert read(with_column("timestamp", lambda i: 1_234_567_890_123 + 20_000_000 * i)).step is None


def test_a_coarse_clock_beside_its_fractions_still_shows_gaps(read):
    def clock(i):
        return f"{i // 10},{START + timedelta(seconds=i // 10 + 60 * (i > 199))},{i % 10 * 100}"

    found = read(with_column("Frame,Time,ms", clock))
    assert_is_the_table(found)
    assert (found.time_column, found.step, found.breaks) == ("Time", None, (200,))


def test_short_parts_of_a_date_count_only_together(read):
    def parts(i):
        return f"{START + timedelta(hours=i):%Y,%m,%d,%H}"

    assert_is_the_table(read(with_column("yr,mo,dy,hr", parts)))
    assert read(with_column("hr", lambda i: 60 + i % 7)).channels[0] == "hr"


def test_working_hours_have_a_step_and_gaps(read):
    found = read(with_column("time", lambda i: MIDNIGHT + timedelta(days=i // 9, hours=8 + i % 9)))
    assert (found.step, found.breaks) == (3600, tuple(range(9, 300, 9)))


def test_random_times_are_still_irregular(read, rng):
    times = np.cumsum(rng.lognormal(0, 1.5, 300))
    found = read(with_column("time", times.item))
    assert (found.step, found.breaks) == (None, ()) and noted(found, "irregular")


@pytest.mark.parametrize(("before", "after"), [(3600, 10), (10, 3600), (1800, 3600)])
def test_a_change_of_the_logging_rate_is_not_taken_for_one_of_the_system(read, before, after):
    def clock(i):
        return MIDNIGHT + timedelta(seconds=before * min(i, 172) + after * max(0, i - 172))

    found = read(text := with_column("time", clock))
    assert (
        found.breaks == ()
        and noted(found, "rate changes at row 173")
        and noted(found, "--every 1h")
    )
    for ask in (sd.change_points, sd.Monitor, lambda x: sd.compare(x, x, dynamics=True)):
        with pytest.raises(sd.InputError, match="rate changes at row 173"):
            ask(found)
    assert read(text, every="1h").step == 3600 and read(text, rows=":173").step == before


@pytest.mark.parametrize(
    ("header", "form", "written"),
    [
        ("when", "%d/%m/%y %H", "%d/%m/%y %H"),
        ("stamp", "%d%m%Y%H", "%d%m%Y%H"),
        ("day,hour", "%j/%Y %Hh", "%j/%Y,%Hh"),
        ("Y,M,D,H", "%Y %m %d %H", "%Y,%m,%d,%H"),
    ],
)
def test_a_clock_in_a_stated_format(read, header, form, written):
    start = datetime(2014, 1, 6)
    text = with_column(header, lambda i: f"{start + timedelta(hours=i):{written}}")
    assert_is_the_table(found := read(text, time_format=form))
    assert (found.step, time_of(found, 0), found.breaks) == (3600, start, ())
    for wrong, message in (
        ("%H:%M:%S", "no column of times"),
        ("dd/mm", "strptime"),
        ("%Q", "cannot be used"),
    ):
        with pytest.raises(sd.InputError, match=message):
            read(text, time_format=wrong)


@pytest.mark.parametrize("name", ["RN", "Rec", "RECNBR", "LfdNr", "Smp"])
def test_an_abbreviated_record_number_beside_a_clock(read, name):
    assert_is_the_table(read(with_column(f"time,{name}", lambda i: f"{i / 4},{7000 + i}")))
    assert read(with_column(f"time,{name}", lambda i: f"{i / 4},{i * i % 17}")).channels[0] == name


@pytest.mark.parametrize(
    ("header", "lead", "form"),
    [
        ("YEAR", lambda row: 1700 + row, "%Y"),
        ("Month,Year", lambda row: f"{row % 12 + 1},{1990 + row // 12}", "%m %Y"),
        ("year", lambda row: 1990 + row // 4, None),
        ("day", lambda row: row, None),
    ],
)
def test_a_note_gives_the_format_that_makes_parts_of_a_date_the_clock(tmp_path, header, lead, form):
    path = tmp_path / "yearly.csv"
    path.write_text(f"{header},x\n" + "".join(f"{lead(row)},{row % 7 / 3}\n" for row in range(60)))
    hints = [note for note in sd.read(path).notes if "--time-format" in note]
    assert hints == [f"To read the date as the clock, give --time-format '{form}'."] * bool(form)
    if form:
        assert sd.read(path, time_format=form).step > 28 * 86400
