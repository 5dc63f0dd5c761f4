"""What a device's alarm means. Makers disagree, so it is a call for help unless known to be milder.

An alarm comes with *codes*: the numbers of a care watch's status bits, or Traccar's words.
"""

from dataclasses import dataclass
from enum import StrEnum

from hearthwatch.domain.positions import Position

Codes = frozenset[str]

BUTTON_CODES = frozenset({"16", "sos"})
SURE_FALL_CODES = frozenset({"21", "fallDown"})
FALL_CODES = SURE_FALL_CODES | {"22"}  # which from some makers means taken off
TAKEN_OFF_CODE = "takenOff"  # ours, for a watch that says so beyond doubt
LOW_BATTERY_CODE = "17"
LOW_BATTERY = 0.2  # of full: watches warn at about this, so a fuller one meant something else


class CallKind(StrEnum):
    """The alerts that a watch itself asks for. No rule raises or ends them, and they cannot be muted."""

    HELP = "help"
    FALL = "fall"


class Trial(StrEnum):
    """What the wearer is asked to do at set-up."""

    BUTTON = "button"
    TAKEN_OFF = "taken_off"


class Meaning(StrEnum):
    BUTTON = "button"
    FALL = "fall"
    UNEXPLAINED = "unexplained"
    TAKEN_OFF = "taken_off"
    LOW_BATTERY = "low_battery"

    @property
    def is_call(self) -> bool:
        """Whether somebody must be told at once."""
        return self not in (Meaning.TAKEN_OFF, Meaning.LOW_BATTERY)


@dataclass(frozen=True, slots=True)
class Alarm:
    """One alarm, as the gateway received it."""

    watch: int
    received: int
    time: int  # when it went off, by our clock: before `received` if the watch was offline
    identity: str  # which a resend shares
    resent_within: int  # after this long, the same identity is a new alarm from a watch whose clock stands
    codes: Codes
    battery: float | None = None
    position: Position | None = None


@dataclass(frozen=True, slots=True)
class TaughtCodes:
    """What one watch sent when it was tried at set-up. None has not been tried, and empty set no code."""

    button: Codes | None = None
    taken_off: Codes | None = None


def meaning_of(codes: Codes, taught: TaughtCodes, battery: float | None = None) -> Meaning:
    """Any code of the button's wins, whatever comes with it. An alarm with no code is never a mild one."""
    if codes & (BUTTON_CODES | (taught.button or frozenset())):
        return Meaning.BUTTON
    taken_off = codes & {TAKEN_OFF_CODE, *(taught.taken_off or ())}
    unexplained = codes - taken_off
    if unexplained & FALL_CODES:
        return Meaning.FALL
    # Only a watch whose button is known to set another code can be believed about its battery.
    if taught.button and battery is not None and battery <= LOW_BATTERY:
        unexplained -= {LOW_BATTERY_CODE}
    if unexplained or not codes:
        return Meaning.UNEXPLAINED
    return Meaning.TAKEN_OFF if taken_off else Meaning.LOW_BATTERY


def is_answer_to(trial: Trial, codes: Codes, taught: TaughtCodes) -> bool:
    """Whether an alarm during a trial is the one that was asked for. Any other is real."""
    meaning = meaning_of(codes, taught)
    if trial is Trial.BUTTON:
        return meaning in (Meaning.BUTTON, Meaning.UNEXPLAINED)
    return meaning is not Meaning.BUTTON and not codes & SURE_FALL_CODES
