"""What the resident's page says of recent weeks, and of one day."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from hearthwatch.domain.alerts import Alert
from hearthwatch.rhythm import habits
from hearthwatch.rhythm.days import day_bounds
from hearthwatch.rhythm.habits import Comparison, DayOfHabits, Habit, Usual, Values
from hearthwatch.store.alerts.alert_search import AlertFilter, search_alerts
from hearthwatch.store.connection import Connection
from hearthwatch.store.people.resident_notes import ResidentNote, notes_between
from hearthwatch.store.reports import overview
from hearthwatch.store.reports.habits import Pause, days_of_habits, pauses_between, read_last_night
from hearthwatch.store.reports.overview import ResidentNow, Span

from . import charts
from .formats import local
from .trends import Trend, from_first_measured, trend

MOST_IN_A_DAY = 100  # alerts, and notes


class Lately(NamedTuple):
    night: Values
    week: list[Comparison]
    usual: Mapping[Habit, Usual | None]
    days: Sequence[DayOfHabits]  # of the trends
    trends: list[Trend]
    pauses: list[Pause]


class OneDay(NamedTuple):
    date: date
    spans: list[Span]
    lanes: list[charts.PlaceRow]
    marks: dict[int, float]
    values: Values
    reason: str
    pauses: list[Pause]
    alerts: list[Alert]
    notes: list[ResidentNote]


def lately(db: Connection, resident: ResidentNow, trend_days: int, now: int) -> Lately:
    zone, today = ZoneInfo(resident.timezone), local(now, resident.timezone).date()
    first = today - timedelta(trend_days)
    days = days_of_habits(db, resident.id, zone, min(first, today - habits.WEEK - habits.MONTH), today)
    week, month = habits.week_and_month(days, today)
    usual = {habit: habits.usual(habit, month) for habit in habits.HABITS}
    drawn = from_first_measured([day for day in days if day.date >= first])
    return Lately(
        night=read_last_night(db, resident.id, zone, now),
        week=[habits.compare(habit, week, month) for habit in habits.LEADING_HABITS],
        usual=usual,
        days=drawn,
        trends=[one for habit in habits.HABITS if (one := trend(habit, drawn, usual[habit]))],
        pauses=pauses_between(db, resident.id, day_bounds(first, zone)[0], now),
    )


def one_day(db: Connection, team_id: int, resident: ResidentNow, day: date) -> OneDay:
    zone = ZoneInfo(resident.timezone)
    start, end = day_bounds(day, zone)
    spans = overview.timeline(db, resident.id, start, end)
    [finished] = days_of_habits(db, resident.id, zone, day, day) or [DayOfHabits(day, {})]
    raised = AlertFilter(resident.id, raised_after=start, raised_by=end)
    return OneDay(
        date=day,
        spans=spans,
        lanes=charts.lanes(spans, start, end),
        marks=charts.hour_marks(day, resident.timezone, start, end),
        values={habit: finished.values[habit] for habit in habits.DAILY_HABITS if habit in finished.values},
        reason=finished.reason,
        pauses=pauses_between(db, resident.id, start, end),
        alerts=search_alerts(db, team_id, raised, MOST_IN_A_DAY),
        notes=notes_between(db, team_id, start, end, MOST_IN_A_DAY, resident.id),
    )
