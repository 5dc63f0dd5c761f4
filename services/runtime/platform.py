"""The database, perhaps a broker, and the services on one machine, each restarted when it ends."""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from http.client import HTTPException
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from msgspec.structs import replace

from hearthwatch.errors import InputError
from hearthwatch.settings import Settings
from hearthwatch.store.connection import Connection, connect
from hearthwatch.store.migrations import has_timescale, migrate

from .broker import broker_process, has_private_broker, with_private_broker
from .database import database_process, private_database, reaching
from .fetching import progress
from .folders import log_file, private_folder
from .ports import free_port, is_free
from .processes import Process
from .supervisor import Program

SERVICES = ("gateway", "processor", "scheduler", "notifier")
READY_SECONDS = 10

_DIRECT = build_opener(ProxyHandler({}))
_HEARTHWATCH = [sys.executable, "-P", "-m", "hearthwatch.services"]


class Platform:
    """The running processes by name: `database`, `broker` and the services, as far as they are ours."""

    def __init__(self, settings: Settings, run_folder: Path, quiet: bool) -> None:
        self.settings = settings  # what reaches the database and the broker, once they run
        self._run_folder = run_folder
        self._quiet = quiet
        self._processes: dict[str, Process] = {}
        self._metrics_ports: dict[str, int] = {}
        self._stack = ExitStack()

    def adopt(self, process: Process) -> Process:
        self._processes[process.name] = self._stack.enter_context(process)
        return process

    def add(self, name: str, *arguments: str, metrics_port: int | None = None) -> None:
        """Run `hearthwatch ARGUMENTS…` under this name."""
        self._metrics_ports[name] = free_port(metrics_port)
        self.adopt(
            Process(
                name,
                self._run_folder,
                prepare=lambda: Program([*_HEARTHWATCH, *arguments]),
                environment=_environment(replace(self.settings, metrics_port=self._metrics_ports[name])),
                is_ready=lambda: (
                    is_ready(self.settings) if name == "gateway" else _answers(self.metrics_url(name))
                ),
                log=log_file(self.settings, name) if self._quiet else None,
                needs=[
                    self._processes[store] for store in ("database", "broker") if store in self._processes
                ],
            )
        )

    def connect(self) -> Connection:
        assert self.settings.database_url is not None
        return connect(self.settings.database_url)

    def pid(self, name: str) -> int:
        return self._processes[name].pid()

    def pids(self) -> dict[str, int]:
        return {name: process.pid() for name, process in self._processes.items() if process.is_wanted}

    def metrics_url(self, name: str) -> str:
        return f"{self.settings.url_on(self._metrics_ports[name])}/metrics"

    def stop(self, name: str) -> None:
        self._processes[name].stop()

    def start(self, name: str) -> None:
        self._processes[name].start()
        self.wait_until_ready(name)

    def wait_until_ready(self, name: str) -> None:
        self._processes[name].wait_until_ready()

    def wait(self) -> None:
        """Until Ctrl-C. Meanwhile a supervisor that was itself killed is replaced."""
        try:
            while True:
                time.sleep(1)
                for process in self._processes.values():
                    if process.is_wanted:
                        process.start()
        except KeyboardInterrupt:
            progress.print("Stopping")

    def close(self) -> None:
        """Stop everything, the last started first."""
        self._stack.close()


@contextmanager
def running_platform(
    settings: Settings,
    kafka: bool = False,
    services: Sequence[str] = SERVICES,
    quiet: bool = False,
    metrics_ports: Mapping[str, int] = {},
) -> Iterator[Platform]:
    """Start whatever the settings do not point to elsewhere, and wait until uploads are accepted.

    `kafka` asks for a private broker, and for TimescaleDB if the data folder is new. `quiet` sends the
    services' messages to the data folder's `logs` instead of standard error. A service whose port for
    metrics is taken, or not given, gets a free one.
    """
    if "gateway" in services and not is_free(settings.port, settings.host):
        raise InputError(
            f"cannot listen on {settings.host} port {settings.port}. Is Hearthwatch running already? "
            "HEARTHWATCH_PORT chooses another port"
        )
    watch_port, watch_host = settings.watch_port, settings.watch_host or settings.host
    if (
        "gateway" in services
        and watch_port
        and (watch_port == settings.port or not is_free(watch_port, watch_host))
    ):
        raise InputError(
            f"cannot listen on {watch_host} port {watch_port}; choose another HEARTHWATCH_WATCH_PORT"
        )
    if not kafka and not settings.kafka and has_private_broker(settings):
        # Accepted scans may wait in it, and a heartbeat that went round it would say that they were stored.
        progress.print(
            "This data folder has a broker, so it is used; see docs/operators/running.md to give it up"
        )
        kafka = True
    with ExitStack() as stack:
        run_folder = Path(tempfile.mkdtemp(dir=private_folder(settings, "run")))
        stack.callback(shutil.rmtree, run_folder, ignore_errors=True)
        platform = Platform(settings, run_folder, quiet)
        stack.callback(platform.close)
        _start_stores(platform, kafka)
        _start_services(platform, services, metrics_ports)
        yield platform


def is_ready(settings: Settings) -> bool:
    """Whether the gateway on this machine can keep an upload."""
    return _answers(f"{settings.local_url}/readyz")


def _answers(url: str) -> bool:
    try:
        with _DIRECT.open(url, timeout=READY_SECONDS):
            return True
    except (OSError, HTTPException):
        return False


def _start_stores(platform: Platform, kafka: bool) -> None:
    settings = platform.settings
    broker = platform.adopt(broker_process(settings)) if kafka and not settings.kafka else None
    url = settings.database_url
    if url is None:
        platform.adopt(database_process(settings, timescale=kafka or bool(settings.kafka))).wait_until_ready()
        url = private_database(settings).url
    with reaching(url) as db:
        migrate(db)
        if kafka:
            progress.print("The database is", "TimescaleDB" if has_timescale(db) else "plain PostgreSQL")
    if broker:
        broker.wait_until_ready()
        settings = with_private_broker(settings)
    platform.settings = replace(settings, database_url=url)


def _start_services(platform: Platform, services: Sequence[str], metrics_ports: Mapping[str, int]) -> None:
    # The gateway starts last so that it stops first, while the others can still finish its work.
    names = [name for name in reversed(services) if name != "processor" or platform.settings.kafka]
    for name in names:
        options = ["--with-portal"] if name == "gateway" else []
        platform.add(name, name, *options, metrics_port=metrics_ports.get(name))
    for name in names:
        platform.wait_until_ready(name)


def _environment(settings: Settings) -> dict[str, str]:
    inherited = {
        name: value for name, value in os.environ.items() if name not in Settings.__struct_encode_fields__
    }
    return inherited | settings.environment()
