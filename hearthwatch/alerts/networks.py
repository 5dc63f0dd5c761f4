"""Keeping a message out of private networks, whatever its server's name resolves to when it is sent."""

import ipaddress
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies

# The private addresses that may be connected to; None allows any. Apprise's threads inherit it.
_allowed: ContextVar[set[tuple[str, int]] | None] = ContextVar("allowed", default=None)


def is_public(host: str) -> bool | None:
    """None if the name cannot be looked up."""
    found = _addresses(host, None)
    return all(ipaddress.ip_address(address).is_global for address, _ in found) if found else None


@contextmanager
def public_only() -> Iterator[None]:
    """Within this, connecting to a private address fails, unless it is this machine's web proxy."""
    _watch_connections()
    proxies = [
        urlsplit(url if "://" in url else f"http://{url}")
        for scheme, url in getproxies().items()
        if scheme in ("http", "https", "all")
    ]
    token = _allowed.set({at for url in proxies for at in _addresses(url.hostname, url.port or url.scheme)})
    try:
        yield
    finally:
        _allowed.reset(token)


def _addresses(host: str | None, port: int | str | None) -> list[tuple[Any, Any]]:
    try:
        return [address[:2] for *_, address in socket.getaddrinfo(host, port)]
    except (OSError, UnicodeError):
        return []


@cache  # a hook cannot be removed, and costs a little, so a process adds it when it first needs it
def _watch_connections() -> None:
    sys.addaudithook(_refuse_private)


def _refuse_private(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "socket.connect" and (allowed := _allowed.get()) is not None:
        _, address = arguments
        if address[:2] not in allowed and not ipaddress.ip_address(address[0]).is_global:
            raise PermissionError("the address is not public")
