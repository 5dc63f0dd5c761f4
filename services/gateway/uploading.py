"""`POST /v1/scans`, where a scan's path starts, and `POST /v1/surveys`."""

import time
from typing import Any

from litestar import Request, post
from litestar.datastructures import State
from litestar.types import Receive, Send
from msgspec.structs import replace
from prometheus_client import Histogram

from hearthwatch.domain import parse
from hearthwatch.errors import InputError
from hearthwatch.protocols.mending import read_survey_upload, read_upload
from hearthwatch.protocols.messages import Receipt, encode
from hearthwatch.store.people.watches import Watch

from .alarm_desk import AlarmDesk
from .intake import Intake
from .refusal_log import RefusalLog
from .refusals import RefusalError

SCANS_PATH = "/v1/scans"

DURATION = Histogram("hearthwatch_upload_seconds", "From an upload's arrival until it was kept.")


class ScansRoute:
    """Plain ASGI, ahead of the framework, whose routing and requests would add half to the gateway's work."""

    def __init__(self, intake: Intake, desk: AlarmDesk, refusals: RefusalLog) -> None:
        self._intake, self._desk, self._refusals = intake, desk, refusals

    async def __call__(self, scope: Any, receive: Receive, send: Send) -> None:
        started, headers = time.monotonic(), dict(scope["headers"])
        answer_headers = [(b"content-type", b"application/json")]
        try:
            if scope["method"] != "POST":
                raise RefusalError(405, "route", "Method Not Allowed")
            status, answer = 202, encode(await self._take(headers, receive))
            DURATION.observe(time.monotonic() - started)
        except (RefusalError, InputError) as error:
            refusal = self._refusals.refuse(error, headers.get(b"authorization", b"").decode("latin-1"))
            status, answer = refusal.status, encode({"error": refusal.detail})
            answer_headers += [(name.encode(), value.encode()) for name, value in refusal.headers.items()]
        answer_headers.append((b"content-length", b"%d" % len(answer)))
        await send({"type": "http.response.start", "status": status, "headers": answer_headers})
        await send({"type": "http.response.body", "body": answer, "more_body": False})

    async def _take(self, headers: dict[bytes, bytes], receive: Receive) -> Receipt:
        intake = self._intake
        watch = await intake.directory.watch_for(_token(headers))
        body = await intake.limits.read_body(watch, headers, receive, self._desk.hear_refused_upload)
        try:
            upload = read_upload(body, intake.clock())
            if any(scan.alarm for scan in upload.scans):
                await self._desk.hear_upload(watch, upload)  # first, so that no scan can hold an alarm up
            kept = intake.accept(watch, upload.scans, upload.sent)
            unreadable, problems = upload.unreadable, upload.problems
            del upload
            return _with_problems(self._refusals, watch, await kept, unreadable, problems)
        finally:
            intake.limits.release(body)


@post("/v1/surveys", status_code=202)
async def upload_survey(request: Request[None, None, State]) -> Receipt:
    intake: Intake = request.app.state.intake
    headers = dict(request.scope["headers"])
    watch = await intake.directory.watch_for(_token(headers))
    body = await intake.limits.read_body(watch, headers, request.receive)
    try:
        survey = read_survey_upload(body, intake.clock())
        receipt = await intake.accept(watch, survey.scans, room=parse.room(survey.room or "", "room"))
    finally:
        intake.limits.release(body)
    problems = survey.problems
    if left_out := sum(scan.rssi is None or scan.charging is True for scan in survey.scans):
        receipt = replace(receipt, accepted=receipt.accepted - left_out)
        problems += (f"entries that are charging or have no `rssi` are no part of a survey: {left_out}",)
    return _with_problems(request.app.state.refusals, watch, receipt, survey.unreadable, problems)


def _token(headers: dict[bytes, bytes]) -> str:
    scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
    if scheme.lower() != b"bearer":
        raise RefusalError(401, "token", "send the watch's token as `Authorization: Bearer TOKEN`")
    return token.decode("latin-1")


def _with_problems(
    refusals: RefusalLog, watch: Watch, receipt: Receipt, unreadable: int, problems: tuple[str, ...]
) -> Receipt:
    if unreadable:
        refusals.note(watch.id, "unreadable", problems[0])
    return replace(receipt, unreadable=unreadable, problems=problems) if problems else receipt
