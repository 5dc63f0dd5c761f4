import os
import signal
import subprocess
import sys

import psutil
import pytest

from hearthwatch.errors import InputError
from hearthwatch.services.runtime import processes
from hearthwatch.services.runtime.fetching import fetch_once
from hearthwatch.services.runtime.processes import Process
from hearthwatch.services.runtime.supervisor import Program
from tests.waiting import eventually

USER_OF_A_SLEEPER = """
import pathlib, sys
from hearthwatch.services.runtime.supervisor import Program
from hearthwatch.services.runtime.processes import Process
with Process("sleeper", pathlib.Path(sys.argv[1]), lambda: Program(["/bin/sleep", "600"]), {}) as sleeper:
    print(sleeper.pid(), flush=True)
    input()
"""


def sleeper(folder):
    return Process("sleeper", folder, lambda: Program(["/bin/sleep", "600"]), {})


def test_a_program_that_is_killed_is_started_again(tmp_path, is_running):
    with sleeper(tmp_path) as process:
        first = process.pid()
        os.kill(first, signal.SIGKILL)
        eventually(lambda: process.pid() != first)
        assert is_running(second := process.pid())
    assert not is_running(second)


def test_a_program_is_shared_and_runs_until_its_last_user_goes(tmp_path, is_running):
    with sleeper(tmp_path) as first, sleeper(tmp_path) as second:
        pid = first.pid()
        first.stop()
        assert second.pid() == pid
        assert is_running(pid)
    assert not is_running(pid)


def test_a_program_can_be_started_again_the_moment_it_has_stopped(tmp_path, is_running):
    for _ in range(5):
        with sleeper(tmp_path) as process:
            assert is_running(process.pid())


@pytest.mark.parametrize("frozen", [False, True])
def test_nothing_outlives_a_user_that_is_killed(tmp_path, is_running, frozen):
    command = [sys.executable, "-c", USER_OF_A_SLEEPER, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as user:
        pid = int(user.stdout.readline())
        supervisor = psutil.Process(pid).ppid()
        if frozen:
            os.kill(pid, signal.SIGSTOP)
        user.kill()
    eventually(lambda: not is_running(pid) and not is_running(supervisor))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux signals a child when its parent dies")
def test_a_supervisor_that_is_killed_leaves_no_orphan_and_can_be_replaced(tmp_path, is_running):
    with sleeper(tmp_path) as process:
        pid = process.pid()
        psutil.Process(pid).parent().kill()
        eventually(lambda: not is_running(pid))
        process.start()
        assert is_running(process.pid())


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux signals a child when its parent dies")
def test_a_killed_supervisor_is_not_replaced_while_its_program_still_holds_its_port(tmp_path, is_running):
    program = Program(["/bin/sleep", "600"])
    unstarted = [program, program._replace(stop_signal=signal.SIGCONT.value)]  # which does not stop it
    with Process("server", tmp_path, unstarted.pop, {}) as process:
        server = psutil.Process(process.pid())
        (supervisor := server.parent()).kill()
        eventually(lambda: not is_running(supervisor.pid))
        process.start()
        server.kill()
        assert unstarted
        eventually(lambda: process.start() or not unstarted)


def test_a_program_that_cannot_start_is_reported_in_its_own_words(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "FAILED_STARTS", 2)
    program = Program(["/bin/sh", "-c", "echo no such table; exit 3"])
    failing = Process("notifier", tmp_path, lambda: program, {}, lambda: False, tmp_path / "log")
    with failing, pytest.raises(InputError, match=r"(?s)the notifier is not running.*no such table"):
        failing.wait_until_ready()


def test_a_program_that_is_missing_is_reported_at_once(tmp_path):
    missing = Process("broker", tmp_path, lambda: Program(["/no/java"]), {}, log=tmp_path / "log")
    with missing, pytest.raises(InputError, match="/no/java"):
        missing.pid()


def test_an_interrupted_fetch_is_begun_afresh_and_a_finished_one_is_not(tmp_path):
    def interrupted(folder):
        (folder / "half").touch()
        raise OSError("the network is down")

    with pytest.raises(InputError, match="could not fetch Kafka: the network is down"):
        fetch_once(tmp_path / "kafka", "Kafka", interrupted)
    fetch_once(tmp_path / "kafka", "Kafka", lambda folder: (folder / "whole").touch())
    folder = fetch_once(tmp_path / "kafka", "Kafka", interrupted)
    assert sorted(file.name for file in folder.iterdir()) == [".complete", "whole"]
