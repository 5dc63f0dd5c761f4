"""Keeping a connection to one person's circles, whatever it is then asked.

The schema `sight` holds a view for each table or view that is about residents, under the same name and with
only the rows in sight. `within_sight_of` puts that schema first in the search path. So a query, a page or a
table that is written later is kept to the circle without knowing of it.

Row-level security cannot do this: it does not bind a superuser, and Hearthwatch often connects as one.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from psycopg.sql import SQL, Identifier

from hearthwatch.store.connection import Connection


def _among(kind: str) -> str:
    """The subquery has the list parsed once, and not for each row. The outer cast makes it a value."""
    return f"ANY ((SELECT current_setting('hearthwatch.{kind}_in_sight')::integer[])::integer[])"


# The rows in sight: of these tables, and of any other by the first of these columns that it has.
_BY_TABLE = {
    "residents": f"id = {_among('residents')}",
    "homes": f"id = {_among('homes')}",
    "alerts": f"resident_id = {_among('residents')} OR contact_id = {_among('people')}",
    **dict.fromkeys(("people", "accounts", "contacts"), f"id = {_among('people')}"),
}
_BY_COLUMN = {
    "resident_id": f"resident_id IS NULL OR resident_id = {_among('residents')}",
    "alert_id": f"alert_id IN (SELECT id FROM alerts WHERE {_BY_TABLE['alerts']})",
    "watch_id": f"watch_id IN (SELECT id FROM watches WHERE resident_id = {_among('residents')})",
    "home_id": f"home_id = {_among('homes')}",
}


@contextmanager
def within_sight_of(db: Connection, person_id: int | None) -> Iterator[None]:
    """Show only the residents in whose circles the person is, their homes, and the others in those circles.

    Nothing changes for an administrator, for anyone who is in every circle, or without a person.
    """
    narrowed = (
        person_id is not None
        and db.execute(
            """
        WITH theirs AS (SELECT resident_id FROM circles WHERE person_id = %(person)s)
        SELECT set_config('hearthwatch.residents_in_sight', ARRAY(TABLE theirs)::text, false),
               set_config('hearthwatch.homes_in_sight',
                          ARRAY(SELECT home_id FROM residents WHERE id IN (TABLE theirs))::text, false),
               set_config('hearthwatch.people_in_sight', ARRAY(
                   SELECT person_id FROM circles WHERE resident_id = ANY (ARRAY(TABLE theirs))
                   UNION SELECT %(person)s)::text, false),
               -- The cast fails if the schema is missing, which the search path would pass over in silence.
               set_config('search_path', 'sight'::regnamespace || ', ' || current_setting('search_path'),
                          false)
        WHERE NOT EXISTS (
            SELECT FROM people
            WHERE id = %(person)s AND revoked_at IS NULL AND (in_every_circle OR role = 'administrator'))
        """,
            {"person": person_id},
        ).rowcount
    )
    try:
        yield
    finally:
        if narrowed and not db.closed:
            db.execute("RESET search_path")


def drop_views(db: Connection) -> None:
    """They would keep a migration from changing what they read."""
    db.execute("DROP SCHEMA IF EXISTS sight CASCADE")


def make_views(db: Connection) -> None:
    """From the catalog, after any migration."""
    db.execute("CREATE SCHEMA sight")
    for schema, name, columns in db.execute(
        """
        SELECT table_schema, table_name, array_agg(column_name::text) FROM information_schema.columns
        WHERE table_schema = current_schema() GROUP BY 1, 2
        """
    ).fetchall():
        by_column = next((rows for column, rows in _BY_COLUMN.items() if column in columns), None)
        if rows := _BY_TABLE.get(name, by_column):
            view = SQL("CREATE VIEW {} AS SELECT * FROM {} WHERE {}")
            db.execute(view.format(Identifier("sight", name), Identifier(schema, name), SQL(rows)))
