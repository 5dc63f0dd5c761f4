"""Brings a database up to this release, with the numbered files in `schemas/migrations`."""

from importlib.resources import files

from hearthwatch.errors import InputError
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import sight
from hearthwatch.store.zone_offsets import teach_zones_in_use


def migrations() -> dict[int, bytes]:
    """Each version's SQL, oldest first."""
    folder = files("hearthwatch.schemas") / "migrations"
    found = {int(file.name[:4]): file.read_bytes() for file in folder.iterdir() if file.name.endswith(".sql")}
    return dict(sorted(found.items()))


def applied_versions(db: Connection) -> set[int]:
    if db.execute("SELECT to_regclass('migrations')").fetchone() == (None,):
        return set()
    return {version for (version,) in db.execute("SELECT version FROM migrations")}


def has_timescale(db: Connection) -> bool:
    return db.execute("SELECT FROM pg_extension WHERE extname = 'timescaledb'").rowcount == 1


def migrate(db: Connection, up_to: int | None = None) -> None:
    """Apply what is missing, all or nothing. Any number of processes may call this at once."""
    known = migrations()
    with db.transaction():
        db.execute("SELECT pg_advisory_xact_lock(hashtext('migrations'))")
        applied = applied_versions(db)
        if applied - known.keys():
            raise InputError(
                f"the database is at version {max(applied)}, and this release knows only {max(known)}: "
                "upgrade Hearthwatch"
            )
        if not applied:
            _begin(db)
        missing = [version for version in known if version not in applied and version <= (up_to or version)]
        if missing:
            sight.drop_views(db)
            for version in missing:
                db.execute(known[version])
                db.execute("INSERT INTO migrations (version) VALUES (%s)", (version,))
            sight.make_views(db)
        if up_to is None:
            teach_zones_in_use(db)  # an upgrade may have brought newer time-zone data


def _begin(db: Connection) -> None:
    db.execute(
        "CREATE TABLE migrations (version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())"
    )
    # The extension's own settings exist only where the server has loaded its library.
    if db.execute("SELECT FROM pg_settings WHERE name = 'timescaledb.disable_load'").rowcount:
        db.execute("CREATE EXTENSION IF NOT EXISTS timescaledb")
