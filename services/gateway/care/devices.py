"""Every care watch and Traccar token, in memory, so that they are known while the database is down."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

from psycopg import Notify

from hearthwatch.store.connection import Connection
from hearthwatch.store.listening import listen
from hearthwatch.store.people import care_watches, watches
from hearthwatch.store.people.watches import Watch


class PairedDevice(NamedTuple):
    watch: Watch
    team_id: int


class Devices:
    def __init__(self, database_url: str) -> None:
        self.loaded = threading.Event()
        self._by_id: dict[str, PairedDevice] = {}
        self._device_ids: dict[int, str] = {}  # by watch
        self._teams: dict[bytes, int] = {}  # by the hash of Traccar's token
        self._closed = threading.Event()
        listen(
            database_url, [watches.WATCHES_CHANNEL, care_watches.TOKENS_CHANNEL], self._update, self._closed
        )

    def __len__(self) -> int:
        return len(self._by_id)

    def close(self) -> None:
        self._closed.set()

    def find(self, device_id: str) -> PairedDevice | None:
        return self._by_id.get(device_id.lower())

    def team_of(self, traccar_token: str) -> int | None:
        return self._teams.get(watches.hash_token(traccar_token))

    def _update(self, db: Connection, notes: Sequence[Notify] | None) -> None:
        changed = None if notes is None else watches.ids_in(notes)
        if notes is None or any(note.channel == care_watches.TOKENS_CHANNEL for note in notes):
            self._teams = care_watches.traccar_teams(db)
        teams = care_watches.teams_of_paired(db, changed)
        current = watches.watches_by_id(db, list(teams))
        for watch_id in (self._device_ids.keys() if changed is None else changed) - teams.keys():
            self._by_id.pop(self._device_ids.pop(watch_id, ""), None)
        for watch in current:
            assert watch.device_id is not None
            self._device_ids[watch.id] = watch.device_id
            self._by_id[watch.device_id] = PairedDevice(watch, teams[watch.id])
        self.loaded.set()
