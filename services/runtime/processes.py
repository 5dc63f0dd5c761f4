"""A program that is restarted when it ends, shared by all who need it, and stopped when the last one goes.

Each has a `supervisor` process and four files in the run folder:

    NAME.lease   each user holds a shared lock on it; the supervisor stops the program when none does
    NAME.alive   locked for as long as the supervisor or its program lives
    NAME.gate    users come and go one at a time
    NAME.status  a link to the program's process id, and how often in a row it has failed to start
"""

import fcntl
import json
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Self

from hearthwatch.errors import InputError

from . import supervisor
from .supervisor import POLL_SECONDS, Program, try_lock

START_SECONDS = 600  # a database may have a long log to replay
FAILED_STARTS = 5
LOG_BYTES = 10_000_000  # a longer log is put aside at the next start


class Process:
    def __init__(
        self,
        name: str,
        run_folder: Path,
        prepare: Callable[[], Program],  # called only if nobody has started the program yet
        environment: dict[str, str],
        is_ready: Callable[[], bool] = lambda: True,
        log: Path | None = None,  # none: our own standard error
        needs: Sequence["Process"] = (),  # if we die, these stop only after this one has
    ) -> None:
        self.name = name
        self._run_folder = run_folder
        self._prepare = prepare
        self._environment = environment
        self._is_ready = is_ready
        self._log = log
        self._needs = needs
        self._lease: IO[str] | None = None

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def is_wanted(self) -> bool:
        return self._lease is not None

    def start(self) -> None:
        """Become a user of the program, and start its supervisor unless there is one."""
        with self._locked("gate"), self._file("alive").open("a") as alive:
            if self._lease is None:
                self._lease = self._file("lease").open("a")
                fcntl.flock(self._lease, fcntl.LOCK_SH)
            if try_lock(alive, fcntl.LOCK_EX):
                self._start_supervisor(alive)

    def stop(self) -> None:
        """Cease to be a user. The last one waits until the program has stopped."""
        if self._lease is None:
            return
        with self._lease as lease, self._locked("gate"):
            self._lease = None
            fcntl.flock(lease, fcntl.LOCK_UN)
            has_other_users = not try_lock(lease, fcntl.LOCK_EX) and try_lock(lease, fcntl.LOCK_SH)
            fcntl.flock(lease, fcntl.LOCK_UN)
            if not has_other_users:
                with self._locked("alive"):
                    pass

    def pid(self) -> int:
        """Waits for a program that is being restarted."""
        self._wait_until(lambda: self._status()[0] != 0)
        return self._status()[0] or self.pid()

    def wait_until_ready(self) -> None:
        self._wait_until(self._is_ready)

    def _wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + START_SECONDS
        too_many = self._status()[1] + FAILED_STARTS
        while not condition():
            if not self._has_supervisor() or self._status()[1] >= too_many or time.monotonic() > deadline:
                raise InputError(f"the {self.name} is not running. {self._last_words()}")
            time.sleep(2 * POLL_SECONDS)

    def _has_supervisor(self) -> bool:
        with self._locked("gate"), self._file("alive").open("a") as alive:
            return not try_lock(alive, fcntl.LOCK_EX)

    def _start_supervisor(self, alive: IO[str]) -> None:
        program = self._prepare()
        self._file("status").unlink(missing_ok=True)
        arguments = [json.dumps(program), self._file("lease"), self._file("status"), alive.fileno()]
        with ExitStack() as stack:
            output = stack.enter_context(_open_log(self._log)).fileno() if self._log else 2
            started = subprocess.Popen(
                [sys.executable, "-I", "-S", supervisor.__file__, *map(str, arguments)],
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[alive.fileno(), *(other._lease.fileno() for other in self._needs if other._lease)],
                start_new_session=True,  # Ctrl-C reaches only us, so that we can stop things in order
            )
        threading.Thread(target=started.wait, daemon=True).start()

    def _status(self) -> tuple[int, int]:
        try:
            pid, failures = str(self._file("status").readlink()).split()
        except OSError:
            return 0, 0
        return int(pid), int(failures)

    def _last_words(self) -> str:
        if self._log is None:
            return "Its messages are above."
        return "\n".join([f"{self._log} ends:", *self._log.read_text(errors="replace").splitlines()[-12:]])

    def _file(self, suffix: str) -> Path:
        return self._run_folder / f"{self.name}.{suffix}"

    @contextmanager
    def _locked(self, suffix: str) -> Iterator[None]:
        self._run_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._file(suffix).open("a") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield


def _open_log(log: Path) -> IO[str]:
    if log.exists() and log.stat().st_size > LOG_BYTES:
        log.replace(log.with_suffix(".old"))
    return log.open("a")
