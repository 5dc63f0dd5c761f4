"""Which model scores a scan: the version of its home's that was in force at the scan's time."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from hearthwatch.domain.presence import NOT_ROOMS
from hearthwatch.errors import InputError
from hearthwatch.localization.method import Model
from hearthwatch.localization.model_file import load_model
from hearthwatch.store.connection import Connection
from hearthwatch.store.scans import models

CACHE_BYTES = 6 * 2**30  # of model files: 100,000 homes of the largest usual size


class BrokenModelError(Exception):
    """A stored model cannot be read."""


class HomeModel(NamedTuple):
    id: int
    model: Model
    presences: NDArray[np.int16]  # indexed by the model's presence, it gives the home's


class _Version(NamedTuple):
    loaded: HomeModel | None
    previous_id: int | None
    in_force_from: int
    size: int


class ModelCache:
    """Models by id. They never change, so nothing here goes stale. For one thread."""

    def __init__(self, max_bytes: int = CACHE_BYTES) -> None:
        self._versions: LRUCache[int, _Version] = LRUCache(max_bytes, lambda version: version.size)

    def fetch(self, db: Connection, ids: Iterable[int | None]) -> None:
        """Load those that are missing, in one query."""
        if missing := {id_ for id_ in ids if id_ is not None and id_ not in self._versions}:
            for stored in models.stored_models(db, missing):
                loaded = _load(stored)
                self._versions[stored.id] = _Version(
                    loaded, stored.previous_id, stored.in_force_from, len(stored.file)
                )

    def in_force(self, db: Connection, newest_id: int, time: int) -> tuple[HomeModel, int | None]:
        """The model for a scan at `time`, and when the next one took over, if one has.

        The next sound version stands in for one that is damaged.
        """
        version = self._version(db, newest_id)
        model, until, replaced_at = version.loaded, None, version.in_force_from
        while version.previous_id is not None and time < version.in_force_from:
            replaced_at = min(replaced_at, version.in_force_from)  # a later one may have been backdated
            version = self._version(db, version.previous_id)
            if version.loaded is not None:
                model, until = version.loaded, replaced_at
        if model is None:
            raise BrokenModelError
        return model, until

    def _version(self, db: Connection, model_id: int) -> _Version:
        try:
            return self._versions[model_id]
        except KeyError:
            self.fetch(db, [model_id])
            return self._versions[model_id]


def _load(stored: models.StoredModel) -> HomeModel | None:
    try:
        model = load_model(stored.file)
    except InputError:
        return None
    return HomeModel(stored.id, model, np.array([*stored.room_numbers, *NOT_ROOMS], np.int16))
