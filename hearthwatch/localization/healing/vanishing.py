"""What every scan pays for: noticing that access points have gone, and asking for an inquiry when it must."""

import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import MINUTE
from hearthwatch.compiling import kernel
from hearthwatch.domain.records import Record, Records
from hearthwatch.domain.scans import NOT_HEARD
from hearthwatch.localization.method import stranger_dbm, stranger_key
from hearthwatch.localization.tracker.spots import CHANCE, MEAN
from hearthwatch.localization.tracker.state import step

LOUD_DBM = -70  # an access point that no spot hears this well is not worth replacing
LIKELY_PERCENT = 60  # a miss counts where the access point had this chance of being heard
VANISHED_MISSES = 10  # in a row; fewer are common in real recordings
RIVAL_DB = 8  # spots whose distances from a scan differ by less than this are equally plausible
HOME_SHARE = 0.15  # of the access points usually heard: fewer may be travelling along, as a car's does
CARRIED_DBM = -60  # one that is this loud in every spot may be the resident's own phone

PATIENCE = 90 * MINUTE  # before a home is called lost: longer than it takes to change a router
SPARE_NAMES = 3  # new routers may send this many more access points than the old ones
MOST_NAMES = 16
LONGEST_SHORT_LIST = 6  # access points in a care watch's scan
NAME_MEMORY = 30 * MINUTE  # a stranger unheard for this long was passing by

LOOKOUT = np.dtype(
    [
        ("wanted_at", np.int64),  # when the inquiry wants its next scan; 0 if there is none
        ("strange_since", np.int64),  # since when a few strangers have been all there is to hear, or 0
        ("changed", np.bool_),  # an access point has vanished or come back, unknown to the inquiry
        ("all_new", np.bool_),  # those strangers have outlasted PATIENCE
    ],
    align=True,
)
NAME = np.dtype([("key", np.int64), ("heard_at", np.int64)])  # one of those few strangers
STAND_IN = np.dtype(
    [
        ("key", np.int64),  # of a stranger
        ("column", np.int16),  # the model's access point whose place it took
        ("gain", np.int8),  # dB by which it is the louder
        ("confirmed", np.bool_),  # its inquiry has ended, and it counts as that access point
    ]
)


def names_size(access_points: int, usually_heard: float, has_neighbours: bool) -> int:
    """The bytes for the names that new routers could have. None where neighbours would outlast them.

    A watch that reports only the loudest few hides its neighbours, but then knows more than it hears.
    """
    unheard = access_points - usually_heard
    if has_neighbours or unheard > (1 if usually_heard <= LONGEST_SHORT_LIST else usually_heard):
        return 0
    return min(access_points + SPARE_NAMES, MOST_NAMES) * NAME.itemsize


@kernel(nogil=True)
def look_out(
    spots: NDArray[np.int8],
    usually_heard: float,
    memory: tuple[bytearray, bytearray, bytearray, bytearray],
    times: NDArray[np.int64],
    rssi: NDArray[np.int8],
    strangers: tuple[NDArray[np.int16], NDArray[np.int64], NDArray[np.int64]],
    start: int,
    stop: int,
) -> int:
    """Follow scans from `start`, and give the first that needs more thought, or else `stop`.

    `memory` is a LOOKOUT, each access point's misses, the NAMEs and the STAND_INs, which are only read.
    """
    lookout, misses = np.frombuffer(memory[0], LOOKOUT)[0], np.frombuffer(memory[1], np.uint8)
    names, stand_ins = np.frombuffer(memory[2], NAME), np.frombuffer(memory[3], STAND_IN)
    counts, firsts, pool = strangers
    scan, distances = np.empty(len(misses), np.int8), np.empty(spots.shape[2], np.int32)
    for row in range(start, stop):
        heard = pool[firsts[row] : firsts[row] + counts[row]]
        for i in range(len(scan)):
            scan[i] = rssi[row, i]
        stood_in = False
        for stand_in in stand_ins:
            lookout.changed |= scan[stand_in.column] != NOT_HEARD
            for stranger in heard:
                if stranger_key(stranger) == stand_in.key:
                    stood_in = True
                    if stand_in.confirmed:
                        scan[stand_in.column] = corrected(stranger_dbm(stranger), stand_in.gain)
        was_all_new, at_home = lookout.all_new, hears_home(spots, usually_heard, scan)
        if at_home:
            lookout.changed |= _count_misses(spots, scan, misses, distances)
        if at_home or stood_in:
            lookout.strange_since, lookout.all_new = 0, False
        elif len(names) and len(heard):
            _follow_names(lookout, names, heard, times[row])
        if lookout.changed or lookout.all_new != was_all_new or 0 < lookout.wanted_at <= times[row]:
            return row
    return stop


@kernel()
def corrected(dbm: int, gain: int) -> int:
    """A stand-in's reading as the access point that it replaced would have given it."""
    return min(max(dbm - gain, NOT_HEARD + 1), -1)


@kernel()
def hears_home(spots: NDArray[np.int8], usually_heard: float, scan: NDArray[np.int8]) -> bool:
    """Whether a scan hears enough of what stays in the home to prove that it was taken there."""
    fixed = 0
    for i in range(len(scan)):
        if scan[i] != NOT_HEARD and spots[i, MEAN].min() < CARRIED_DBM:
            fixed += 1
            if fixed > HOME_SHARE * usually_heard:
                return True
    return False


@kernel()
def is_loud(spots: NDArray[np.int8], column: int) -> bool:
    """Whether some spot reliably hears this access point well."""
    loud = False
    for spot in range(spots.shape[2]):
        loud |= (spots[column, MEAN, spot] >= LOUD_DBM) & (spots[column, CHANCE, spot] >= LIKELY_PERCENT)
    return loud


@step
def _count_misses(
    spots: NDArray[np.int8], scan: NDArray[np.int8], misses: NDArray[np.uint8], distances: NDArray[np.int32]
) -> bool:
    """Count the loud access points that a scan should have heard. Says whether one vanished or came back."""
    changed = measured = False
    for i in range(len(scan)):
        if scan[i] != NOT_HEARD:
            changed |= misses[i] == VANISHED_MISSES
            misses[i] = 0
        elif misses[i] < VANISHED_MISSES and is_loud(spots, i):
            if not measured:
                _measure(spots, scan, distances)
                measured = True
            if _is_expected(spots[i, CHANCE], distances):
                misses[i] += 1
                changed |= misses[i] == VANISHED_MISSES
    return changed


@step
def _measure(spots: NDArray[np.int8], scan: NDArray[np.int8], distances: NDArray[np.int32]) -> None:
    """Write each spot's distance from the scan: the sum of dB over the access points that it heard."""
    distances.fill(0)
    for i in range(len(scan)):
        if scan[i] != NOT_HEARD:
            for spot in range(len(distances)):
                distances[spot] += abs(np.int32(scan[i]) - spots[i, MEAN, spot])


@step
def _is_expected(chances: NDArray[np.int8], distances: NDArray[np.int32]) -> bool:
    """Whether the plausible spots, on average, are likely to hear an access point."""
    furthest, total, count = distances.min() + RIVAL_DB, 0, 0
    for spot in range(len(distances)):
        if distances[spot] <= furthest:
            total += chances[spot]
            count += 1
    return total >= LIKELY_PERCENT * count


@step
def _follow_names(lookout: Record, names: Records, heard: NDArray[np.int64], time: int) -> None:
    """Time how long the same few strangers have been heard in place of a home that has no neighbours.

    They may be its new routers or a friend's, and nothing is left to tell which. More names are an outing.
    """
    for stranger in heard:
        slot = 0  # its own, or else the stalest
        for i in range(len(names)):
            if names[i].key == stranger_key(stranger):
                slot = i
                break
            if names[i].heard_at < names[slot].heard_at:
                slot = i
        crowded = names[slot].key != stranger_key(stranger) and time - names[slot].heard_at < NAME_MEMORY
        if crowded or not lookout.strange_since:
            lookout.strange_since = time
        names[slot].key, names[slot].heard_at = stranger_key(stranger), time
    lookout.all_new = time - lookout.strange_since >= PATIENCE
