"""Keeps one program running for as long as any process holds a shared lock on its lease file.

The system drops a process's locks however it dies, so nothing outlives its users, not even after a SIGKILL.
This file is run as a script by `processes.Process`, and imports only the standard library to stay small.
"""

import ctypes
import fcntl
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

POLL_SECONDS = 0.05
LONGEST_PAUSE_SECONDS = 5  # between the starts of a program that keeps failing
STEADY_SECONDS = 30  # a program that ran this long did not fail to start
GRACE_SECONDS = 30  # from being asked to stop to being killed
_PR_SET_PDEATHSIG = 1


class Program(NamedTuple):
    command: list[str]  # other users can read it: secrets go in the environment or in a file
    folder: str | None = None
    account: tuple[int, int] | None = None  # the user and group that root runs it as
    stop_signal: int = signal.SIGTERM.value


def try_lock(file: IO[str], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _spawn(program: Program, alive: int) -> subprocess.Popen[bytes]:
    """Start a program that, on Linux, is told to stop if this process dies."""

    def die_with_parent() -> None:
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, program.stop_signal)

    user, group = program.account or (None, None)
    return subprocess.Popen(
        program.command,
        cwd=program.folder,
        user=user,
        group=group,
        extra_groups=[] if program.account else None,
        pass_fds=[alive],  # if we are killed, no new supervisor starts until the program has freed its port
        preexec_fn=die_with_parent,
    )


def keep(program: Program, lease: IO[str], status: Path, alive: int) -> None:
    failures = 0
    while True:
        started = time.monotonic()
        child = _spawn(program, alive)
        try:
            _report(status, child.pid, failures)
            while child.poll() is None:
                if _is_abandoned(lease, within=POLL_SECONDS):
                    return
        finally:
            _stop(child, program.stop_signal)
        failures = failures + 1 if time.monotonic() - started < STEADY_SECONDS else 0
        _report(status, 0, failures)
        with suppress(OSError):  # the log's disk may be full
            os.write(2, f"{status.stem} ended with status {child.returncode}; starting it again\n".encode())
        if _is_abandoned(lease, within=min(failures / 2, LONGEST_PAUSE_SECONDS)):
            return


def _is_abandoned(lease: IO[str], within: float) -> bool:
    """If it is, the lease stays locked, so that a new user waits until the program has stopped."""
    deadline = time.monotonic() + within
    while not try_lock(lease, fcntl.LOCK_EX):
        if time.monotonic() >= deadline:
            return False
        time.sleep(POLL_SECONDS)
    return True


def _stop(child: subprocess.Popen[bytes], stop_signal: int) -> None:
    child.send_signal(stop_signal)
    child.send_signal(signal.SIGCONT)  # it may be frozen
    try:
        child.wait(GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()


def _report(status: Path, pid: int, failures: int) -> None:
    """As the target of a link, which takes no block of a disk that may be full."""
    draft = status.with_suffix(".draft")
    with suppress(OSError):  # whatever ails the disk must not stop the program too
        draft.unlink(missing_ok=True)
        draft.symlink_to(f"{pid} {failures}")
        draft.replace(status)


def main(program: str, lease_path: str, status_path: str, alive_descriptor: str) -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # if ignored here, it would be in the program
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with Path(lease_path).open() as lease:
        try:
            keep(Program(*json.loads(program)), lease, Path(status_path), int(alive_descriptor))
        finally:
            Path(status_path).unlink(missing_ok=True)
            os.close(int(alive_descriptor))  # before the lease, or a new user could count on this supervisor


if __name__ == "__main__":
    main(*sys.argv[1:])
