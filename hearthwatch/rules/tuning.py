"""What a caregiver may set for one resident, in place of a learned limit."""

from datetime import time

import msgspec

from hearthwatch.errors import FieldError, InputError

RANGES = {  # of the settings that are numbers
    "bathroom_minutes": (10, 240),
    "stay_minutes": (30, 720),
    "silence_minutes": (10, 720),
    "night_moves": (0, 100),
}
NEVER_MUTED = ("silence", "unchecked")  # without them, a resident whom nobody watches would seem well


class Tuning(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """None leaves a limit to be learned."""

    bathroom_minutes: int | None = None
    stay_minutes: int | None = None  # other rooms; not a night in bed
    silence_minutes: int | None = None
    up_by: time | None = None
    home_by: time | None = None
    night_from: time | None = None
    night_until: time | None = None
    night_moves: int | None = None  # the most that raise no alert
    ask_first: bool = True  # whether a care watch asks the resident before an alert
    muted: frozenset[str] = frozenset()  # kinds of alert

    def __post_init__(self) -> None:
        for kind in self.muted.intersection(NEVER_MUTED):
            raise InputError(f"{kind} cannot be muted: set silence_minutes, or pause the resident")
        if self.night_from is not None and self.night_from == self.night_until:
            raise FieldError("night_until", "is when the night begins: mute the night's alerts instead")


UNTUNED = Tuning()
