"""When a contact is on duty, on their team's clock."""

from dataclasses import dataclass
from datetime import datetime, time

from hearthwatch.domain.timezones import within_hours

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
EVERY_DAY = frozenset(range(len(WEEKDAYS)))


@dataclass(frozen=True, slots=True)
class Duty:
    """Hours that wrap over midnight belong to the day on which they begin: Friday night ends on Saturday."""

    days: frozenset[int] = EVERY_DAY  # with Monday as 0
    hours: tuple[time, time] | None = None  # from and until; none: all day

    def covers(self, moment: datetime) -> bool:
        if self.hours is None:
            return moment.weekday() in self.days
        start, end = self.hours
        began_yesterday = moment.time() < start
        return (
            within_hours(moment.time(), start, end) and (moment.weekday() - began_yesterday) % 7 in self.days
        )

    def __str__(self) -> str:
        """As the command line takes it: `always`, `20:00-08:00` or `sat,sun 08:00-20:00`."""
        days = "" if self.days == EVERY_DAY else ",".join(WEEKDAYS[day][:3] for day in sorted(self.days))
        hours = "-".join(f"{end:%H:%M}" for end in self.hours or ())
        return f"{days} {hours}".strip() or "always"
