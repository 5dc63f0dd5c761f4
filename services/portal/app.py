"""The portal as an ASGI application."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from litestar import Litestar
from litestar.datastructures import MutableScopeHeaders, State
from litestar.exceptions import HTTPException
from litestar.static_files import create_static_files_router
from litestar.types import Message, Scope

from hearthwatch.alerts.live_checks import compile_rules
from hearthwatch.clock import Clock, wall_clock
from hearthwatch.errors import InputError
from hearthwatch.rhythm.last_night import compile_last_night
from hearthwatch.settings import Settings
from hearthwatch.store.connection import open_pool

from . import api
from .failures import explain
from .pages import (
    account,
    alert_lists,
    alerts,
    care_watch,
    circles,
    contacts,
    enrolment,
    homes,
    mornings,
    moving,
    pairing,
    people,
    privacy,
    record,
    report,
    residents,
    results,
    rules,
    signing_in,
    survey,
    team,
)
from .rendering import warm_up
from .routing import refuse_unchecked

STATIC = Path(__file__).with_name("static")
LARGEST_FORM = 64 * 1024  # bytes
CONNECTIONS = 6
THREADS = 32  # its own, so that pages waiting for a dead database hold up no gateway in the same process

ROUTERS = [
    signing_in.routes,
    account.routes,
    team.routes,
    record.routes,
    results.routes,
    residents.routes,
    report.routes,
    alert_lists.routes,
    alerts.routes,
    contacts.routes,
    people.routes,
    mornings.routes,
    circles.routes,
    rules.routes,
    enrolment.routes,
    homes.routes,
    moving.routes,
    pairing.routes,
    care_watch.routes,
    survey.routes,
    privacy.routes,
    api.routes,
]

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    # Never the path, which may hold a secret. `no-referrer` would blank the Origin of our own forms too.
    "Referrer-Policy": "strict-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def create_app(settings: Settings, clock: Clock = wall_clock) -> Litestar:
    """It starts whether or not the database is up. Serve it with no access log: some paths hold secrets."""
    if settings.database_url is None:
        raise InputError("the portal needs HEARTHWATCH_DATABASE_URL; `hearthwatch up` runs without it")
    pool = open_pool(settings.database_url, CONNECTIONS)
    threads = ThreadPoolExecutor(THREADS, "portal")
    for preparation in (warm_up, compile_last_night, compile_rules):
        threads.submit(preparation)

    def close() -> None:
        threads.shutdown(wait=False, cancel_futures=True)
        pool.close()

    return Litestar(
        [*ROUTERS, create_static_files_router("/static", [STATIC], opt={"checks": None})],
        guards=[refuse_unchecked],
        state=State({"pool": pool, "threads": threads, "settings": settings, "clock": clock}),
        request_max_body_size=LARGEST_FORM,
        exception_handlers={Exception: explain, HTTPException: explain},
        before_send=[_add_headers],
        on_shutdown=[close],
        logging_config=None,
        openapi_config=None,
    )


async def _add_headers(message: Message, scope: Scope) -> None:
    if message["type"] == "http.response.start":
        headers = MutableScopeHeaders.from_message(message)
        headers.update(HEADERS)
        # A stored page would show old news as new. A static file's address changes with its content.
        lasting = "etag" in headers
        headers["Cache-Control"] = "max-age=31536000" if lasting else "no-store"
