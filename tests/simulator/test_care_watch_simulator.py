from dataclasses import replace
from datetime import date, time

from hearthwatch.clock import DAY, HOUR, MINUTE, to_millis
from hearthwatch.protocols.care_watch.reports import read_report
from hearthwatch.simulator import simulate_home, simulate_routine
from hearthwatch.simulator.care_watches import CareWatch, as_received, frame_content, simulate_care_watch

HOME = simulate_home(access_points=12)
ROUTINE = simulate_routine(HOME, date(2027, 1, 4), 3)
START, END = int(ROUTINE.start[0]), int(ROUTINE.end[-1])
LIFE = simulate_care_watch(HOME, ROUTINE, CareWatch(offline_spells_a_day=10))
SENT = LIFE.unasked(START, END)


def test_it_lists_five_networks_and_at_night_sends_mostly_heartbeats():
    assert max(len(report.rssi or ()) for _, report in SENT) == 5
    night = [report for at, report in SENT if HOUR < (at - START) % DAY < 5 * HOUR]
    assert sum(report.rssi is None for report in night) > 0.7 * len(night)


def test_what_it_stored_while_offline_comes_later_and_keeps_its_time():
    stored = [(at, report) for at, report in SENT if report.stored]
    assert stored
    assert not any(LIFE.is_online(report.time) or report.time >= at for at, report in stored)
    assert {report.time for _, report in stored} <= {to_millis(entry.time) for entry in as_received(SENT)}


def test_it_sends_the_same_however_time_is_cut():
    assert [
        sent for start in range(START, END, 7 * MINUTE) for sent in LIFE.unasked(start, start + 7 * MINUTE)
    ] == SENT


def test_its_frames_decode_to_its_reports():
    alarm = replace(LIFE.asked(START + DAY), alarm=True, codes=frozenset({"16"}))
    for report in [alarm, *(report for _, report in SENT)]:
        assert read_report(frame_content(report)) == report


def test_a_motionless_wearer_or_a_charger_leaves_only_heartbeats():
    watch = CareWatch(charging_hours=(time(12), time(13)), offline_spells_a_day=0)
    life = simulate_care_watch(HOME, ROUTINE, watch, motionless=[(START + 8 * HOUR, START + 11 * HOUR)])
    fallen = [report for _, report in life.unasked(START + 8 * HOUR + 5 * MINUTE, START + 11 * HOUR)]
    charging = [report for _, report in life.unasked(START + 12 * HOUR, START + 13 * HOUR)]
    assert {report.rssi is None for report in fallen + charging} == {True}
    assert len({report.steps for report in fallen}) == 1
    assert charging[-1].battery > charging[0].battery + 0.3
