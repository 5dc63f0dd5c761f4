"""Frames of every shape that care watches are known to send, with made-up ids, places and networks."""

from datetime import UTC, datetime
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hearthwatch.clock import to_millis
from hearthwatch.domain.positions import Position
from hearthwatch.protocols.care_watch.commands import CONTENTS, WatchCommand, reply_to
from hearthwatch.protocols.care_watch.frames import MAX_CONTENT_BYTES, Frame, FrameSplitter
from hearthwatch.protocols.care_watch.reports import read_report
from hearthwatch.protocols.device_reports import DeviceReport

A, B = "02:00:00:00:00:0a", "02:00:00:00:00:0b"
CELLS = "2,1,234,10,501,7001,130,501,7002,121"
BOTH = {A: -51, B: -77}


def report(tail, word="UD", place="V,0.0,N,0.0,E", status="00000000"):
    return f"{word},140126,120005,{place},0.00,0.0,0.0,0,80,64,1200,0,{status},{tail}".encode()


def framed(content, length=None, header="3G*7000000001"):
    return b"[%s*%04x*%s]" % (header.encode(), len(content) if length is None else length, content)


def split(*pieces):
    splitter = FrameSplitter()
    return [frame for piece in pieces for frame in splitter.feed(piece)]


def cut(stream, places):
    return [stream[start:end] for start, end in pairwise([0, *sorted(places), len(stream)])]


NETWORK_LISTS = [
    (f"{CELLS},2,home,{A},-51,next door,{B},-77,12.5", BOTH),
    (f"{CELLS},2,home,{A},-51,next door,{B},-77", BOTH),
    (f"{CELLS},2,,{A.upper()},-51,,{B},-77,0.0", BOTH),
    (f"{CELLS},2,[5G] a]b,{A},-51,c[d,{B},-77,0.0", BOTH),
    (f"{CELLS},2,]*}},{A},-51,one, two,{B},-77,0.0", BOTH),
    (f"{CELLS},2,Küche,2:0:0:0:0:a,-51,b,{B},-77,0.0", BOTH),
    (f"{CELLS},5,a,{A},-51,b,{B},-77,0.0", BOTH),
    (f"0,2,a,{A},-51,b,{B},-77,0.0", BOTH),
    (f"0,0,2,a,{A},-51,b,{B},-77,0.0", BOTH),
    (f"{CELLS},0,0.0", {}),
    (CELLS, {}),
    ("0,0", {}),
    ("0,1,,,,00", {}),
    ("1,1,FFFF,FFFF,FFFE,1A2B3C4,120,,00", {}),
]
CONTENTS_SEEN = [
    *(report(tail) for tail, _ in NETWORK_LISTS),
    *(b"LK", b"LK,10,0,99", b"INIT,1,2", b"TKQ", b"heart,70", b"CR", b"TK,#!AMR\n\x00\xff}\x02}\x03"),
]


@pytest.mark.parametrize(("tail", "heard"), NETWORK_LISTS)
@pytest.mark.parametrize("miscount", [0, -9, 1, 40])
def test_every_network_is_read_whatever_its_name_the_cells_and_the_stated_length(tail, heard, miscount):
    content = report(tail)
    [frame] = split(framed(content, len(content) + miscount))
    assert read_report(frame.content).rssi == heard


def test_a_report_gives_its_time_battery_and_steps():
    assert read_report(report("0,0", "UD_LTE")) == DeviceReport(
        time=to_millis(datetime(2026, 1, 14, 12, 0, 5, tzinfo=UTC)), rssi={}, battery=0.64, steps=1200
    )
    assert read_report(report("0,0", "UD2")).stored
    assert read_report(b"LK,31,0,9") == DeviceReport(battery=0.09, steps=31)


@pytest.mark.parametrize(
    ("place", "position"),
    [
        ("A,51.5,N,0.25,W", Position(51.5, -0.25)),
        ("A,51.5,N,-0.25,W", Position(51.5, -0.25)),
        ("A,033.9,S, 18.4,", Position(-33.9, 18.4)),
        ("V,51.5,N,0.25,W", None),
        ("A,00.000000,,00.000000,", None),
        ("A,nan,N,200,E", None),
    ],
)
def test_only_a_fix_gives_a_position(place, position):
    assert read_report(report("0,0", place=place)).position == position


@pytest.mark.parametrize("content", [b"LK", b"bphrt,120,80,70", b"oxygen,0,97", b"img,5,1,\xff\xd8", b""])
def test_vital_signs_and_pictures_show_only_life(content):
    assert read_report(content) == DeviceReport()


@pytest.mark.parametrize(
    ("content", "codes"),
    [
        (report("0,0", "AL", status="00010001"), {"16"}),
        (report("0,0", "AL_LTE", status="00230010"), {"16", "17", "21"}),
        (report("0,0", "ALCUSTOMER1", status="0000"), set()),
        (b"AL,what,\xff", set()),
        (b"AL", set()),
    ],
)
def test_an_alarm_is_one_however_little_of_it_can_be_read(content, codes):
    [frame] = split(framed(content))
    assert read_report(frame.content).alarm
    assert read_report(frame.content).codes == codes
    assert frame.answered(reply_to(frame.content)) == b"[3G*7000000001*0002*AL]"


def test_a_reply_repeats_the_maker_the_id_and_the_index():
    frames = split(*(framed(word, header="ZJ*860000000000001*00a7") for word in (b"INIT,x", b"TKQ2", b"LK")))
    assert [frame.answered(reply_to(frame.content)) for frame in frames] == [
        b"[ZJ*860000000000001*00a7*0006*INIT,1]",
        b"[ZJ*860000000000001*00a7*0004*TKQ2]",
        b"[ZJ*860000000000001*00a7*0002*LK]",
    ]
    assert reply_to(report("0,0")) is reply_to(b"heart,70") is None


def test_the_question_is_sent_as_utf_16_in_hex():
    assert CONTENTS[WatchCommand.ASK].startswith(b"MESSAGE,004100720065")


def test_a_frame_that_was_cut_short_keeps_its_whole_fields_and_spoils_no_other():
    alarm = framed(report(f"0,2,a,{A},-51,b,{B},-77", "AL"))[:-2]
    first, second = split(alarm, framed(b"LK"))
    assert (read_report(first.content).rssi, second.content) == ({A: -51}, b"LK")
    splitter = FrameSplitter()
    assert splitter.feed(alarm) == []
    assert splitter.finish() == [first]


def test_a_miscounted_report_with_an_odd_end_is_whole_once_nothing_follows():
    splitter = FrameSplitter()
    assert splitter.feed(framed(report("0,0,", "AL"), length=3)) == []
    assert splitter.may_be_whole
    assert [frame.content for frame in splitter.finish()] == [report("0,0,", "AL")]


def test_a_long_recording_is_skipped_and_not_held():
    frames = split(*cut(framed(b"TK," + b"\x01" * 60_000) + framed(b"LK"), range(0, 60_000, 1400)))
    assert [frame.content for frame in frames] == [b"TK", b"LK"]


@given(st.lists(st.tuples(st.sampled_from(CONTENTS_SEEN), st.sampled_from([None, "0001"]))), st.data())
def test_frames_come_back_however_they_are_split_or_joined(sent, data):
    frames = [Frame("SG", "7000000001", index, content) for content, index in sent]
    stream = data.draw(st.sampled_from([b"", b"\r\n"])).join(frame.to_bytes() for frame in frames)
    assert split(*cut(stream, data.draw(st.lists(st.integers(0, len(stream)))))) == frames
    assert split(*cut(stream, range(len(stream)))) == frames


DEBRIS = st.one_of(
    st.binary(max_size=8),
    st.sampled_from([b"[", b"]", b",", b"*", b"0002*", b"[3G*1*0002*", b"AL,", b"9" * 700]),
    st.builds(
        lambda content, start, end: framed(content)[start:end],
        st.sampled_from(CONTENTS_SEEN),
        st.sampled_from([0, 0, 0, 7, 30]),
        st.integers(0, 200),
    ),
)


@given(st.lists(DEBRIS, max_size=30))
def test_no_bytes_break_the_decoder_or_hide_the_alarm_that_follows(pieces):
    pieces.append(framed(report("0,0", "AL")))
    frames = split(*pieces)
    assert frames == split(b"".join(pieces))
    assert all(len(frame.content) <= MAX_CONTENT_BYTES for frame in frames)
    assert [read_report(frame.content) for frame in frames][-1].alarm
