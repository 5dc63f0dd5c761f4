"""A report on any period for a doctor or a relative, which prints on two pages."""

from collections.abc import Sequence
from datetime import date, timedelta
from zoneinfo import ZoneInfo

from hearthwatch.errors import FieldError
from hearthwatch.rhythm import habits
from hearthwatch.rhythm.days import day_bounds
from hearthwatch.rhythm.habits import DAILY_HABITS, MONTH, DayOfHabits
from hearthwatch.store.alerts.alert_search import count_by_kind
from hearthwatch.store.people import households
from hearthwatch.store.reports.habits import days_of_habits, pauses_between

from ..formats import local
from ..request_context import Reply, RequestContext
from ..routing import Access, Routes
from ..trends import from_first_measured, trend

USUAL_PERIOD = timedelta(days=90)

routes = Routes(Access.MEMBER)


@routes.get("/residents/{resident_id:int}/report", record="viewed a report")
def report_page(context: RequestContext, resident_id: int) -> Reply:
    db, form = context.db, context.form
    resident = households.resident(db, resident_id)
    timezone = households.home(db, resident.home_id).timezone
    zone, today = ZoneInfo(timezone), local(context.now, timezone).date()
    last = min(form.day("to"), today) if form["to"] else today - timedelta(1)
    first = form.day("from") if form["from"] else last - USUAL_PERIOD + timedelta(1)
    if first > last:
        raise FieldError("from", "must not be after the last day, or after today")
    known = days_of_habits(db, resident_id, zone, first - MONTH, last)
    days = [day for day in known if day.date >= first]
    drawn = from_first_measured(days)
    before, lately = _to_compare(known, drawn, first)
    usual = {habit: habits.usual(habit, days) for habit in DAILY_HABITS}
    start, end = day_bounds(first, zone)[0], day_bounds(last, zone)[1]
    return context.show(
        "report.html",
        resident=resident,
        timezone=timezone,
        today=today,
        first=first,
        last=last,
        days=days,
        before=before,
        lately=lately,
        rows=[
            (habits.compare(habit, lately, before), habits.measured(habit, days), usual[habit])
            for habit in DAILY_HABITS
        ],
        trends=[one for habit in DAILY_HABITS if (one := trend(habit, drawn, usual[habit]))],
        alerts=count_by_kind(db, resident_id, start, end),
        pauses=pauses_between(db, resident_id, start, end),
    )


def _to_compare(
    known: Sequence[DayOfHabits], period: Sequence[DayOfHabits], first: date
) -> tuple[Sequence[DayOfHabits], Sequence[DayOfHabits]]:
    """The halves of a period; or, if it is under four weeks, the four weeks before it and itself."""
    if len(period) < MONTH.days:
        return from_first_measured([day for day in known if day.date < first]), period
    return period[: len(period) // 2], period[len(period) // 2 :]
