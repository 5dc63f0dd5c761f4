import io
import secrets

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from benchmarks.dashboards import team_session
from hearthwatch.actions.backup import restore_backup, write_backup
from hearthwatch.errors import InputError
from hearthwatch.store.connection import connect
from hearthwatch.store.people import households
from hearthwatch.store.people.logins import keyed_teams, renew_login

pytestmark = pytest.mark.caregivers


@pytest.fixture(scope="module")
def session(world):
    with team_session(world.url, world.team) as session:
        yield session


def calls(db, resident):
    """A call of every function that takes a resident, so that a new one is tested too."""
    found = db.execute(
        "SELECT proname, pronargs FROM pg_proc WHERE pronamespace = 'team'::regnamespace"
        " AND proname <> 'local_time'"
    )
    arguments = [str(resident), "'2000-01-01'", "'2100-01-01'"]
    return [f"SELECT * FROM team.{name}({', '.join(arguments[:count])})" for name, count in found if count]


def refused(session, statement):
    try:
        with session.transaction():
            session.execute(statement)
    except psycopg.errors.InsufficientPrivilege:
        return True
    return False


def test_a_login_lists_its_own_residents_only(world, session):
    assert sorted(session.execute("SELECT resident_id FROM triage()")) == [(r.id,) for r in world.ours]


def test_every_function_answers_for_its_own_resident_and_for_no_other(world, session):
    ours, theirs = calls(world.db, world.ours[0].id), calls(world.db, world.theirs[0].id)
    assert len(ours) == 6
    assert all(session.execute(call).rowcount for call in ours)
    assert not any(session.execute(call).rowcount for call in theirs)
    with team_session(world.url, world.theirs[0].team_id) as other:
        assert all(other.execute(call).rowcount for call in theirs)


def test_no_table_view_chunk_sequence_or_catalogue_can_be_read(world, session):
    query = """SELECT format('%I.%I', nspname, relname) FROM pg_class
               JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind IN ('r', 'v', 'm', 'p', 'S', 't')"""
    names = [name for (name,) in world.db.execute(query)]
    assert {"public.stays", "public.triage", "pg_catalog.pg_stat_activity"} <= set(names)
    readable = [name for name in names if not refused(session, f"SELECT FROM {name}")]
    assert readable == ["pg_catalog.pg_subscription"]  # some of its columns, and we have no subscriptions


def test_a_login_can_call_no_function_of_ours_or_timescaledbs_outside_its_schema(world, session):
    query = """SELECT DISTINCT pronamespace::regnamespace::text FROM pg_proc
               WHERE has_function_privilege(%s, oid, 'EXECUTE') ORDER BY 1"""
    assert world.db.execute(query, (session.info.user,)).fetchall() == [("pg_catalog",), ("team",)]


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM public.alerts",
        "LOCK public.alerts IN ACCESS SHARE MODE",
        "CREATE TABLE team.scratch ()",
        "CREATE TABLE public.scratch ()",
        "CREATE TEMPORARY TABLE scratch ()",
        "CREATE SCHEMA scratch",
        "CREATE FUNCTION pg_temp.scratch() RETURNS integer RETURN 1",
        "ALTER FUNCTION team.triage RESET ALL",
        "SELECT lo_create(0)",
        "SELECT lo_from_bytea(0, 'x')",
        "SELECT pg_logical_emit_message(true, 'x', 'x')",
        "SELECT txid_current()",
        "SELECT pg_advisory_lock(hashtext('job live'))",
        "SELECT pg_try_advisory_xact_lock_shared(1, 1)",
        "SELECT pg_notify('watches', '1')",
        "SELECT pg_stat_get_activity(NULL)",
        "SELECT pg_stat_get_xact_tuples_fetched(1)",
        "SELECT pg_relation_size(1259)",
        "SELECT * FROM public.timeline(1, now(), now())",
        "SET ROLE pg_monitor",
    ],
)
def test_a_login_cannot_write_take_a_jobs_lock_or_read_statistics(session, statement):
    session.execute("SET default_transaction_read_only = off")
    assert refused(session, statement)


def test_a_plan_shows_nothing_of_what_a_function_read(world, session):
    def plan(resident):
        for call in calls(world.db, resident):
            [([found],)] = session.execute(f"EXPLAIN (ANALYZE, FORMAT JSON) {call}")
            yield found["Plan"]["Node Type"], found["Plan"]["Actual Rows"], found["Plan"].get("Plans")

    notices = []
    session.add_notice_handler(lambda notice: notices.append(notice.message_detail or ""))
    with session.transaction():
        session.execute("SET LOCAL debug_print_plan = on; SET LOCAL client_min_messages = log")
        assert set(plan(world.theirs[0].id)) == {("Function Scan", 0, None)}
    assert notices
    assert not any(":scanrelid" in notice and "FUNCTIONSCAN" not in notice for notice in notices)


def test_a_login_cannot_turn_back_the_clock_for_those_who_share_its_connection(session):
    with session.transaction():
        before = session.execute("SELECT scan_age FROM triage()").fetchall()
        session.execute("SET LOCAL hearthwatch.now = '2000-01-01'")
        assert session.execute("SELECT scan_age FROM triage()").fetchall() == before


def test_renewing_a_login_undoes_what_it_did_to_itself(db, database_url):
    with team_session(database_url, households.ensure_team(db, "team")) as session:
        session.execute("ALTER ROLE CURRENT_USER SET statement_timeout = 0")
        session.execute("ALTER ROLE CURRENT_USER PASSWORD 'chosen'")
        login = renew_login(db, keyed_teams(db)[0])
        with pytest.raises(psycopg.OperationalError, match="password"):
            psycopg.connect(database_url, user=login.user, password="chosen")
        with psycopg.connect(database_url, user=login.user, password=login.password) as renewed:
            assert renewed.execute("SHOW statement_timeout").fetchone() == ("10s",)


def test_a_restored_copy_gets_logins_of_its_own(world, session, new_database):
    backup = io.BytesIO()
    write_backup(world.db, backup, world.now)
    with new_database(migrated=False) as url, connect(url) as db:
        restore_backup(db, backup, world.now)
        with psycopg.connect(url, user=session.info.user, password=session.info.password) as stranger:
            assert refused(stranger, "SELECT * FROM team.triage()")
        with team_session(url, world.team) as restored:
            assert restored.info.user != session.info.user
            assert restored.execute("SELECT FROM triage()").rowcount == len(world.ours)
        assert keyed_teams(db) == keyed_teams(world.db)


def test_an_owner_who_is_no_superuser_makes_no_login_and_keeps_working_once_there_is_one(new_database):
    owner, password = f"owner_{secrets.token_hex(8)}", secrets.token_hex(8)
    with new_database() as url, connect(url) as admin:
        team = households.ensure_team(admin, "team")
        admin.execute(f"CREATE ROLE {owner} LOGIN PASSWORD '{password}'")
        try:
            for table in ("residents", "teams", "homes", "team_keys"):
                admin.execute(f"ALTER TABLE {table} OWNER TO {owner}")
            address = make_conninfo(url, user=owner, password=password)
            with connect(address) as db, pytest.raises(InputError, match="superuser"):
                renew_login(db, keyed_teams(db)[0])
            with team_session(url, team), connect(address) as db:
                db.execute(
                    "SELECT pg_advisory_lock(1), pg_notify('watches', '') FROM teams, pg_class LIMIT 1"
                )
        finally:
            admin.execute(
                f"REASSIGN OWNED BY {owner} TO CURRENT_USER; DROP OWNED BY {owner}; DROP ROLE {owner}"
            )
