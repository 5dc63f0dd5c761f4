"""A backup: one ZIP of every table's rows, which any later release restores on PostgreSQL or TimescaleDB.

It holds no SQL. A restore makes the tables with this release's own migrations, as far as the backup's
version, fills them, and then applies the rest.
"""

import io
import zlib
from datetime import UTC, datetime
from functools import partial
from typing import IO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import msgspec
import psycopg

from hearthwatch.clock import SECOND, to_millis
from hearthwatch.errors import InputError
from hearthwatch.store import tables
from hearthwatch.store.connection import Connection, allow_slow_transaction
from hearthwatch.store.migrations import applied_versions, migrate, migrations
from hearthwatch.store.people import households
from hearthwatch.store.tables import Table

FORMAT = 1
MANIFEST = "manifest.json"
MANIFEST_BYTES = 2**20  # at most
BLOCK_BYTES = 2**18

# Scans that wait in Kafka say whose they are by these numbers alone.
NEVER_REUSED = ("residents", "watches")
NUMBERED_FROM = to_millis(datetime(2026, 1, 1, tzinfo=UTC))  # a 32-bit count of seconds lasts until 2094


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    format: int
    schema_version: int
    created_at: int
    tables: list[Table]
    sequences: dict[str, int]


def write_backup(db: Connection, file: IO[bytes], now: int) -> None:
    with tables.snapshot(db), ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        versions = applied_versions(db)
        if not versions:
            raise InputError("this database has no tables of Hearthwatch's, so there is nothing to back up")
        manifest = Manifest(
            format=FORMAT,
            schema_version=max(versions),
            created_at=now,
            tables=tables.tables(db),
            sequences=tables.sequences(db),
        )
        archive.writestr(MANIFEST, msgspec.json.encode(manifest))
        for table in manifest.tables:
            member = archive.open(_member(table), "w", force_zip64=True)
            with io.BufferedWriter(member, BLOCK_BYTES) as rows:
                rows.writelines(tables.copy_out(db, table))


def read_manifest(file: IO[bytes]) -> Manifest:
    try:
        with ZipFile(file) as archive, archive.open(MANIFEST) as member:
            manifest = msgspec.json.decode(member.read(MANIFEST_BYTES), type=Manifest)
    except (BadZipFile, KeyError, zlib.error, msgspec.DecodeError):
        raise InputError("this is not a backup of Hearthwatch, or it was cut short") from None
    if manifest.format != FORMAT or manifest.schema_version not in migrations():
        raise InputError("this backup was made by a newer release: upgrade Hearthwatch")
    return manifest


def restore_backup(db: Connection, file: IO[bytes], now: int) -> int:
    """All or nothing. Gives the number of rows."""
    manifest = read_manifest(file)
    try:
        with db.transaction(), ZipFile(file) as archive:
            allow_slow_transaction(db)
            _check_destination(db, manifest)
            migrate(db, up_to=manifest.schema_version)
            _check_tables(db, manifest)
            with tables.refilling(db):
                rows = sum(_fill(db, archive, table) for table in manifest.tables)
            tables.set_sequences(db, manifest.sequences)
            _skip_numbers(db, manifest.created_at, now)
            migrate(db)
    except (BadZipFile, KeyError, EOFError, zlib.error, psycopg.DataError, psycopg.IntegrityError) as error:
        raise InputError(
            f"the backup is damaged ({type(error).__name__}), and nothing was restored"
        ) from None
    return rows


def _skip_numbers(db: Connection, made_at: int, now: int) -> None:
    """Go on numbering from beyond whatever was given out after the backup was made.

    Nothing records how far that went, so a number is skipped for each second. Counting from a fixed moment
    also clears the numbers given since any earlier restore, of this backup or another.
    """
    now = max(now, made_at)  # a new machine's clock may not be set yet
    for table in NEVER_REUSED:
        tables.skip_ids(db, table, by=(now - made_at) // SECOND, at_least_to=(now - NUMBERED_FROM) // SECOND)


def _check_destination(db: Connection, manifest: Manifest) -> None:
    elsewhere = "Restore into a new data folder (HEARTHWATCH_HOME) or a new database."
    versions = applied_versions(db)
    if households.teams(db) if versions else tables.tables(db):
        raise InputError(f"this database is not empty. {elsewhere}")
    if max(versions, default=0) > manifest.schema_version:
        raise InputError(f"this database's tables are newer than the backup's. {elsewhere}")
    if tables.other_clients(db):
        raise InputError("something else is connected to the database. Stop Hearthwatch, then restore.")


def _check_tables(db: Connection, manifest: Manifest) -> None:
    if strange := set(tables.tables(db)) ^ set(manifest.tables):
        names = ", ".join(sorted({table.name for table in strange}))
        raise InputError(f"the backup and version {manifest.schema_version} of the schema differ in: {names}")


def _fill(db: Connection, archive: ZipFile, table: Table) -> int:
    with archive.open(_member(table)) as member:
        return tables.copy_in(db, table, iter(partial(member.read, BLOCK_BYTES), b""))


def _member(table: Table) -> str:
    return f"{table.schema}.{table.name}.copy"
