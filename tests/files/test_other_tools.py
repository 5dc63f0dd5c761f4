"""Files as loggers, home automation and spreadsheets write them."""

import io
import zipfile
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from hearthwatch.clock import MINUTE, SECOND
from hearthwatch.domain.presence import presence_names
from hearthwatch.domain.scans import NOT_HEARD
from hearthwatch.errors import InputError
from hearthwatch.files.hints import Hints
from hearthwatch.files.lines import read_lines
from hearthwatch.files.room_words import room_kinds
from hearthwatch.files.scans import join_scans, read_scans, read_survey
from hearthwatch.files.stays import read_stays
from hearthwatch.files.writing import iso_times

NOON = datetime.fromisoformat("2027-01-02 12:00")
NOON_SECONDS = 1_798_891_200
RSSI = [[-40 - scan, -60 + scan, -80 if scan % 2 else NOT_HEARD] for scan in range(8)]
ROOMS = ["kitchen"] * 4 + ["bedroom"] * 4


def file(*lines):
    return io.BytesIO("\n".join(lines).encode())


def workbook(*rows, far_cell=None):
    book, saved = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    if far_cell:
        book.active[far_cell] = 1
    book.save(saved)
    return io.BytesIO(saved.getvalue())


def log_of(header, row, order=list):
    """A row for each reading of eight scans, four seconds apart."""
    rows = [
        row.format(
            time=NOON + timedelta(seconds=4 * scan),
            own_time=NOON + timedelta(seconds=4 * scan + 0.3 * ap),
            epoch=NOON_SECONDS + 4 * scan,
            scan=scan,
            room=ROOMS[scan],
            mac=f"aa:bb:cc:00:00:0{ap}",
            ap=ap,
            dbm=dbm,
            percent=2 * (dbm + 100),
        )
        for scan, readings in enumerate(RSSI)
        for ap, dbm in enumerate(readings)
        if dbm != NOT_HEARD
    ]
    return file(header, *order(rows))


LOGS = {
    "plain": ("time,room,bssid,rssi", "{time},{room},{mac},{dbm}"),
    "other columns": (
        "Timestamp,SSID,MAC,Signal,RSSI (dBm),Noise,Location",
        "{epoch},net,{mac},{percent},{dbm},-95,{room}",
    ),
    "unknown headings": ("Zeit;Netz;Adresse;Pegel;Kanal;Ort", "{time};net;{mac};{dbm} dBm;6;{room}"),
    "date and time apart": ("date,time,room,mac,level", "{time:%d.%m.%y},{time:%X},{room},{mac},{dbm}"),
    "a time for each reading": ("time,room,bssid,rssi", "{own_time},{room},{mac},{dbm}"),
    "times to the minute": ("time,room,bssid,rssi", "{time:%F %R},{room},{mac},{dbm}"),
    "no times": ("room,bssid,rssi", "{room},{mac},{dbm}"),
    "sorted by access point": ("mac,time,room,rssi", "{mac},{time},{room},{dbm}", sorted),
    "numbered scans": ("mac,scan_id,room,rssi", "{mac},{scan},{room},{dbm}", sorted),
    "a title, and other radios": (
        "WigleWifi-1.4,appRelease=2,model=x\nMAC,SSID,FirstSeen,RSSI,CurrentLongitude,Type,room",
        "{mac},,{time},{dbm},-74.0,WIFI,{room}\n310_41_{ap},,{time},-90,-74.0,LTE,{room}",
    ),
}


@pytest.mark.parametrize("shape", LOGS.values(), ids=LOGS)
def test_a_row_for_each_reading_gives_the_same_survey(shape):
    survey = read_survey(log_of(*shape))
    assert survey.scans.rssi.tolist() == RSSI
    assert survey.scans.access_points.tolist() == [0xAABBCC000000 + ap for ap in range(3)]
    assert [survey.rooms[label] for label in survey.labels] == ROOMS


def test_a_scan_has_the_time_of_its_first_reading():
    scans = join_scans(read_scans(log_of("time,ssid,level", "{own_time},net{ap},{dbm}")))
    assert scans.times.tolist() == [(NOON_SECONDS + 4 * scan) * SECOND for scan in range(8)]


@pytest.mark.parametrize(
    ("header", "row", "columns"),
    [
        ("time,room,mac,a,b", "{time},{room},{mac},-95,{dbm}", {"signal": "B"}),
        ("time,room,netz,pegel", "{time},{room},net{ap},{dbm}", {"access_point": "netz"}),
        ("time,ort,mac,rssi", "{time},r{scan},{mac},{dbm}", {"room": "ort"}),
        ("a,b,room,mac,rssi", "{time},2027-02-02 10:00,{room},{mac},{dbm}", {"time": "a"}),
        ("room,mac,rssi,n", "{room},{mac},{dbm},{scan}", {"scan": "n"}),
    ],
)
def test_an_ambiguous_log_names_the_option_that_settles_it(header, row, columns):
    with pytest.raises(InputError, match=f"--column {next(iter(columns))}=HEADING"):
        read_survey(log_of(header, row, sorted if "scan" in columns else list))
    assert len(read_survey(log_of(header, row), hints=Hints(columns)).scans) == 8


def test_percentages_are_not_taken_for_dbm():
    with pytest.raises(InputError, match="the column SIGNAL holds no Wi-Fi reading in dBm"):
        read_survey(log_of("time,room,BSSID,SIGNAL", "{time},{room},{mac},{percent}"))


def test_the_scanners_own_address_does_not_make_a_log():
    rows = (f"{NOON},aa:bb:cc:00:00:09,den,-50,-6{scan}" for scan in range(4))
    assert read_survey(file("time,mac,room,hall,landing", *rows)).scans.rssi.shape == (4, 2)


def test_scans_without_times_are_in_order(caplog):
    survey = read_survey(file("My survey,,", "room,a", "hall,-50", "den,-60", "hall,-51"))
    assert (survey.scans.times.tolist(), survey.labels.tolist()) == ([0, 1000, 2000], [1, 0, 1])
    assert "no column of times" in caplog.text


@pytest.mark.parametrize(
    ("cell", "order"),
    [
        *((f"{NOON_SECONDS}{zeros}", None) for zeros in ("", ".0", "000", "000.0", "000000", "000000000")),
        ("1.798891200000000000e+09", None),
        ("02.01.27 12:00", None),
        ("2-Jan-27 12:00", None),
        ('"Jan 2, 2027 12:00 PM"', None),
        ("02/01/2027 12:00", "dmy"),
        ("1/2/27 12:00", "mdy"),
        ("27-01-02 12:00", "ymd"),
    ],
)
def test_times_are_read_as_other_tools_write_them(cell, order):
    (scans,) = read_scans(file("time,a", f"{cell},-50"), hints=Hints(date_order=order))
    assert scans.times.tolist() == [NOON_SECONDS * SECOND]


@pytest.mark.parametrize("dates", [("01/06/26", "02/06/26"), ("6/1/26", "6/2/26"), ("26/06/01", "26/06/02")])
def test_dates_that_follow_day_by_day_show_their_order(dates):
    (scans,) = read_scans(file("time,a", *(f"{date} 8:00,-50" for date in dates)))
    assert [time[:10] for time in iso_times(scans.times)] == ["2026-06-01", "2026-06-02"]


@pytest.mark.parametrize("cell", ["01/06/2026 8:00", "26/06/01 8:00"])
def test_one_ambiguous_date_is_not_guessed(cell):
    with pytest.raises(InputError, match="--date-order"):
        list(read_scans(file("time,a", f"{cell},-50")))


def at(minute):
    return NOON + timedelta(minutes=minute)


def stays_in(source, **hints):
    """As whole minutes after noon."""
    stays, rooms = read_stays(source, hints=Hints(**hints))
    start, end = ((times - NOON_SECONDS * SECOND) // MINUTE for times in (stays.start, stays.end))
    names = [presence_names(rooms)[presence] for presence in stays.presence]
    return list(zip(start.tolist(), end.tolist(), names, strict=True))


DAY = [(0, 60, "living_room"), (60, 90, "not_home"), (90, 120, "unavailable"), (120, 130, "Bedroom")]
READ = [(0, 60, "living room"), (60, 90, "away"), (120, 130, "bedroom")]


@pytest.mark.parametrize("header", ["start,end,room", "From,To,Location", "von,bis,room"])
def test_words_for_out_and_for_no_data_are_not_rooms(header):
    assert stays_in(file(header, *(f"{at(start)},{at(end)},{word}" for start, end, word in DAY))) == READ


def test_any_word_can_be_given_a_kind():
    rows = (f"{at(i)},{at(i + 1)},{word}" for i, word in enumerate(["Dehors", "hors_ligne", "outside"]))
    kinds = {"dehors": "Away", "Hors ligne": "no data", "outside": "other"}
    assert stays_in(file("start,end,room", *rows), kinds=kinds) == [(0, 1, "away"), (2, 3, "outside")]
    assert room_kinds(["box room"], {" Box_room ": " Bedroom"}) == {"box room": "bedroom"}
    for wrong, message in (({"hall": "attic"}, "not a kind"), ({"cave": "other"}, "the rooms are hall")):
        with pytest.raises(InputError, match=message):
            room_kinds(["hall"], wrong)


def test_a_change_of_room_lasts_until_the_next():
    changes = [f"sensor.room,{word},{at(start)}" for start, _, word in [*DAY, (130, 0, "unavailable")]]
    header = "entity_id,state,last_changed"
    assert stays_in(file(header, *reversed(changes))) == READ
    both = (header, *changes, f"sensor.battery,80,{at(5)}")
    with pytest.raises(InputError, match=r"'sensor\.battery', 'sensor\.room': choose one with --entity"):
        stays_in(file(*both))
    assert stays_in(file(*both), entity="sensor.room") == READ


@pytest.mark.parametrize(
    ("read", "rows", "message"),
    [
        (read_survey, ("room,a", "hall,-70", "hall,-71", "Total,-141"), "row 4: 'total' has no reading"),
        (read_stays, ("time,room", "1.79889E+09,hall"), "row 2, column time: .* rounded by a spreadsheet"),
        (read_stays, ("start,minutes,room", f"{NOON},5,hall"), "has durations, .* --rows changes"),
    ],
)
def test_what_would_be_misread_is_refused(read, rows, message):
    with pytest.raises(InputError, match=message):
        read(file(*rows))


def test_a_gap_in_samples_is_no_data():
    rows = ("time,room", *(f"{at(minute)},hall" for minute in (0, 1, 2, 60, 61)))
    assert stays_in(file(*rows)) == [(0, 2, "hall"), (60, 61, "hall")]
    assert stays_in(file(*rows), rows="changes") == [(0, 61, "hall")]


def test_where_rooms_overlap_the_later_one_wins(caplog):
    rows = (f"{at(0)},{at(31)},hall", f"{at(30)},{at(90)},den", f"{at(50)},{at(55)},wc")
    expected = [(0, 30, "hall"), (30, 50, "den"), (50, 55, "wc"), (55, 90, "den")]
    assert stays_in(file("start,end,room", *rows)) == expected
    assert "the later one wins: 2 in all, at most by 300 s, in row 4" in caplog.text


@given(st.dictionaries(st.integers(0, 20), st.tuples(st.integers(1, 10), st.sampled_from("abc")), min_size=1))
@settings(max_examples=200, derandomize=True)
def test_each_minute_goes_to_the_stay_that_began_last(stays):
    expected, read = np.full(30, ""), np.full(30, "")
    for start, (minutes, room) in sorted(stays.items()):
        expected[start : start + minutes] = room
    rows = (f"{at(start)},{at(start + minutes)},{room}" for start, (minutes, room) in stays.items())
    for start, end, room in stays_in(file("start,end,room", *rows)):
        read[start:end] = room
    assert read.tolist() == expected.tolist()


def test_a_workbook_reads_as_its_csv_would():
    rows = [(at(start), at(end), word) for start, end, word in DAY]
    assert stays_in(workbook(["Week 1"], [], ["Start", "End", "Room"], *rows)) == READ
    rows = [(NOON.date(), at(0).time(), "hall", True, -50.0), (NOON.date(), at(1).time(), "a, b", False, -61)]
    survey = read_survey(workbook(["date", "time", "room", "worn", "ap 1"], *rows))
    assert (survey.rooms, survey.scans.rssi.tolist()) == (("a, b", "hall"), [[-50], [-61]])
    assert iso_times(survey.scans.times) == ["2027-01-02T12:00:00.000Z", "2027-01-02T12:01:00.000Z"]


@pytest.mark.parametrize(
    "make",
    [
        lambda: workbook(["x" * 30_000 + str(i) for i in range(5)]),
        lambda: workbook(*[["x" * 30_000]] * 5),
        lambda: workbook(["a"], far_cell="XFD1048576"),
    ],
)
def test_a_workbook_that_unpacks_to_too_much_is_refused(make):
    with pytest.raises(InputError, match="unpacks to more than"):
        list(read_lines(make(), largest_workbook=100_000))


def test_a_damaged_workbook_or_another_zip_is_refused():
    other = io.BytesIO()
    with zipfile.ZipFile(other, "w") as archive:
        archive.writestr("stays.csv", "start,end,room")
    for data in (other.getvalue(), workbook(["a"]).getvalue()[:-50]):
        with pytest.raises(InputError, match="is damaged, or is a zip file"):
            read_stays(io.BytesIO(data))
