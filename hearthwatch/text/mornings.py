"""The words of the morning and weekly messages. They reassure only as far as the data go."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hearthwatch.domain.alerts import Alert
from hearthwatch.rhythm.habits import GOT_UP, IN_BED, TIMES_UP, Comparison, Habit, Usual, Values
from hearthwatch.text.alert_titles import KIND_TITLES, OUTCOME_TITLES
from hearthwatch.text.notifications import Message, local_time
from hearthwatch.text.quantities import count

MOST_IN_FULL = 10  # residents; more is not read
MOST_ALERTS = 3  # of each
CLEARLY_BEYOND = 2  # steps of a habit past its usual range, which one night in five leaves by a little

_NIGHT = {GOT_UP: "Got up at {}", IN_BED: "In bed for {}", TIMES_UP: "Times up in the night: {}"}


@dataclass(frozen=True, slots=True)
class Morning:
    """What is known of one resident."""

    name: str
    concern: str | None  # whatever keeps the list from showing them as "No alerts"
    whereabouts: str
    night: Values
    usual: Mapping[Habit, Usual | None]
    alerts: Sequence[Alert]  # of the last 24 hours
    yesterday: str  # why it was unusual, if it was

    @property
    def verdict(self) -> str:
        if self.concern:
            return self.concern
        if self.alerts or self.yesterday:
            return "No alert is open now."
        known = [(habit, self.night[habit], self.usual[habit]) for habit in _NIGHT if habit in self.night]
        if any(usual and _is_beyond(habit, value, usual) for habit, value, usual in known):
            return "No alert, but the night was not as usual."
        if len(known) < len(_NIGHT) or not all(usual for _, _, usual in known):
            return "No alert, but too little is known of the night to compare it."
        return NOTHING_UNUSUAL


@dataclass(frozen=True, slots=True)
class Week:
    name: str
    concern: str | None
    measured_days: int
    habits: Sequence[Comparison]
    alerts: int

    @property
    def verdict(self) -> str:
        compared = [one for one in self.habits if one.lately is not None and one.before is not None]
        if any(one.change for one in compared):
            return "This week differed from the month before."
        if not compared:
            return "Too little was measured to compare this week with the month before."
        return NO_CHANGE if len(compared) == len(self.habits) else "No clear change in what was measured."


NOTHING_UNUSUAL = "Nothing unusual seen."
NO_CHANGE = "No clear change from the month before."


def morning_message(mornings: Sequence[Morning], left_out: int, link: str) -> Message:
    ordered = sorted(mornings, key=lambda one: one.verdict == NOTHING_UNUSUAL)
    return _message("This morning", [(one.name, _morning_lines(one)) for one in ordered], left_out, link)


def weekly_message(weeks: Sequence[Week], left_out: int, link: str) -> Message:
    ordered = sorted(weeks, key=lambda one: one.verdict == NO_CHANGE)
    return _message("This week", [(one.name, _week_lines(one)) for one in ordered], left_out, link)


def _message(title: str, parts: Sequence[tuple[str, list[str]]], left_out: int, link: str) -> Message:
    """The count comes first, since a text message is cut short."""
    paragraphs = [f"{name}: " + "\n".join(lines) for name, lines in parts[:MOST_IN_FULL]]
    everyone = len(parts) + left_out
    if everyone > len(paragraphs):
        paragraphs.insert(0, f"Only {len(paragraphs)} of {everyone} are here. Open the list for the others.")
    about = parts[0][0] if everyone == 1 else count(everyone, "resident")
    return Message(f"{title}: {about}", "\n\n".join(paragraphs) + f"\nDetails: {link}")


def _morning_lines(morning: Morning) -> list[str]:
    night = [
        words.format(habit.write(morning.night[habit]))
        + (f" (usually {habit.write_range(usual)})." if (usual := morning.usual[habit]) else ".")
        for habit, words in _NIGHT.items()
        if habit in morning.night
    ]
    lines = [
        morning.verdict,
        " ".join(night) or "The watch has not shown them getting up.",
        morning.whereabouts,
    ]
    if morning.yesterday and morning.yesterday not in morning.verdict:
        lines.append(f"Yesterday was unusual. {morning.yesterday}")
    lines += [_alert_line(alert) for alert in morning.alerts[:MOST_ALERTS]]
    if earlier := morning.alerts[MOST_ALERTS:]:
        lines.append(f"And {count(len(earlier), 'earlier alert')}.")
    return lines


def _alert_line(alert: Alert) -> str:
    state = OUTCOME_TITLES.get(alert.outcome or "", alert.state).lower()
    title = KIND_TITLES.get(alert.kind, alert.kind)
    return f"Alert, {local_time(alert.raised_at, alert.timezone)}: {title} ({state})."


def _week_lines(week: Week) -> list[str]:
    lines = [week.verdict, *([f"Now: {week.concern}"] if week.concern else [])]
    for habit, lately, before, change in week.habits:
        if lately is not None:
            was = "" if before is None else f" ({change + ': ' if change else ''}was {habit.write(before)})"
            lines.append(f"{habit.title}: {habit.write(lately)}{habit.unit}{was}.")
    return [*lines, f"{week.measured_days} of 7 days measured; {count(week.alerts, 'alert')}."]


def _is_beyond(habit: Habit, value: float, usual: Usual) -> bool:
    margin = CLEARLY_BEYOND * habit.step
    return not usual.low - margin <= value <= usual.high + margin
