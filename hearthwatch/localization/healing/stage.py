"""Readings in, the same readings as the old routers would have given them out."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from hearthwatch.compiling import kernel
from hearthwatch.domain.presence import OFF_WRIST, UNKNOWN
from hearthwatch.domain.scans import NOT_HEARD
from hearthwatch.localization.healing.inquiry import Healing, consider
from hearthwatch.localization.healing.vanishing import LOOKOUT, STAND_IN, corrected, look_out, names_size
from hearthwatch.localization.method import (
    SETTLING_BLOCK,
    Estimates,
    Model,
    Readings,
    stranger_dbm,
    stranger_key,
)
from hearthwatch.localization.tracker import Tracker
from hearthwatch.localization.tracker.radio_map import RadioMap

MOST_SPOTS = 600  # 75 rooms; matching in a research grid of points would take hundreds of megabytes
LOST_PROBABILITY = 0.5  # nominal: the answer comes from a rule

_decode, _encode = msgspec.msgpack.Decoder(Healing).decode, msgspec.msgpack.Encoder().encode


class Replacement(NamedTuple):
    column: int  # the old access point, as an index into the model's
    key: int  # of the new one
    gain_db: int


class MendedSpan(NamedTuple):
    since: int
    replacements: list[Replacement]


class _Verdict(NamedTuple):
    """What holds from one scan until the next verdict."""

    first: int
    stand_ins: bytes
    lost: bool


def heal(
    model: Model, state: bytes, readings: Readings, final: int, settling: bool
) -> tuple[Readings, NDArray[np.bool_] | None, bytes]:
    """The healed readings, the (n,) scans at which the home was lost if any, and the state after `final`.

    In settling, a scan gains from all that is learned before the end of its block.
    """
    # Only the tracker knows what each spot should hear.
    if not isinstance(model, Tracker) or model.radio.spot_weights.size > MOST_SPOTS:
        return readings, None, state
    radio, count = model.radio, len(readings.times)
    healing = _decode(state) if state else _fresh(radio)
    verdicts = (
        [_Verdict(0, bytes(healing.stand_ins), healing.lost)] if healing.stand_ins or healing.lost else []
    )
    if final:
        _follow(radio, healing, readings, 0, final, verdicts)
        state = _encode(healing)
    if final < count:
        _follow(radio, healing, readings, final, count, verdicts)
    if not verdicts:
        return readings, None, state
    return *_applied(verdicts, readings, settling), state


def unless_lost(estimates: Estimates, lost: NDArray[np.bool_] | None) -> Estimates:
    """The estimates, changed in place: those scans claim no room and no outing, and ask for a survey."""
    if lost is None:
        return estimates
    worn = lost & (estimates.presence != OFF_WRIST)
    estimates.presence[worn], estimates.probability[worn] = UNKNOWN, LOST_PROBABILITY
    estimates.scores[worn] = (1 - LOST_PROBABILITY) / estimates.scores.shape[1]
    estimates.radio_changed[lost] = True
    return estimates


def mended(state: bytes) -> MendedSpan | None:
    """What a state says of new access points that surely stand in for old ones, if any do."""
    if not state or (healing := _decode(state)).healed_at is None:
        return None
    stand_ins = np.frombuffer(healing.stand_ins, STAND_IN)
    sure = stand_ins["confirmed"] | (healing.inquiry is not None and healing.inquiry.vouched)
    found = [Replacement(column, key, gain) for key, column, gain, _ in stand_ins[sure].tolist()]
    return MendedSpan(healing.healed_at, sorted(found)) if found else None


def _fresh(radio: RadioMap) -> Healing:
    names = names_size(len(radio.spots), radio.usually_heard, radio.has_neighbours)
    return Healing(bytearray(LOOKOUT.itemsize), bytearray(len(radio.spots)), bytearray(names), bytearray())


def _follow(
    radio: RadioMap, state: Healing, readings: Readings, start: int, stop: int, verdicts: list[_Verdict]
) -> None:
    """Take the state through these scans, and add to `verdicts` whenever its conclusions change."""
    strangers = readings.strangers, readings.first_stranger, readings.stranger_pool
    while start < stop:
        memory = state.lookout, state.misses, state.names, state.stand_ins
        row = look_out(
            radio.spots, radio.usually_heard, memory, readings.times, readings.rssi, strangers, start, stop
        )
        if row < stop:
            before = bytes(state.stand_ins), state.lost
            consider(radio, state, readings.times.item(row), readings.rssi[row], readings.strangers_of(row))
            if (bytes(state.stand_ins), state.lost) != before:
                verdicts.append(_Verdict(row, bytes(state.stand_ins), state.lost))
        start = row + 1


def _applied(
    verdicts: list[_Verdict], readings: Readings, settling: bool
) -> tuple[Readings, NDArray[np.bool_]]:
    count = len(readings)
    firsts = [verdict.first for verdict in verdicts]
    if settling and count:
        firsts = np.searchsorted(
            readings.times, readings.times[firsts] // SETTLING_BLOCK * SETTLING_BLOCK
        ).tolist()
    healed = replace(readings, rssi=readings.rssi.copy(), strangers=readings.strangers.copy())
    lost = np.zeros(count, np.bool_)
    for verdict, (start, stop) in zip(verdicts, pairwise([*firsts, count]), strict=True):
        rows = slice(start, stop)
        lost[rows] = verdict.lost
        strangers = healed.strangers[rows], readings.first_stranger[rows], readings.stranger_pool
        _stand_in(np.frombuffer(verdict.stand_ins, STAND_IN), healed.rssi[rows], strangers)
    return healed, lost


@kernel(nogil=True)
def _stand_in(
    stand_ins: NDArray[np.void],
    rssi: NDArray[np.int8],
    strangers: tuple[NDArray[np.int16], NDArray[np.int64], NDArray[np.int64]],
) -> None:
    """Move the stand-ins' readings into `rssi`, and out of the count of strangers."""
    counts, firsts, pool = strangers
    for row in range(len(rssi)):
        for stranger in pool[firsts[row] : firsts[row] + counts[row]]:
            for stand_in in stand_ins:
                if stranger_key(stranger) == stand_in.key and rssi[row, stand_in.column] == NOT_HEARD:
                    rssi[row, stand_in.column] = corrected(stranger_dbm(stranger), stand_in.gain)
                    counts[row] -= 1
