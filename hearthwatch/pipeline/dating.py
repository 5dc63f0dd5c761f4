"""Gives each entry of an upload its true time, or finds that it is a repeat or cannot be dated.

A watch's `sent` shows how far its clock is out. That measure wavers with the network, so the offset that is
added to a watch's times is chosen once and kept. The last few are remembered, by which an entry is still
known for a repeat after its watch's clock has changed.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from hearthwatch.clock import MINUTE, SECOND
from hearthwatch.pipeline.incoming import Incoming
from hearthwatch.pipeline.repeats import Content, StoredEntries, contents, own_time
from hearthwatch.protocols.messages import CLOCK_TOLERANCE, clock_fault
from hearthwatch.store.scans.states import ClockCorrection, Sender

OFFSETS_KEPT = 4
STEADY_LAG = 30 * SECOND  # a slow clock's lag changes less from upload to upload, and a backlog's more
CLOCK_PACE = 0.1  # and by less than this share of the time between them
STRAIGHT_ON = 35 * MINUTE  # a scan this soon after the last one follows it, even at the slowest cadence

FAULTS = {
    "future": "scans from the future: the watch's clock is wrong",
    "before_pairing": "scans from before the watch was paired: its clock may be wrong",
    "put_back": "new scans of a time that the watch has sent already: its clock was put back",
    "one_time": "too many different scans with one time: the watch's clock has stopped",
}


@dataclass(slots=True)
class Dated:
    """Rows are of `Incoming.entries`."""

    clock: ClockCorrection | None  # as it now stands
    times: dict[int, int] = field(default_factory=dict)  # by row, of those to be stored
    faulty: defaultdict[str, list[int]] = field(default_factory=lambda: defaultdict(list))  # rows, by fault
    repeats: int = 0


def is_plain(upload: Incoming, sender: Sender) -> bool:
    """Whether every entry is new and has its true time, as is nearly always so."""
    times, last, clock = upload.entries.scans.times, sender.state.last_entry_at, sender.clock
    first = times.item(0)
    return (
        (last is None or first > last)
        and sender.paired_at - CLOCK_TOLERANCE <= first
        and times.item(-1) <= upload.received + CLOCK_TOLERANCE
        and (upload.sent is None or abs(upload.sent - upload.received) <= CLOCK_TOLERANCE)
        and (clock is None or (clock.offsets[0] == 0 and not _earlier_offsets(upload, sender)))
    )


def date_entries(upload: Incoming, sender: Sender, stored: StoredEntries) -> Dated:
    known = sender.clock.offsets if sender.clock else [0]
    offset = _nearest_offset(upload, known)
    times, heard = upload.entries.scans.times.tolist(), contents(upload.entries)
    offsets = list(dict.fromkeys([offset, known[0], *_earlier_offsets(upload, sender)]))

    taken = stored.near(sender, (time + each for time in times for each in offsets))
    new = [
        row
        for row, (time, content) in enumerate(zip(times, heard, strict=True))
        if not any(own_time(taken, time + each, content) in taken for each in offsets)
    ]
    dated = Dated(sender.clock, repeats=len(times) - len(new))
    if not new:
        return dated
    if offset > known[0] and _may_have_waited(upload, sender, times[new[0]] + known[0]):
        offsets = [known[0]]
    elif offset != known[0] and upload.sent is not None:
        dated.clock = ClockCorrection(list(dict.fromkeys([offset, *known]))[:OFFSETS_KEPT], upload.received)
    if upload.sent is None and (
        _overwrites(taken, [times[row] for row in new], sender) or _lags(upload, sender)
    ):
        dated.faulty["put_back"] = new
        return dated

    for row in new:
        time = _likeliest([times[row] + each for each in offsets], upload.received, sender)
        if fault := clock_fault(time, upload.received, sender.paired_at):
            dated.faulty[fault].append(row)
        elif (moment := own_time(taken, time, heard[row])) is None:
            dated.faulty["one_time"].append(row)
        elif moment in taken:  # twice in this upload
            dated.repeats += 1
        else:
            dated.times[row], taken[moment] = moment, heard[row]
    return dated


def _earlier_offsets(upload: Incoming, sender: Sender) -> list[int]:
    """Those of the watch's earlier clocks under which some of these entries may have been taken."""
    if sender.clock is None:
        return []
    times, since = upload.entries.scans.times, sender.paired_at - CLOCK_TOLERANCE
    until = sender.clock.changed_at + CLOCK_TOLERANCE
    return [
        each for each in sender.clock.offsets[1:] if since - times.item(-1) <= each <= until - times.item(0)
    ]


def _nearest_offset(upload: Incoming, known: list[int]) -> int:
    """One that is in use if it is near enough to what `sent` shows, and else that, to the second."""
    is_on_time = abs(upload.entries.scans.times.item(-1) - upload.received) <= CLOCK_TOLERANCE
    if upload.sent is None or (is_on_time and known[0] == 0):  # then it is `sent` that is wrong, if anything
        return 0
    measured = upload.received - upload.sent
    nearest = min([*known, 0], key=lambda offset: abs(offset - measured))
    return nearest if abs(nearest - measured) <= CLOCK_TOLERANCE else round(measured / SECOND) * SECOND


def _may_have_waited(upload: Incoming, sender: Sender, first: int) -> bool:
    """Whether an old `sent` may be the body's age, and no slow clock: it was written once and kept to retry.

    Such a body carries straight on from the last entry. So does a clock that stood still while its watch was
    off, but then the next upload is just as far behind.
    """
    state = sender.state
    if upload.sent is None or state.last_entry_at is None or state.heard_at is None:
        return False
    error = upload.sent + (sender.clock.offsets[0] if sender.clock else 0) - upload.received
    is_steady = _is_steady(error - (state.clock_error_s or 0) * SECOND, upload.received - state.heard_at)
    return 0 < first - state.last_entry_at <= STRAIGHT_ON and not is_steady


def lateness(upload: Incoming, sender: Sender) -> int | None:
    """How long before its receipt an upload without `sent` ends, if that is well before the last entry."""
    last = upload.entries.scans.times.item(-1)
    is_late = (
        sender.paired_at < last < min(sender.state.last_entry_at or 0, upload.received - CLOCK_TOLERANCE)
    )
    return upload.received - last if is_late and upload.sent is None else None


def _lags(upload: Incoming, sender: Sender) -> bool:
    """Whether this upload and the last are equally late. A backlog is sent faster than it was taken."""
    state, late_by = sender.state, lateness(upload, sender)
    if late_by is None or state.late_by_ms is None or state.heard_at is None:
        return False
    return _is_steady(late_by - state.late_by_ms, upload.received - state.heard_at)


def _is_steady(change: int, elapsed: int) -> bool:
    """Whether a lag that changed by so much in that time is a clock's."""
    return abs(change) < min(STEADY_LAG, elapsed * CLOCK_PACE)


def _overwrites(taken: dict[int, Content], times: list[int], sender: Sender) -> bool:
    """Whether most of these new entries have the very times of others, well before the last."""
    past = (sender.state.last_entry_at or 0) - MINUTE
    clashes = {time for time in times if time in taken and time < past}
    return len(clashes) > 1 and 2 * len(clashes) > len(set(times))


def _likeliest(times: list[int], received: int, sender: Sender) -> int:
    """Of an entry's time by each offset, the first that is possible, preferring one that is not late.

    A backlog may have been taken before the clock changed.
    """
    possible = [time for time in times if not clock_fault(time, received, sender.paired_at)] or times
    last = (sender.state.last_entry_at or 0) - CLOCK_TOLERANCE
    return next((time for time in possible if time > last), possible[0])
