"""The live rules, a row each, in the order in which they are judged."""

from dataclasses import dataclass
from typing import Literal, Protocol
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from hearthwatch.rhythm.daily_kinds import DAILY_TITLES
from hearthwatch.rules.findings import Finding, Ruling
from hearthwatch.rules.live import (
    battery,
    clock,
    long_stay,
    night_exit,
    night_movement,
    not_home,
    not_up,
    off_wrist,
    recalibrate,
    silence,
    unchecked,
)
from hearthwatch.rules.timeline import Situation
from hearthwatch.rules.tuning import NEVER_MUTED


class RuleModule(Protocol):
    def judge(self, situation: Situation) -> Ruling: ...

    def words(self, finding: Finding, zone: ZoneInfo) -> str: ...


@dataclass(frozen=True, slots=True)
class Rule:
    module: RuleModule
    title: str
    urgent: bool = True  # otherwise it waits for the digest
    settings: tuple[str, ...] = ()  # the fields of `Tuning` that move it
    before: Literal["ask", "report"] | None = None  # what a care watch is sent ahead of `look_again`
    technical: bool = False  # it is about the watch or the home, and not the resident
    reads_status: bool = False  # it judges `Timeline.watch`, so only in the present
    unprotected: str | None = None  # while it holds, the resident is "Not protected" for this reason


_NIGHT = ("night_from", "night_until")

RULES = {
    "night_exit": Rule(night_exit, "Leaving at night", settings=_NIGHT),
    "not_home": Rule(not_home, "Not home by the usual time", settings=("home_by",), before="report"),
    "long_stay": Rule(
        long_stay, "A long stay in one room", settings=("bathroom_minutes", "stay_minutes"), before="ask"
    ),
    "not_up": Rule(not_up, "Not up by the usual time", settings=("up_by",), before="ask"),
    "night_movement": Rule(night_movement, "Moving about at night", settings=(*_NIGHT, "night_moves")),
    "off_wrist": Rule(off_wrist, "Watch not worn", before="report", technical=True),
    "silence": Rule(silence, "Silence from the watch", settings=("silence_minutes",), technical=True),
    "clock": Rule(clock, "The watch's clock is slow", urgent=False, technical=True, reads_status=True),
    "battery": Rule(battery, "Low battery", urgent=False, technical=True, reads_status=True),
    "recalibrate": Rule(
        recalibrate,
        "The home needs a new survey",
        urgent=False,
        technical=True,
        reads_status=True,
        unprotected="the home needs a new survey",
    ),
    "unchecked": Rule(
        unchecked,
        "A fault in checking",
        technical=True,
        reads_status=True,
        unprotected="their scans cannot be checked",
    ),
}


TITLES: dict[str, str] = {kind: rule.title for kind, rule in RULES.items()} | {**DAILY_TITLES}
MUTABLE = tuple(kind for kind in TITLES if kind not in NEVER_MUTED)


def is_urgent(finding: Finding) -> bool:
    return RULES[finding.kind].urgent if finding.urgent is None else finding.urgent


def describe(finding: Finding, zone: ZoneInfo, newest: int = 0, now: int = 0) -> str:
    """A finding in words. One that holds has lasted until the `newest` scan, or a silence until `now`."""
    if finding.ended_at is None:
        finding = replace(finding, until=max(finding.until, now if finding.kind == "silence" else newest))
    return RULES[finding.kind].module.words(finding, zone)
