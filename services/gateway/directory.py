"""Every watch, in memory, so that known watches are accepted while the database is down."""

import asyncio
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import psycopg

from hearthwatch.store.connection import WAIT_SECONDS, Connection, open_pool
from hearthwatch.store.listening import listen
from hearthwatch.store.people import watches
from hearthwatch.store.people.watches import Watch

from .refusals import RefusalError, unavailable

MAX_LOOKUPS = 64  # of unknown tokens at once: a flood of wrong ones must not reach the database


class Directory:
    def __init__(self, database_url: str) -> None:
        self._by_token: dict[bytes, Watch] = {}
        self._pool = open_pool(database_url, size=1)
        self._finder = ThreadPoolExecutor(1)
        self._lookups = 0
        self._closed = threading.Event()
        self.loaded = threading.Event()
        listen(database_url, [watches.WATCHES_CHANNEL], self._update, self._closed)

    def close(self) -> None:
        self._closed.set()
        self._finder.shutdown(wait=False, cancel_futures=True)
        self._pool.close(timeout=1)

    async def watch_for(self, token: str) -> Watch:
        token_hash = watches.hash_token(token)
        watch = self._by_token.get(token_hash) or await self._look_up(token_hash)
        if watch is None or watch.revoked_at is not None:
            raise RefusalError(401, "token", "the watch's token is unknown or has been revoked")
        return watch

    def known(self, token: str) -> Watch | None:
        """From memory alone, even if it has been revoked."""
        return self._by_token.get(watches.hash_token(token))

    async def _look_up(self, token_hash: bytes) -> Watch | None:
        """A watch may have been paired a moment ago."""

        def find() -> Watch | None:
            with self._pool.connection() as db:
                return watches.watch_by_token(db, token_hash)

        if self._lookups >= MAX_LOOKUPS:
            raise unavailable("the gateway is busy")
        self._lookups += 1
        try:
            return await asyncio.wait_for(asyncio.wrap_future(self._finder.submit(find)), WAIT_SECONDS)
        except (psycopg.Error, TimeoutError):
            raise unavailable("the token cannot be checked while the database is down") from None
        finally:
            self._lookups -= 1

    def _update(self, db: Connection, notes: Sequence[psycopg.Notify] | None) -> None:
        if notes is None:
            self._by_token = {watch.token_hash: watch for watch in watches.watches(db)}
            self.loaded.set()
            return
        ids = watches.ids_in(notes)
        found = watches.watches_by_id(db, list(ids))
        self._by_token.update({watch.token_hash: watch for watch in found})
        if erased := ids - {watch.id for watch in found}:
            self._by_token = {key: watch for key, watch in self._by_token.items() if watch.id not in erased}
