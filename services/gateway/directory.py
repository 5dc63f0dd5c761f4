"""Every watch, in memory, so that known watches are accepted while the database is down."""

import asyncio
import logging
import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg

from hearthwatch.store.connection import WAIT_SECONDS, connect, open_pool
from hearthwatch.store.people import watches
from hearthwatch.store.people.watches import Watch

from .refusals import RefusalError, unavailable

MAX_LOOKUPS = 64  # of unknown tokens at once: a flood of wrong ones must not reach the database

log = logging.getLogger(__name__)


class Directory:
    def __init__(self, database_url: str) -> None:
        self._url = database_url
        self._by_token: dict[bytes, Watch] = {}
        self._pool = open_pool(database_url, size=1)
        self._finder = ThreadPoolExecutor(1)
        self._lookups = 0
        self._closed = threading.Event()
        self.loaded = threading.Event()
        threading.Thread(target=self._follow, name="watches", daemon=True).start()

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

    def _follow(self) -> None:
        following = True
        while not self._closed.is_set():
            try:
                with connect(self._url) as db:
                    changes = watches.listen_for_changes(db, patience=1)
                    self._by_token = {watch.token_hash: watch for watch in watches.watches(db)}
                    self.loaded.set()
                    following = True
                    while not self._closed.is_set():
                        if ids := next(changes):
                            self._update(ids, watches.watches_by_id(db, list(ids)))
            except psycopg.Error as error:
                if following and not self._closed.is_set():
                    log.warning("cannot follow changes to watches (%s)", type(error).__name__)
                following = False
                self._closed.wait(1)

    def _update(self, ids: set[int], found: list[Watch]) -> None:
        self._by_token.update({watch.token_hash: watch for watch in found})
        if erased := ids - {watch.id for watch in found}:
            self._by_token = {key: watch for key, watch in self._by_token.items() if watch.id not in erased}
