"""A diary's stays, stored as a resident's history."""

from datetime import timedelta

from hearthwatch.alerts.daily import close_days
from hearthwatch.alerts.live_checks import check_due
from hearthwatch.clock import SECOND, to_datetime, wall_clock
from hearthwatch.store.alerts import job_runs
from hearthwatch.store.alerts.checks import ask_for_checks
from hearthwatch.store.connection import columns
from hearthwatch.store.people import households
from hearthwatch.store.people.privacy import record_consent
from hearthwatch.store.people.watches import pair_watch
from hearthwatch.store.scans import heartbeats, models
from hearthwatch.store.scans.stays import stay_rows
from tests.rhythm.diary import ROOMS, Diary

TODAY = 40  # the day of the diary


def diary_until_today():
    """In a zone whose clock now shows between 13:00 and 14:00, since the views go by the real time."""
    now = to_datetime(wall_clock())
    ahead = 13 - now.hour
    return Diary(TODAY + 1, (now + timedelta(hours=ahead)).date() - timedelta(TODAY), f"Etc/GMT{-ahead:+}")


def move_in(db, team_id, name, diary):
    """A resident with a paired watch and a surveyed home, of whom nothing is stored yet."""
    home_id = households.add_home(db, team_id, f"{name}'s", diary.zone.key)
    rooms = [households.ensure_room(db, home_id, room) for room in ROOMS]
    models.add_model(db, home_id, diary.origin, "simulated", rooms, [], b"")
    resident_id = households.add_resident(db, home_id, name)
    pair_watch(db, resident_id, diary.origin)
    record_consent(db, resident_id, given=True, by=name, recorded_by="Anna", note="", now=diary.origin)
    return resident_id


def live(db, resident_id, diary, now):
    """Store the diary up to now, work out its days, and have monitoring be at work."""
    stays = diary.stays.until(now)
    db.execute(
        """INSERT INTO stays SELECT id, from_millis(start), from_millis(stop), presence
           FROM unnest(%b::int4[], %b::int8[], %b::int8[], %b::int2[]) AS t (id, start, stop, presence)""",
        columns(stay_rows(resident_id, stays)),
    )
    newest = int(stays.end[-1]) - SECOND
    db.execute(
        """UPDATE resident_states SET newest_at = from_millis(%s), since = from_millis(%s), presence = %s,
                  cadence_ms = 60000 WHERE resident_id = %s""",
        (newest, int(stays.start[-1]), int(stays.presence[-1]), resident_id),
    )
    query = "UPDATE settlings SET settled_until = from_millis(%s) WHERE resident_id = %s"
    db.execute(query, (newest, resident_id))
    heartbeats.record(db, [(0, now, 1)])
    assert not close_days(db, now).failed
    ask_for_checks(db, [(resident_id, None)])
    assert not check_due(db, now).failed
    job_runs.record_success(db, "live", now)
    db.execute("UPDATE watchdog SET checked_at = from_millis(%s)", (now,))
