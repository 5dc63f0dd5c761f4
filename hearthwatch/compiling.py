"""numba's compiler, with a cache that no edit can leave stale.

A kernel has the constants and kernels that it imports compiled into it, but numba's own cache notices
changes to the kernel's file alone.
"""

import re
import sys
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., object])

_IMPORT = re.compile(r"^from (hearthwatch\S*) import (\([^)]*|.*)", re.MULTILINE)


def kernel(**options: Any) -> Callable[[Function], Function]:
    """`njit(cache=True)`, compiled again when its module or any of ours that it imports has changed."""

    def compiled(function: Function) -> Function:
        function.__qualname__ += f"_{_checksum(function.__module__):08x}"  # numba names the cache's files so
        return cast(Function, njit(cache=True, **options)(function))

    return compiled


@cache
def _checksum(module: str) -> int:
    source = Path(sys.modules[module].__file__ or "").read_text("utf-8")
    imported = {
        name
        for parent, names in _IMPORT.findall(source)
        for name in (parent, *(f"{parent}.{child}" for child in re.findall(r"\w+", names)))
        if name in sys.modules
    }
    return zlib.crc32(f"{source}{[_checksum(name) for name in sorted(imported)]}".encode())
