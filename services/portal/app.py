"""The portal as an ASGI application."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from litestar import Litestar, Request
from litestar.datastructures import MutableScopeHeaders
from litestar.exceptions import HTTPException
from litestar.handlers import HTTPRouteHandler
from litestar.static_files import create_static_files_router
from litestar.types import Message, Scope

from hearthwatch.clock import Clock, wall_clock
from hearthwatch.errors import InputError
from hearthwatch.settings import Settings
from hearthwatch.store.connection import open_pool

from . import access_checks, api, openapi
from .failures import explain
from .forms import read_form
from .pages import (
    account,
    alerts,
    contacts,
    enrolment,
    homes,
    pairing,
    privacy,
    record,
    residents,
    rules,
    signing_in,
    survey,
    team,
)
from .rendering import warm_up
from .request_context import Reply
from .routing import Route

CONNECTIONS = 6
THREADS = 32  # its own, so that pages waiting for a dead database hold up no gateway in the same process

ROUTES = [
    *signing_in.routes,
    *account.routes,
    *team.routes,
    *record.routes,
    *residents.routes,
    *alerts.routes,
    *contacts.routes,
    *rules.routes,
    *enrolment.routes,
    *homes.routes,
    *pairing.routes,
    *survey.routes,
    *privacy.routes,
    *api.routes,
    *openapi.routes,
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
    threads.submit(warm_up)

    def handler(route: Route) -> HTTPRouteHandler:
        async def handle(request: Request[Any, Any, Any]) -> Reply:
            serve = partial(
                access_checks.serve, route, request, await read_form(request), pool, settings, clock
            )
            return await asyncio.get_running_loop().run_in_executor(threads, serve)

        declare = HTTPRouteHandler(
            route.path, http_method=route.method, request_max_body_size=route.largest_body
        )
        return declare(handle)

    def close() -> None:
        threads.shutdown(wait=False, cancel_futures=True)
        pool.close()

    return Litestar(
        [
            *map(handler, ROUTES),
            create_static_files_router("/static", [Path(__file__).with_name("static")]),
        ],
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
