"""The Compose stack without Docker: its own commands, settings and health checks, run natively on loopback.

Each service gets a loopback address in place of its container's, and a folder in place of each volume.
Grafana, which cannot be installed here, and the images' own start-up scripts are not run.
"""

import json
import os
import re
import secrets
import shutil
import ssl
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
import yaml
from msgspec.structs import replace

from hearthwatch.services.gateway.app import create_app
from hearthwatch.services.runtime.database import database_program, private_database, running_database
from hearthwatch.services.runtime.fetching import run
from hearthwatch.services.runtime.kafka import java_with_kafka
from hearthwatch.services.runtime.postgres import postgres_programs
from hearthwatch.services.runtime.processes import Process
from hearthwatch.services.runtime.supervisor import Program
from hearthwatch.settings import Settings
from hearthwatch.store.connection import connect
from tests.waiting import eventually

DEPLOY = Path(__file__).parents[2] / "deploy"
OURS = ("gateway", "processor", "scheduler", "notifier", "portal")
HEARTHWATCH = [sys.executable, "-P", "-m", "hearthwatch.services"]
NO_PROXY = os.environ | {"no_proxy": "*"}


@pytest.fixture(scope="module")
def deploy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkout") / "deploy"
    shutil.copytree(DEPLOY, folder, ignore=shutil.ignore_patterns(".env"))
    (folder.parent / "grafana").symlink_to(DEPLOY.parent / "grafana")
    run([folder / "configure", "localhost"])
    return folder


@pytest.fixture(scope="module")
def services(compose, deploy):
    """As Compose itself reads them."""
    command = [compose, "config", "--format=json"]
    return json.loads(subprocess.check_output(command, cwd=deploy, env={"HOME": str(deploy)}))["services"]


def test_secrets_are_generated_once_and_nothing_starts_without_them(compose, deploy, tmp_path):
    written = (deploy / ".env").read_text()
    assert len(set(re.findall(r"=([0-9a-f]{48})$", written, re.MULTILINE))) == 4
    assert (deploy / ".env").stat().st_mode & 0o077 == 0
    assert subprocess.run([deploy / "configure", "localhost"], capture_output=True).returncode == 1
    assert (deploy / ".env").read_text() == written

    shutil.copy(deploy / "compose.yaml", tmp_path)
    done = subprocess.run([compose, "config"], cwd=tmp_path, env={"HOME": str(tmp_path)}, capture_output=True)
    assert b"run ./configure" in done.stderr


def test_images_are_pinned_every_server_is_checked_and_only_the_proxy_is_published(services):
    images = [service["image"] for service in services.values() if "build" not in service]
    images += re.findall(r"^FROM (\S+)", (DEPLOY / "Dockerfile").read_text(), re.MULTILINE)
    assert not [image for image in images if not re.search(r":v?\d+\.\d+\.\d+", image)]
    assert all(service["healthcheck"]["test"] for service in services.values() if service["restart"] != "no")
    assert [name for name, service in services.items() if "ports" in service] == ["proxy"]
    mounts = [volume for service in services.values() for volume in service.get("volumes", [])]
    assert all(Path(mount["source"]).exists() for mount in mounts if mount["type"] == "bind")
    assert re.findall(r"^USER (\S+)", (DEPLOY / "Dockerfile").read_text(), re.MULTILINE) == ["10001"]


def test_the_port_for_care_watches_is_published_once_it_is_set(compose, deploy):
    environment = {"HOME": str(deploy), "HEARTHWATCH_WATCH_PORT": "5093"}
    read = subprocess.check_output([compose, "config", "--format=json"], cwd=deploy, env=environment)
    gateway = json.loads(read)["services"]["gateway"]
    assert [(port["published"], port["target"]) for port in gateway["ports"]] == [("5093", 5093)]
    assert gateway["environment"]["HEARTHWATCH_WATCH_PORT"] == "5093"


def test_the_services_get_only_settings_that_exist(services):
    names = {name for name in services["gateway"]["environment"] if name.startswith("HEARTHWATCH_")}
    assert names <= set(Settings.__struct_encode_fields__)


class Stack:
    def __init__(self, services, folder, exits):
        self.services, self.folder, self.exits = services, folder, exits
        network = f"127.{1 + secrets.randbelow(254)}.{secrets.randbelow(256)}"
        self.addresses = {name: f"{network}.{number}" for number, name in enumerate(services, 1)}

    def native(self, name, text):
        """What this text, inside that service's container, means on this machine."""
        text = re.sub(r"0\.0\.0\.0|127\.0\.0\.1", self.addresses[name], text)
        text = re.sub(rf"\b({'|'.join(self.services)})(?=:\d)", lambda host: self.addresses[host[1]], text)
        for volume in self.services[name].get("volumes", []):
            source = self.folder / volume["source"]
            text = re.sub(rf"(^|=){volume['target']}", rf"\1{source}", text)
        return text

    def command(self, name):
        return [self.native(name, word) for word in self.services[name]["command"]]

    def environment(self, name):
        own = {
            key: self.native(name, value) for key, value in self.services[name].get("environment", {}).items()
        }
        new_container = {"HEARTHWATCH_HOME": str(self.folder / "homes" / name / ".local/share/hearthwatch")}
        return os.environ | new_container | own

    def start(self, name, program, **variables):
        environment = self.environment(name) | variables
        self.exits.enter_context(
            Process(name, self.folder / "run", lambda: program, environment, log=self.log(name))
        )

    def log(self, name):
        return self.folder / f"{name}.log"

    def await_health(self, name, **programs):
        _, program, *arguments = self.services[name]["healthcheck"]["test"]
        check = [programs.get(program, program), *(self.native(name, word) for word in arguments)]
        try:
            eventually(lambda: subprocess.run(check, capture_output=True, env=NO_PROXY).returncode == 0)
        except AssertionError:
            pytest.fail(f"{name} never became healthy:\n{self.log(name).read_text()}")


def start_kafka(stack, settings):
    """The image turns KAFKA_A_B into the property a.b, and formats its storage."""
    variables = stack.environment("kafka")
    properties = [
        f"{name.removeprefix('KAFKA_').lower().replace('_', '.')}={variables[name]}"
        for name in stack.services["kafka"]["environment"]
        if name.startswith("KAFKA_")
    ]
    (file := stack.folder / "server.properties").write_text("\n".join(properties))
    java = java_with_kafka(settings)
    run(
        [
            *java,
            "kafka.tools.StorageTool",
            "format",
            f"--config={file}",
            f"--cluster-id={variables['CLUSTER_ID']}",
        ]
    )
    stack.start("kafka", Program([*java, "kafka.Kafka", str(file)]))


def start_database(stack, settings):
    """The image creates the user and the database, then runs the command."""
    variables = stack.environment("database")
    with running_database(settings, timescale=True, migrated=False) as url, connect(url) as db:
        db.execute(f"CREATE DATABASE {variables['POSTGRES_DB']}")
        db.execute(f"ALTER ROLE {variables['POSTGRES_USER']} PASSWORD '{variables['POSTGRES_PASSWORD']}'")
    if not private_database(settings).timescale:
        pytest.skip("TimescaleDB cannot be had here")
    program = database_program(settings)
    postgres, _, folder, *_ = program.command
    _, *options = stack.command("database")
    stack.start(
        "database", program._replace(command=[postgres, "-D", folder, "-k", "", *options]), LC_ALL="C"
    )
    stack.await_health("database", pg_isready=str(postgres_programs(settings) / "pg_isready"))


def start_proxy(stack, caddy, deploy):
    caddyfile = deploy / "Caddyfile"
    text = stack.native("proxy", caddyfile.read_text())
    caddyfile.write_text(text.replace("{\n", f"{{\n\tdefault_bind {stack.addresses['proxy']}\n", 1))
    folders = dict.fromkeys(["XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(stack.folder))
    stack.start("proxy", Program([caddy, *stack.command("proxy")[1:]]), **folders)
    stack.await_health("proxy")
    authority = stack.folder / "caddy/pki/authorities/local/root.crt"
    eventually(lambda: list(stack.folder.glob("caddy/certificates/local/localhost/*.crt")))
    return httpx.Client(
        base_url=f"https://{stack.addresses['proxy']}:8443",
        headers={"Host": "localhost"},
        verify=ssl.create_default_context(cafile=authority),
        event_hooks={"request": [lambda request: request.extensions.update(sni_hostname="localhost")]},
        trust_env=False,
    )


def scraped_jobs(stack, prometheus, deploy):
    """Prometheus finds the services in Docker's DNS, so here it is given their addresses."""
    file = deploy / "prometheus/prometheus.yml"
    configuration = yaml.safe_load(file.read_text())
    for job in configuration["scrape_configs"]:
        job["static_configs"] = [
            {"targets": [f"{stack.addresses[name]}:{found['port']}"], "labels": {"job": name}}
            for found in job.pop("dns_sd_configs", [])
            for name in found["names"]
        ]
    configuration["global"] |= {"scrape_interval": "1s", "scrape_timeout": "1s"}
    file.write_text(yaml.safe_dump(configuration))
    stack.start("prometheus", Program([prometheus, *stack.command("prometheus")]))
    stack.await_health("prometheus")

    def scraped():
        url = f"http://{stack.addresses['prometheus']}:9090/api/v1/query?query=up==1"
        return {found["metric"]["job"] for found in httpx.get(url, trust_env=False).json()["data"]["result"]}

    return scraped


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has all of 127.0.0.0/8 on loopback")
def test_the_stacks_own_commands_carry_a_scan_from_tls_to_timescale(
    services, deploy, private_settings, tmp_path, caddy, prometheus, upload_and_await_a_scan
):
    with ExitStack() as exits:
        stack = Stack(services, tmp_path, exits)
        start_kafka(stack, private_settings)
        start_database(stack, private_settings)
        stack.await_health("kafka")
        run([*HEARTHWATCH, *stack.command("migrate")], env=stack.environment("migrate"))
        client = exits.enter_context(start_proxy(stack, caddy, deploy))

        # Nothing is behind the proxy yet, so these fail and are logged.
        assert client.get("/a/secret-link").status_code == 502
        assert (
            "secret-link"
            not in eventually(lambda: re.search(".*refused.*", stack.log("proxy").read_text()))[0]
        )
        for route in create_app(replace(private_settings, database_url="unused")).routes:
            client.get(route.path)
        assert (
            eventually(lambda: stack.log("proxy").read_text().count(f"{stack.addresses['portal']}:8080")) == 1
        )

        for name in OURS:
            stack.start(name, Program([*HEARTHWATCH, *stack.command(name)]))
        for name in OURS:
            stack.await_health(name, python=sys.executable)
        scraped = scraped_jobs(stack, prometheus, deploy)
        with connect(stack.environment("gateway")["HEARTHWATCH_DATABASE_URL"]) as db:
            upload_and_await_a_scan(db, client)
            assert db.execute("SELECT FROM show_chunks('uploads')").rowcount == 1
        assert "text/html" in client.get("/", follow_redirects=True).headers["content-type"]
        eventually(lambda: scraped() >= set(OURS))
        asked = f"{stack.environment('notifier')['HEARTHWATCH_PROMETHEUS_URL']}/api/v1/alerts"
        assert httpx.get(asked, trust_env=False).json()["status"] == "success"
