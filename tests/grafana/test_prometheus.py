import json
import re
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
import yaml

from hearthwatch.actions.actor import operator
from hearthwatch.actions.contacts import add_contact
from hearthwatch.alerts.lifecycle import send_test
from hearthwatch.clock import DAY, to_datetime, wall_clock
from hearthwatch.grafana.generate import FOLDER, generated
from hearthwatch.services.runtime.platform import running_platform
from hearthwatch.services.runtime.ports import free_port
from hearthwatch.store.people import households, watches

pytestmark = pytest.mark.caregivers

DEPLOY = Path(__file__).parents[2] / "deploy"
CONFIGURATION = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_bytes())
GROUPS = yaml.safe_load((DEPLOY / "prometheus/rules.yml").read_bytes())["groups"]
RULES = {rule["alert"]: rule["expr"] for group in GROUPS for rule in group["rules"]}
PANELS = [
    target["expr"].replace("$__rate_interval", "1m")
    for panel in json.loads(generated()[FOLDER / "operations.json"])["panels"]
    for target in panel["targets"]
]


def test_every_rule_fires_when_it_should_and_not_before(promtool):
    tests = DEPLOY / "prometheus/rules_test.yml"
    subprocess.run([promtool, "check", "config", tests.with_name("prometheus.yml")], check=True)
    subprocess.run([promtool, "test", "rules", tests], check=True)
    assert set(re.findall(r"alertname: (\w+)", tests.read_text())) == set(RULES)


def test_every_service_of_the_compose_file_is_scraped_and_missed_when_gone():
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_bytes())["services"]
    ports = {
        name: service["environment"]["HEARTHWATCH_METRICS_PORT"]
        for name, service in services.items()
        if "build" in service and service["restart"] != "no"
    }
    scraped = {job["job_name"]: job["dns_sd_configs"] for job in CONFIGURATION["scrape_configs"]}
    assert scraped == {name: [{"names": [name], "type": "A", "port": port}] for name, port in ports.items()}
    assert set(re.findall(r'job="(\w+)"', RULES["ServiceDown"])) == set(ports)


@pytest.fixture
def platform(cluster_settings):
    with running_platform(cluster_settings, kafka=True, quiet=True) as platform:
        yield platform


@pytest.fixture
def ask(platform, prometheus, tmp_path):
    """Prometheus's API, with the real rules, scraping the real services."""
    jobs = [
        {
            "job_name": name,
            "static_configs": [{"targets": [httpx.URL(platform.metrics_url(name)).netloc.decode()]}],
        }
        for name in ("gateway", "processor", "scheduler", "notifier")
    ]
    configuration = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(DEPLOY / "prometheus/rules.yml")],
        "scrape_configs": jobs,
    }
    (tmp_path / "prometheus.yml").write_text(yaml.safe_dump(configuration))
    address = f"127.0.0.1:{free_port()}"
    options = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]

    def ask(path, **parameters):
        return httpx.get(f"http://{address}/api/v1/{path}", params=parameters, timeout=60).json()

    with subprocess.Popen([prometheus, *options], cwd=tmp_path, stderr=subprocess.DEVNULL) as server:
        try:
            yield ask
        finally:
            server.terminate()


def test_every_query_runs_on_a_real_prometheus_over_what_the_services_export(db, platform, ask):
    now, team = wall_clock(), households.ensure_team(db, "Team")
    resident = households.add_resident(db, households.add_home(db, team, "Home", "UTC"), "Resident")
    _, token = watches.pair_watch(db, resident, now)
    send_test(
        db, add_contact(db, operator(now), team, "Nobody", f"json://127.0.0.1:{free_port()}"), "Test", now
    )
    scans = [{"time": to_datetime(at).isoformat(), "rssi": {"a": -50}} for at in (now, now + DAY)]
    # Only a fault makes these series, so their names are checked but their queries stay empty.
    waiting = [query for query in PANELS if not re.search("job_failures|by .alertname", query)]

    deadline = time.monotonic() + 240
    while waiting and time.monotonic() < deadline:
        time.sleep(1)
        with suppress(httpx.TransportError, json.JSONDecodeError):  # while it starts
            for key in (token, "wrong"):
                headers = {"Authorization": f"Bearer {key}"}
                httpx.post(f"{platform.settings.local_url}/v1/scans", json={"scans": scans}, headers=headers)
            waiting = [query for query in waiting if not ask("query", query=query)["data"]["result"]]
    assert waiting == []

    exported, labels = ask("metadata")["data"], ask("labels")["data"]
    for query in (*PANELS, *RULES.values()):
        assert ask("query", query=query)["status"] == "success"
        for name in re.findall(r"\b(?:hearthwatch|process)_\w+", query):
            assert {name, re.sub("_(total|bucket|sum)$", "", name)} & set(exported), name
        for label in re.findall(r'(?<=by \()\w+|\w+(?=!?=")', query):
            assert label in labels
