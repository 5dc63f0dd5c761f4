"""Runs a web application until it is told to stop."""

import asyncio
from contextlib import suppress
from typing import Any, cast

import uvicorn
from litestar import Litestar
from litestar.types import ASGIApp, LifeSpanScope, Scope
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from hearthwatch.liveness import watch_event_loop
from hearthwatch.settings import Settings


class _Server(uvicorn.Server):
    async def main_loop(self) -> None:
        watching = asyncio.create_task(watch_event_loop())
        await super().main_loop()
        watching.cancel()


class _WholeAnswers:
    """A transport that sends a 202's head with its body: a write costs as much as decoding an upload."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self._head = transport, b""
        self.is_closing = transport.is_closing  # asked after every answer, so it is spared `__getattr__`

    def write(self, data: bytes) -> None:
        if not self._head and data.startswith(b"HTTP/1.1 202 ") and data.endswith(b"\r\n\r\n"):
            self._head = data
        else:
            self._transport.write(self._head + data)
            self._head = b""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)


class _Protocol(HttpToolsProtocol):
    def connection_made(self, transport: Any) -> None:
        super().connection_made(cast(asyncio.Transport, _WholeAnswers(transport)))


def serve(app: ASGIApp, settings: Settings) -> None:
    config = uvicorn.Config(
        app,
        host=settings.host,
        port=settings.port,
        http=_Protocol,
        lifespan="on",
        log_config=None,
        log_level="warning",  # its info lines hold URLs, and some of those hold secrets
        access_log=False,
        server_header=False,
        ws_max_size=64 * 1024,
        timeout_graceful_shutdown=5,
    )
    server = _Server(config)
    with suppress(KeyboardInterrupt):
        server.run()
    if not server.started:
        raise SystemExit(1)


def combined(front: Litestar, rest: Litestar) -> ASGIApp:
    """Two applications on one port: `front` answers its own paths, and `rest` all others."""
    paths = {route.path.strip("/") for route in front.routes}

    async def app(scope: Scope | LifeSpanScope, receive: Any, send: Any) -> None:
        if scope["type"] == "lifespan":
            async with rest.lifespan():
                await front(scope, receive, send)
        else:
            await (front if scope["path"].strip("/") in paths else rest)(scope, receive, send)

    return app
