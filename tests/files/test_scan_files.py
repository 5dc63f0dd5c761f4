import gzip
import io
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from hearthwatch.clock import MINUTE
from hearthwatch.domain.access_points import access_point_keys
from hearthwatch.domain.scans import NOT_HEARD, Scans, Survey
from hearthwatch.errors import InputError
from hearthwatch.files import lines, table, times
from hearthwatch.files.scans import join_scans, read_access_point_names, read_scans, read_survey
from hearthwatch.files.writing import iso_times, write_scans

A, B = "aa:bb:cc:00:00:01", "aa:bb:cc:00:00:02"
CLEAN = f"time,room,{A},{B}\n2027-01-02T08:00:00Z,kitchen,-45,-70\n2027-01-02T08:00:01Z,café,-70,\n"
CLEAN_SURVEY = {
    "times": ["2027-01-02T08:00:00.000Z", "2027-01-02T08:00:01.000Z"],
    "rooms": ["kitchen", "café"],
    "access_points": [0xAABBCC000001, 0xAABBCC000002],
    "rssi": [[-45, -70], [-70, NOT_HEARD]],
}


def file(content):
    return io.BytesIO(content.encode() if isinstance(content, str) else content)


def scans_in(content, timezone="UTC"):
    return join_scans(read_scans(file(content), timezone))


def described(survey):
    return {
        "times": iso_times(survey.scans.times),
        "rooms": [survey.rooms[label] for label in survey.labels],
        "access_points": survey.scans.access_points.tolist(),
        "rssi": survey.scans.rssi.tolist(),
    }


def upload(time, rssi, **fields):
    return json.dumps({"scans": [{"time": time, "rssi": rssi}], **fields}) + "\n"


SAME = {
    "clean": CLEAN,
    "gzipped": gzip.compress(CLEAN.encode()),
    "byte-order mark": "\ufeff" + CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace("-45", "-45,2"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " , "),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "title": "Survey, first try\nsep=,\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n  \n,,,\n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "short row": CLEAN.replace("-70,\n", "-70\n"),
    "capitals": CLEAN.upper(),
    "dashed bssid": CLEAN.replace(A, "AA-BB-CC-00-00-01"),
    "room spelling": CLEAN.replace("kitchen", " Kitchen ").replace("é", "e\u0301"),
    "typeset numbers": CLEAN.replace("-45", "−45 dBm").replace("-70,\n", "-7.0E1,n/a\n"),
    "-100": CLEAN.replace("-70,\n", "-70,-100\n"),
    "100": CLEAN.replace("-70,\n", "-70,100\n"),
    "offsets": CLEAN.replace("T08:00:00Z", "T13:30:00+05:30").replace("T08:00:01Z", " 03:00:01-0500"),
    "local spellings": CLEAN.replace("2027-01-02T08:00:00Z", "2027/1/2 8:00 AM").replace(
        "2027-01-02T08:00:01Z", "02.01.2027 08:00:01"
    ),
    "month names": CLEAN.replace("2027-01-02T", "2 January 2027 "),
    "full-width letters": CLEAN.replace("kitchen", "ｋｉｔｃｈｅｎ.").replace("-45", "－４５"),
    "rows out of order": "\n".join(CLEAN.splitlines()[i] for i in (0, 2, 1)),
    "two files joined": "\n".join(CLEAN.splitlines()[i] for i in (0, 1, 0, 2)),
    "two marked files joined": "".join(f"\ufeff{CLEAN.split()[0]}\n{row}\n" for row in CLEAN.split()[1:]),
    "a longitude": CLEAN.replace("room,", "room,Longitude,")
    .replace("n,", "n,-74.0,")
    .replace("é,", "é,-74.1,"),
    "notes": CLEAN.replace("room,", "room,note,id,").replace("n,", "n,door 2,1,").replace("é,", "é,12,2,"),
    "uploads": "\n"
    + upload("2027-01-02T08:00:00Z", {A.upper(): -45, B: -70}, room="Kitchen")
    + upload("2027-01-02T08:00:01Z", {A: -70}, room="café"),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_a_survey_reads_the_same_however_it_was_saved(content):
    assert described(read_survey(file(content))) == CLEAN_SURVEY


REFUSED = {
    "is empty": "\n",
    "holds no scans": "time,room,a\n",
    "has no header": "2027-01-02T08:00Z,hall,-50\n",
    "no column named room": "time,a\n2027-01-02T08:00Z,-50\n",
    "no column for an access point": "time,room\n2027-01-02T08:00Z,hall\n",
    "two columns are named 'time'": "time,Time,room,a\n1,2,3,4\n",
    f"row 3, column {A}: '#REF!' is not a reading": CLEAN.replace("café,-70", "café,#REF!"),
    "row 2, column a: '61-' is not a reading": "time,room,a\n2027-01-02T08:00Z,hall,61-\n",
    "row 5, column room: it is empty": "title\n\n" + CLEAN.replace("café", ""),
    "row 2, column room: away means": CLEAN.replace("kitchen", "Away"),
    "row 2, column room: .* control character": CLEAN.replace("kitchen", "\x1b[31mkitchen"),
    "row 2, column time: .* day or the month first": CLEAN.replace(
        "2027-01-02T08:00:00Z", "01/02/2027 08:00"
    ),
    "row 2, column time: '18010112' is not a time": CLEAN.replace("2027-01-02T08:00:00Z", "18010112"),
    "row 4, column time: 'Total'": CLEAN + "Total,,-115,-70\n",
    "row 2: it has more cells": CLEAN.replace("-45", "-45,5"),
    "row 2: a quotation mark": CLEAN.replace("kitchen", '"kitchen'),
    "row 2, column y: '' is not a position": "time,x,y,a\n2027-01-02T08:00Z,1,,-50\n",
    "CSV UTF-8": CLEAN.encode("cp1252"),
    "unfinished gzip": gzip.compress(CLEAN.encode())[:-12],
    "more than 20,000 columns": "time" + ",a" * 20_000,
    r"line 2: .*\$.scans\[0\].time": "\n" + upload("noon", {}, room="hall"),
    "line 1, field room": upload("2027-01-02T08:00:00Z", {}),
}


@pytest.mark.parametrize(("message", "content"), REFUSED.items(), ids=REFUSED)
def test_a_bad_file_is_refused_with_its_cause(message, content):
    with pytest.raises(InputError, match=message):
        read_survey(file(content))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"cannot read .*absent\.csv"):
        read_scans(tmp_path / "absent.csv")


def test_an_endless_line_is_refused(monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_CHARACTERS", 1000)
    with pytest.raises(InputError, match="a line of more than"):
        read_scans(file(gzip.compress(b"x" * 100_000)))


@pytest.mark.parametrize("as_uploads", [False, True])
def test_impossible_readings_are_dropped_and_counted(as_uploads, caplog):
    readings = {f"2027-01-02T08:00:0{i}Z": dbm for i, dbm in enumerate([-3, 0, 127, -100, -104, -50])}
    content = f"time,{A}\n" + "".join(f"{time},{dbm}\n" for time, dbm in readings.items())
    if as_uploads:
        content = "".join(upload(time, {A: dbm}) for time, dbm in readings.items())
    assert scans_in(content).rssi.ravel().tolist() == [NOT_HEARD] * 4 + [-104, -50]
    assert "dropped 3 impossible readings" in caplog.text


def test_two_spellings_of_a_bssid_are_one_access_point():
    scans = scans_in(f"time,{A},AA-BB-CC-00-00-01\n2027-01-02T08:00Z,-60,\n2027-01-02T08:01Z,,-50\n")
    assert scans.rssi.tolist() == [[-60], [-50]]


def test_access_points_keep_their_names_for_reports():
    names = read_access_point_names(file("time,room,Hall Router\n"))
    assert names == {access_point_keys(["hall router"])[0]: "Hall Router"}


def test_the_watch_can_say_that_it_is_off_the_wrist():
    rows = ["2027-01-02T08:00Z,-50,0.5," + said for said in ("TRUE,", "false,no", "0,yes", ",")]
    scans = scans_in("time,a,battery,charging,worn\n" + "\n".join(rows))
    assert scans.off_wrist.tolist() == [True, True, False, False]


def test_places_without_names_are_told_apart_by_position():
    rows = ["2027-01-02T08:00Z,0,1.5,-50", "2027-01-02T08:01Z,-0.0,1.50,-51", "2027-01-02T08:02Z,2,3,-60"]
    survey = read_survey(file("time,x,y,a\n" + "\n".join(rows)))
    assert survey.rooms == ("(0, 1.5)", "(2, 3)")
    assert survey.coordinates.tolist() == [[0, 1.5], [2, 3]]
    assert survey.labels.tolist() == [0, 0, 1]


@pytest.mark.parametrize("dates", [("12/01/2027", "13/01/2027"), ("1/12/2027", "1/13/2027")])
def test_a_later_row_can_show_whether_the_day_comes_first(dates):
    scans = scans_in("time,a\n" + "".join(f"{date} 8:00,-50\n" for date in dates))
    assert iso_times(scans.times) == ["2027-01-12T08:00:00.000Z", "2027-01-13T08:00:00.000Z"]


def test_local_times_run_on_through_the_repeated_hour():
    local = ["00:40", "01:00", "01:20", "01:40", "01:00", "01:20", "01:40", "02:00"]
    scans = scans_in("time,a\n" + "".join(f"2026-10-25 {time},-50\n" for time in local), "europe/london")
    assert iso_times(scans.times)[0] == "2026-10-24T23:40:00.000Z"
    assert set(np.diff(scans.times)) == {20 * MINUTE}


def test_a_local_time_in_the_skipped_hour_is_refused():
    with pytest.raises(InputError, match=r"row 2, column time: .* never happened in Europe/London"):
        scans_in("time,a\n2026-03-29 01:30,-50\n", "Europe/London")


@pytest.mark.parametrize("zone", ["Mars/Olympus", "", "../etc", "Europe"])
def test_an_unknown_time_zone_is_refused(zone):
    with pytest.raises(InputError, match="is not a time zone"):
        scans_in(CLEAN, zone)


def test_a_long_file_comes_in_chunks_and_its_faults_keep_their_row(monkeypatch):
    monkeypatch.setattr(table, "BLOCK_CELLS", 8)
    content = "time,a\n" + "2027-01-02T08:00Z,-50\n" * 8
    assert [len(chunk) for chunk in read_scans(file(content))] == [4, 4]
    with pytest.raises(InputError, match="row 10, column a"):
        scans_in(content + "2027-01-02T08:00Z,oops\n")


@given(
    rssi=arrays(np.int8, (6, 3), elements=st.integers(NOT_HEARD, -5).filter(lambda dbm: dbm != -100)),
    off_wrist=arrays(np.bool_, 6),
    room=st.sampled_from(["hall", "=1+1", 'o\'neil, "the" room', "-", "滨芭", "a;b"]),
)
@settings(max_examples=40)
def test_what_is_written_reads_back(rssi, off_wrist, room):
    scans = Scans(1_800_000_000_000 + 1001 * np.arange(6), np.array([1, 2, 3]), rssi, off_wrist)
    text = io.StringIO()
    write_scans(text, Survey(scans, (room,), np.zeros(6, np.int16)))
    read = scans_in(text.getvalue())
    for field in ("times", "access_points", "rssi", "off_wrist"):
        assert np.array_equal(getattr(read, field), getattr(scans, field))
    assert read_survey(file(text.getvalue())).rooms == (room,)


@given(st.integers(0, len(CLEAN)), st.integers(0, 5), st.text(',;"\n\r\0 -:{}9eé', max_size=4))
@settings(max_examples=300)
def test_a_damaged_file_is_read_or_refused_and_never_crashes(at, cut, put):
    try:
        survey = read_survey(file(CLEAN[:at] + put + CLEAN[at + cut :]))
    except InputError as error:
        assert "the file" in str(error)  # noqa: PT017
    else:
        assert 1 <= len(survey.scans) == len(survey.labels) <= 2


@given(
    st.lists(
        st.tuples(
            st.sampled_from(
                ["2027-01-02T08:00:00.001Z", "2027-01-02T08:00:00.9999+01:00", "2027-01-02 08:00"]
            ),
            st.sampled_from(
                ["-61", "", "-100", "-127", "0", "-7.0", "-061", "-128", "-61.05", "-", " -9", "-1e2"]
            ),
            st.sampled_from(["hall", "café 2", '"a,\nb"']),
            st.sampled_from(["-50", "", "127"]),
        ).map(",".join)
        | st.sampled_from(["", ",,,", "time,1,room,2"]),
        max_size=8,
    ),
    st.integers(1, 2),
)
@settings(max_examples=400)
def test_the_short_cuts_read_as_the_long_way_does(rows, rows_in_a_block):
    content = "\n".join(["time,1,room,2", "2027-01-02T07:00Z,-50,hall,-50", *rows, ""])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(times, "_with_offsets", lambda cells: None)
        expected = described(read_survey(file(content)))
        patch.undo()
        patch.setattr(table, "BLOCK_CELLS", 4 * rows_in_a_block)
        assert described(read_survey(file(content))) == expected
