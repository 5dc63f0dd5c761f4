"""The daily job, on stays stored as settling stores them."""

from dataclasses import replace
from datetime import date
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from hearthwatch.alerts import daily, pauses
from hearthwatch.alerts.daily import close_days
from hearthwatch.clock import DAY, HOUR, MINUTE
from hearthwatch.rhythm.anomalies import Anomaly
from hearthwatch.rhythm.daily_kinds import DailyKind
from hearthwatch.rhythm.review import review_day
from hearthwatch.rules.backtest import review_days
from hearthwatch.simulator import Change, ChangeKind, simulate_routine
from hearthwatch.store.alerts import alerts

ZONE = "Europe/London"
FIRST = date(2025, 10, 1)  # the clocks go back on the 26th


def routine(family, days, *changes):
    return simulate_routine(family.plan, FIRST, days, ZONE, changes, seed=3)


def settle(family, stays, until=None):
    """Store the stays up to `until`, marked as changed from the first that differs."""
    db, until = family.db, int(until or stays.end[-1])
    known = "SELECT to_millis(start_at), to_millis(end_at), presence FROM stays WHERE resident_id = %s"
    old = set(db.execute(known, (family.resident,)))
    rows = zip(stays.start.tolist(), stays.end.tolist(), stays.presence.tolist(), strict=True)
    new = {(start, min(end, until), presence) for start, end, presence in rows if start < until}
    db.execute("DELETE FROM stays WHERE resident_id = %s", (family.resident,))
    db.execute(
        "INSERT INTO stays SELECT %s, from_millis(s), from_millis(e), p"
        " FROM unnest(%s::int8[], %s::int8[], %s::int2[]) AS new (s, e, p)",
        (family.resident, *map(list, zip(*new, strict=True))),
    )
    db.execute(
        "UPDATE settlings SET settled_until = from_millis(%s),"
        " changed_from = least(changed_from, from_millis(%s)) WHERE resident_id = %s",
        (until, min(old ^ new, default=[until])[0], family.resident),
    )
    db.execute(
        "UPDATE resident_states SET newest_at = from_millis(%s) WHERE resident_id = %s",
        (until, family.resident),
    )
    assert close_days(db, until).failed == []


def stored(family, columns="to_jsonb(d) - 'resident_id'"):
    query = f"SELECT {columns} FROM days d WHERE resident_id = %s ORDER BY date"
    return family.db.execute(query, (family.resident,)).fetchall()


def raised(family):
    return alerts.list_alerts(family.db, resident_id=family.resident)[::-1]


def test_stored_days_are_those_that_the_same_stays_give_from_a_file(db, family):
    stays = routine(family, 30, Change(ChangeKind.RESTLESS_NIGHTS, 24, 2))
    settle(family, stays)
    expected = list(review_days(stays, family.plan.kinds, ZoneInfo(ZONE)))[:30]
    assert stored(family, "date, hours, room_changes, to_millis(rise_time), reason") == [
        (day.date, day.hours, day.room_changes, day.rise_time, review.reason) for day, review in expected
    ]
    assert (25,) in stored(family, "hours")
    kitchen = family.room("kitchen")
    minutes = stored(family, f"minutes[13][{kitchen + 4}]")
    assert np.allclose(np.ravel(minutes), [day.minutes[12, kitchen] for day, _ in expected], atol=0.06)
    assert db.execute("SELECT profile FROM rhythms").fetchone() == (expected[-1][1].profile,)
    assert close_days(db, 0).done == []


def test_a_day_is_closed_only_once_it_is_settled_to_its_end(family):
    stays = routine(family, 3)
    settle(family, stays, stays.start[0] + DAY - MINUTE)
    assert stored(family) == []
    settle(family, stays, stays.start[0] + DAY)
    assert stored(family, "date") == [(FIRST,)]


@pytest.mark.parametrize("seed", range(5))
def test_days_do_not_depend_on_the_order_in_which_stays_arrived(new_family, seed):
    hole, *cuts = np.random.default_rng(seed).integers(1, 19 * 24, 5).tolist()
    at_once, piecemeal = new_family(), new_family()
    stays = routine(at_once, 20)
    first = stays.start[0]
    late = (stays.end > first + hole * HOUR) & (stays.start < first + (hole + 20) * HOUR)
    settle(at_once, stays)
    for cut in sorted(cuts):
        if np.any(stays.start[~late] < first + cut * HOUR):
            settle(piecemeal, stays[~late], first + cut * HOUR)
    settle(piecemeal, stays)
    assert stored(piecemeal) == stored(at_once)


def test_weeks_sent_at_once_show_what_is_over_as_found_late(family):
    settle(
        family,
        routine(family, 40, Change(ChangeKind.RESTLESS_NIGHTS, 22, 2), Change(ChangeKind.DAYS_IN_BED, 38)),
    )
    found = raised(family)
    assert ("restless_night", "resolved", True) in [(one.kind, one.state, one.found_late) for one in found]
    assert (found[-1].state, found[-1].found_late, found[-1].urgency) == ("open", False, "digest")


@pytest.fixture
def rewrite(family, monkeypatch):
    """`rewrite("..xx.")` has every day worked out again, as odd (x) or not, and gives the alerts' states."""

    def rewrite(marks):
        def review(day, history, paused):
            before, mark = f".{marks}"[(day.date - FIRST).days :][:2]
            odd = Anomaly(DailyKind.UNUSUAL_DAY, "Odd.", new=before != "x")
            return replace(
                review_day(day, history),
                anomalies=(odd,) if mark == "x" else (),
                ended=(odd.kind,) if before + mark == "x." else (),
            )

        monkeypatch.setattr(daily, "review_day", review)
        family.db.execute("UPDATE settlings SET changed_from = 'epoch'")
        settle(family, routine(family, len(marks)))
        return ["found late" if alert.found_late else alert.state for alert in raised(family)]

    return rewrite


def test_an_episode_has_one_alert_even_if_a_late_scan_moves_its_start(rewrite):
    assert rewrite("..xx") == ["open"]
    assert rewrite(".xxx") == ["open"]
    assert rewrite("...xx") == ["open"]
    assert rewrite("...xx.") == ["resolved"]
    assert rewrite(".xxxx.") == ["resolved"]
    assert rewrite(".xxxx.x") == ["resolved", "open"]


def test_late_scans_can_disprove_an_alert_or_reveal_one(rewrite):
    assert rewrite("....x") == ["open"]
    assert rewrite(".....") == ["resolved"]
    assert rewrite(".x...") == ["found late", "resolved"]


def test_an_episode_that_late_scans_show_to_go_on_is_open_again(rewrite):
    assert rewrite(".x") == ["open"]
    assert rewrite(".x.") == ["resolved"]
    assert rewrite(".xxx") == ["resolved", "open"]
    assert rewrite(".xxxx") == ["resolved", "open"]
    assert rewrite(".xxxx.") == ["resolved", "resolved"]


@pytest.mark.parametrize(("recorded", "coverage"), [(False, [1, 0.5, 0, 0]), (True, [1])])
def test_a_silent_residents_days_still_close_but_not_a_recordings(db, new_family, recorded, coverage):
    family = new_family(recorded=recorded)
    stays = routine(family, 2)
    settle(family, stays, stays.start[0] + 36 * HOUR)
    family.beat(int(stays.start[0]) + 4 * DAY + 2 * HOUR)
    close_days(db, 0)
    assert stored(family, "coverage") == [(share,) for share in coverage]


def test_paused_days_stay_out_of_the_baseline(db, family):
    stays = routine(family, 5)
    pauses.pause(db, family.resident, date(2025, 10, 3), "Ben", int(stays.start[0]) + 36 * HOUR)
    settle(family, stays)
    assert stored(family, "usable") == [(True,), (False,), (False,), (True,), (True,)]


def test_a_broken_home_stops_nobody_elses_days(db, new_family):
    broken, sound = new_family(), new_family()
    stays = routine(sound, 2)
    for family in (broken, sound):
        settle(family, stays, stays.start[0] + HOUR)
    db.execute("UPDATE homes SET timezone = 'Nowhere/Atall' WHERE id = %s", (broken.home,))
    sound.beat(int(stays.end[-1]))
    assert close_days(db, 0) == ([sound.resident], [broken.resident])
    assert len(stored(sound)) == 1


def test_a_muted_kind_flags_its_days_and_raises_no_alert(family, rewrite):
    family.db.execute("""UPDATE rhythms SET tuning = '{"muted": ["unusual_day"]}'""")
    assert rewrite("..xx") == []
    assert family.db.execute("SELECT count(*) FROM days WHERE flagged").fetchone() == (2,)
