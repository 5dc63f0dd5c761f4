"""Findings to alerts. An episode, a kind and a stretch of time, has one alert however often it is found."""

from collections.abc import Sequence
from typing import NamedTuple
from zoneinfo import ZoneInfo

from hearthwatch.alerts import lifecycle
from hearthwatch.alerts.escalation import REOPEN_AFTER, SYSTEM
from hearthwatch.clock import HOUR
from hearthwatch.rules.findings import Finding
from hearthwatch.rules.registry import RULES, describe, is_urgent
from hearthwatch.store.alerts.episodes import Episode, episodes_of, keep_facts, take_back
from hearthwatch.store.connection import Connection

LONGEST_QUIET = 12 * HOUR  # after an alert is resolved while it holds; each time doubles the wait up to this


class Judged(NamedTuple):
    """What a check found of one resident, from `start` until the present."""

    resident_id: int
    zone: ZoneInfo
    findings: Sequence[Finding]  # those that ended, then those that hold
    before: Sequence[Finding]  # what held at the check before
    muted: frozenset[str]
    start: int
    behind: int  # from the watch's clock to ours
    own_time: int | None  # a recording's "now"


def reconcile(db: Connection, judged: Sequence[Judged], now: int) -> None:
    """Raise, refresh, reopen, end and take back these residents' live alerts, to agree with the findings."""
    earliest = min(
        (time for one in judged for time in (one.start, *(f.since for f in one.findings))), default=now
    )
    episodes = episodes_of(db, [one.resident_id for one in judged], since=earliest)
    for one in judged:
        known = [episode for episode in episodes[one.resident_id] if episode.kind in RULES]
        findings = [finding for finding in one.findings if finding.kind not in one.muted]
        for episode in known:
            shown = [finding for finding in findings if _is_of(finding, episode, one.before)]
            _update(db, one, episode, shown, one.own_time or now)
        for finding in findings:
            its_own = [episode for episode in known if _is_of(finding, episode, one.before)]
            _raise_unless_known(db, one, finding, its_own, one.own_time or now)


def _is_of(finding: Finding, episode: Episode, before: Sequence[Finding]) -> bool:
    """Late scans can move an episode's ends, so any overlap will do."""
    last_held = (earlier.until for earlier in before if earlier.kind == episode.kind)
    until = episode.ended_at or max(last_held, default=episode.began_at)
    return finding.kind == episode.kind and finding.since <= until and episode.began_at <= finding.until


def _update(db: Connection, one: Judged, episode: Episode, shown: Sequence[Finding], now: int) -> None:
    if episode.ended_at is not None:
        if not shown and episode.untold and episode.raised_at >= one.start:
            take_back(db, episode.alert_id)  # a gap in a backlog, which later scans have filled
    elif shown:
        latest = shown[-1]
        keep_facts(db, episode.alert_id, latest, describe(latest, one.zone))
        if latest.ended_at is not None:
            lifecycle.end(db, episode.alert_id, latest.ended_at, now)
        elif is_urgent(latest) and episode.resolved_at is not None:
            quiet = min(REOPEN_AFTER * 2 ** (episode.resolutions - 1), LONGEST_QUIET)
            if latest.until + one.behind >= episode.resolved_at + quiet:
                lifecycle.reopen(db, episode.alert_id, now)
    else:
        if episode.kind in one.muted:  # "it is over" would be untrue
            lifecycle.resolve(db, episode.alert_id, SYSTEM, now, "This kind of alert was switched off.")
        lifecycle.end(db, episode.alert_id, max(one.start, episode.began_at), now)


def _raise_unless_known(
    db: Connection, one: Judged, finding: Finding, known: Sequence[Episode], now: int
) -> None:
    ends = [episode.ended_at for episode in known]
    if None in ends or (known and finding.ended_at is not None):
        return
    # One that holds although its alert has ended, as when a limit is lowered again, is a new episode.
    began_at = max([finding.since, *(min(end, finding.until) + 1 for end in ends if end)])
    lifecycle.raise_alert(
        db,
        one.resident_id,
        finding.kind,
        "urgent" if is_urgent(finding) else "digest",
        describe(finding, one.zone),
        began_at,
        now,
        raised_at=finding.found_at if finding.ended_at or one.own_time else None,
        ended_at=finding.ended_at,
        facts=finding,
    )
