"""What each kind of alert, and each outcome, is called."""

from hearthwatch.domain.alarms import CallKind
from hearthwatch.domain.alerts import CALLED_OFF, Outcome
from hearthwatch.rules.registry import TITLES

KIND_TITLES: dict[str, str] = {
    CallKind.HELP: "A call for help",
    CallKind.FALL: "A fall that the watch reported",
    **TITLES,
    CALLED_OFF: "Called off when they were asked",
}
OUTCOME_TITLES: dict[str, str] = {
    Outcome.NEEDED_HELP: "Needed help",
    Outcome.ALL_RIGHT: "All right",
    Outcome.FALSE_ALARM: "False alarm",
}
