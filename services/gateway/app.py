"""The gateway's routes. A scan's path starts in `uploading`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.resources import files
from typing import Any

from litestar import Litestar, Request, Response, asgi, get
from litestar.datastructures import State
from litestar.enums import ScopeType
from litestar.exceptions import HTTPException, MethodNotAllowedException
from litestar.types import Receive, Scope, Send

from hearthwatch.clock import Clock, to_datetime, wall_clock
from hearthwatch.errors import InputError
from hearthwatch.liveness import start_vital_task
from hearthwatch.protocols.messages import Scan
from hearthwatch.protocols.packing import pack_row
from hearthwatch.settings import Settings

from .batching import Batcher
from .care.running import serving_care_watches
from .care.traccar import forward
from .directory import Directory
from .find3 import find3_routes
from .intake import Intake
from .kafka_sink import KafkaSink
from .refusal_log import RefusalLog
from .refusals import RefusalError, unavailable
from .sinks import DirectSink, Sink
from .uploading import SCANS_PATH, ScansRoute, upload_survey

WatchRequest = Request[None, None, State]


class Gateway(Litestar):
    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] == "http" and scope["path"] == SCANS_PATH:
            await self.state["scans_route"](scope, receive, send)
        else:
            await super().__call__(scope, receive, send)


@asgi(SCANS_PATH, copy_scope=False)
async def upload_scans(scope: Scope, receive: Receive, send: Send) -> None:
    """For other spellings of the path, such as with a doubled slash."""
    if scope["type"] != ScopeType.HTTP:
        raise MethodNotAllowedException
    await scope["litestar_app"].state.scans_route(scope, receive, send)


@get("/healthz")
async def health() -> dict[str, str]:
    return {"status": "running"}


@get("/readyz")
async def readiness(request: WatchRequest) -> Response[dict[str, str]]:
    if request.app.state.intake.batcher.working:
        return Response({"status": "ready"})
    return Response({"error": unavailable("uploads cannot be kept").detail}, status_code=503)


@get("/openapi.json", media_type="application/json")
async def openapi() -> bytes:
    return (files("hearthwatch.schemas") / "openapi.json").read_bytes()


def create_app(settings: Settings, clock: Clock = wall_clock) -> Litestar:
    """It starts whether or not the database and Kafka are up, and refuses uploads until they are."""
    database_url = settings.database_url
    assert database_url is not None

    @asynccontextmanager
    async def running(app: Litestar) -> AsyncIterator[None]:
        pack_row([Scan(to_datetime(0))], [0])  # compiles kernels, while no watch is waiting
        sink: Sink[Any] = KafkaSink(settings) if settings.kafka else DirectSink(database_url, clock)
        intake = app.state.intake = Intake(Directory(database_url), Batcher(sink), clock)
        app.state.refusals = RefusalLog(database_url, intake.directory, clock)
        beating = start_vital_task("the heartbeat", intake.beat_forever())
        try:
            async with serving_care_watches(app.state, settings, intake):
                app.state.scans_route = ScansRoute(intake, app.state.alarm_desk, app.state.refusals)
                yield
        finally:
            beating.cancel()
            app.state.refusals.close()
            intake.directory.close()
            intake.batcher.close()

    return Gateway(
        [upload_scans, upload_survey, forward, health, readiness, openapi, find3_routes(_refuse)],
        lifespan=[running],
        exception_handlers={RefusalError: _refuse, InputError: _refuse, HTTPException: _refuse},
        openapi_config=None,
        logging_config=None,
    )


def _refuse(request: Request[Any, Any, Any], error: Exception) -> Response[dict[str, str]]:
    credential = request.state.get("token") or request.headers.get("authorization", "")
    refusal = request.app.state.refusals.refuse(error, credential)
    return Response({"error": refusal.detail}, status_code=refusal.status, headers=refusal.headers)
