"""The gateway's routes. A scan's path starts at `upload_scans`."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.resources import files
from typing import Any

from litestar import Litestar, Request, Response, asgi, get, post
from litestar.datastructures import State
from litestar.enums import ScopeType
from litestar.exceptions import HTTPException, MethodNotAllowedException
from litestar.types import HTTPScope, Receive, Scope, Send
from msgspec.structs import replace
from prometheus_client import Counter, Histogram

from hearthwatch.clock import Clock, to_datetime, wall_clock
from hearthwatch.domain import parse
from hearthwatch.errors import InputError
from hearthwatch.liveness import start_vital_task
from hearthwatch.protocols.mending import read_survey_upload, read_upload
from hearthwatch.protocols.messages import Receipt, Scan, encode
from hearthwatch.protocols.packing import entries_of, pack_entries
from hearthwatch.settings import Settings
from hearthwatch.store.people.watches import Watch

from .alarm_desk import AlarmDesk
from .batching import Batcher
from .care.running import serving_care_watches
from .care.traccar import forward
from .directory import Directory
from .find3 import find3_routes
from .intake import Intake
from .refusal_log import RefusalLog
from .refusals import RefusalError, unavailable
from .sinks import DirectSink, KafkaSink, Sink

REFUSALS = Counter("hearthwatch_refusals", "Requests refused.", ["reason"])
DURATION = Histogram("hearthwatch_upload_seconds", "From an upload's arrival until it was kept.")

WatchRequest = Request[None, None, State]


@asgi("/v1/scans", copy_scope=False)
async def upload_scans(scope: Scope, receive: Receive, send: Send) -> None:
    """Plain ASGI: the framework's requests and responses would add a third to the gateway's work."""
    started = time.monotonic()
    if scope["type"] != ScopeType.HTTP or scope["method"] != "POST":
        raise MethodNotAllowedException
    state = scope["litestar_app"].state
    intake: Intake = state.intake
    desk: AlarmDesk = state.alarm_desk
    watch = await _authenticate(intake, scope)
    async with intake.limits.body(watch, scope, receive, desk.hear_refused_upload) as body:
        upload = read_upload(body, intake.clock())
        await desk.hear_upload(watch, upload)  # first, so that nothing about scans can hold an alarm up
        kept = intake.accept(watch, upload.scans, upload.sent)
        unreadable, problems = upload.unreadable, upload.problems
        del upload
        receipt = encode(_with_problems(state, watch, await kept, unreadable, problems))
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(receipt))]
    await send({"type": "http.response.start", "status": 202, "headers": headers})
    await send({"type": "http.response.body", "body": receipt, "more_body": False})
    DURATION.observe(time.monotonic() - started)


@post("/v1/surveys", status_code=202)
async def upload_survey(request: WatchRequest) -> Receipt:
    intake: Intake = request.app.state.intake
    watch = await _authenticate(intake, request.scope)
    async with intake.limits.body(watch, request.scope, request.receive) as body:
        survey = read_survey_upload(body, intake.clock())
        receipt = await intake.accept(watch, survey.scans, room=parse.room(survey.room or "", "room"))
    problems = survey.problems
    if left_out := sum(scan.rssi is None or scan.charging is True for scan in survey.scans):
        receipt = replace(receipt, accepted=receipt.accepted - left_out)
        problems += (f"entries that are charging or have no `rssi` are no part of a survey: {left_out}",)
    return _with_problems(request.app.state, watch, receipt, survey.unreadable, problems)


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
        pack_entries(entries_of([Scan(to_datetime(0))])[0])  # compiles kernels, while no watch is waiting
        sink: Sink[Any] = KafkaSink(settings) if settings.kafka else DirectSink(database_url, clock)
        intake = app.state.intake = Intake(Directory(database_url), Batcher(sink), clock)
        app.state.refusals = RefusalLog(database_url, clock)
        beating = start_vital_task("the heartbeat", intake.beat_forever())
        try:
            async with serving_care_watches(app.state, settings, intake):
                yield
        finally:
            beating.cancel()
            app.state.refusals.close()
            intake.directory.close()
            intake.batcher.close()

    return Litestar(
        [upload_scans, upload_survey, forward, health, readiness, openapi, find3_routes(_refuse)],
        lifespan=[running],
        exception_handlers={RefusalError: _refuse, InputError: _refuse, HTTPException: _refuse},
        openapi_config=None,
        logging_config=None,
    )


async def _authenticate(intake: Intake, scope: HTTPScope) -> Watch:
    scheme, _, token = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")
    if scheme.lower() != b"bearer":
        raise RefusalError(401, "token", "send the watch's token as `Authorization: Bearer TOKEN`")
    return await intake.directory.watch_for(token.decode("latin-1"))


def _with_problems(
    state: State, watch: Watch, receipt: Receipt, unreadable: int, problems: tuple[str, ...]
) -> Receipt:
    if unreadable:
        state.refusals.note(watch.id, "unreadable", problems[0])
    return replace(receipt, unreadable=unreadable, problems=problems) if problems else receipt


def _refuse(request: Request[Any, Any, Any], error: Exception) -> Response[dict[str, str]]:
    if isinstance(error, HTTPException):
        error = RefusalError(error.status_code, "route", error.detail)
    elif not isinstance(error, RefusalError):
        error = RefusalError(400, "malformed", str(error))
    REFUSALS.labels(error.reason).inc()
    token = request.state.get("token") or request.headers.get("authorization", "").rpartition(" ")[2]
    if error.status != 503 and (watch := request.app.state.intake.directory.known(token)):  # 503 is our fault
        request.app.state.refusals.note(watch.id, error.reason, error.detail)
    headers = {"WWW-Authenticate": "Bearer"} if error.status == 401 else {}
    if error.retry_after is not None:
        headers["Retry-After"] = str(error.retry_after)
    return Response({"error": error.detail}, status_code=error.status, headers=headers)
