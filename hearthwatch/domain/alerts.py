"""An alert, and each event of its life."""

from dataclasses import dataclass
from enum import StrEnum

CALLED_OFF = "called_off"  # the kind of an entry that stands in the history for an alert that was not needed


class Outcome(StrEnum):
    """What whoever looked into an alert found."""

    NEEDED_HELP = "needed_help"
    ALL_RIGHT = "all_right"  # it was as the alert said, but no help was needed
    FALSE_ALARM = "false_alarm"  # it was not so


@dataclass(frozen=True, slots=True)
class Alert:
    id: int
    team_id: int
    resident_id: int | None  # none for a test,
    contact_id: int | None  # which is of this contact
    kind: str
    urgency: str
    message: str
    began_at: int
    raised_at: int
    ended_at: int | None
    found_late: bool
    state: str
    acknowledged_at: int | None
    acknowledged_by: str | None
    resolved_at: int | None
    resolved_by: str | None
    note: str
    resident_name: str | None
    timezone: str  # the home's; for a test, the team's
    due_at: int | None  # when the next person is told
    told: list[int]  # contacts told in this round
    outcome: str | None = None


@dataclass(frozen=True, slots=True)
class AlertEvent:
    at: int
    what: str
    who: str
    note: str
