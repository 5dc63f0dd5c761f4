"""Real servers and programs for every test: each is found, or else fetched, when a test first asks for it."""

import hashlib
import os
import secrets
import shutil
import threading
import warnings
from contextlib import contextmanager
from urllib.parse import urlsplit

import hypothesis
import pytest
from msgspec.structs import replace

from hearthwatch.errors import InputError
from hearthwatch.services.runtime.broker import broker_process
from hearthwatch.services.runtime.database import running_database
from hearthwatch.services.runtime.fetching import fetch_once, from_conda_forge, run
from hearthwatch.services.runtime.ports import free_port
from hearthwatch.settings import Settings, read_settings
from hearthwatch.store.connection import connect
from hearthwatch.store.migrations import has_timescale, migrate, migrations
from tests import waiting
from tests.webhook import Webhook

pytest_plugins = ["tests.family", "tests.providers", "tests.small_home"]

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[hypothesis.HealthCheck.too_slow, hypothesis.HealthCheck.function_scoped_fixture],
)
hypothesis.settings.load_profile("seeded")

CACHE = read_settings().cache_folder
IN_CI = os.environ.get("CI") == "true"
SERVER_FIXTURES = {"server_url", "kafka", "private_settings", "prometheus", "promtool", "caddy", "compose"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark the tests that `make test-quick` leaves out, going by the fixtures that they ask for."""
    for item in items:
        if SERVER_FIXTURES.intersection(item.fixturenames):
            item.add_marker("servers")


@pytest.fixture(scope="session", autouse=True)
def _no_real_installation(tmp_path_factory):
    """The developer's own settings must never lead a test to real data."""
    with pytest.MonkeyPatch.context() as patch:
        for name in Settings.__struct_encode_fields__:
            patch.delenv(name, raising=False)
        patch.setenv("HEARTHWATCH_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("HEARTHWATCH_CACHE", str(CACHE))
        yield


def url_of(server_url, database):
    return urlsplit(server_url)._replace(path=f"/{database}").geturl()


@pytest.fixture(scope="session")
def server_url(tmp_path_factory):
    """A superuser's URL: HEARTHWATCH_TEST_DATABASE_URL, or else that of a private server."""
    settings = Settings(
        home=str(tmp_path_factory.mktemp("server")),
        cache=str(CACHE),
        database_url=os.environ.get("HEARTHWATCH_TEST_DATABASE_URL") or None,
    )
    with running_database(settings, timescale=True, migrated=False) as url:
        yield url


@pytest.fixture(scope="session")
def template(server_url):
    """A migrated database to copy, shared with other test runs of the same migrations."""
    name = "template_" + hashlib.sha256(repr(migrations()).encode()).hexdigest()[:16]
    with connect(server_url) as admin:
        admin.execute("SELECT pg_advisory_lock(hashtext('template'))")
        if not admin.execute("SELECT FROM pg_database WHERE datname = %s", (name,)).rowcount:
            admin.execute("DROP DATABASE IF EXISTS template_draft WITH (FORCE)")
            admin.execute("CREATE DATABASE template_draft TEMPLATE template0")
            with connect(url_of(server_url, "template_draft")) as db:
                migrate(db)
            # TimescaleDB's background worker would stay connected, and a database in use cannot be copied.
            admin.execute("ALTER DATABASE template_draft ALLOW_CONNECTIONS false")
            admin.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = 'template_draft'"
            )
            admin.execute(f"ALTER DATABASE template_draft RENAME TO {name}")
    return name


@pytest.fixture(scope="session")
def new_database(server_url, template):
    """`with new_database() as url`, for fixtures of any scope."""

    @contextmanager
    def new_database(migrated=True):
        name = f"test_{secrets.token_hex(8)}"
        with connect(server_url) as admin:
            admin.execute(f"CREATE DATABASE {name} TEMPLATE {template if migrated else 'template0'}")
        try:
            yield url_of(server_url, name)
        finally:
            with connect(server_url) as admin:
                admin.execute(f"DROP DATABASE {name} WITH (FORCE)")

    with new_database() as url, connect(url) as db:
        if not has_timescale(db):
            if IN_CI:
                pytest.fail("TimescaleDB could not be had, and CI must test on it")
            warnings.warn("TimescaleDB could not be had: these tests ran on plain PostgreSQL", stacklevel=1)
    return new_database


@pytest.fixture
def database_url(new_database):
    with new_database() as url:
        yield url


@pytest.fixture
def db(database_url):
    with connect(database_url) as connection:
        yield connection


@pytest.fixture
def private_settings(tmp_path):
    """An empty data folder and a free port, so that Hearthwatch starts a database of its own."""
    return Settings(home=str(tmp_path / "home"), cache=str(CACHE), port=free_port())


@pytest.fixture
def settings(private_settings, database_url):
    return replace(private_settings, database_url=database_url)


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    """The bootstrap address of a real broker, which asks for no password."""
    settings = Settings(home=str(tmp_path_factory.mktemp("kafka")), cache=str(CACHE))
    port = free_port()
    with broker_process(settings, listeners={"OPEN": ("PLAINTEXT", port)}) as broker:
        broker.wait_until_ready()
        yield f"127.0.0.1:{port}"


@pytest.fixture
def cluster_settings(settings, kafka):
    return replace(settings, kafka=kafka, kafka_topic=f"test-{secrets.token_hex(8)}")


def from_debian(program, *packages):
    """The program on the PATH, or else unpacked from the first of these packages that has it."""

    def unpack(folder):
        for package in packages:
            if not (folder / "usr/bin" / program).exists():
                run(["apt-get", "download", package], cwd=folder)
                run(["dpkg-deb", "--extract", *folder.glob(f"{package}_*.deb"), folder])

    try:
        return shutil.which(program) or str(
            fetch_once(CACHE / program, program, unpack) / "usr/bin" / program
        )
    except InputError as error:
        (pytest.fail if IN_CI else pytest.skip)(str(error))


@pytest.fixture(scope="session")
def prometheus():
    return from_debian("prometheus", "prometheus")


@pytest.fixture(scope="session")
def promtool():
    return from_debian("promtool", "prometheus", "promtool")


@pytest.fixture(scope="session")
def caddy():
    return str(from_conda_forge(CACHE / "caddy", "Caddy", "caddy 2.11.*") / "caddy")


@pytest.fixture(scope="session")
def mosquitto():
    """The folder of its `bin` and `sbin`."""
    return from_conda_forge(CACHE / "mosquitto", "Mosquitto", "mosquitto 2.*").parent


@pytest.fixture(scope="session")
def compose():
    return str(
        from_conda_forge(CACHE / "docker-compose", "Docker Compose", "docker-compose") / "docker-compose"
    )


@pytest.fixture(scope="session")
def chromium():
    """The browser on the PATH, or else None: Playwright's own, which `make test` then installs."""
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@pytest.fixture(scope="session")
def eventually():
    return waiting.eventually


@pytest.fixture
def webhook():
    with Webhook() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()
