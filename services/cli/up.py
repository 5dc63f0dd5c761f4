"""`hearthwatch up`."""

import signal
from typing import Annotated

import typer

from hearthwatch.actions.signing_in import first_run_link
from hearthwatch.settings import Settings, read_settings

from ..metrics import DEFAULT_PORTS
from ..runtime.advice import care_watch_obstacle, exposure, unheard_failures
from ..runtime.fetching import progress
from ..runtime.platform import SERVICES, Platform, running_platform
from ..runtime.systemd import feed_watchdog

WithKafka = Annotated[bool, typer.Option("--kafka", help="Also run a local Kafka broker and a Faust worker.")]


def up(kafka: WithKafka = False) -> None:
    """Run everything on this machine, until Ctrl-C."""
    feed_watchdog()
    settings = read_settings()
    for stop in (signal.SIGINT, signal.SIGTERM):  # a shell ignores the first in its background jobs
        signal.signal(stop, signal.default_int_handler)
    with running_platform(settings, kafka, metrics_ports=_metrics_ports(settings)) as platform:
        _announce(platform)
        platform.wait()


def _metrics_ports(settings: Settings) -> dict[str, int]:
    if settings.metrics_port is None:
        return DEFAULT_PORTS
    return {name: port for port, name in enumerate(SERVICES, settings.metrics_port)}


def _announce(platform: Platform) -> None:
    settings = platform.settings
    with platform.connect() as db:
        link = first_run_link(db, settings)
    obstacle = care_watch_obstacle(settings) if settings.watch_port else None
    for finding in filter(None, (*unheard_failures(settings), *exposure(settings), obstacle)):
        progress.print(f"warning: {finding.text} {finding.remedy}")
    print(f"Hearthwatch is running at {settings.base_url}")
    if link:
        print(f"Create the first account at {link}")
    print(f"Its data is in {settings.data_folder}. Ctrl-C stops it.", flush=True)
