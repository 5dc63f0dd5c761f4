"""Whole tables in and out, for backups. It asks the catalog what exists, so it suits every schema version."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import msgspec
from psycopg import sql
from psycopg.abc import Buffer

from hearthwatch.store.connection import Connection, allow_slow_transaction, scalar

# Relations that the migrations made: not the system's, and not an extension's, such as TimescaleDB's chunks.
_OURS = """
    WITH ours AS (
        SELECT c.oid, n.nspname, c.relname, c.relkind
        FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
        WHERE n.nspname !~ '^(pg_|information_schema$|_?timescaledb_)' AND c.relname <> 'migrations'
          AND NOT EXISTS (
              SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e'
          )
    )
"""


class Table(msgspec.Struct, frozen=True):
    schema: str
    name: str
    columns: tuple[str, ...]  # without those that the database computes

    @property
    def identifier(self) -> sql.Identifier:
        return sql.Identifier(self.schema, self.name)

    @property
    def column_list(self) -> sql.Composed:
        return sql.SQL(", ").join(map(sql.Identifier, self.columns))


@contextmanager
def snapshot(db: Connection) -> Iterator[None]:
    """A transaction that sees every table as it was at one moment, and delays no writer."""
    with db.transaction():
        db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        allow_slow_transaction(db)
        yield


def tables(db: Connection) -> list[Table]:
    rows = db.execute(
        f"""{_OURS}
        SELECT nspname, relname, array_agg(attname::text ORDER BY attnum)
        FROM ours JOIN pg_attribute ON attrelid = ours.oid
        WHERE relkind = 'r' AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
        GROUP BY 1, 2 ORDER BY 1, 2
        """
    )
    return [Table(schema, name, tuple(columns)) for schema, name, columns in rows]


def sequences(db: Connection) -> dict[str, int]:
    """The last identity that each has given. It may be above any that is stored, and is never given again."""
    rows = db.execute(
        f"""{_OURS}
        SELECT format('%I.%I', nspname, relname), last_value
        FROM ours JOIN pg_sequences ON (schemaname, sequencename) = (nspname, relname)
        WHERE last_value IS NOT NULL
        """
    )
    return dict(rows.fetchall())


def set_sequences(db: Connection, values: dict[str, int]) -> None:
    db.cursor().executemany("SELECT setval(%s, %s)", list(values.items()))


def skip_ids(db: Connection, table: str, by: int, at_least_to: int) -> None:
    db.execute(
        "SELECT setval(ids, greatest(nextval(ids) + %s, %s)) FROM pg_get_serial_sequence(%s, 'id') AS ids",
        (by, at_least_to, table),
    )


def copy_out(db: Connection, table: Table) -> Iterator[Buffer]:
    # Copying a hypertable by its name, rather than a query of it, would give no rows.
    statement = sql.SQL("COPY (SELECT {} FROM {}) TO STDOUT (FORMAT binary)")
    with db.cursor().copy(statement.format(table.column_list, table.identifier)) as copy:
        yield from copy


def copy_in(db: Connection, table: Table, blocks: Iterable[bytes]) -> int:
    """The number of rows."""
    cursor = db.cursor()
    statement = sql.SQL("COPY {} ({}) FROM STDIN (FORMAT binary)")
    with cursor.copy(statement.format(table.identifier, table.column_list)) as copy:
        for block in blocks:
            copy.write(block)
    return cursor.rowcount


@contextmanager
def refilling(db: Connection) -> Iterator[None]:
    """Empty the tables, and let them be filled in any order with no trigger firing. Use it in a transaction.

    Foreign keys are checked once, at the end. Unlike `session_replication_role`, this needs no superuser.
    """
    keys = db.execute(
        f"""{_OURS}
        SELECT nspname, relname, conname, pg_get_constraintdef(k.oid)
        FROM ours JOIN pg_constraint k ON conrelid = ours.oid WHERE contype = 'f'
        """
    ).fetchall()
    triggers = db.execute(
        f"""{_OURS}
        SELECT nspname, relname, tgname FROM ours JOIN pg_trigger ON tgrelid = ours.oid
        WHERE NOT tgisinternal AND tgname <> 'ts_insert_blocker'
        """
    ).fetchall()

    def alter(schema: str, table: str, action: str, name: str, definition: str = "") -> None:
        parts = sql.Identifier(schema, table), sql.SQL(action), sql.Identifier(name), sql.SQL(definition)
        db.execute(sql.SQL("ALTER TABLE {} {} {} {}").format(*parts))

    for schema, table, name, _ in keys:
        alter(schema, table, "DROP CONSTRAINT", name)
    for schema, table, name in triggers:
        alter(schema, table, "DISABLE TRIGGER", name)
    everything = sql.SQL(", ").join(table.identifier for table in tables(db))
    db.execute(sql.SQL("TRUNCATE {}").format(everything))
    yield
    db.execute(sql.SQL("ANALYZE {}").format(everything))
    for schema, table, name in triggers:
        alter(schema, table, "ENABLE TRIGGER", name)
    for schema, table, name, definition in keys:
        alter(schema, table, "ADD CONSTRAINT", name, definition)


def other_clients(db: Connection) -> int:
    return scalar(
        int,
        db.execute(
            """
            SELECT count(*) FROM pg_stat_activity
            WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()
            """
        ),
    )
