from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hearthwatch.clock import DAY, HOUR, MINUTE, SECOND, to_millis
from hearthwatch.domain.positions import Position
from hearthwatch.protocols.device_reports import DeviceReport
from hearthwatch.protocols.report_reader import ASKED_BURST, OUTDOORS, ReportReader
from tests.family import NOON

HEARD = {"02:00:00:00:00:0a": -50}
HOME, PARK = Position(51.5, -0.25), Position(51.51, -0.25)


@pytest.fixture
def read():
    reader = ReportReader(1)

    def read(now, time=None, rssi=HEARD, **fields):
        return reader.read([DeviceReport(time or now, rssi=rssi, **fields)], now)[0]

    read.reader = reader
    return read


def time_of(reading):
    return to_millis(reading.entry.time)


@pytest.mark.parametrize("wrong_by", [0, 2 * MINUTE, -5 * HOUR, 8 * HOUR, -2000 * DAY])
def test_live_and_stored_reports_are_put_on_our_clock(read, wrong_by):
    assert time_of(read(NOON, NOON + wrong_by)) == NOON
    assert time_of(read(NOON + HOUR, NOON + MINUTE + wrong_by, stored=True)) == NOON + MINUTE


def test_reports_that_were_held_up_keep_their_times_but_a_clock_set_back_is_followed(read):
    read(NOON)
    late = [NOON + minutes * MINUTE for minutes in (1, 2, 3)]
    assert [time_of(read(NOON + HOUR, time)) for time in late] == late
    read(NOON + 2 * HOUR, NOON + HOUR)
    assert time_of(read(NOON + 2 * HOUR + MINUTE, NOON + HOUR + MINUTE)) == NOON + 2 * HOUR + MINUTE


def test_a_watch_whose_clock_stands_is_still_heard_as_of_now(read):
    times = [time_of(read(NOON + minute * MINUTE, NOON, steps=minute)) for minute in range(30)]
    assert times == [NOON + minute * MINUTE for minute in range(30)]


def test_a_late_alarm_is_dated_only_by_a_clock_that_has_been_checked(read):
    assert read(NOON, NOON - HOUR, alarm=True).alarm.time == NOON
    read(NOON + MINUTE)
    assert read(NOON + HOUR, NOON + 2 * MINUTE, alarm=True).alarm.time == NOON + 2 * MINUTE


def test_a_call_shown_by_ordinary_reports_is_one_alarm(read):
    codes = [set(), {"16"}, {"16"}, {"17"}, {"16"}]
    alarms = [read(NOON + minute * MINUTE, codes=frozenset(each)).alarm for minute, each in enumerate(codes)]
    assert [alarm is not None for alarm in alarms] == [False, True, False, False, True]


def test_a_watch_that_was_taken_off_is_worn_again_once_it_reports_unasked(read):
    read(NOON, alarm=True)
    read.reader.set_worn(False, NOON)
    read.reader.expect_burst(NOON + HOUR)
    assert read(NOON + HOUR + SECOND).entry.worn is False
    assert read(NOON + HOUR + ASKED_BURST + SECOND).entry.worn is None


def test_a_fix_without_wifi_is_outdoors_unless_it_is_where_wifi_was_heard(read):
    read(NOON, position=HOME)
    assert read(NOON + MINUTE, rssi={}, position=HOME).entry.rssi is None
    assert read(NOON + 2 * MINUTE, rssi={}, position=PARK).entry.rssi == OUTDOORS


@given(st.lists(st.tuples(st.integers(0, 40 * SECOND), st.integers(0, 2), st.booleans()), max_size=30))
def test_reports_in_quick_succession_never_share_a_time(arrivals):
    reader, now, times = ReportReader(1), NOON, []
    for number, (wait, lag, is_heartbeat) in enumerate(arrivals):
        now += wait
        report = DeviceReport(steps=number)
        scan = replace(report, time=now // SECOND * SECOND - lag * SECOND, rssi=HEARD)
        times += [time_of(reading) for reading in reader.read([report if is_heartbeat else scan], now)]
    assert times == sorted(set(times))
