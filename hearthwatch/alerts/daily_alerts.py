"""Reviewed days to their alerts. A late scan can have days reviewed again, which raises nothing twice."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hearthwatch.alerts import lifecycle
from hearthwatch.rhythm.days import Day
from hearthwatch.rhythm.review import Review
from hearthwatch.store.alerts.episodes import Episode
from hearthwatch.store.connection import Connection

FOR_EVER = 2**62


class Reviewed(NamedTuple):
    start: int
    end: int
    paused: bool
    day: Day
    review: Review


@dataclass(slots=True)
class Spell:
    """An episode, as the days now show it."""

    kind: str
    message: str
    began_at: int
    raised_at: int
    ended_at: int | None = None


def spells_of(found: Sequence[Reviewed], known: Sequence[Episode]) -> list[Spell]:
    """The episodes of these days, with those that were going on when they began."""
    spells = [
        Spell(episode.kind, episode.message, episode.began_at, episode.began_at)
        for episode in known
        if episode.began_at < found[0].start < (episode.ended_at or FOR_EVER)
    ]
    for one in found:
        for spell in spells:
            if spell.ended_at is None and spell.kind in one.review.ended:
                spell.ended_at = one.end
        new = (anomaly for anomaly in one.review.anomalies if anomaly.new)
        spells += [Spell(anomaly.kind, anomaly.message, one.start, one.end) for anomaly in new]
    return spells


def bring_alerts_up_to_date(
    db: Connection, resident_id: int, spells: Sequence[Spell], known: Sequence[Episode], now: int
) -> None:
    """A late scan can move an episode by a day or two, so one that overlaps an alert needs no other."""
    for spell in spells:
        ends = [episode.ended_at for episode in known if _overlap(spell, episode)]
        ended_too_soon = spell.ended_at is None and None not in ends
        if not ends or ended_too_soon:
            resumed_at = max(filter(None, ends), default=None)
            lifecycle.raise_alert(
                db,
                resident_id,
                spell.kind,
                "digest",
                spell.message,
                resumed_at or spell.began_at,
                now,
                raised_at=resumed_at or spell.raised_at,
                ended_at=spell.ended_at,
            )
    for episode in known:
        if episode.ended_at is None:
            ends = [spell.ended_at for spell in spells if _overlap(spell, episode)]
            if None not in ends:  # it is over, or late scans have shown that it never was
                lifecycle.end(db, episode.alert_id, max(filter(None, ends), default=episode.began_at), now)


def _overlap(spell: Spell, episode: Episode) -> bool:
    return (
        spell.kind == episode.kind
        and spell.began_at < (episode.ended_at or FOR_EVER)
        and episode.began_at < (spell.ended_at or FOR_EVER)
    )
