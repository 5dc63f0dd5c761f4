"""The profile: what is usual for one resident, and the limits learned from that, as it is stored."""

import numpy as np

from hearthwatch.clock import MINUTE
from hearthwatch.domain.records import Record
from hearthwatch.rhythm.places import (
    IN_BATHROOM,
    IN_BEDROOM,
    IN_KITCHEN,
    IN_LIVING_ROOM,
    IN_OTHER_ROOM,
    MOSTLY,
    NO_DATA,
    NOT_WORN,
    OUT_OF_HOME,
    PLACES,
    UNSURVEYED,
)

VERSION = 0

MOST_STEPS = 255
STEP_MINUTES = 5  # the unit of durations kept in a byte, which then reaches 21 hours
LIMIT_STEP = STEP_MINUTES * MINUTE
BLOCK_HOURS = 3  # usual durations serve only in sentences, so they are kept coarsely
LONGEST_REST = 16 * 60  # minutes: no history or tuning excuses more than this in bed
EVENING_ENDS = 6 * 60  # minutes after midnight: whoever leaves later has gone out for the morning

# Times of day are minutes after local midnight. A field added at the end has its general value until learned.
PROFILE = np.dtype(
    [
        ("version", "u1"),
        ("learned", "?"),  # false while the limits are the general ones
        ("rested", "?"),  # learning is over, and has shown a usual bedtime and time to get up
        ("spare", "<u2"),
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
        ("home_by", "<i2"),  # being out later raises an alert; past midnight it is over 24 hours
    ]
)

# What guards a resident of whom nothing is known yet. Minutes.
GENERAL_LIMITS = {
    IN_BEDROOM: 360,  # by day: a long nap and a rest
    IN_BATHROOM: 55,  # a 45-minute bath with undressing and drying, and still an alert within the hour
    IN_KITCHEN: 420,  # many sit there all morning
    IN_LIVING_ROOM: 480,  # an evening of television
    IN_OTHER_ROOM: 360,
    UNSURVEYED: 360,
    NO_DATA: 240,  # an outing with a watch that cannot upload outside
    NOT_WORN: 240,  # a full charge, twice over
    OUT_OF_HOME: 840,  # a whole day out
    MOSTLY + IN_BATHROOM: 90,  # a slow morning, to and fro
    **{MOSTLY + room: 720 for room in (IN_BEDROOM, IN_KITCHEN, IN_LIVING_ROOM, IN_OTHER_ROOM)},
}


def general_profile() -> Record:
    profile: Record = np.zeros((), PROFILE)
    profile["version"] = VERSION
    profile["bedtime"], profile["rise"] = 20 * 60, 8 * 60  # wide of most habits
    profile["up_from"] = profile["up_by"] = 11 * 60
    profile["lie_in"] = 240  # a second sleep after an early trip to the bathroom
    profile["night_from"], profile["night_until"] = 30, 4 * 60 + 30  # nearly everybody is in bed
    profile["night_moves"] = 8  # a cup of tea takes two or three
    profile["home_by"] = 24 * 60  # after an evening with the family
    for place, minutes in GENERAL_LIMITS.items():
        profile["limit"][place] = minutes // STEP_MINUTES
    return profile


GENERAL_PROFILE: bytes = general_profile().tobytes()


def read_profile(stored: bytes | None) -> Record:
    """The stored profile, or the general one if there is none of this version."""
    known = stored if stored and stored[0] == VERSION and len(stored) <= PROFILE.itemsize else b""
    return np.frombuffer(known + GENERAL_PROFILE[len(known) :], PROFILE)[0]
