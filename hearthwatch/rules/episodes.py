"""The rules, run along a timeline. The service, `backtest` and the portal's preview all call `follow`."""

from bisect import bisect_right
from collections.abc import Collection
from typing import NamedTuple

from msgspec.structs import replace

from hearthwatch.clock import SECOND
from hearthwatch.rhythm.stay_clocks import FLICKER
from hearthwatch.rules.findings import NEVER, Finding
from hearthwatch.rules.limits import Limits
from hearthwatch.rules.registry import RULES
from hearthwatch.rules.timeline import Situation, Timeline

BELIEVED = FLICKER + SECOND  # after a change, when the clocks take it for real


class Followed(NamedTuple):
    begun: list[Finding]  # each new episode, as it was first found
    ended: list[Finding]  # each that is over, as it was last
    holding: list[Finding]
    looks: dict[str, int]  # by kind, when to look again; a time that has passed means at the next scan
    last: Situation


def follow(timeline: Timeline, limits: Limits, before: Collection[Finding], start: int, end: int) -> Followed:
    """Judge every moment from `start` to `end` at which an answer can change.

    `before` is what held when the resident was last judged. That may be after `start`, if late scans have
    mended the timeline: each then stands from when it was found.
    """
    moments = _changes(timeline, start) if start < end else []
    waiting = sorted(before, key=lambda finding: -finding.found_at)
    holding: dict[str, Finding] = {}
    begun: list[Finding] = []
    ended: list[Finding] = []
    now = start
    while True:
        while waiting and (waiting[-1].found_at <= now or now == end):
            holding.setdefault(waiting[-1].kind, waiting[-1])
            waiting.pop()
        situation = Situation(timeline, limits, now, holding)
        looks = _judge(situation, holding, begun, ended)
        if now >= end:
            return Followed(begun, ended, list(holding.values()), looks, situation)
        passed = bisect_right(moments, now)
        next_change = moments[passed : passed + 1]
        resumed = [finding.found_at for finding in waiting[-1:]]
        now = min([end, *next_change, *resumed, *(look for look in looks.values() if look > now)])


def _judge(
    situation: Situation, holding: dict[str, Finding], begun: list[Finding], ended: list[Finding]
) -> dict[str, int]:
    """Run each rule once, bring the three collections up to date, and give the times to look again."""
    believed = situation.clocks.latest_from + BELIEVED
    looks = {"change": believed} if believed > situation.seen else {}
    for kind, rule in RULES.items():
        if rule.reads_status and not situation.is_present:
            continue
        finding, look_again = rule.module.judge(situation)
        if look_again != NEVER:
            looks[kind] = look_again
        earlier = holding.pop(kind, None)
        if earlier and not (finding and finding.since <= earlier.until):
            until = max(earlier.until, min(situation.clocks.latest_from, situation.seen))
            ended.append(replace(earlier, until=until, ended_at=max(situation.seen, until)))
            earlier, looks["ended"] = None, situation.now + SECOND  # it may have held back another alert
        if finding:
            room = None if finding.presence is None else situation.timeline.names[finding.presence]
            holding[kind] = replace(
                finding, room=room, found_at=earlier.found_at if earlier else situation.now
            )
            begun += [] if earlier else [holding[kind]]
    return looks


def _changes(timeline: Timeline, start: int) -> list[int]:
    """In order: when each stay from `start` on is believed, and the two ends of each gap."""
    first = max(timeline.stays_begun(start) - 1, 0)
    starts, ends = timeline.track.start[first:], timeline.track.end[first:]
    gaps = ends[:-1] < starts[1:]
    edges = (starts + BELIEVED, ends[:-1][gaps] + SECOND, starts[1:][gaps] + SECOND)
    return sorted(moment for times in edges for moment in times.tolist())
