"""Which of a resident's watches to follow, when more than one is sending: the one that moves.

A watch stirs when its steps rise, its signals shift, or it is put on. Nothing is tracked while one watch
sends alone. The choice depends only on the entries in order of time, not on where they are cut.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from heapq import nlargest
from typing import NamedTuple

import msgspec

from hearthwatch.clock import DAY, MINUTE
from hearthwatch.domain.entries import (
    CHARGING,
    HEARD,
    NO,
    NO_SCAN,
    NO_STEPS,
    STEPS,
    TIME,
    UNSAID,
    WATCH,
    WORN,
    YES,
    Entries,
)
from hearthwatch.domain.scans import NOT_HEARD

ONE_MOVE = 5 * MINUTE  # stirs closer than this count once, as do two watches that are carried together
SILENT_AFTER = 5 * MINUTE
ABSENT_AFTER = 35 * MINUTE  # a watch that was not heard for so long has been off, even at the slowest cadence
FORGOTTEN_AFTER = DAY

# An access point's level is averaged over about four scans, and twenty. A change of room parts the two.
QUICK_WEIGHT, SLOW_WEIGHT = 0.25, 0.05
# Their root mean square difference at rest, and how far chance can raise it for one access point.
RESTING_DB, CHANCE_DB = 1.2, 4.2
FEWEST_SIGNALS, MOST_SIGNALS = 3, 32

OFF_THE_WRIST, UNTOLD, SAYS_WORN = range(3)

HeardEntry = tuple[list[int], dict[int, int]]  # a row of `Entries.status`, and dBm by access point
IsRetired = Callable[[int, int], bool]  # whether that watch had been revoked by that time


class Following(NamedTuple):
    watch_id: int | None = None
    rivals: bytes = b""  # what is known of each watch, while there is more than one


class _Rival(msgspec.Struct, array_like=True):
    present_from: int
    heard_at: int
    wearing: int = UNTOLD
    steps: int = NO_STEPS
    moves: list[int] = []  # when its last two began
    stirred_at: int = 0
    levels: dict[int, tuple[float, float, int]] = {}  # by access point: quick, slow, and of how many


def each_entry(entries: Entries) -> Iterator[HeardEntry]:
    keys = entries.scans.access_points.tolist()
    for status, row in zip(entries.status.tolist(), entries.scans.rssi.tolist(), strict=True):
        yield status, {key: dbm for key, dbm in zip(keys, row, strict=True) if dbm != NOT_HEARD}


def is_alone(following: Following, watch_id: int) -> bool:
    """Whether `follow` would keep every entry of this watch, and learn nothing else."""
    return not following.rivals and following.watch_id in (None, watch_id)


def follow(
    following: Following, entries: Iterable[HeardEntry], is_retired: IsRetired
) -> tuple[list[bool], Following]:
    """For each entry, whether its watch was the one followed at its time. Then what to carry on from."""
    followed, kept = following.watch_id, []
    rivals = msgspec.msgpack.decode(following.rivals, type=dict[int, _Rival]) if following.rivals else {}
    for status, heard in entries:
        watch, now = status[WATCH], status[TIME]
        followed = followed or watch
        if rivals or watch != followed:
            ours, theirs = (
                rivals.setdefault(followed, _Rival(now, now)),
                rivals.setdefault(watch, _Rival(now, now)),
            )
            _observe(theirs, status, heard)
            if watch != followed and (
                _seems_worn(theirs, ours, now, is_newer=watch > followed)
                or (now - ours.heard_at > SILENT_AFTER and is_retired(followed, now))
            ):
                followed = watch
            rivals = {
                id_: each
                for id_, each in rivals.items()
                if id_ == followed or now - each.heard_at < FORGOTTEN_AFTER
            }
            rivals = rivals if len(rivals) > 1 else {}
        kept.append(watch == followed)
    return kept, Following(followed, msgspec.msgpack.encode(rivals) if rivals else b"")


def _seems_worn(other: _Rival, followed: _Rival, now: int, is_newer: bool) -> bool:
    """Whether to change to the other watch, which has just been heard."""
    if now - followed.heard_at > SILENT_AFTER:
        # A watch that lay still while the other was worn says nothing of a resident who has gone out with it.
        is_new_here = other.present_from > followed.heard_at - SILENT_AFTER
        if is_new_here or (other.moves and other.stirred_at > followed.stirred_at - ONE_MOVE):
            return True
    if other.wearing == OFF_THE_WRIST:
        return False
    if not other.moves and not followed.moves:
        return other.wearing > followed.wearing or (other.wearing == followed.wearing and is_newer)
    if followed.wearing == OFF_THE_WRIST:
        return now - other.stirred_at < ONE_MOVE or other.wearing == SAYS_WORN
    # One move may be a cat's or a visitor's, so it takes two to leave a watch that has been moving itself.
    since = [began for began in other.moves if began > followed.stirred_at + ONE_MOVE]
    return len(since) >= (2 if followed.moves else 1)


def _observe(rival: _Rival, status: list[int], heard: dict[int, int]) -> None:
    now, before = status[TIME], (rival.wearing, rival.steps)
    if now < rival.heard_at:
        return
    if now - rival.heard_at > ABSENT_AFTER:
        rival.present_from = now
    rival.heard_at = now
    if status[HEARD] != NO_SCAN or status[CHARGING] != UNSAID or status[WORN] != UNSAID:
        is_off = status[CHARGING] == YES or status[WORN] == NO
        rival.wearing = OFF_THE_WRIST if is_off else SAYS_WORN if status[WORN] == YES else UNTOLD
    if status[STEPS] != NO_STEPS:
        rival.steps = status[STEPS]
    was_put_on = before[0] == OFF_THE_WRIST != rival.wearing
    has_stepped = before[1] != NO_STEPS and rival.steps not in (0, before[1])
    if _has_shifted(rival, heard) or was_put_on or has_stepped:
        rival.stirred_at = now
        if not rival.moves or now - rival.moves[-1] >= ONE_MOVE:
            rival.moves = [*rival.moves[-1:], now]


def _has_shifted(rival: _Rival, heard: dict[int, int]) -> bool:
    """Take in a scan, and say whether the signals are not those of a few minutes ago."""
    strongest = nlargest(MOST_SIGNALS // 2, heard, heard.__getitem__)
    is_elsewhere = len(strongest) >= FEWEST_SIGNALS <= len(rival.levels) and rival.levels.keys().isdisjoint(
        strongest
    )
    parted = []
    for key in strongest:
        dbm = heard[key]
        quick, slow, count = rival.levels.pop(key, (0, 0, 0))
        quick += max(QUICK_WEIGHT, 1 / (count + 1)) * (dbm - quick)
        slow += max(SLOW_WEIGHT, 1 / (count + 1)) * (dbm - slow)
        rival.levels[key] = quick, slow, count + 1
        parted.append((quick - slow) ** 2)
    rival.levels = dict(list(rival.levels.items())[-MOST_SIGNALS:])  # the longest unheard go first
    if is_elsewhere or len(parted) < FEWEST_SIGNALS:
        return is_elsewhere
    return math.sqrt(sum(parted) / len(parted)) > RESTING_DB + CHANCE_DB / math.sqrt(len(parted))
