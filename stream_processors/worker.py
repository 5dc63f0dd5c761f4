"""Runs the Faust app as the whole of a process: inside another event loop, an agent's crash goes unseen."""

import asyncio
import os
from typing import NoReturn

import faust
import uvloop

from hearthwatch.kafka_client import bootstrap_servers, consumer_group, tls_context
from hearthwatch.settings import Settings

from .app import create_app


def run_worker(settings: Settings, database_url: str) -> NoReturn:
    loop = uvloop.new_event_loop()
    asyncio.set_event_loop(loop)
    app = create_app(
        consumer_group(settings),
        settings.kafka_topic,
        database_url,
        broker=[f"kafka://{server}" for server in bootstrap_servers(settings)],
        broker_credentials=_credentials(settings),
        datadir=settings.data_folder / "faust",
        loop=loop,
    )
    worker = faust.Worker(app, loop=loop, quiet=True, redirect_stdouts=False, override_logging=False)
    worker.spinner = None
    status = 1
    try:
        worker.execute_from_commandline()
    except SystemExit as stop:
        status = int(bool(stop.code))
    finally:
        os._exit(status)  # a write to a frozen database would hold up a normal exit


def _credentials(settings: Settings) -> faust.SASLCredentials | faust.SSLCredentials | None:
    tls = tls_context(settings)
    if settings.kafka_protocol.startswith("SASL"):
        return faust.SASLCredentials(
            username=settings.kafka_username,
            password=settings.kafka_password,
            ssl_context=tls,
            mechanism=settings.kafka_sasl_mechanism,
        )
    return None if tls is None else faust.SSLCredentials(tls)
