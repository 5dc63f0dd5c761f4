"""A service that stops making progress ends itself, and whatever runs it starts it again.

A service calls `end_when_stuck` once, and does each round of its work inside `must_progress`. This asks
nothing of `up`, systemd or Compose except that they restart what exits.
"""

import asyncio
import ctypes
import faulthandler
import logging
import math
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NoReturn

STUCK_SECONDS = 90  # longer than any wait for a server, and leaves time to be back within two minutes
LOOK_SECONDS = 1

log = logging.getLogger(__name__)


@dataclass(eq=False, slots=True)
class _Work:
    name: str
    thread: int
    progressed_at: float


_under_way: set[_Work] = set()
_current: ContextVar[_Work | None] = ContextVar("work", default=None)


@contextmanager
def must_progress(name: str) -> Iterator[None]:
    """The block is stuck if it spends `STUCK_SECONDS` without ending, compiling or noting progress.

    It may end with an error: a restart would not mend a server that is down.
    """
    work = _Work(name, threading.get_ident(), time.monotonic())
    _under_way.add(work)
    token = _current.set(work)
    try:
        yield
    finally:
        _under_way.discard(work)
        _current.reset(token)


def note_progress() -> None:
    """The block that this is called in is long, but not stuck. Database connections call it themselves."""
    if work := _current.get():
        work.progressed_at = time.monotonic()


def start_vital_task(name: str, endless: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
    """A task that is meant to run until it is cancelled. If it ends otherwise, it is stuck for good."""

    def ended(task: asyncio.Task[None]) -> None:
        if not task.cancelled():
            log.error("%s has ended", name, exc_info=task.exception())
            _under_way.add(_Work(name, threading.get_ident(), progressed_at=-math.inf))

    task = asyncio.create_task(endless)
    task.add_done_callback(ended)
    return task


async def watch_event_loop() -> NoReturn:
    """Run this as a task, and a blocked event loop counts as stuck."""
    while True:
        with must_progress("the event loop"):
            await asyncio.sleep(LOOK_SECONDS)


def end_when_stuck(seconds: int = STUCK_SECONDS) -> None:
    """From now on, end this process if any `must_progress` block is stuck, or if all of it is frozen."""
    postpone_kill = _kill_timer()

    def look() -> NoReturn:
        while True:
            postpone_kill(seconds + 2 * LOOK_SECONDS)  # so that this thread, if it can, first says why
            for work in _under_way.copy():
                if _is_compiling(work.thread):
                    work.progressed_at = time.monotonic()
                elif time.monotonic() - work.progressed_at > seconds:
                    log.error("%s has made no progress for %d s; ending, to start afresh", work.name, seconds)
                    faulthandler.dump_traceback()  # where each thread is, without any variable
                    os._exit(1)
            time.sleep(LOOK_SECONDS)

    threading.Thread(target=look, name="liveness", daemon=True).start()


def _is_compiling(thread: int) -> bool:
    """Or waiting for its turn to. A first start on a slow machine may take many minutes."""
    innermost = sys._current_frames().get(thread)
    frames = traceback.walk_stack(innermost) if innermost else ()
    return any(frame.f_globals.get("__name__") == "numba.core.dispatcher" for frame, _ in frames)


def _kill_timer() -> Callable[[int], None]:
    """A function that has Linux send this process SIGKILL in so many seconds, unless it is called again.

    Unlike a thread or a signal handler, this works on a process that is stopped or has lost its interpreter.
    """
    if sys.platform != "linux":
        return lambda seconds: None
    library, timer = ctypes.CDLL("librt.so.1"), ctypes.c_void_p()
    event = (ctypes.c_int * 16)(0, 0, signal.SIGKILL)  # struct sigevent: an unused pointer, then the signal
    if library.timer_create(time.CLOCK_MONOTONIC, event, ctypes.byref(timer)):
        raise OSError("the system refused a timer")

    def postpone(seconds: int) -> None:
        once = (ctypes.c_long * 4)(0, 0, seconds, 0)  # struct itimerspec: no interval, then the delay
        library.timer_settime(timer, 0, once, None)

    return postpone
