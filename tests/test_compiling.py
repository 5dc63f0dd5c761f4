"""Compiled kernels follow their sources."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAM = """
import sys, hearthwatch
hearthwatch.__path__.append(sys.argv[1])
from hearthwatch.rule import limit
print(limit(), sum(limit.stats.cache_hits.values()))
"""
RULE = """
from hearthwatch import (
    between,
)
from hearthwatch.compiling import kernel

@kernel()
def limit():
    return between.MINUTES
"""


def test_a_kernel_is_cached_until_a_file_that_it_reaches_through_imports_changes(tmp_path):
    def run(minutes):
        (tmp_path / "constants.py").write_text(f"MINUTES = {minutes}")
        command = [sys.executable, "-B", "-c", PROGRAM, tmp_path]
        return subprocess.check_output(command, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}).split()

    (tmp_path / "rule.py").write_text(RULE)
    (tmp_path / "between.py").write_text("from hearthwatch.constants import MINUTES")
    assert [run(55), run(55), run(20)] == [[b"55", b"0"], [b"55", b"1"], [b"20", b"0"]]


def test_a_kernel_runs_where_nothing_can_be_cached(tmp_path):
    (tmp_path / "rule.py").write_text(RULE)
    (tmp_path / "between.py").write_text("MINUTES = 55")
    (nowhere := tmp_path / "__pycache__").touch()  # a file, so that not even root can make a folder in it
    folders = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"], str(nowhere))
    command = [sys.executable, "-B", "-c", PROGRAM, tmp_path]
    assert subprocess.check_output(command, env=os.environ | folders).split() == [b"55", b"0"]


ESTIMATE = """
import sys, zlib
from hearthwatch.localization.locating import locate
from tests.household import simulated
model, scans = simulated(method=sys.argv[1])
for settled in (False, True):
    print(zlib.crc32(locate(model, [scans], settled=settled)[1].probability.tobytes()))
"""


@pytest.mark.parametrize("method", ["tracker", "hmm"])
def test_a_fresh_kernel_and_its_cached_copy_estimate_alike_to_the_last_bit(method, tmp_path):
    command, environment = (
        [sys.executable, "-c", ESTIMATE, method],
        os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)},
    )
    fresh, cached = (
        subprocess.check_output(command, env=environment, cwd=Path(__file__).parents[1]) for _ in range(2)
    )
    assert list(tmp_path.rglob("*.nbc"))
    assert fresh == cached
