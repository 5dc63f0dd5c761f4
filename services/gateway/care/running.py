"""Starts and stops the care watches' part of a gateway."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing

from litestar.datastructures import State

from hearthwatch.liveness import start_vital_task
from hearthwatch.settings import Settings
from hearthwatch.store.connection import open_pool

from ..alarm_desk import AlarmDesk
from ..intake import Intake
from .devices import Devices
from .exchange import exchange_forever
from .listener import Listener
from .wearers import Wearers

FAREWELL_SECONDS = 3  # for reports that are on their way to the intake


@asynccontextmanager
async def serving_care_watches(state: State, settings: Settings, intake: Intake) -> AsyncIterator[None]:
    """Puts the alarm desk, the devices and the wearers in `state`, for the routes."""
    assert settings.database_url is not None
    async with AsyncExitStack() as stack:
        state.alarm_desk = stack.enter_context(closing(AlarmDesk(settings, intake.clock)))
        state.devices = stack.enter_context(closing(Devices(settings.database_url)))
        state.wearers = Wearers(intake, state.alarm_desk)
        stack.push_async_callback(state.wearers.finish, FAREWELL_SECONDS)
        listener = stack.enter_context(closing(Listener(state.devices, state.wearers, intake.clock)))
        if settings.watch_port:
            listener.open(settings.watch_host or settings.host, settings.watch_port)
        pool = open_pool(settings.database_url, size=1)
        stack.callback(pool.close, timeout=1)
        stack.callback(
            start_vital_task("the care watches' exchange", exchange_forever(pool, listener)).cancel
        )
        yield
