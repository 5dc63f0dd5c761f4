"""What a device's alarm means. Makers disagree, so it is a call for help unless known to be milder.

An alarm comes with *codes*: the numbers of a care watch's status bits, or Traccar's words.
"""

from dataclasses import dataclass
from enum import StrEnum

Codes = frozenset[str]

BUTTON_CODES = frozenset({"16", "sos"})
FALL_CODES = frozenset({"21", "22", "fallDown"})
LOW_BATTERY_CODE = "17"
LOW_BATTERY = 0.2  # of full: watches warn at about this, so a fuller one meant something else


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
class TaughtCodes:
    """What one watch sent when it was tried at set-up. None has not been tried, and empty set no code."""

    button: Codes | None = None
    taken_off: Codes | None = None


def meaning_of(codes: Codes, taught: TaughtCodes, battery: float | None = None) -> Meaning:
    """Any code of the button's wins, whatever comes with it. An alarm with no code is never a mild one."""
    if codes & (BUTTON_CODES | (taught.button or frozenset())):
        return Meaning.BUTTON
    unexplained = codes - (taught.taken_off or frozenset())
    if unexplained & FALL_CODES:
        return Meaning.FALL
    # Only a watch whose button is known to set another code can be believed about its battery.
    if taught.button and battery is not None and battery <= LOW_BATTERY:
        unexplained -= {LOW_BATTERY_CODE}
    if unexplained or not codes:
        return Meaning.UNEXPLAINED
    return Meaning.TAKEN_OFF if codes & (taught.taken_off or frozenset()) else Meaning.LOW_BATTERY
