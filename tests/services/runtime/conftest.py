import os
import subprocess
import sys

import psutil
import pytest


@pytest.fixture
def is_running():
    def is_running(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return is_running


@pytest.fixture
def hearthwatch():
    """Runs a command as a user would, with these settings."""

    def hearthwatch(settings, *arguments, **variables):
        return subprocess.run(
            [sys.executable, "-m", "hearthwatch.services", *map(str, arguments)],
            env=os.environ | settings.environment() | variables,
            capture_output=True,
            text=True,
        )

    return hearthwatch
