from datetime import UTC, datetime, timedelta
from itertools import count, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from psycopg.rows import namedtuple_row

from hearthwatch.alerts.live_checks import check_due
from hearthwatch.clock import HOUR, MINUTE, SECOND, to_datetime, to_millis
from hearthwatch.domain.presence import presence_names
from hearthwatch.domain.segmenting import segment
from hearthwatch.store.alerts.checks import ask_for_checks
from hearthwatch.store.people import households, watches
from hearthwatch.store.scans import heartbeats, models
from hearthwatch.store.scans.stays import add_live_stays, stay_rows

pytestmark = pytest.mark.caregivers

NOW = to_millis(datetime(2027, 1, 12, 10, 30, tzinfo=UTC))
ROOMS = ("bedroom", "bathroom", "kitchen")
BEDROOM, BATHROOM, KITCHEN = range(3)


def show_at(db, now):
    db.execute("SELECT set_config('hearthwatch.now', %s, false)", (to_datetime(now).isoformat(),))


def select(db, query, *values):
    return db.cursor(row_factory=namedtuple_row).execute(query, values).fetchall()


def add_day(db, resident, date, minutes=None, **columns):
    """`minutes` is (24, rooms + 3), with the three presences that are no room first."""
    row = {
        "resident_id": resident,
        "date": date,
        "hours": 24,
        "coverage": 1,
        "minutes": (np.zeros((24, 6)) if minutes is None else minutes).tolist(),
        "hourly_changes": [2.0] * 23 + [None],
        "usual_changes": [3.0] * 24,
        "paused": False,
        "usable": True,
        "learning": False,
        "baseline_days": 14,
        "bands": "{}",
        "flagged": False,
        "reason": "",
    } | columns
    db.execute(
        f"INSERT INTO days ({', '.join(row)}) VALUES ({', '.join(['%s'] * len(row))})", [*row.values()]
    )


def add_resident(db, timezone="Europe/London"):
    home = households.add_home(db, households.ensure_team(db, "team"), "home", timezone)
    for room in ROOMS:
        households.ensure_room(db, home, room)
    models.add_model(db, home, 0, "tracker", [0, 1, 2], [], b"")
    return households.add_resident(db, home, "<b>O'Neil</b>")


def record(db, resident, times, presence, stored):
    """Live estimates at those times, of which the first `stored` have been settled, and then a check."""
    times, presence = np.array(times, np.int64), np.array(presence, np.int16)
    db.cursor().executemany(
        "INSERT INTO stays VALUES (%s, from_millis(%s), from_millis(%s), %s)",
        stay_rows(resident, segment(times[:stored], presence[:stored]).stays),
    )
    segmented = segment(times, presence)
    stays, cadence = segmented.stays, segmented.cadence
    db.execute(
        """UPDATE resident_states SET newest_at = from_millis(%s), since = from_millis(%s), presence = %s,
           cadence_ms = %s WHERE resident_id = %s""",
        (int(times[-1]), int(stays.start[-1]), int(stays.presence[-1]), cadence, resident),
    )
    add_live_stays(db, list(stay_rows(resident, stays[:-1])))
    ask_for_checks(db, [(resident, None)])
    check_due(db, 0)
    return stays


def timeline(db, resident, since, until):
    query = """SELECT to_millis(start_at), to_millis(end_at), presence
               FROM timeline(%s, from_millis(%s), from_millis(%s))"""
    return db.execute(query, (resident, since, until)).fetchall()


@pytest.fixture
def calm(db):
    """A resident with whom all is well."""
    show_at(db, NOW)
    resident = add_resident(db)
    watches.pair_watch(db, resident, 0)
    record(db, resident, range(NOW - 10 * MINUTE, NOW, MINUTE), [KITCHEN] * 10, stored=5)
    add_day(db, resident, "2027-01-11")
    heartbeats.record(db, [(0, NOW, 1)])
    db.execute("""
        INSERT INTO contacts (team_id, position, name, url, channel, trusted, tested_at)
        SELECT id, 1, 'Contact', 'json://x', 'JSON', false, shown_at() FROM teams;
        INSERT INTO job_runs VALUES ('live', shown_at());
        UPDATE watchdog SET checked_at = shown_at()""")
    return resident


def alert(urgency, kind="long_stay", by=None):
    acknowledged = f"shown_at(), '{by}'" if by else "NULL, NULL"
    return f"""
        INSERT INTO alerts (team_id, resident_id, kind, urgency, message, began_at, raised_at,
                            acknowledged_at, acknowledged_by)
        SELECT team_id, resident_id, '{kind}', '{urgency}', 'About {kind}.', shown_at(), shown_at(),
               {acknowledged}
        FROM triage;"""


def last_scan(ago):
    return f"UPDATE resident_states SET newest_at = shown_at() - interval '{ago}';"


def test_a_resident_with_whom_all_is_well_is_calm_and_shows_the_age_of_that_news(db, calm):
    [row] = select(db, "SELECT * FROM triage")
    assert (row.status, row.reason, row.name, row.presence) == ("calm", None, "<b>O'Neil</b>", "kitchen")
    assert (to_millis(row.since), row.scan_age) == (NOW - 10 * MINUTE, timedelta(minutes=1))


PAUSE = "INSERT INTO pauses SELECT id, shown_at(), shown_at() + '2 days', '', 'Carer' FROM residents;"
FOUR_DAYS_AGO = "UPDATE alerts SET raised_at = raised_at - interval '4 days';"
BY_NEED = [
    (alert("urgent") + last_scan("1 day"), "urgent", "About long_stay."),
    (alert("urgent", by="Carer") + alert("urgent", "silence"), "urgent", "About silence."),
    (alert("urgent", by="Carer") + alert("digest", "drift"), "in_hand", "About long_stay."),
    ("UPDATE heartbeats SET beat_at = beat_at - interval '15 min'", "monitoring_down", "has stopped"),
    ("UPDATE resident_states SET lane = 3", "monitoring_down", "has stopped"),
    ("DELETE FROM job_runs", "monitoring_down", "has stopped"),
    ("UPDATE watchdog SET checked_at = checked_at - interval '6 min'", "monitoring_down", "has stopped"),
    ("UPDATE watchdog SET trouble = 'Trouble.'", "monitoring_down", "has stopped"),
    ("UPDATE resident_states SET newest_at = NULL", "not_protected", "no watch is reporting"),
    (last_scan("13 hours"), "not_protected", "no watch is reporting"),
    ("UPDATE watches SET revoked_at = now()", "not_protected", "no watch is reporting"),
    ("UPDATE homes SET model_id = NULL", "not_protected", "the home has not been surveyed"),
    ("UPDATE resident_states SET clock_error_s = -3600", "not_protected", "clock is wrong"),
    ("UPDATE rooms SET kind = 'other' WHERE kind = 'bedroom'", "not_protected", "no bedroom"),
    ("UPDATE rooms SET kind = 'other'", "not_protected", "no bathroom"),
    ("UPDATE models SET room_numbers = '{0,2}'", "not_protected", "no bathroom"),
    ("UPDATE contacts SET tested_at = NULL", "not_protected", "no contact has been tested"),
    ("UPDATE contacts SET failing_since = now()", "not_protected", "no tested contact can be reached"),
    ("UPDATE whereabouts SET unprotected = '{a rule says so}'", "not_protected", "a rule says so"),
    ("INSERT INTO job_failures SELECT id, 'days', now(), 2 FROM residents", "not_protected", "a fault keeps"),
    (last_scan("6 min") + alert("digest"), "no_data", "no recent news"),
    ("UPDATE resident_states SET presence = NULL", "no_data", "no recent news"),
    (alert("digest", "drift"), "to_review", "About drift."),
    (alert("digest", "drift") + FOUR_DAYS_AGO, "to_review", "Fri 8 Jan: About drift."),
    ("UPDATE whereabouts SET concern = 'It still holds.'", "to_review", "It still holds."),
    ("UPDATE days SET flagged = true, reason = 'Odd.'", "to_review", "Mon 11 Jan: Odd."),
    ("UPDATE whereabouts SET presence = -3", "off_wrist", "not being worn"),
    (PAUSE + last_scan("2 days"), "paused", "until 14 Jan 2027."),
    ("DELETE FROM days", "learning", "Still learning"),
    ("UPDATE days SET learning = true", "learning", "Still learning"),
]


def test_whatever_is_wrong_is_said_and_ranks_above_calm(db, calm):
    needs = []
    for change, status, reason in BY_NEED:
        with db.transaction(force_rollback=True):
            db.execute(change)
            [row] = select(db, "SELECT * FROM triage")
        assert (row.status, reason in row.reason) == (status, True), change
        needs.append(row.need)
    assert needs == sorted(needs)
    assert needs[-1] < select(db, "SELECT need FROM triage")[0].need


def test_the_list_says_who_is_on_an_alert(db, calm):
    db.execute(alert("urgent", by="Carer") + alert("digest", "drift"))
    assert select(db, "SELECT handled_by, open_alerts, urgent_alerts FROM triage") == [("Carer", 2, 1)]


def test_one_kitchen_scan_and_two_silent_hours_are_no_data(db, calm):
    show_at(db, NOW + 2 * HOUR)
    [row] = select(db, "SELECT * FROM triage")
    assert (row.presence, row.since, row.last_presence) == ("no_data", None, "kitchen")
    last = NOW - MINUTE + SECOND
    assert timeline(db, calm, NOW - 5 * MINUTE, NOW + 3 * HOUR) == [
        (NOW - 5 * MINUTE, last, "kitchen"),
        (last, NOW + 2 * HOUR, "no_data"),
    ]


@pytest.mark.parametrize("cadence", [MINUTE, 3 * MINUTE, 30 * MINUTE])
def test_news_goes_stale_exactly_when_the_pipeline_would_see_a_gap(db, cadence):
    resident, times = add_resident(db), list(range(NOW - 8 * cadence, NOW + 1, cadence))
    record(db, resident, times, [KITCHEN] * 9, stored=0)
    for wait in (5 * MINUTE, 5 * MINUTE + 1, 5 * cadence // 2, 5 * cadence // 2 + 1):
        show_at(db, NOW + wait)
        gap = segment(np.array([*times, NOW + wait]), np.zeros(10, np.int16)).stays.start[-1] > NOW
        assert select(db, "SELECT stale FROM triage") == [(gap,)]


def test_the_timeline_is_the_same_however_far_the_stored_stays_lag(db):
    waits = st.sampled_from([2 * SECOND, 56 * SECOND, MINUTE, 100 * SECOND])
    steps = st.lists(st.tuples(waits, st.integers(-3, 2)), min_size=1, max_size=25)
    names = presence_names(ROOMS)

    @settings(max_examples=40)
    @given(steps, st.integers(0, 25), st.integers(0, 25))
    def check(steps, gap_at, stored):
        lagging, settled = add_resident(db), add_resident(db)
        times = NOW + np.cumsum([HOUR if i == gap_at else wait for i, (wait, _) in enumerate(steps)])
        stays = record(db, lagging, times, [where for _, where in steps], stored)
        record(db, settled, times, [where for _, where in steps], len(steps))
        show_at(db, times[-1] + MINUTE)
        rows = timeline(db, lagging, NOW, NOW + 9 * HOUR)
        assert rows == timeline(db, settled, NOW, NOW + 9 * HOUR)
        assert rows[0][0] == NOW
        assert all(first[1] == second[0] for first, second in pairwise(rows))
        for _, start, end, presence in stay_rows(lagging, stays):
            if end - start >= 90 * SECOND:
                assert [name for a, b, name in rows if a < end <= b] == [names[presence]]

    check()


def test_a_window_cuts_the_stays_at_its_ends_and_may_hold_nothing(db, calm):
    start = NOW - 9 * MINUTE
    assert timeline(db, calm, start, start + MINUTE) == [(start, start + MINUTE, "kitchen")]
    assert timeline(db, calm, 0, HOUR) == [(0, HOUR, "no_data")]
    assert timeline(db, calm, NOW + HOUR, NOW + 2 * HOUR) == []
    assert timeline(db, calm, NOW, start) == []


@pytest.mark.parametrize(
    ("timezone", "midnight", "expected"),
    [
        ("Asia/Kathmandu", "2027-01-11T18:15Z", [60, 60, 60, 30, None]),
        ("Europe/London", "2027-03-28T00:00Z", [60, None, 60, 60, 30]),
        ("Europe/London", "2027-10-30T23:00Z", [60, 120, 30, None, None]),
    ],
)
def test_todays_hours_are_the_homes_also_when_the_clocks_change(db, timezone, midnight, expected):
    resident, start = add_resident(db, timezone), to_millis(datetime.fromisoformat(midnight))
    record(db, resident, range(start - HOUR, start + 211 * MINUTE, MINUTE), [BEDROOM] * 271, stored=260)
    show_at(db, start + 210 * MINUTE)
    query = "SELECT today_minutes FROM today_and_usual(%s) WHERE kind = 'bedroom' AND hour < 5"
    assert [minutes for (minutes,) in select(db, query, resident)] == expected


def test_the_usual_day_leaves_out_what_was_not_measured_and_unusable_days(db):
    resident, dates = add_resident(db), count(1)

    def day(presence, **columns):
        minutes = np.zeros((24, 6))
        minutes[8, presence + 3] = 60
        add_day(db, resident, f"2027-01-{next(dates):02}", minutes, **columns)

    for presence in (KITCHEN, KITCHEN, BEDROOM, -3):
        day(presence)
    day(BATHROOM, usable=False)
    usual = {
        (row.hour, row.kind): row.usual_minutes
        for row in select(db, "SELECT * FROM today_and_usual(%s)", resident)
    }
    assert [usual[8, kind] for kind in ("kitchen", "bedroom", "bathroom")] == [40, 20, 0]
    assert usual[9, "kitchen"] is None


def test_a_day_without_data_has_no_hours_and_not_zero_hours(db):
    resident, minutes = add_resident(db), np.zeros((24, 6))
    minutes[:, KITCHEN + 3] = 30
    add_day(db, resident, "2027-01-01", minutes)
    add_day(db, resident, "2027-01-02", coverage=0)
    assert select(db, "SELECT hours FROM room_time WHERE presence = 'kitchen' ORDER BY date") == [
        (12,),
        (None,),
    ]
    assert select(db, "SELECT DISTINCT hour FROM actogram WHERE activity IS NULL") == [(23,)]


def test_times_of_day_stay_level_across_midnight_and_beside_their_band(db):
    resident = add_resident(db, "America/New_York")
    add_day(
        db,
        resident,
        "2027-01-02",
        bedtime="2027-01-02T04:00Z",
        peak_time=0.5,
        bands='{"peak_time": [22, 25]}',
    )
    add_day(db, resident, "2027-01-03", bedtime="2027-01-03T06:00Z", usual_bedtime=0)
    query = (
        "SELECT value, usual, low, high FROM trends WHERE measure = %s AND value IS NOT NULL ORDER BY date"
    )
    assert select(db, query, "bedtime") == [(23, None, None, None), (25, 24, None, None)]
    assert select(db, query, "peak_time") == [(24.5, None, 22, 25)]
