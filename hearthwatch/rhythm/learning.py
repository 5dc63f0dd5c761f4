"""Learning the live rules' limits from a resident's past days. Each has a floor and a ceiling.

A limit starts from the second highest value of the past days, since the very highest may have been an
emergency. docs/contributors/alert-rates.md has what they give on recorded homes.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import MINUTE
from hearthwatch.compiling import kernel
from hearthwatch.domain.records import Record, Records
from hearthwatch.rhythm.baseline import LEARNING_DAYS, covered_minutes, quantiles, within
from hearthwatch.rhythm.circadian import Series
from hearthwatch.rhythm.days import LATEST_REST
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
from hearthwatch.rhythm.profile import (
    BLOCK_HOURS,
    EVENING_ENDS,
    LONGEST_REST,
    MOST_STEPS,
    STEP_MINUTES,
    general_profile,
)
from hearthwatch.rhythm.summary import SLOT_MINUTES, SLOTS


class Thresholds(NamedTuple):
    """Those that trade false alerts against delay, in minutes. `benchmarks.thresholds` chose them."""

    shortest_sit: int = 240  # the floor in a living room: a long film
    young: int = 10  # on each margin, for each day that is missing from `SETTLED_DAYS`
    earliest_home_by: int = 22 * 60 + 30  # an evening with the family is no alarm


CHOSEN = Thresholds()

FIRST_DAYS = 2  # from then on a habit may widen a general limit; it narrows one only once learning is over
SETTLED_DAYS = 28  # with fewer, the longest ordinary stays have probably not been seen yet
YOUNG_CEILING = 120  # minutes: the most by which that raises the ceiling of a room where people sit

_NEVER = MOST_STEPS * STEP_MINUTES

# Minutes: floor, ceiling and margin. Below the floor ordinary life would raise alerts, and above the
# ceiling protection would be off.
STAY_BOUNDS = {
    IN_BEDROOM: (240, 420, 45),  # by day; at night the ceiling is the time to be up
    IN_BATHROOM: (55, 90, 0),
    IN_KITCHEN: (90, 480, 60),
    IN_LIVING_ROOM: (CHOSEN.shortest_sit, 480, 60),
    IN_OTHER_ROOM: (90, 420, 60),  # only where nobody lingers, as in a hall
    UNSURVEYED: (120, 420, 60),
    NO_DATA: (60, 720, 60),
    NOT_WORN: (180, 720, 60),
    OUT_OF_HOME: (720, 1260, 60),
    # As the main room. Life in two rooms is no emergency, and the steady stay has its ceiling all the same.
    MOSTLY + IN_BATHROOM: (80, 120, 0),
    MOSTLY + IN_BEDROOM: (360, _NEVER, 180),
    MOSTLY + IN_KITCHEN: (180, _NEVER, 180),
    MOSTLY + IN_LIVING_ROOM: (240, _NEVER, 180),
    MOSTLY + IN_OTHER_ROOM: (180, _NEVER, 180),
}
DAY_IN_BED = 360  # minutes more in the bedroom than on a usual date
ABED = (360, _NEVER)  # minutes on each clock after such a day, of which the caregiver has been told
STAY_FACTOR = 1.15  # long stays vary by more minutes than short ones

DOZE = 45  # minutes after the usual time, before which even a very long sleep is left alone
LATE = 90  # minutes after it; the next morning then gets the most that is allowed
RISE_MARGIN = 15  # minutes after a late morning
UP_BY_BOUNDS = (75, 210)  # minutes after the usual time: an ordinary lie-in, and most of a morning
LONGEST_NIGHT = 12 * 60  # minutes before getting up; earlier hours in bed count as daytime

NIGHT_SHARE = 0.9  # of nights find the resident in bed at each end of what the rules call night
NIGHT_MARGIN = 30  # minutes inside those ends
SHORTEST_NIGHT = 180  # minutes around the middle of the rest, however irregular that is
MOVES_MARGIN = 3  # rooms entered: one more trip to the kitchen
MOVES_BOUNDS = (4, 20)  # two such trips; and pacing, by any standard

BACK_MARGIN = 45  # minutes after a late return
RARELY_LATER = 24 * 60 + 30  # minutes: the most that a few late evenings allow
HABIT_DAYS, HABIT_SHARE = 21, 0.9  # so many of the last evenings have ended by the time that is a habit
LATEST_HOME = 11 * 60  # minutes into the next day, for someone who often sleeps elsewhere
OUTING = 10  # minutes of a slot

_FLOORS, _CEILINGS, _MARGINS = np.array([STAY_BOUNDS[place] for place in range(PLACES)]).T[:, :, None]
_SITTING = [IN_KITCHEN, IN_LIVING_ROOM]
_IN_BED = [IN_BEDROOM, MOSTLY + IN_BEDROOM]
_IN_BATH = MOSTLY + IN_BATHROOM
_GENERAL = general_profile()


def learn_profile(days: Records, thresholds: Thresholds = CHOSEN) -> Record:
    """The profile that follows from a calendar of day summaries."""
    profile = _GENERAL.copy()
    usable = days["usable"]
    if np.count_nonzero(usable) < FIRST_DAYS:
        return profile
    profile["learned"] = np.count_nonzero(usable) >= LEARNING_DAYS
    young = thresholds.young * max(SETTLED_DAYS - int(np.count_nonzero(usable)), 0)
    _learn_rest(profile, days["rest"][usable].astype(np.float64), young)
    _learn_stays(profile, days["lasted"][usable], days["in_bedroom"][usable], young, thresholds)
    _learn_moves(profile, days)
    _learn_home_by(profile, days, thresholds.earliest_home_by)
    if not profile["learned"]:
        for name in ("limit", "up_from", "up_by", "night_moves", "home_by"):
            profile[name] = np.maximum(profile[name], _GENERAL[name])
    return profile


def _high(values: NDArray[Any]) -> NDArray[Any]:
    """The second highest, or the latest if that is more: one bad spell then wakes a caregiver once."""
    return np.asarray(np.maximum(np.sort(values, axis=0)[-2], values[-1]))


def _learn_rest(profile: Record, rests: Series, young: int) -> None:
    """From (days, 2) of when each night's rest began and ended, which do not wrap at midnight."""
    rests = rests[~np.isnan(rests[:, 0])]
    if len(rests) < FIRST_DAYS:
        profile["up_by"] = LATEST_REST // MINUTE  # as in a bedsit: until then, the length of the stay decides
        return
    profile["rested"] = profile["learned"]
    (_, early_rise), (bedtime, rise), (late_bedtime, late_rise) = quantiles(
        rests, 1 - NIGHT_SHARE, 0.5, NIGHT_SHARE
    ).tolist()
    lie_in = max(float(_high(rests[:, 1])) + RISE_MARGIN - rise, UP_BY_BOUNDS[0])
    lie_in = min(lie_in + young, UP_BY_BOUNDS[1])
    doze = min(DOZE + young, lie_in)
    if rests[-1, 1] > max(rise + LATE, late_rise):
        lie_in = doze = UP_BY_BOUNDS[1]
    middle = (bedtime + rise) / 2
    night_from = min(late_bedtime + NIGHT_MARGIN, middle - SHORTEST_NIGHT / 2)
    night_until = max(early_rise - NIGHT_MARGIN, middle + SHORTEST_NIGHT / 2)
    for name, minutes in (
        ("bedtime", max(bedtime, rise - LONGEST_NIGHT)),
        ("rise", rise),
        ("up_from", rise + doze),
        ("up_by", rise + lie_in),
        ("night_from", round(night_from / SLOT_MINUTES) * SLOT_MINUTES),
        ("night_until", round(night_until / SLOT_MINUTES) * SLOT_MINUTES),
    ):
        profile[name] = round(minutes) % (24 * 60)


def _learn_stays(
    profile: Record,
    lasted: NDArray[np.uint8],
    in_bedroom: NDArray[np.uint8],
    young: int,
    thresholds: Thresholds,
) -> None:
    """From how long stays had lasted by each hour. An hour learns from its neighbours too."""
    longest, latest, profile["usual"] = _ranked(lasted)
    longest[_IN_BED] = np.maximum(longest, latest)[_IN_BED]  # as `_high`
    longest[_IN_BATH] = _high(lasted[:, _IN_BATH].max(axis=1))  # to and fro, at any hour
    floors, ceilings = _FLOORS.copy(), _CEILINGS.repeat(24, axis=1)
    floors[IN_LIVING_ROOM] = thresholds.shortest_sit
    ceilings[_SITTING] += min(young, YOUNG_CEILING)
    bedtime, up_by = int(profile["bedtime"]) // 60, int(profile["up_by"]) // 60
    night = (np.arange(24) - bedtime) % 24 <= (up_by - bedtime) % 24
    ceilings[IN_BEDROOM, night] = ceilings[NOT_WORN, night] = LONGEST_REST
    minutes = longest * STEP_MINUTES * STAY_FACTOR + _MARGINS + young * (_MARGINS > 0)
    in_bed = in_bedroom.sum(axis=1, dtype=np.int64)
    if in_bed[-1] >= np.sort(in_bed)[len(in_bed) // 2] + DAY_IN_BED:
        minutes[_IN_BED] = np.maximum(minutes[_IN_BED], np.array(ABED)[:, None])
        profile["lie_in"] = ABED[0]
    profile["limit"] = np.minimum(np.maximum(minutes, floors), ceilings).astype(np.int64) // STEP_MINUTES


@kernel()
def _ranked(lasted: NDArray[np.uint8]) -> tuple[Series, Series, Series]:
    """Of (days, PLACES, 24), within an hour of each hour: the second longest, the latest and the usual.

    The usual is the upper quartile, and is for each block of hours.
    """
    second, latest = np.empty((PLACES, 24)), np.empty((PLACES, 24))
    usual, counts = np.empty((PLACES, 24 // BLOCK_HOURS)), np.zeros(MOST_STEPS + 1, np.int64)
    for place in range(PLACES):
        # An outing is a silence while it lasts, if the watch sends its scans only on coming home.
        alike = OUT_OF_HOME if place == NO_DATA else place
        for hour in range(24):
            before, after, top, steps = (hour - 1) % 24, (hour + 1) % 24, 0, 0
            for day in range(len(lasted)):
                steps = 0
                for near in (before, hour, after):
                    steps = max(steps, lasted[day, place, near], lasted[day, alike, near])
                counts[steps] += 1
                top = max(top, steps)
            latest[place, hour], longer = steps, 0
            for steps in range(top, -1, -1):
                if longer < 2:
                    second[place, hour] = steps
                if longer < len(lasted) - len(lasted) * 3 // 4 and hour % BLOCK_HOURS == BLOCK_HOURS // 2:
                    usual[place, hour // BLOCK_HOURS] = steps
                longer, counts[steps] = longer + counts[steps], 0
    return second, latest, usual


def _learn_moves(profile: Record, days: Records) -> None:
    night = int(profile["night_from"]), int(profile["night_until"])
    seen = days["usable"] & ~np.isnan(covered_minutes(days["covered"], *night))
    moves = within(days["moves"], *night)[seen]
    if len(moves) >= FIRST_DAYS:
        floor, ceiling = MOVES_BOUNDS
        profile["night_moves"] = min(max(float(_high(moves)) + MOVES_MARGIN, floor), ceiling)
        profile["usual_moves"] = min(np.sort(moves)[len(moves) // 2], ceiling)


def _learn_home_by(profile: Record, days: Records, earliest: int) -> None:
    """From when each evening's last outing ended. Only a recent habit takes it far past midnight."""
    out = (
        np.hstack((days["away"], np.roll(days["away"], -1, axis=0)[:, : LATEST_HOME // SLOT_MINUTES]))
        >= OUTING
    )
    out[-1, SLOTS:] = False  # tomorrow is not known yet
    dawn = SLOTS + EVENING_ENDS // SLOT_MINUTES - 1
    out[:, dawn:] = np.logical_and.accumulate(out[:, dawn:], axis=1)  # a morning counts if the night was out
    back = (out * np.arange(1, out.shape[1] + 1)).max(axis=1)[days["usable"]] * SLOT_MINUTES
    lately = np.sort(back[-HABIT_DAYS:])
    habit = lately[int(HABIT_SHARE * (len(lately) - 1))]
    profile["home_by"] = max(min(_high(back) + BACK_MARGIN, RARELY_LATER), habit + BACK_MARGIN, earliest)
