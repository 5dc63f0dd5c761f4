"""Live checks: each resident who is due goes through the rules, to stored whereabouts and alerts."""

from collections.abc import Sequence
from functools import lru_cache

import msgspec
import numpy as np

from hearthwatch.alerts import asking, pauses
from hearthwatch.alerts.reconciling import Judged, reconcile
from hearthwatch.alerts.timelines import timeline_of
from hearthwatch.clock import DAY, MINUTE, SECOND
from hearthwatch.pipeline.fault_isolation import JobOutcome, work_through
from hearthwatch.rhythm.stay_clocks import FLICKER, Track, read_clocks
from hearthwatch.rules.back_from_pause import is_back
from hearthwatch.rules.episodes import Followed, follow
from hearthwatch.rules.findings import NEVER, Finding
from hearthwatch.rules.limits import limits_of
from hearthwatch.rules.live.clock import STEADILY
from hearthwatch.rules.questions import Question
from hearthwatch.rules.registry import RULES, describe, is_urgent
from hearthwatch.rules.timeline import TIMELINE_SPAN, Timeline
from hearthwatch.rules.tuning import Tuning
from hearthwatch.rules.whereabouts import whereabouts
from hearthwatch.store.alerts import checks, job_failures, watchdog
from hearthwatch.store.alerts.checks import Checked, Stored
from hearthwatch.store.connection import Connection, join_by_key
from hearthwatch.store.scans import heartbeats

RESIDENTS_PER_TRANSACTION = 500
LONGEST_BACKLOG = 14 * DAY  # what was over before then is no news
NEXT_PART = 20 * SECOND  # the wait for more of a backlog, part of which would show old things as going on
RETRY_AFTER = 30 * SECOND  # for a resident whose check has failed
WHILE_URGENT = 5 * MINUTE  # between checks, so that stored words stay fresh and a resolved alert can return

_FINDINGS = msgspec.json.Decoder(list[Finding])


def compile_rules() -> None:
    """Their first run on a machine can take longer than a transaction may stay idle."""
    read_clocks(Track(*np.empty((4, 0), np.int64)), 0, 0)


def check_due(db: Connection, now: int) -> JobOutcome:
    """Check whoever's timeline has changed, or whose time to look again has come."""
    pauses.resume_run_out(db, now)
    failing = job_failures.failed_since(db, "live", now - RETRY_AFTER)
    due = [resident_id for resident_id in checks.due_residents(db) if resident_id not in failing]
    failed = []
    for first in range(0, len(due), RESIDENTS_PER_TRANSACTION):
        batch = due[first : first + RESIDENTS_PER_TRANSACTION]
        failed += work_through(db, lambda ids: _check(db, ids, now), batch)
    return JobOutcome.of(due, failed)


def _check(db: Connection, resident_ids: Sequence[int], now: int) -> None:
    join_by_key(db)
    lanes, mass_silence = heartbeats.lanes(db), watchdog.mass_silence(db)  # first: the scans are no older
    judged, rows = [], []
    for stored in checks.take_stored(db, resident_ids, TIMELINE_SPAN, LONGEST_BACKLOG):
        lane = lanes[stored.lane]
        timeline = timeline_of(stored, lane, mass_silence, asking.hear_answer(db, stored, now))
        if _awaits_backlog(stored, timeline, lane.beat_at):
            checks.postpone(db, stored.resident_id, stored.judge_from, (stored.heard_at or 0) + NEXT_PART)
            continue
        one, followed = _judge(stored, timeline, lane.beat_at)
        if stored.paused_at is not None and is_back(followed.last, stored.paused_at - timeline.watch.behind):
            pauses.resume_on_return(db, stored.resident_id, now)
        question = timeline.watch.question
        if stored.has_care_watch and stored.paused_at is None and not stored.withdrawn:
            question, followed.looks["question"] = asking.ask_if_near(db, stored, followed, now)
        judged.append(one)
        rows.append(_row(stored, timeline, one, followed, question, lane.beat_at))
    reconcile(db, judged, now)
    checks.save_checked(db, rows)


def _awaits_backlog(stored: Stored, timeline: Timeline, beat_at: int) -> bool:
    arriving = stored.catching_up and not stored.recorded and (stored.heard_at or 0) + NEXT_PART > beat_at
    return arriving and timeline.watch.behind_for < STEADILY  # a lag that only wavers is no backlog


def _judge(stored: Stored, timeline: Timeline, beat_at: int) -> tuple[Judged, Followed]:
    """Run the rules up to the lane's heartbeat, which is "now". What they find during a pause is dropped."""
    behind, tuning = timeline.watch.behind, _tuning(stored.tuning)
    end = stored.newest_at if stored.recorded else max(stored.newest_at, beat_at - behind)
    before = _FINDINGS.decode(stored.findings)
    monitored = stored.paused_at is None and not stored.withdrawn
    # Nothing can both begin and end within a flicker, so the usual check judges the present alone.
    start = stored.judge_from if monitored and stored.judge_from < end - FLICKER else end
    if stored.resumed_at is not None:
        resumed_at = min(stored.resumed_at - behind, end)
        timeline, start = timeline.after(resumed_at), max(start, resumed_at)
        before = [finding for finding in before if finding.found_at >= resumed_at]
    followed = follow(timeline, limits_of(stored.profile, tuning), before, start, end)
    findings = [*followed.ended, *followed.holding] if monitored else []
    own_time = end if stored.recorded else None
    judged = Judged(
        stored.resident_id, timeline.zone, findings, before, tuning.muted, start, behind, own_time
    )
    return judged, followed


def _row(
    stored: Stored,
    timeline: Timeline,
    judged: Judged,
    followed: Followed,
    question: Question | None,
    beat_at: int,
) -> Checked:
    now = followed.last.now
    holding = sorted((one for one in judged.findings if one.ended_at is None), key=is_urgent, reverse=True)
    looks = [*followed.looks.values(), *(now + WHILE_URGENT for one in holding if is_urgent(one))]
    due_at = min((look for look in looks if look > now), default=NEVER)
    awaits_scan = stored.recorded or min(looks, default=NEVER) <= now
    clocks = followed.last.clocks if followed.last.timeline is timeline else timeline.clocks(now)
    presence, since, sure = whereabouts(clocks) or (None, None, False)
    return Checked(
        resident_id=stored.resident_id,
        presence=presence,
        since=since,
        sure=sure,
        findings=holding,
        question=question,
        concern=describe(holding[0], timeline.zone) if holding else None,
        unprotected=[reason for one in holding if (reason := RULES[one.kind].unprotected)],
        lane=stored.lane,
        judge_from=stored.newest_at if awaits_scan else due_at,
        checked_at=beat_at,
        due_at=None if stored.recorded else due_at + judged.behind,
        awaits_after=stored.newest_at if awaits_scan else None,
    )


@lru_cache(maxsize=4096)
def _tuning(stored: str) -> Tuning:
    return msgspec.json.decode(stored, type=Tuning)
