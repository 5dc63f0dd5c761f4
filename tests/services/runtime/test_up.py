import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager

import httpx
import psutil

from hearthwatch.services.runtime.platform import is_ready
from tests.faults.freezing import each
from tests.waiting import eventually


@contextmanager
def up(settings, *options):
    """Gives the process, and all that it printed while it started."""
    with subprocess.Popen(
        [sys.executable, "-m", "hearthwatch.services", "up", *options],
        env=os.environ | settings.environment(),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            said = ""
            while "Ctrl-C stops it" not in said:
                line = process.stdout.readline()
                assert line, said
                said += line
            yield process, said
        finally:
            process.terminate()
            process.stdout.read()


def descendants(process):
    return psutil.Process(process.pid).children(recursive=True)


def running(process, word):
    """Its descendants with this word in their command. One of the database's may end at any moment."""
    found = []
    each(descendants(process), lambda child: word in child.cmdline() and found.append(child))
    return found


def test_up_says_what_a_newcomer_needs_and_ctrl_c_leaves_nothing(private_settings, hearthwatch, is_running):
    with up(private_settings) as (process, said):
        assert f"running at {private_settings.local_url}" in said
        assert "nobody will be told" in said
        assert httpx.get(re.search(r"first account at (\S+)", said)[1], trust_env=False).status_code == 200

        assert "running already" in hearthwatch(private_settings, "up").stderr
        assert hearthwatch(private_settings, "team", "add", "Family").returncode == 0
        assert "Uploads are accepted" in hearthwatch(private_settings, "doctor").stdout

        started = descendants(process)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
        assert not [child.cmdline() for child in started if is_running(child.pid)]
    assert "Family" in hearthwatch(private_settings, "team", "list").stdout


def test_up_restarts_a_killed_service_and_its_own_death_leaves_nothing(private_settings, is_running):
    with up(private_settings, "--kafka") as (process, _):
        [gateway] = running(process, "--with-portal")
        gateway.kill()
        eventually(lambda: not is_running(gateway.pid) and is_ready(private_settings))

        started = descendants(process)
        assert running(process, "kafka.Kafka")
        process.kill()
        eventually(lambda: not any(is_running(child.pid) for child in started))
