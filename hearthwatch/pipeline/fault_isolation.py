"""Working on many residents in one transaction, without one broken home stopping the rest."""

import logging
from collections.abc import Callable, Sequence
from typing import NamedTuple

import psycopg
from psycopg.errors import DeadlockDetected

from hearthwatch.store.connection import Connection

log = logging.getLogger(__name__)


class JobOutcome(NamedTuple):
    """The ids of the residents that one run of a job worked on."""

    done: Sequence[int] = ()
    failed: Sequence[int] = ()

    @classmethod
    def of(cls, tried: Sequence[int], failed: Sequence[int]) -> "JobOutcome":
        return cls(sorted(set(tried).difference(failed)), failed)


def work_through(
    db: Connection, work: Callable[[Sequence[int]], None], resident_ids: Sequence[int]
) -> list[int]:
    """Do it for all at once; if that fails, for each half. Returns those for whom it cannot be done."""
    try:
        with db.transaction():
            work(resident_ids)
    except Exception as error:
        # A lost connection or a full disk is nobody's fault, but a deadlock passes when tried again.
        if isinstance(error, psycopg.OperationalError) and not isinstance(error, DeadlockDetected):
            raise
        if len(resident_ids) > 1:
            middle = len(resident_ids) // 2
            first, second = resident_ids[:middle], resident_ids[middle:]
            return work_through(db, work, first) + work_through(db, work, second)
        # The database's message may quote a row.
        trace = not isinstance(error, psycopg.Error)
        log.error("resident %d failed with %s", resident_ids[0], type(error).__name__, exc_info=trace)
        return list(resident_ids)
    return []
