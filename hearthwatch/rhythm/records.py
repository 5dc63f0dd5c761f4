"""The fixed-size records that the live rules read and write. Stored ones begin with their version."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from hearthwatch.domain import presence
from hearthwatch.domain.presence import RoomKind

Record = Any  # one row of a structured array; numpy has no type for its fields
Records = NDArray[np.void]
int64 = cast(Callable[[int], int], np.int64)  # widens a field, where numba needs one type of integer

VERSION = 0

# A place is what a limit is learned for: a kind of room, a presence that is no room, or no data.
KIND_CODES = {kind: code for code, kind in enumerate(RoomKind)}
BEDROOM, BATHROOM, KITCHEN, LIVING, OTHER = KIND_CODES.values()
NO_DATA = 5
MOSTLY = 6  # plus a kind of room: that room as the main one (see `steady`)
PLACES = MOSTLY + len(RoomKind) + len(presence.NOT_ROOMS)
OFF_WRIST, AWAY, UNKNOWN = (PLACES + code for code in (presence.OFF_WRIST, presence.AWAY, presence.UNKNOWN))

MOST_STEPS = 255
STEP_MINUTES = 5  # the unit of durations kept in a byte, which then reaches 21 hours
BLOCK_HOURS = 3  # usual durations serve only in sentences, so they are kept coarsely
LONGEST_REST = 16 * 60  # minutes: no history or tuning excuses more than this in bed

# Times of day are minutes after local midnight.
PROFILE = np.dtype(
    [
        ("version", "u1"),
        ("learned", "?"),  # false while the limits are the general ones
        ("rested", "?"),  # learning is over, and has shown a usual bedtime and time to get up
        ("muted", "<u2"),  # bits of kinds; set by tuning
        ("bedtime", "<i2"),  # the usual ones
        ("rise", "<i2"),
        ("up_from", "<i2"),  # the earliest at which a night in bed can be too long,
        ("up_by", "<i2"),  # and the latest
        ("lie_in", "<i2"),  # minutes allowed after going back to bed, however close to those times
        ("night_from", "<i2"),  # when the resident is nearly always in bed
        ("night_until", "<i2"),
        ("night_moves", "u1"),  # the most in a night that raise no alert
        ("usual_moves", "u1"),
        ("limit", "u1", (PLACES, 24)),  # steps; how long a stay may have lasted by each local hour
        ("usual", "u1", (PLACES, 24 // BLOCK_HOURS)),
    ]
)

# -1 leaves the profile's value.
TUNING = np.dtype(
    [
        ("muted", "<u2"),
        ("up_by", "<i2"),
        ("night_from", "<i2"),
        ("night_until", "<i2"),
        ("night_moves", "<i2"),
        ("limit", "<i2", (PLACES,)),
    ]
)

# Times and durations are milliseconds from here on. A field added at the end reads as 0 in older states.
STATE = np.dtype(
    [
        ("version", "u1"),
        # The steady stay: see `steady`.
        ("place", "i1"),
        ("presence", "<i2"),
        ("start", "<i8"),
        ("last_there", "<i8"),
        ("skipped", "<i8"),  # between those two, and not counted
        ("strayed", "<i8"),  # in other rooms, since it was last seen
        ("adrift_from", "<i8"),  # when the resident was last in it for more than a flicker
        ("adrift", "<i8"),  # the time with data since then
        ("seen", "<i8"),  # the end of the latest stay
        # The main room, and the one other that there has been a steady stay in.
        ("main", "<i2"),
        ("main_place", "i1"),
        ("main_from", "<i8"),
        ("other", "<i2"),
        ("other_place", "i1"),
        ("lead", "<i8"),  # of the other room over the main one
        ("lead_from", "<i8"),
        # Tonight.
        ("roamed", "<i2"),  # the presence of the latest move
        ("repeats", "u1"),
        ("night_end", "<i8"),
        ("moves", "<i2"),
        # Conditions.
        ("holding", "<u2"),  # bits of kinds
        ("overdue_in", "<i2"),  # the presence of the latest stay that was too long
        ("overdue_at", "<i8"),  # and when it was found to be
        ("moves_told", "<i8"),  # the end of the latest night with too many
        ("silent_until", "<i8"),  # the newest scan when silence last began or ended
        ("behind_from", "<i8"),  # when scans were first received late, by our clock,
        ("behind_by", "<i8"),  # and by how much
        # The bathroom that was entered last, until the resident is seen elsewhere: see `steady`.
        ("bathroom", "<i2"),
        ("bathroom_from", "<i8"),  # 0 once they are
        ("elsewhere", "<i8"),  # the time in other places, in a row
        ("bathroom_skipped", "<i8"),  # long gaps
    ]
)

# All times are by the watch's clock, so a slow one neither makes a silence nor shortens one.
FACTS = np.dtype(
    [
        ("now", "<i8"),
        ("unbroken_since", "<i8"),  # silence before this may have been ours
        ("utc_offset", "<i8"),
        ("newest", "<i8"),  # of the scans; 0 if there is none
        ("behind", "<i8"),  # its age when it was received
        ("cadence", "<i8"),  # from one burst of scans to the next; 0 if unknown
        ("since", "<i8"),  # the start of the open stay; 0 if there is none
        ("presence", "<i2"),
        ("kind", "i1"),  # of KIND_CODES, if the presence is a room
        ("battery", "<f4"),  # 0 to 1, or NaN
        ("charging", "?"),
        ("radio_changed", "?"),
    ]
)

ENDED = np.dtype([("row", "<i4"), ("start", "<i8"), ("end", "<i8"), ("presence", "<i2"), ("kind", "i1")])

# What guards a resident of whom nothing is known yet. Minutes.
GENERAL_LIMITS = {
    BEDROOM: 360,  # by day: a long nap and a rest
    BATHROOM: 55,  # a 45-minute bath with undressing and drying, and still an alert within the hour
    KITCHEN: 360,  # many sit there all morning
    LIVING: 420,  # an evening of television
    OTHER: 360,
    UNKNOWN: 360,
    NO_DATA: 240,  # an outing with a watch that cannot upload outside
    OFF_WRIST: 240,  # a full charge, twice over
    AWAY: 840,  # a whole day out
    MOSTLY + BATHROOM: 55,
    **dict.fromkeys((MOSTLY + BEDROOM, MOSTLY + KITCHEN, MOSTLY + LIVING, MOSTLY + OTHER), 720),
}


def general_profile() -> Record:
    profile: Record = np.zeros((), PROFILE)
    profile["version"] = VERSION
    profile["bedtime"], profile["rise"] = 20 * 60, 8 * 60  # wide of most habits
    profile["up_from"] = profile["up_by"] = 11 * 60
    profile["lie_in"] = 240  # a second sleep after an early trip to the bathroom
    profile["night_from"], profile["night_until"] = 30, 4 * 60 + 30  # nearly everybody is in bed
    profile["night_moves"] = 8  # a cup of tea takes two or three
    for place, minutes in GENERAL_LIMITS.items():
        profile["limit"][place] = minutes // STEP_MINUTES
    return profile


GENERAL_PROFILE: bytes = general_profile().tobytes()
NEW_STATE = bytes([VERSION]).ljust(STATE.itemsize, b"\0")


def readable(data: bytes | None, default: bytes) -> bytes:
    """A stored record, or `default` if there is none of this version."""
    if data and data[0] == VERSION and len(data) <= len(default):
        return data + default[len(data) :]
    return default
