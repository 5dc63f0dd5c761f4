"""What a rule gives back."""

from typing import NamedTuple

from msgspec import Struct

NEVER = 2**60  # as a time to look again
NEXT_SCAN = 0  # likewise: any time that has passed means "when the watch is next heard"


class Finding(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The facts of one episode, from which its words are made. Alerts store them as JSON.

    Times are by the watch's clock. A rule gives the first three fields, and whichever others it needs.
    """

    kind: str
    since: int  # when the stay, the silence or the night began
    until: int  # the latest time at which it is known to have held
    presence: int | None = None  # where the resident is, or was last seen,
    room: str | None = None  # and the name of that presence
    place: int | None = None  # of the clock that found a stay too long: see `rhythm.places`
    amount: int | None = None  # a count, a per cent or a duration, as the kind has it
    usual: int | None = None  # likewise; None while it is being learned
    own_limit: int | None = None  # the caregiver's, if it is the one that was passed
    asked_at: int | None = None  # when their watch showed a question that got no answer
    detail: str | None = None  # which of its kind's cases it is
    urgent: bool | None = None  # where that differs from the rule's row

    found_at: int = 0  # these two are set by `episodes.follow`
    ended_at: int | None = None


class Ruling(NamedTuple):
    """The finding, if the condition holds, and when the answer may change even though the stay goes on."""

    finding: Finding | None = None
    look_again: int = NEVER


ALL_WELL = Ruling()
