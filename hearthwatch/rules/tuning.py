"""What a caregiver may set for one resident, in place of a learned limit."""

from datetime import time

import msgspec
import numpy as np

from hearthwatch.domain.alert_kinds import BITS, AlertKind
from hearthwatch.errors import InputError
from hearthwatch.rhythm import records
from hearthwatch.rhythm.records import STEP_MINUTES, TUNING, Record, Records

SET_LIE_IN = 60  # minutes: whoever sets a time to be up means it, unless the resident has only just been up
RANGES = {  # of the settings that are numbers
    "bathroom_minutes": (10, 240),
    "stay_minutes": (30, 720),
    "silence_minutes": (10, 720),
    "night_moves": (0, 100),
}

_TIMES = ("up_by", "night_from", "night_until")
_OTHER_ROOMS = (records.BEDROOM, records.KITCHEN, records.LIVING, records.OTHER, records.UNKNOWN)


class Tuning(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """None leaves a limit to be learned. Durations are rounded down to five minutes."""

    bathroom_minutes: int | None = None
    stay_minutes: int | None = None  # other rooms; not a night in bed
    silence_minutes: int | None = None
    up_by: time | None = None
    night_from: time | None = None
    night_until: time | None = None
    night_moves: int | None = None  # the most that raise no alert
    muted: frozenset[AlertKind] = frozenset()

    def __post_init__(self) -> None:
        if AlertKind.SILENCE in self.muted:
            raise InputError("silence cannot be muted: set silence_minutes, or pause the resident")
        if self.night_from is not None and self.night_from == self.night_until:
            raise InputError("night_from and night_until are the same: mute the night's alerts instead")

    def limit(self, place: int) -> int | None:
        """The minutes that have been set for a stay there, or for no data, as the rules round them."""
        minutes = self.stay_minutes if place in _OTHER_ROOMS else None
        if place in (records.BATHROOM, records.MOSTLY + records.BATHROOM):
            minutes = self.bathroom_minutes
        elif place == records.NO_DATA:
            minutes = self.silence_minutes
        return minutes and minutes - minutes % STEP_MINUTES

    def record(self) -> bytes:
        record: Record = np.zeros((), TUNING)
        record["muted"] = sum(BITS[kind] for kind in self.muted)
        for name in _TIMES:
            at = getattr(self, name)
            record[name] = -1 if at is None else at.hour * 60 + at.minute
        record["night_moves"] = -1 if self.night_moves is None else self.night_moves
        limits = map(self.limit, range(records.PLACES))
        record["limit"] = [minutes // STEP_MINUTES if minutes else -1 for minutes in limits]
        return bytes(record.tobytes())


def tuned(profiles: Records, tunings: Records) -> Records:
    """The profiles, with all that has been set in place of what was learned."""
    result = profiles.view(np.uint8).copy().view(profiles.dtype)  # far faster than a copy field by field
    result["muted"] = tunings["muted"]
    for name in (*_TIMES, "night_moves"):
        result[name] = np.where(tunings[name] >= 0, tunings[name], profiles[name])
    timed = tunings["up_by"] >= 0
    exact = timed | (tunings["limit"][:, records.BEDROOM] >= 0)  # a limit for the day must not end the night
    result["up_from"][exact] = result["up_by"][exact]
    result["lie_in"][timed] = SET_LIE_IN
    given = tunings["limit"] >= 0
    result["limit"][given] = tunings["limit"][given][:, None]
    # A caregiver who allows a longer stay must not hear of it from the main room's clock.
    rooms, mains = slice(records.OTHER + 1), slice(records.MOSTLY, records.MOSTLY + records.OTHER + 1)
    rows = given.any(axis=1)
    result["limit"][rows, mains] = np.maximum(result["limit"][rows, mains], result["limit"][rows, rooms])
    return result
