"""What a resident's live rules would have raised over the last month, under other limits."""

from collections.abc import Sequence
from datetime import timedelta
from zoneinfo import ZoneInfo

from hearthwatch.clock import DAY, to_datetime
from hearthwatch.rhythm.days import day_bounds
from hearthwatch.rhythm.review import profile_on
from hearthwatch.rhythm.summary import HISTORY_DAYS
from hearthwatch.rules.backtest import WouldRaise, live_alerts_of
from hearthwatch.rules.timeline import TIMELINE_SPAN
from hearthwatch.rules.tuning import Tuning
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import households
from hearthwatch.store.reports.days import Wanted, read_history
from hearthwatch.store.reports.habits import pauses_between

PREVIEW_DAYS = 30


def would_have_raised(
    db: Connection, resident_id: int, tunings: Sequence[Tuning], now: int
) -> tuple[list[list[WouldRaise]], int]:
    """The alerts under each tuning, and how many of the days have any stay to judge by.

    Each day is judged by what had been learned before it. Nothing is raised during a pause.
    """
    home = households.home(db, households.resident(db, resident_id).home_id)
    zone, rooms = ZoneInfo(home.timezone), {room.name: room.kind for room in households.rooms(db, home.id)}
    start = now - PREVIEW_DAYS * DAY
    first, today = (to_datetime(moment).astimezone(zone).date() for moment in (start, now))
    wanted = Wanted(resident_id, start - TIMELINE_SPAN, now, first - timedelta(HISTORY_DAYS + 1), today)
    stays, _, summaries = read_history(db, [wanted])[resident_id]
    dates = [first + timedelta(number) for number in range((today - first).days + 1)]
    periods = [(*day_bounds(date, zone), profile_on(date, summaries)) for date in dates]
    pauses = pauses_between(db, resident_id, start, now)

    def is_raised(alert: WouldRaise, tuning: Tuning) -> bool:
        paused = any(pause.start <= alert.time < pause.end for pause in pauses)
        return alert.time > start and not paused and alert.kind not in tuning.muted

    found = {
        tuning: [one for one in live_alerts_of(stays, rooms, zone, periods, tuning) if is_raised(one, tuning)]
        for tuning in set(tunings)
    }
    has_stays = [((stays.start < day + DAY) & (stays.end > day)).any() for day in range(start, now, DAY)]
    return [found[tuning] for tuning in tunings], sum(map(bool, has_stays))
