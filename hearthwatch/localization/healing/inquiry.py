"""What is done about vanished access points: sample the scans, match now and then, and at last decide."""

import msgspec
import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import DAY, SECOND
from hearthwatch.domain.scans import NOT_HEARD
from hearthwatch.localization.healing.harm import is_harmful
from hearthwatch.localization.healing.matching import find_matches
from hearthwatch.localization.healing.sample import Sample
from hearthwatch.localization.healing.vanishing import (
    LOOKOUT,
    PATIENCE,
    STAND_IN,
    VANISHED_MISSES,
    corrected,
    hears_home,
    is_loud,
)
from hearthwatch.localization.tracker.radio_map import RadioMap

LOOKS = 1500  # at scans, that one inquiry takes: about a day, in which most rooms are visited
LONGEST_WAIT = 50 * SECOND  # between looks, so that each minute's burst gets one
WAIT_A_LOOK = SECOND // 10  # the wait grows to that, since the first answer is the most urgent
REMATCH_GROWTH = 1.25  # the sample is matched again when it has taken this many times as many scans
REOPENING = 7 * DAY  # a harmless loss is looked into again after this, in case its replacement came late


class Inquiry(msgspec.Struct, array_like=True):
    opened_at: int
    sample: Sample = Sample()
    looks: int = 0
    taken: int = 0  # scans that the sample has taken since an access point last vanished or came back
    matched: int = 0  # that count when it was last matched
    vouched: bool = False  # for the stand-ins of that matching, which are otherwise a guess
    harmed_since: int | None = None  # since when too much has been missing to tell rooms apart


class Healing(msgspec.Struct, array_like=True):
    """The stage's state: 24 bytes and one an access point, and a few kB more during an inquiry."""

    lookout: bytearray  # these four are `look_out`'s memory
    misses: bytearray
    names: bytearray
    stand_ins: bytearray
    inquiry: Inquiry | None = None
    healed_at: int | None = None  # when the last inquiry that found stand-ins was opened
    unhealed: bool = False  # that harm has outlasted PATIENCE
    lost: bool = False  # so, or by `all_new`: no room and no outing can be claimed


def consider(
    radio: RadioMap, state: Healing, time: int, scan: NDArray[np.int8], strangers: dict[int, int]
) -> None:
    """Update the state with a scan at which `look_out` stopped. `strangers` is dBm by key."""
    lookout = np.frombuffer(state.lookout, LOOKOUT)[0]
    stand_ins = np.frombuffer(state.stand_ins, STAND_IN)
    stand_ins = stand_ins[scan[stand_ins["column"]] == NOT_HEARD]  # the old one is back
    state.stand_ins = bytearray(stand_ins.tobytes())
    vanished = np.frombuffer(state.misses, np.uint8) == VANISHED_MISSES

    if not vanished.any() and stand_ins["confirmed"].all():
        state.inquiry, state.unhealed, lookout["wanted_at"] = None, False, 0
    elif lookout["changed"] or 0 < lookout["wanted_at"] <= time:
        inquiry = state.inquiry = state.inquiry or Inquiry(time)
        if lookout["changed"]:
            inquiry.looks = min(inquiry.looks, LOOKS // 2)
        _look(radio, state, inquiry, time, scan, strangers, bool(lookout["changed"]))
        state.unhealed = inquiry.harmed_since is not None and time - inquiry.harmed_since >= PATIENCE
        lookout["wanted_at"] = time + min(inquiry.looks * WAIT_A_LOOK, LONGEST_WAIT)
        if inquiry.looks >= LOOKS and inquiry.harmed_since is None:
            _conclude(state)
            lookout["wanted_at"] = time + REOPENING
    lookout["changed"] = False
    state.lost = state.unhealed or bool(lookout["all_new"])


def _look(
    radio: RadioMap,
    state: Healing,
    inquiry: Inquiry,
    time: int,
    scan: NDArray[np.int8],
    strangers: dict[int, int],
    changed: bool,
) -> None:
    scan, stand_ins = scan.copy(), np.frombuffer(state.stand_ins, STAND_IN)
    for key, column, gain, _ in stand_ins[stand_ins["confirmed"]].tolist():
        if key in strangers:
            scan[column] = corrected(strangers.pop(key), gain)
    familiar = sum(key in inquiry.sample.keys for key in strangers) > len(strangers) / 2
    if familiar or hears_home(radio.spots, radio.usually_heard, scan):
        inquiry.looks += 1
        if sample := inquiry.sample.with_scan(scan, strangers):
            inquiry.sample = sample
            inquiry.taken += 1
    if inquiry.taken and (changed or inquiry.taken > inquiry.matched * REMATCH_GROWTH):
        inquiry.matched = inquiry.taken
        if _match(radio, state, inquiry):
            inquiry.harmed_since = None
        elif inquiry.harmed_since is None:
            inquiry.harmed_since = time
    if not inquiry.vouched and time - inquiry.opened_at >= PATIENCE:  # a guess has had its chance
        stand_ins = np.frombuffer(state.stand_ins, STAND_IN)
        state.stand_ins = bytearray(stand_ins[stand_ins["confirmed"]].tobytes())


def _match(radio: RadioMap, state: Healing, inquiry: Inquiry) -> bool:
    """Choose the unconfirmed stand-ins afresh, and say whether rooms can be told apart with the sure ones."""
    sample = inquiry.sample
    vanished = np.frombuffer(state.misses, np.uint8) == VANISHED_MISSES
    rssi, strangers = np.hsplit(sample.readings(len(vanished)), [len(vanished)])
    stand_ins = np.frombuffer(state.stand_ins, STAND_IN)
    kept = stand_ins[stand_ins["confirmed"] & ~vanished[stand_ins["column"]]].tolist()
    unheard = (rssi == NOT_HEARD).all(axis=0)
    unheard[[column for _, column, _, _ in kept]] = False
    silent = np.array(
        [i for i in np.flatnonzero(vanished | unheard).tolist() if is_loud(radio.spots, i)], np.intp
    )
    matches, inquiry.vouched = (
        find_matches(radio, rssi, strangers, silent, vanished) if sample.keys else ((), False)
    )
    found = [(sample.keys[match.stranger], match.column, match.gain, False) for match in matches]
    state.stand_ins = bytearray(np.array(kept + found, STAND_IN).tobytes())
    missing = vanished.copy()
    if inquiry.vouched:
        state.healed_at = inquiry.opened_at
        missing[[match.column for match in matches]] = False
    return not is_harmful(radio, rssi, vanished, missing)


def _conclude(state: Healing) -> None:
    stand_ins = np.frombuffer(state.stand_ins, STAND_IN)
    stand_ins["confirmed"] = True
    np.frombuffer(state.misses, np.uint8)[stand_ins["column"]] = 0
    state.inquiry = None
