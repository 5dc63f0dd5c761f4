"""Real processes that are stuck, or only seem so. Their limit is one second, in place of ninety."""

import signal
import subprocess
import sys

import pytest

START = """
import asyncio, ctypes, os, signal, sys, threading, time
from hearthwatch.liveness import *
"""


def run(work, set_up=""):
    command = [sys.executable, "-c", f"{START}\n{set_up}\nend_when_stuck(1)\n{work}"]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize(
    "work",
    [
        "with must_progress('the outbox'): threading.Event().wait()",
        "with must_progress('the outbox'):\n while True: pass",
        "threading.Thread(target=must_progress('the outbox')(time.sleep), args=[600]).start()",
    ],
)
def test_work_that_waits_or_spins_for_ever_ends_the_process_and_is_named(work):
    done = run(work)
    assert done.returncode == 1
    assert "the outbox has made no progress" in done.stderr


def test_a_blocked_event_loop_ends_the_process():
    done = run(
        "async def serve():\n"
        " watching = asyncio.create_task(watch_event_loop()); await asyncio.sleep(0); time.sleep(600)\n"
        "asyncio.run(serve())"
    )
    assert "the event loop has made no progress" in done.stderr


def test_a_vital_task_that_fails_ends_the_process_and_one_that_is_cancelled_does_not():
    done = run(
        "async def fail(): await asyncio.sleep(2); 1 / 0\n"
        "async def serve():\n"
        " start_vital_task('the lag', asyncio.sleep(600)).cancel()\n"
        " beating = start_vital_task('the heartbeat', fail()); await asyncio.sleep(600)\n"
        "asyncio.run(serve())"
    )
    assert done.returncode == 1
    assert "ZeroDivisionError" in done.stderr
    assert "the lag" not in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the timer")
@pytest.mark.parametrize("freeze", ["os.kill(os.getpid(), signal.SIGSTOP)", "ctypes.PyDLL(None).sleep(600)"])
def test_a_process_in_which_no_thread_can_run_is_killed(freeze):
    assert run(f"time.sleep(0.5); {freeze}").returncode == -signal.SIGKILL


def test_compiling_is_not_being_stuck():
    slow_to_compile = """
import numba.extending
def slow(): pass
numba.extending.overload(slow)(lambda: time.sleep(4) or (lambda: None))
"""
    done = run("with must_progress('the job'): numba.njit(lambda: slow())()", slow_to_compile)
    assert (done.returncode, done.stderr) == (0, "")


def test_neither_is_resting_or_a_long_statement(database_url):
    done = run(
        "with must_progress('the job'): db.execute('SELECT pg_sleep(3)')\ntime.sleep(3)",
        f"from hearthwatch.store.connection import connect; db = connect({database_url!r})",
    )
    assert (done.returncode, done.stderr) == (0, "")
