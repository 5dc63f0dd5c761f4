"""`silence`: nothing has come from the watch for longer than is usual, given where the resident was."""

from zoneinfo import ZoneInfo

from msgspec.structs import replace

from hearthwatch.clock import HOUR, MINUTE
from hearthwatch.domain.segmenting import SLOWEST_CADENCE
from hearthwatch.rhythm.places import IN_BATHROOM, IN_BEDROOM, NO_DATA, NOT_WORN, OUT_OF_HOME
from hearthwatch.rules.findings import ALL_WELL, NEXT_SCAN, Finding, Ruling
from hearthwatch.rules.live.not_home import expected_home
from hearthwatch.rules.timeline import Excuses, Situation
from hearthwatch.text.phrases import length, limit_set, time_of, usual_length, where

LONGEST_SILENCE = 12 * HOUR  # whatever is usual, and however many watches share it
MISSED_BURSTS = 3  # before a watch counts as silent: phones skip a scan or two to save power
LOST_AT_NIGHT = 10 * MINUTE  # twice a router's restart, and leaves five minutes for delivery
JUST_MOVED = 10 * MINUTE  # in the bedroom for less than this, they may have only fetched a coat
TIME_TO_RETRY = 10 * MINUTE  # after an outage of ours, unless the watch's bursts are rarer

UP_AT_NIGHT = "up at night"  # the details of findings
STILL_SENDING = "still sending"


def judge(situation: Situation) -> Ruling:
    seen, now, watch = situation.seen, situation.now, situation.timeline.watch
    standing, own_limit = situation.standing.get("silence"), situation.limits.own_stay(NO_DATA)
    # In the past only gaps matter, and not the one that is left by setting a slow clock right.
    if not situation.is_present and (seen == now or "clock" in situation.standing):
        return ALL_WELL
    if standing and seen <= standing.since and standing.own_limit == own_limit:
        return Ruling(replace(standing, until=now), NEXT_SCAN)
    cadence, up_at_night = watch.cadence or SLOWEST_CADENCE, _was_up_at_night(situation)
    least = LOST_AT_NIGHT if up_at_night else _allowed(situation)
    allowed = min(max(least, (2 if up_at_night else MISSED_BURSTS) * cadence), LONGEST_SILENCE)
    due = _due(seen, allowed, cadence, situation.timeline.excuses)
    if now < due:
        # Scans that only continue the stay bring no new look, though they may show a faster watch, or night.
        sooner = (seen + least, situation.next_at(situation.limits.night_from, seen) + LOST_AT_NIGHT)
        return Ruling(None, min([due, *(time for time in sooner if time > now)]))
    unusable = watch.sending_unusable and situation.is_present
    finding = Finding(
        kind="silence",
        since=seen,
        until=now,
        presence=situation.clocks.latest if situation.clocks.start else None,
        usual=situation.limits.usual_stay(NO_DATA, now + situation.utc_offset),
        own_limit=own_limit,
        detail=STILL_SENDING if unusable else UP_AT_NIGHT if up_at_night else None,
    )
    return Ruling(finding, NEXT_SCAN)


def _was_up_at_night(situation: Situation) -> bool:
    clocks = situation.clocks
    if not clocks.start or clocks.place == NOT_WORN or not situation.is_night(situation.seen):
        return False
    return clocks.place != IN_BEDROOM or clocks.adrift > 0 or situation.seen - clocks.start < JUST_MOVED


def _allowed(situation: Situation) -> int:
    clocks, seen = situation.clocks, situation.seen
    due = situation.stay_due(NO_DATA, seen)
    if clocks.place == IN_BATHROOM:  # no habit of going out explains silence here
        due = min(due, situation.stay_due(IN_BATHROOM, seen))
    elif clocks.place == NOT_WORN:  # it may be switched off to charge
        due = max(due, situation.stay_due(NOT_WORN, clocks.start))
    elif clocks.place == OUT_OF_HOME:  # it may be out of reach, but only until they should be back
        longest = max(due, situation.stay_due(OUT_OF_HOME, clocks.start))
        due = min(longest, max(expected_home(situation), seen + LOST_AT_NIGHT))
    return due - seen


def _due(seen: int, allowed: int, cadence: int, excuses: Excuses) -> int:
    """An outage stops a silence's clock. Were it to start afresh, each restart would put the alert off."""
    start = max(seen, excuses.until)
    due = start + allowed
    if excuses.mass_silence:
        first, last, until = excuses.mass_silence
        if first <= seen <= last:
            due = max(due, min(until + allowed, seen + LONGEST_SILENCE))
    retried = 0
    for began, ended in excuses.outages:
        if ended > start:
            due += ended - max(began, start) if began < due else 0
            retried = ended + max(TIME_TO_RETRY, MISSED_BURSTS * cadence)
    return max(due, retried)


def words(finding: Finding, zone: ZoneInfo) -> str:
    last_seen = f"{where(finding.room)} at {time_of(finding.since, zone, finding.until)}"
    if finding.detail == UP_AT_NIGHT:
        return f"Lost contact; may have gone out. Last seen up at night, {last_seen}, when usually in bed."
    lasted, limit = finding.until - finding.since, finding.own_limit
    said = (
        f"Nothing from the watch for {length(lasted)}, last seen {last_seen}; {usual_length(finding.usual)}."
    )
    if finding.detail == STILL_SENDING:
        return f"{said} The watch was still sending, but no usable scan: check its Wi-Fi and its clock."
    return said + limit_set(length(limit) if limit and lasted >= limit else None)
