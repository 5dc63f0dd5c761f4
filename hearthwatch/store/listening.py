"""Following the database's notifications from a thread, through outages."""

import logging
import threading
from collections.abc import Callable, Sequence

import psycopg
from psycopg import Notify, sql

from hearthwatch.store.connection import Connection, connect

PATIENCE_SECONDS = 1  # between looks at `stop`, and between attempts to connect

Hearer = Callable[[Connection, Sequence[Notify] | None], object]

log = logging.getLogger(__name__)


def listen(url: str, channels: Sequence[str], hear: Hearer, stop: threading.Event) -> None:
    """Have a new thread call `hear` with each lot of notifications, until `stop` is set.

    On connecting, when any may have been missed, it is called with None.
    """
    threading.Thread(target=_follow, args=(url, channels, hear, stop), name=channels[0], daemon=True).start()


def _follow(url: str, channels: Sequence[str], hear: Hearer, stop: threading.Event) -> None:
    following = True
    while not stop.is_set():
        try:
            with connect(url) as db:
                for channel in channels:
                    db.execute(sql.SQL("LISTEN {}").format(sql.Identifier(channel)))
                hear(db, None)
                following = True
                while not stop.is_set():
                    if notes := list(db.notifies(timeout=PATIENCE_SECONDS, stop_after=1)):
                        hear(db, notes)
                    else:
                        db.execute("")  # or a frozen connection would pass for a quiet one
        except psycopg.Error as error:
            if following and not stop.is_set():
                log.warning("cannot follow changes to %s (%s)", channels[0], type(error).__name__)
            following = False
            stop.wait(PATIENCE_SECONDS)
