"""numba's compiler, with a cache that no edit can leave stale.

A kernel has the constants and kernels that it imports compiled into it, but numba's own cache notices
changes to the kernel's file alone.
"""

import re
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit

import hearthwatch

Function = TypeVar("Function", bound=Callable[..., object])

_IMPORT = re.compile(r"^from (hearthwatch\S*) import (\([^)]*|.*)", re.MULTILINE)


def kernel(**options: Any) -> Callable[[Function], Function]:
    """`njit(cache=True)`, compiled again when its module or any of ours that it imports has changed."""

    def compiled(function: Function) -> Function:
        function.__qualname__ += f"_{_checksum(function.__module__):08x}"  # numba names the cache's files so
        try:
            return cast(Function, njit(cache=True, **options)(function))
        except RuntimeError:  # numba found no folder that it may write to, so each process compiles afresh
            return cast(Function, njit(**options)(function))

    return compiled


@cache
def _checksum(module: str) -> int:
    reached = [module]
    for name in reached:  # it grows as it is read
        reached += sorted(_imports(name).difference(reached))
    return zlib.crc32("".join(map(_source, reached)).encode())


@cache
def _imports(module: str) -> frozenset[str]:
    found: set[str] = set()
    for parent, names in _IMPORT.findall(_source(module)):
        children = (f"{parent}.{name}" for name in re.findall(r"\w+", names))
        found |= {child if _source(child) else parent for child in children}
    return frozenset(found)


@cache
def _source(module: str) -> str:
    """Empty if there is no such module. Nothing is imported to find out."""
    stems = [Path(root, *module.split(".")[1:]) for root in hearthwatch.__path__]
    files = [file for stem in stems for file in (stem / "__init__.py", stem.with_suffix(".py"))]
    return next((file.read_text("utf-8") for file in files if file.is_file()), "")
