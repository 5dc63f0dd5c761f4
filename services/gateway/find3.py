"""FIND3's protocol, so that its scanners work unchanged. Their "family" is the watch's token."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from litestar import MediaType, Request, Response, Router, WebSocket, get, post, websocket
from litestar.datastructures import State
from litestar.exceptions import HTTPException, WebSocketDisconnect
from litestar.status_codes import WS_1008_POLICY_VIOLATION

from hearthwatch.domain import parse
from hearthwatch.errors import InputError
from hearthwatch.protocols.find3 import FAMILY, FINGERPRINT, OLDER_FINGERPRINT, Fingerprint
from hearthwatch.protocols.messages import decode

from .intake import Intake
from .limits import BYTES_PER_UNIT
from .refusals import RefusalError

# A body is read before its token is known, so it must be small and quick.
MAX_FINGERPRINT_BYTES = 64 * 1024  # one scan of 512 access points is 12 KiB
FINGERPRINT_SECONDS = 10

ScannerRequest = Request[None, None, State]
ScannerSocket = WebSocket[None, None, State]
Find3Reply = dict[str, bool | str]
Refuse = Callable[[Request[Any, Any, Any], Exception], Response[dict[str, str]]]


@post("/data", status_code=200)
async def data(request: ScannerRequest) -> Find3Reply:
    body = await _body(request)
    return await _accept(request, decode(FINGERPRINT, body), len(body))


@post(["/learn", "/track"], status_code=200)
async def older_data(request: ScannerRequest) -> Find3Reply:
    body = await _body(request)
    fingerprint = decode(OLDER_FINGERPRINT, body).fingerprint(learning="learn" in request.scope["path"])
    return await _accept(request, fingerprint, len(body))


@post("/passive")
async def passive() -> Find3Reply:
    raise RefusalError(403, "route", "passive scanning records bystanders, so it is not accepted")


@get("/ping", media_type=MediaType.TEXT)
async def ping() -> str:
    return "pong"


@get("/now", media_type=MediaType.TEXT)
async def now(request: ScannerRequest) -> str:
    return str(request.app.state.intake.clock())


def find3_routes(refuse: Refuse) -> Router:
    """`refuse` is the gateway's own answer to an error, which is put in FIND3's words."""
    listening: dict[int, ScannerSocket] = {}  # one for each watch

    def refuse_scanner(request: Request[Any, Any, Any], error: Exception) -> Response[Find3Reply]:
        refusal = refuse(request, error)
        answer: Find3Reply = {"success": False, "message": refusal.content["error"]}
        return Response(answer, status_code=refusal.status_code, headers=refusal.headers)

    @websocket("/ws")
    async def listen(socket: ScannerSocket) -> None:
        """The Android app wants this open. Nothing is ever sent on it, since a token may only write."""
        intake: Intake = socket.app.state.intake
        try:
            watch = await intake.directory.watch_for(socket.query_params.get("family", ""))
            intake.limits.admit(watch, 1)
            await socket.accept()
            older, listening[watch.id] = listening.get(watch.id), socket
            try:
                if older is not None:
                    with suppress(WebSocketDisconnect, RuntimeError):  # it may have just closed by itself
                        await older.close()
                while (await socket.receive())["type"] == "websocket.receive":
                    intake.limits.admit(watch, 1)
            finally:
                if listening.get(watch.id) is socket:
                    del listening[watch.id]
        except RefusalError:
            await socket.close(WS_1008_POLICY_VIOLATION)
        except WebSocketDisconnect:
            pass

    return Router(
        "/",
        route_handlers=[data, older_data, passive, ping, now, listen],
        exception_handlers=dict.fromkeys((RefusalError, InputError, HTTPException), refuse_scanner),
        request_max_body_size=MAX_FINGERPRINT_BYTES,
    )


async def _body(request: ScannerRequest) -> bytes:
    try:
        body = await asyncio.wait_for(request.body(), FINGERPRINT_SECONDS)
    except TimeoutError:
        raise RefusalError(408, "timeout", f"the body took over {FINGERPRINT_SECONDS} s to arrive") from None
    with suppress(InputError):  # so that a refusal is put down to its watch
        request.state.token = decode(FAMILY, body).token
    return body


async def _accept(request: ScannerRequest, fingerprint: Fingerprint, size: int) -> Find3Reply:
    intake: Intake = request.app.state.intake
    watch = await intake.directory.watch_for(fingerprint.family)
    intake.limits.admit(watch, 1 + size / BYTES_PER_UNIT)
    scan = fingerprint.scan(intake.clock())
    room = fingerprint.room and parse.room(fingerprint.room, "room")
    receipt = await intake.accept(watch, [scan], sent=scan.time, location=room)  # scanners keep no backlog
    if receipt.set_aside:
        return {"success": False, "message": "the scan was set aside: check this device's clock"}
    return {"success": True, "message": "kept"}
