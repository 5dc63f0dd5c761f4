"""`hearthwatch scan`: this device as a watch."""

import hashlib
import ipaddress
import logging
import signal
import sys
import time
from functools import partial
from pathlib import Path
from typing import Annotated

import httpx
import typer
from filelock import FileLock, Timeout

from hearthwatch.clock import SECOND, wall_clock
from hearthwatch.errors import InputError
from hearthwatch.settings import read_settings

from ..scanner.backlog import UnsentScans
from ..scanner.client import Client
from ..scanner.device import take_scan

PATIENCE_SECONDS = 15  # for the server
HOME_DOMAINS = (".local", ".lan", ".home.arpa", ".internal", ".ts.net")  # the last is Tailscale's


def scan(
    server: Annotated[str, typer.Argument(help="The gateway's address, such as https://care.example.org.")],
    token: Annotated[
        str, typer.Option(envvar="HEARTHWATCH_TOKEN", prompt=True, hide_input=True, help="The watch's token.")
    ],
    interface: Annotated[str | None, typer.Option(help="The Wi-Fi interface, if there are several.")] = None,
    burst: Annotated[int, typer.Option(min=1, max=60, help="Scans at a time.")] = 5,
    period: Annotated[int, typer.Option(min=1, max=3600, help="Seconds from one burst to the next.")] = 60,
    once: Annotated[bool, typer.Option("--once", help="Take one burst, send the backlog, and stop.")] = False,
) -> None:
    """Scan Wi-Fi with NetworkManager and upload it. Scans wait on disk while the server is out of reach."""
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("hearthwatch").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that a burst under way is kept
    address, token = checked_address(server), token.strip().lower()
    if not (token.isascii() and token.isalnum()):
        raise InputError("a token is letters and digits, as `hearthwatch watch` or the portal gave it")
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    folder = _backlog_folder(token)
    try:
        with (
            FileLock(folder / "lock", blocking=False),
            httpx.Client(base_url=address, headers=headers, timeout=PATIENCE_SECONDS) as http,
        ):
            client = Client(
                http,
                UnsentScans(folder),
                partial(take_scan, wall_clock, interface),
                wall_clock,
                steady_clock=lambda: time.monotonic_ns() // 1_000_000,
                sleep=lambda millis: time.sleep(millis / SECOND),
                burst=burst,
                period=period * SECOND,
            )
            print(f"Scanning for {address}. Unsent scans wait in {folder}.", file=sys.stderr)
            if not once:
                client.run()
            taken = client.scan()
            client.upload()
    except Timeout:
        raise InputError("another `hearthwatch scan` is already running with this token") from None
    if not taken or client.backlog:
        raise typer.Exit(1)
    print(f"The server has kept all scans, {taken} of them new.", file=sys.stderr)


def _backlog_folder(token: str) -> Path:
    """One for each token, so that a device passed to another resident never sends the last one's scans."""
    folder = read_settings().data_folder / "backlog" / hashlib.sha256(token.encode()).hexdigest()[:16]
    try:
        folder.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot create {folder}: {error.strerror}") from None
    return folder


def checked_address(server: str) -> str:
    try:
        url = httpx.URL(server.strip().rstrip("/").removesuffix("/v1/scans"))
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.userinfo:
        raise InputError("give the server's address as https://NAME or http://ADDRESS:PORT")
    if url.scheme == "http" and not _is_private(url.host):
        raise InputError(
            "over http:// the token and the scans would cross the internet unencrypted: use https://"
        )
    return str(url)


def _is_private(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(HOME_DOMAINS)
