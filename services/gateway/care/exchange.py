"""A round with the database every second: who was heard and where goes up, and commands come down."""

import asyncio
import logging
from collections.abc import Collection

import psycopg

from hearthwatch.domain.positions import Fix
from hearthwatch.liveness import must_progress
from hearthwatch.protocols.care_watch.commands import WatchCommand
from hearthwatch.store.alerts import alarms
from hearthwatch.store.connection import Pool
from hearthwatch.store.people import care_watches, watch_commands
from hearthwatch.store.people.care_watches import WatchLink

from .listener import Listener

ROUND_SECONDS = 1

Commands = list[tuple[int, WatchCommand]]  # each with its watch

log = logging.getLogger(__name__)


async def exchange_forever(pool: Pool, listener: Listener) -> None:
    """What cannot be written is dropped, since the next minute brings it afresh."""
    wearers = listener.wearers
    sent: Commands = []
    missing: set[int] = set()
    while True:
        await asyncio.sleep(ROUND_SECONDS)
        listener.sweep(missing)
        links, fixes, wearers.links, wearers.fixes = wearers.links, wearers.fixes, {}, {}
        try:
            waiting, missing = await asyncio.to_thread(
                _exchange, pool, links.values(), fixes.items(), sent, listener.clock()
            )
        except psycopg.Error as error:
            log.debug("no exchange with the database (%s)", type(error).__name__)
        else:
            sent = [(watch_id, command) for watch_id, command in waiting if listener.send(watch_id, command)]


def _exchange(
    pool: Pool, links: Collection[WatchLink], fixes: Collection[tuple[int, Fix]], sent: Commands, now: int
) -> tuple[Commands, set[int]]:
    """The commands that wait, and the residents who are missing."""
    with must_progress("the care watches' exchange"), pool.connection() as db:
        watch_commands.mark_commands_sent(db, sent, now)
        care_watches.record_links(db, links)
        alarms.keep_fixes_of_missing(db, fixes)
        return watch_commands.waiting_commands(db, now), alarms.missing_residents(db)
