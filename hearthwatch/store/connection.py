"""Connections to the database, all made the same way. None waits for ever on a server that has frozen."""

import math
import time
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.rows import TupleRow
from psycopg_pool import ConnectionPool

from hearthwatch.liveness import note_progress
from hearthwatch.store.bytea_arrays import ByteaArray, ByteaArrayDumper

Connection = psycopg.Connection[TupleRow]
Pool = ConnectionPool[Connection]
Value = TypeVar("Value")

WAIT_SECONDS = 5  # for the server to answer, or a pooled connection to come free
STATEMENT_SECONDS = 60  # the longest statement of a service, which is otherwise cancelled and tried again

_OPTIONS: dict[str, Any] = {
    "autocommit": True,  # so a transaction is always a visible `with db.transaction()`
    "connect_timeout": WAIT_SECONDS,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}

# A frozen client must not hold its locks for ever, and compiling our short queries costs more than it saves.
_SESSION = "SET timezone = 'UTC'; SET jit = off; SET idle_in_transaction_session_timeout = '60s'"


class FrozenError(psycopg.OperationalError):
    """The connection got no answer, and has been closed."""


class _WatchfulConnection(Connection):
    """A frozen server's machine still answers TCP's keepalives, so silence has to be judged here."""

    url = ""
    backend = 0  # the server's process for this connection, once it is known
    longest_silence = math.inf  # seconds; a process that froze in mid-statement still looks busy

    def wait(self, gen: PQGen[Value], interval: float = 0.1, timeout: float | None = None) -> Value:
        """psycopg does all of its waiting here. It gives a `timeout` only where silence is no fault."""
        return super().wait(self._watched(gen) if timeout is None else gen, interval, timeout)

    def _watched(self, steps: PQGen[Value]) -> PQGen[Value]:
        """The same steps, given up on if the server is silent and is not working on them."""
        heard_at = vouched_at = time.monotonic()
        try:
            awaited = next(steps)
            while True:
                ready = yield awaited  # false after each `interval` of silence
                note_progress()
                now = time.monotonic()
                if not ready and now - vouched_at > WAIT_SECONDS:
                    busy = now - heard_at < self.longest_silence and self._is_backend_busy()
                    if not busy and not (ready := (yield awaited)):  # it may have answered meanwhile
                        self.pgconn.finish()
                        raise FrozenError("it does not answer")
                    vouched_at = time.monotonic()
                if ready:
                    heard_at = vouched_at = now
                awaited = steps.send(ready)
        except StopIteration as done:
            result: Value = done.value
            return result

    def _is_backend_busy(self) -> bool:
        """Ask over another connection. That one has no `backend`, so it asks no third."""
        if not self.backend:
            return False
        try:
            with _WatchfulConnection.connect(self.url, **_OPTIONS) as other:
                query = "SELECT FROM pg_stat_activity WHERE pid = %s AND state NOT LIKE 'idle%%'"
                return other.execute(query, (self.backend,)).rowcount == 1
        except (psycopg.errors.ConnectionTimeout, FrozenError):
            return False
        except psycopg.Error:  # a refusal, such as for too many connections, is a sign of life
            return True


def connect(url: str) -> Connection:
    """A statement on it may take as long as it needs, while the server is seen to be working on it."""
    db = _WatchfulConnection.connect(url, **_OPTIONS)
    _configure(db, url)
    return db


def open_pool(url: str, size: int = 4, statement_seconds: int = STATEMENT_SECONDS) -> Pool:
    """A pool that opens at once, whether or not the database is up, and replaces broken or frozen members."""

    def configure(db: Connection) -> None:
        assert isinstance(db, _WatchfulConnection)
        _configure(db, url)
        db.execute(f"SET statement_timeout = '{statement_seconds}s'")
        db.longest_silence = statement_seconds + WAIT_SECONDS

    return ConnectionPool[Connection](
        url,
        connection_class=_WatchfulConnection,
        kwargs=_OPTIONS,
        configure=configure,
        check=ConnectionPool.check_connection,
        min_size=1,
        max_size=size,
        timeout=WAIT_SECONDS,
        reconnect_timeout=WAIT_SECONDS,  # its back-off doubles until then, and would outlast a short outage
        open=True,
    )


def scalar(kind: type[Value], cursor: psycopg.Cursor[TupleRow]) -> Value:
    """The one value of a statement that always returns one."""
    [(value,)] = cursor.fetchall()
    assert isinstance(value, kind)
    return value


def columns(rows: Iterable[Sequence[object]]) -> list[list[object]]:
    """Rows as one list a column: the parameters of an `unnest`."""
    return [list(column) for column in zip(*rows, strict=True)]


def join_by_key(db: Connection) -> None:
    """Have this transaction look rows up by index.

    The planner prices a lookup as a disk read, and would scan 100,000 cached rows to find a few hundred.
    """
    db.execute(
        "SET LOCAL enable_seqscan = off; SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off"
    )


def allow_slow_transaction(db: Connection) -> None:
    """Let this transaction stay open through a long computation."""
    db.execute("SET LOCAL idle_in_transaction_session_timeout = '1h'")


def _configure(db: _WatchfulConnection, url: str) -> None:
    db.execute(_SESSION)
    db.adapters.register_dumper(ByteaArray, ByteaArrayDumper)
    db.url, db.backend = url, scalar(int, db.execute("SELECT pg_backend_pid()"))
