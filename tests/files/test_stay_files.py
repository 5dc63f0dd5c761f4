import io
from datetime import date

import numpy as np
import pytest

from hearthwatch.clock import HOUR, MINUTE
from hearthwatch.domain.presence import AWAY, OFF_WRIST, UNKNOWN
from hearthwatch.errors import InputError
from hearthwatch.files.stays import read_stays
from hearthwatch.files.writing import write_stays
from hearthwatch.simulator import simulate_home, simulate_routine


def stays_in(*rows, day="2027-01-02", timezone="UTC"):
    text = "start,end,room\n" + "".join(f"{day} {start},{day} {end},{room}\n" for start, end, room in rows)
    return read_stays(io.BytesIO(text.encode()), timezone)


def test_stays_may_be_in_no_room():
    names = ["Hall", "AWAY", "Off wrist", "unknown", "off_wrist"]
    stays, rooms = stays_in(*((f"0{i}:00", f"0{i + 1}:00", name) for i, name in enumerate(names)))
    assert rooms == ("hall",)
    assert stays.presence.tolist() == [0, AWAY, OFF_WRIST, UNKNOWN, OFF_WRIST]


def test_rows_are_sorted_and_one_unbroken_presence_is_one_stay():
    stays, rooms = stays_in(
        ("09:00", "10:00", "Hall"),
        ("11:00", "12:00", "hall"),
        ("08:00", "09:00", " hall"),
        ("08:00", "09:00", "hall"),
        ("08:30", "08:30", "kitchen"),
    )
    assert rooms == ("hall",)
    assert (stays.end - stays.start).tolist() == [2 * HOUR, HOUR]


def test_a_stay_may_end_in_the_repeated_hour():
    rows = ("00:30", "01:40", "bedroom"), ("01:40", "01:10", "bathroom"), ("01:10", "03:00", "bedroom")
    stays, _ = stays_in(*rows, day="2026-10-25", timezone="Europe/London")
    assert ((stays.end - stays.start) // MINUTE).tolist() == [70, 30, 110]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "holds no stays"),
        ([("09:00", "08:00", "hall")], "row 2, column end: the stay ends before it starts"),
        ([("08:00", "noon", "hall")], "row 2, column end: .* is not a time"),
        ([("08:00", "09:00", "hall"), ("08:30", "10:00", "wc")], "row 3, column start: .* row 2 has ended"),
    ],
)
def test_bad_stays_are_refused_with_their_row(rows, message):
    with pytest.raises(InputError, match=message):
        stays_in(*rows)


def test_written_stays_read_back():
    home = simulate_home()
    stays = simulate_routine(home, date(2026, 10, 22), 7, "Europe/London")
    text = io.StringIO()
    write_stays(text, stays, home.rooms)
    read, rooms = read_stays(io.BytesIO(text.getvalue().encode()), "Asia/Tokyo")
    assert rooms == home.rooms
    for field in ("start", "end", "presence"):
        assert np.array_equal(getattr(read, field), getattr(stays, field))
