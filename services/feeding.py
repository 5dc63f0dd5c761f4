"""Feeds a running platform from this process, as `replay` and `demo` do."""

import time
from collections.abc import Iterable

import httpx

from hearthwatch.clock import wall_clock
from hearthwatch.errors import InputError
from hearthwatch.settings import Settings
from hearthwatch.store.connection import Connection
from hearthwatch.store.scans import heartbeats

PATIENCE_SECONDS = 600  # for a service that is starting, or working through a long recording
SCANS_PER_UPLOAD = 2000


def upload(settings: Settings, token: str, bodies: Iterable[bytes]) -> None:
    """Post each body, in order, until the gateway has kept it."""
    url = f"{settings.local_url}/v1/scans"
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    with httpx.Client(headers=headers, timeout=60, trust_env=False) as client:
        for body in bodies:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not _is_kept(client, url, body):
                _pause(deadline, "the gateway did not accept the scans", settings)


def wait_until_stored(db: Connection, settings: Settings) -> None:
    """Return once all that the gateway has accepted so far is in the database."""
    accepted_before, deadline = wall_clock(), time.monotonic() + PATIENCE_SECONDS
    while heartbeats.stored_until(db) <= accepted_before:
        _pause(deadline, "the scans were not stored", settings)


def _is_kept(client: httpx.Client, url: str, body: bytes) -> bool:
    try:
        answer = client.post(url, content=body)
    except httpx.TransportError:
        return False
    if answer.is_client_error and answer.status_code != httpx.codes.TOO_MANY_REQUESTS:
        raise InputError(f"the gateway refused the scans: {answer.json()['error']}")
    return answer.is_success


def _pause(deadline: float, failure: str, settings: Settings) -> None:
    if time.monotonic() > deadline:
        raise InputError(f"{failure} in {PATIENCE_SECONDS} s; see {settings.data_folder / 'logs'}")
    time.sleep(0.2)
