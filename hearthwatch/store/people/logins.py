"""A database login for each team, which can call the functions in the schema `team` and do little else.

Roles belong to the server, and grants are not part of a backup, so both are made here and not by a migration.
"""

import secrets
from dataclasses import dataclass, field

from psycopg.sql import SQL, Identifier

from hearthwatch.errors import InputError
from hearthwatch.store.connection import Connection

CONNECTIONS = 10  # for one login, so that no team can use up the server's

# What PostgreSQL and TimescaleDB give to every role, as (privilege, kind of object, names). The catalogues
# and statistics tell of other teams' rows and queries. The functions take the advisory locks that our jobs
# rely on, write large objects and the log, and measure tables. The use of schemas stays: TimescaleDB looks in
# its own before it plans any query.
_OPEN_TO_ALL = """
    SELECT privilege, kind, string_agg(name, ', ') FROM (
        SELECT privilege, 'DATABASE', quote_ident(current_database())
        FROM unnest(ARRAY['CONNECT', 'TEMPORARY', 'CREATE']) AS privilege
        WHERE has_database_privilege('public', current_database(), privilege)
      UNION ALL
        SELECT 'CREATE', 'SCHEMA', quote_ident(nspname) FROM pg_namespace
        WHERE nspname !~ '^pg_' AND has_schema_privilege('public', oid, 'CREATE')
      UNION ALL
        SELECT 'SELECT', 'TABLE', oid::regclass::text FROM pg_class
        WHERE has_table_privilege('public', oid, 'SELECT')
      UNION ALL
        SELECT 'EXECUTE', 'ROUTINE', oid::regprocedure::text FROM pg_proc
        WHERE has_function_privilege('public', oid, 'EXECUTE') AND CASE pronamespace
            WHEN 'team'::regnamespace THEN false
            WHEN 'pg_catalog'::regnamespace THEN provolatile = 'v' OR proname ~ '^(pg|txid)_'
            ELSE true END
    ) AS granted (privilege, kind, name)
    GROUP BY privilege, kind
"""

_RENEW = """
    DROP OWNED BY {login};
    ALTER ROLE {login} RESET ALL;
    ALTER ROLE {login} IN DATABASE {database} RESET ALL;
    ALTER ROLE {login} LOGIN PASSWORD {verifier} CONNECTION LIMIT {connections};
    ALTER ROLE {login} SET statement_timeout = '10s';
    ALTER ROLE {login} SET idle_in_transaction_session_timeout = '10s';
    ALTER ROLE {login} SET search_path = team;
    GRANT CONNECT ON DATABASE {database} TO {login};
    GRANT USAGE ON SCHEMA team TO {login};
"""


@dataclass(frozen=True, slots=True)
class KeyedTeam:
    id: int
    name: str
    key: str  # random and lasting: no team of another installation has it, whatever its name or number
    timezones: list[str]  # of its homes


@dataclass(frozen=True, slots=True)
class Login:
    user: str
    password: str = field(repr=False)


def keyed_teams(db: Connection) -> list[KeyedTeam]:
    db.execute("INSERT INTO team_keys (team_id) SELECT id FROM teams ON CONFLICT DO NOTHING")
    rows = db.execute(
        """
        SELECT t.id, t.name, k.key, ARRAY(SELECT DISTINCT timezone FROM homes WHERE team_id = t.id ORDER BY 1)
        FROM teams t JOIN team_keys k ON k.team_id = t.id ORDER BY t.id
        """
    )
    return [KeyedTeam(*row) for row in rows]


def renew_login(db: Connection, team: KeyedTeam) -> Login:
    """Create the team's login, or put it back as it should be, with a new password."""
    with db.transaction():
        _close_to_strangers(db)
        [(user, exists)] = db.execute(
            "SELECT name, to_regrole(name) IS NOT NULL FROM team_login(%s) AS name", (team.id,)
        )
        if not exists:
            db.execute(SQL("CREATE ROLE {}").format(Identifier(user)))
        password = secrets.token_hex(24)
        # The server gets only a verifier, since it may log statements.
        verifier = db.pgconn.encrypt_password(password.encode(), user.encode(), b"scram-sha-256")
        db.execute(
            SQL(_RENEW).format(
                login=Identifier(user),
                database=Identifier(db.info.dbname),
                verifier=verifier.decode(),
                connections=CONNECTIONS,
            )
        )
    return Login(user, password)


def _close_to_strangers(db: Connection) -> None:
    """Move what every role may do in this database to the owner of our tables and to `pg_monitor`."""
    if db.info.parameter_status("is_superuser") != "on":
        raise InputError(
            "only a superuser can close the database's statistics to a team's login: "
            "give one in HEARTHWATCH_DATABASE_URL for this command"
        )
    [(owner,)] = db.execute("SELECT relowner::regrole::text FROM pg_class WHERE oid = 'residents'::regclass")
    for privilege, kind, names in db.execute(_OPEN_TO_ALL).fetchall():  # the server has quoted every name
        db.execute(f"REVOKE {privilege} ON {kind} {names} FROM PUBLIC")
        db.execute(f"GRANT {privilege} ON {kind} {names} TO {owner}, pg_monitor")
