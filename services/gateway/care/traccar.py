"""`POST /v1/traccar`: what a Traccar server forwards, for any of a team's care watches."""

import asyncio

from litestar import Request, post
from litestar.datastructures import State

from hearthwatch.protocols.messages import decode
from hearthwatch.protocols.traccar import FORWARDED, TraccarReceipt

from ..refusals import RefusalError, unavailable
from .devices import Devices
from .wearers import Wearers

MAX_FORWARDED_BYTES = 256 * 1024  # a position is about 2 KiB
FORWARD_SECONDS = 10


@post("/v1/traccar", status_code=202, request_max_body_size=MAX_FORWARDED_BYTES)
async def forward(request: Request[None, None, State]) -> TraccarReceipt:
    """Traccar forwards all of its devices and retries any refusal, so another's device is passed over."""
    devices: Devices = request.app.state.devices
    wearers: Wearers = request.app.state.wearers
    team_id = _team(devices, request.headers.get("authorization", ""))
    try:
        forwarded = decode(FORWARDED, await asyncio.wait_for(request.body(), FORWARD_SECONDS))
    except TimeoutError:
        raise RefusalError(408, "timeout", f"the body took over {FORWARD_SECONDS} s to arrive") from None
    device = devices.find(forwarded.device.unique_id)
    if device is None or device.team_id != team_id:
        return TraccarReceipt(paired=False)

    now, wearer = wearers.intake.clock(), wearers.of(device.watch)
    heard_at = forwarded.heard_at or now
    heard_at = heard_at if device.watch.paired_at <= heard_at <= now else now
    [reading] = wearers.read(wearer, [forwarded.report()], heard_at, direct=False)
    if reading.alarm:
        await wearers.hear(wearer, reading.alarm)
    wearers.intake.limits.admit(device.watch, 1)
    await wearers.keep(wearer, [reading.entry])
    return TraccarReceipt(paired=True)


def _team(devices: Devices, authorization: str) -> int:
    if not devices.loaded.is_set():
        raise unavailable("the token cannot be checked while the database is down")
    scheme, _, token = authorization.partition(" ")
    if scheme.lower() != "bearer" or (team_id := devices.team_of(token)) is None:
        raise RefusalError(401, "token", "send the team's Traccar token as `Authorization: Bearer TOKEN`")
    return team_id
