"""The morning and weekly messages. Each is written as it leaves, about those then in its reader's circle."""

from datetime import date, timedelta
from zoneinfo import ZoneInfo

from hearthwatch.clock import DAY, to_datetime
from hearthwatch.domain.alerts import CALLED_OFF
from hearthwatch.rhythm import habits
from hearthwatch.rhythm.habits import DayOfHabits
from hearthwatch.rhythm.last_night import NIGHT_HABITS
from hearthwatch.store.alerts import morning_messages
from hearthwatch.store.alerts.alert_search import AlertFilter, count_by_kind, search_alerts
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import households
from hearthwatch.store.reports.habits import days_of_habits, read_last_night
from hearthwatch.store.reports.overview import ResidentNow, residents_now
from hearthwatch.text.mornings import MOST_IN_FULL, Morning, Week, morning_message, weekly_message
from hearthwatch.text.notifications import Message
from hearthwatch.text.phrases import time_of, where

PURPOSES = ("morning", "weekly")

# The thread that writes these also sends urgent alerts, so each of its steps does only a little.
PEOPLE_A_STEP = 5
MOST_RANKED = 200  # of one circle's residents, among whom those most in need are found
MOST_ALERTS = 100


def queue_mornings(db: Connection, now: int) -> None:
    morning_messages.queue_due(db, now, PEOPLE_A_STEP)


def write_message(db: Connection, purpose: str, person_id: int, address: str, now: int) -> Message | None:
    """None if there is nobody to tell of. `address` is the portal's."""
    circle = morning_messages.residents_to_tell_of(db, person_id)
    residents = residents_now(db, circle[:MOST_RANKED])[:MOST_IN_FULL]
    if not residents:
        return None
    link = f"{address}/residents/{circle[0]}" if len(circle) == 1 else address
    left_out = len(circle) - len(residents)
    if purpose == "weekly":
        return weekly_message([_week(db, one, now) for one in residents], left_out, link)
    return morning_message([_morning(db, one, now) for one in residents], left_out, link)


def _morning(db: Connection, resident: ResidentNow, now: int) -> Morning:
    today, week, month = _recent_days(db, resident, now)
    team_id = households.resident(db, resident.id).team_id
    return Morning(
        name=resident.name,
        concern=_concern(resident),
        whereabouts=_whereabouts(resident, now),
        night=read_last_night(db, resident.id, ZoneInfo(resident.timezone), now),
        usual={habit: habits.usual(habit, month) for habit in NIGHT_HABITS},
        alerts=search_alerts(db, team_id, AlertFilter(resident.id, raised_after=now - DAY), MOST_ALERTS),
        yesterday=next((day.reason for day in week if day.date == today - timedelta(1)), ""),
    )


def _week(db: Connection, resident: ResidentNow, now: int) -> Week:
    _, week, month = _recent_days(db, resident, now)
    raised = count_by_kind(db, resident.id, now - habits.WEEK.days * DAY, now)
    return Week(
        name=resident.name,
        concern=_concern(resident),
        measured_days=sum(any(habit in day.values for habit in habits.LEADING_HABITS) for day in week),
        habits=[habits.compare(habit, week, month) for habit in habits.LEADING_HABITS],
        alerts=sum(counts.raised for kind, counts in raised.items() if kind != CALLED_OFF),
    )


def _recent_days(
    db: Connection, resident: ResidentNow, now: int
) -> tuple[date, list[DayOfHabits], list[DayOfHabits]]:
    """Their date, the week before it, and the month before that."""
    zone = ZoneInfo(resident.timezone)
    today = to_datetime(now).astimezone(zone).date()
    days = days_of_habits(db, resident.id, zone, today - habits.WEEK - habits.MONTH, today)
    return today, *habits.week_and_month(days, today)


def _concern(resident: ResidentNow) -> str | None:
    if resident.status == "calm":
        return None
    opening = {"urgent": "Urgent. ", "in_hand": f"Urgent, and {resident.handled_by} is on it. "}
    return opening.get(resident.status, "") + (resident.reason or "Open their page.")


def _whereabouts(resident: ResidentNow, now: int) -> str:
    zone, place = ZoneInfo(resident.timezone), where(resident.last_presence)
    if resident.last_scan_at is None:
        return "No scan has arrived yet."
    if resident.since is None:
        return f"Last seen {place} at {time_of(resident.last_scan_at, zone, now)}."
    opening = "Now" if resident.sure else "Now probably"
    return f"{opening} {place}, since {time_of(resident.since, zone, now)}."
