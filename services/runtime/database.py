"""The private database in the data folder: on loopback, behind a generated password, and durable."""

import os
import pwd
import secrets
import shutil
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import msgspec
import psycopg

from hearthwatch.errors import InputError
from hearthwatch.settings import Settings
from hearthwatch.store.connection import WAIT_SECONDS, Connection, connect
from hearthwatch.store.migrations import migrate

from .fetching import progress, run
from .folders import log_file, private_folder, write_secret
from .ports import free_port
from .postgres import postgres_programs, timescale_programs
from .processes import Process
from .supervisor import Program

_NO_PROCESS = 2**31 - 1  # above the largest process id
_ENVIRONMENT = {"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"}

_CONFIGURATION = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "fsync": "on",
    "synchronous_commit": "on",
    "shared_buffers": "256MB",
    # Each resident's state is rewritten every minute, and after each checkpoint its whole page is logged.
    "checkpoint_timeout": "15min",
    "max_wal_size": "2GB",
    "max_connections": "200",
    "max_locks_per_transaction": "256",
    "random_page_cost": "1.1",
    "jit": "off",
    # A statement or an error's detail may hold a name.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}
_TIMESCALE_CONFIGURATION = {
    "shared_preload_libraries": "timescaledb",
    "timescaledb.max_background_workers": "0",  # the scheduler drops old chunks itself
    "shared_buffers": "1GB",  # holds the states of 100,000 residents; taken only as it fills
    "max_wal_size": "8GB",
}


class PrivateDatabase(msgspec.Struct, frozen=True, kw_only=True):
    """What `database.json` holds."""

    version: int = 1
    timescale: bool
    port: int
    password: str

    @property
    def url(self) -> str:
        # Whatever listens on the port while the server is down must not be sent the password.
        return f"postgresql://hearthwatch:{self.password}@127.0.0.1:{self.port}/postgres?require_auth=scram-sha-256"


@contextmanager
def running_database(settings: Settings, timescale: bool = False, migrated: bool = True) -> Iterator[str]:
    """The URL of the configured database, or else of the private one, which runs at least until the end."""
    with ExitStack() as stack:
        url = settings.database_url
        if url is None:
            stack.enter_context(database_process(settings, timescale)).wait_until_ready()
            url = private_database(settings).url
        with reaching(url) as db:
            if migrated:
                migrate(db)
            db.close()  # or a restore would find another client
            yield url


@contextmanager
def reaching(url: str) -> Iterator[Connection]:
    """A connection, and plain words for what an operator can mend: a server that is down, full or closed."""
    try:
        db = connect(url)
    except psycopg.OperationalError as error:
        raise InputError(f"cannot reach the database: {str(error).splitlines()[0]}") from None
    except psycopg.ProgrammingError:  # its message would repeat the password
        raise InputError(
            "HEARTHWATCH_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/NAME"
        ) from None
    try:
        with db:
            yield db
    except psycopg.OperationalError as error:
        raise InputError(f"the database failed: {str(error).splitlines()[0]}") from None
    except psycopg.errors.InsufficientPrivilege as error:
        raise InputError(f"the database's user must own it: {error.diag.message_primary}") from None


def database_process(settings: Settings, timescale: bool = False) -> Process:
    """`timescale` is a wish, and only for a new data folder: an old one keeps the server that made it."""
    return Process(
        "database",
        private_folder(settings, "run"),
        prepare=lambda: database_program(settings, timescale),
        environment=_ENVIRONMENT,
        is_ready=lambda: _answers(private_database(settings).url),
        log=log_file(settings, "database"),
    )


def has_database(settings: Settings) -> bool:
    return settings.database_url is not None or _has_private_database(settings)


def _has_private_database(settings: Settings) -> bool:
    return (settings.data_folder / "database/17").exists()


def private_database(settings: Settings) -> PrivateDatabase:
    path = settings.data_folder / "database.json"
    try:
        return msgspec.json.decode(path.read_bytes(), type=PrivateDatabase)
    except (OSError, msgspec.DecodeError) as error:
        raise InputError(
            f"cannot read {path}, which holds the private database's password: {error}"
        ) from None


def database_program(settings: Settings, timescale: bool = False) -> Program:
    """Fetch the server and create the database as needed. Call it only while the server is not running."""
    folder = private_folder(settings, "database")
    is_new = not _has_private_database(settings)
    if is_new:
        timescale = timescale and _can_have_timescale(settings)
        database = PrivateDatabase(timescale=timescale, port=free_port(), password=secrets.token_hex(24))
    else:
        database = private_database(settings)
        database = msgspec.structs.replace(database, port=free_port(database.port))
    if is_new or database != private_database(settings):
        write_secret(settings.data_folder / "database.json", msgspec.json.encode(database))

    programs = timescale_programs(settings) if database.timescale else postgres_programs(settings)
    account = _hand_over(folder)
    if is_new:
        _initialise(programs, folder, account, database.password)
    _disown_lock_file(folder / "17/postmaster.pid")

    configuration = _CONFIGURATION | (_TIMESCALE_CONFIGURATION if database.timescale else {})
    options = [f"--{name}={value}" for name, value in configuration.items()]
    return Program(
        [str(programs / "postgres"), "-D", _started_in(account), "-p", str(database.port), *options],
        str(folder / "17"),
        account,
        stop_signal=signal.SIGINT.value,  # SIGTERM would wait for every client to leave
    )


def _can_have_timescale(settings: Settings) -> bool:
    try:
        timescale_programs(settings)
    except InputError as error:
        progress.print(f"Using plain PostgreSQL, because Hearthwatch {error}")
        return False
    return True


def _hand_over(folder: Path) -> tuple[int, int] | None:
    """PostgreSQL refuses to run as root, so root gives the folder to an account without privileges."""
    if os.geteuid() != 0:
        return None
    if folder.stat().st_uid == 0:
        names = {account.pw_name for account in pwd.getpwall()}
        account = pwd.getpwnam("postgres" if "postgres" in names else "nobody")
        run(["chown", "-R", f"{account.pw_uid}:{account.pw_gid}", folder])
    return folder.stat().st_uid, folder.stat().st_gid


def _initialise(programs: Path, folder: Path, account: tuple[int, int] | None, password: str) -> None:
    progress.print(f"Creating the database in {folder}")
    shutil.rmtree(folder / "draft", ignore_errors=True)
    (folder / "draft").mkdir()
    write_secret(folder / "password", password.encode())
    user, group = account or (None, None)
    if account:
        run(["chown", "-R", f"{user}:{group}", folder])
    options = ["--username=hearthwatch", "--pwfile=../password", "--auth=scram-sha-256", "--data-checksums"]
    # The built-in locale sorts the same after any upgrade of the system, so indexes stay valid.
    options += ["--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
    run(
        [programs / "initdb", *options, _started_in(account)],
        cwd=folder / "draft",
        env=_ENVIRONMENT,
        user=user,
        group=group,
        extra_groups=[] if account else None,
    )
    (folder / "password").unlink()
    (folder / "draft").rename(folder / "17")


def _disown_lock_file(path: Path) -> None:
    """After a power cut another process may have the old server's id, and PostgreSQL would never start again.

    The rest of the file stays, so it still refuses to start while an old process holds its shared memory.
    """
    with suppress(FileNotFoundError), os.fdopen(os.open(path, os.O_RDWR | os.O_NOFOLLOW), "r+b") as file:
        rest = file.read().partition(b"\n")[2]
        file.seek(0)
        file.write(b"%d\n%b" % (_NO_PROCESS, rest))


def _started_in(account: tuple[int, int] | None) -> str:
    """The folder that a program was started in, by a name that works though the account cannot walk to it."""
    return "/proc/self/cwd" if account else "."


def _answers(url: str) -> bool:
    """A server that is starting refuses at once, and is worth waiting for. One that says nothing is not."""
    asked_at = time.monotonic()
    answer = psycopg.pq.PGconn.ping(f"{url}&connect_timeout={WAIT_SECONDS}".encode())
    if answer == psycopg.pq.Ping.NO_RESPONSE and time.monotonic() - asked_at > WAIT_SECONDS / 2:
        raise InputError("cannot reach the database: it is running, but does not answer")
    return answer == psycopg.pq.Ping.OK
