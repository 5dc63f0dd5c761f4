"""Settings that every process shares, from `HEARTHWATCH_…` variables or the data folder's settings file."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

import msgspec
import platformdirs
from dotenv import dotenv_values
from msgspec import Meta

from hearthwatch.errors import InputError

PREFIX = "HEARTHWATCH_"
SETTINGS_FILE = "settings.env"  # in the data folder

Port = Annotated[int, Meta(ge=1, le=65535)]

# A login, a host, a port and Home Assistant's discovery prefix.
_MQTT_URL = r"mqtts?://([^/?#\[\]]+@)?([\w.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?(/[\w/-]*)?"


class Settings(msgspec.Struct, frozen=True, kw_only=True, rename=lambda name: PREFIX + name.upper()):
    """Each field is the variable of that name: `database_url` is `HEARTHWATCH_DATABASE_URL`."""

    home: str = platformdirs.user_data_dir("hearthwatch")  # the data folder
    cache: str = platformdirs.user_cache_dir("hearthwatch")  # fetched programs
    database_url: str | None = None  # none: a private PostgreSQL in the data folder
    retention_days: Annotated[int, Meta(ge=2, le=36500)] = 30  # of raw scans, from their receipt

    kafka: str | None = None  # bootstrap servers, comma-separated; none: one-machine mode
    kafka_topic: str = "hearthwatch.scans"
    kafka_partitions: Annotated[int, Meta(ge=1, le=1024)] = 4  # when the topic is created
    kafka_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = "PLAINTEXT"
    kafka_ca_file: str | None = None
    kafka_cert_file: str | None = None
    kafka_key_file: str | None = None
    kafka_sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "SCRAM-SHA-512"
    kafka_username: str | None = None
    kafka_password: str | None = None

    host: str = "127.0.0.1"  # what every server binds
    port: Port = 8080  # of the gateway or the portal
    metrics_port: Port | None = None  # none: each process has a default of its own
    public_url: str | None = None  # how watches and phones reach this server

    watch_port: Port | None = None  # the gateway's TCP port for care watches; none: nothing listens
    watch_host: str | None = None  # what that port binds; none: `host`
    watch_address: str | None = None  # NAME or NAME:PORT from the mobile network; none: the public URL's name

    operator_url: str | None = None  # Apprise URLs, space-separated: who is told when the system fails
    email_url: str | None = None  # Apprise URLs of the accounts through which contacts are sent e-mail,
    sms_url: str | None = None  # sent text messages,
    voice_url: str | None = None  # and called
    heartbeat_url: str | None = None  # called only while live checks and delivery both work
    prometheus_url: str | None = None  # its firing rules are passed on to the operator

    mqtt_url: str | None = None  # the broker through which Home Assistant sees one team
    mqtt_team: str | None = None  # its name or id; none: the only one
    mqtt_ca_file: str | None = None

    def __post_init__(self) -> None:
        for name in ("PUBLIC_URL", "HEARTBEAT_URL", "PROMETHEUS_URL"):
            if (address := getattr(self, name.lower())) and not re.match("https?://[^/]", address):
                raise InputError(f"{PREFIX}{name} must be a web address that starts with https:// or http://")
        if self.watch_address and not re.fullmatch("[A-Za-z0-9.-]+(:[0-9]{1,5})?", self.watch_address):
            raise InputError(f"{PREFIX}WATCH_ADDRESS must be like care.example.org or care.example.org:5093")
        if self.mqtt_url and not re.fullmatch(_MQTT_URL, self.mqtt_url):
            raise InputError(
                f"{PREFIX}MQTT_URL must be like mqtts://USER:PASSWORD@HOST:8883, or mqtt://… without TLS. "
                "In a password, write / ? # [ ] as %2F %3F %23 %5B %5D"
            )

    @property
    def data_folder(self) -> Path:
        return Path(self.home).expanduser().absolute()

    @property
    def cache_folder(self) -> Path:
        return Path(self.cache).expanduser().absolute()

    @property
    def local_url(self) -> str:
        return self.url_on(self.port)

    @property
    def base_url(self) -> str:
        """What links and QR codes start with."""
        return (self.public_url or self.local_url).rstrip("/")

    @property
    def watch_endpoint(self) -> tuple[str, int] | None:
        """The name and port that care watches are pointed at, if anything listens for them."""
        if self.watch_port is None:
            return None
        name, _, port = (self.watch_address or "").partition(":")
        return name or urlsplit(self.base_url).hostname or self.host, int(port or self.watch_port)

    def url_on(self, port: int) -> str:
        """How this machine reaches a server of ours."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

    def environment(self) -> dict[str, str]:
        """The variables that give a child process these settings."""
        return {name: str(value) for name, value in msgspec.to_builtins(self).items() if value is not None}

    def __repr__(self) -> str:
        return "Settings(…)"  # several values are secrets, and a traceback may be logged


def given_settings(environment: Mapping[str, str] = os.environ) -> dict[str, str]:
    """The variables of the settings file, overridden by those of the environment. An empty one is unset."""
    file = Path(environment.get(f"{PREFIX}HOME") or Settings().home).expanduser() / SETTINGS_FILE
    try:
        variables = {**dotenv_values(file, interpolate=False, encoding="utf-8-sig"), **environment}
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot read {file}: {error}") from None
    return {name: value for name, value in variables.items() if name.startswith(PREFIX) and value}


def read_settings(environment: Mapping[str, str] = os.environ) -> Settings:
    try:
        return msgspec.convert(given_settings(environment), Settings, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"a setting is wrong: {error}".replace("`$.", "`")) from None
