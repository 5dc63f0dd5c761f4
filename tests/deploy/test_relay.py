"""From a real Prometheus's firing rules to the operator."""

import threading

import httpx
import pytest
import yaml
from msgspec.structs import replace

from hearthwatch.clock import DAY, HOUR, MINUTE
from hearthwatch.services.notifier.relay import Relay
from hearthwatch.services.notifier.run import Notifier
from hearthwatch.services.runtime.ports import free_port, is_listening
from hearthwatch.services.runtime.processes import Process
from hearthwatch.services.runtime.supervisor import Program
from tests.waiting import eventually

RULES = """
groups:
  - name: test
    rules:
      - { alert: Down, expr: vector(1), labels: { severity: page }, annotations: { summary: It is down. } }
      - { alert: Slow, expr: vector(1) }
      - { alert: NotYet, expr: vector(1), for: 1h }
"""


@pytest.fixture(scope="module")
def prometheus_url(prometheus, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("prometheus"), free_port()
    (folder / "rules.yml").write_text(RULES)
    configuration = {"global": {"evaluation_interval": "100ms"}, "rule_files": ["rules.yml"]}
    (folder / "prometheus.yml").write_text(yaml.safe_dump(configuration))
    options = ["--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    program = Program([prometheus, *options, f"--web.listen-address=127.0.0.1:{port}"], str(folder))
    with Process("prometheus", folder, lambda: program, {}, lambda: is_listening(port)) as server:
        server.wait_until_ready()
        url = f"http://127.0.0.1:{port}"
        eventually(lambda: "NotYet" in httpx.get(f"{url}/api/v1/alerts", trust_env=False).text)
        yield url


@pytest.fixture
def watched(private_settings, prometheus_url, webhook):
    return replace(private_settings, prometheus_url=prometheus_url, operator_url=webhook.url("operator"))


def told(relay, now, webhook):
    webhook.requests.clear()
    relay.pass_on(now)
    return [(body["type"], body["message"].splitlines()) for body in webhook.got("operator")]


def test_a_page_is_repeated_hourly_and_a_warning_daily_once_they_have_arrived(watched, webhook):
    relay, both = Relay(watched, 0), [("failure", ["It is down.", "Slow"])]
    webhook.statuses["operator"] = 500
    relay.pass_on(0)
    webhook.statuses.clear()
    assert told(relay, 0, webhook) == both
    assert told(relay, HOUR - 1, webhook) == []
    assert told(relay, HOUR, webhook) == [("failure", ["It is down."])]
    assert told(relay, DAY, webhook) == both


def test_the_operator_hears_when_prometheus_is_gone_but_not_when_it_restarts(watched, webhook):
    relay = Relay(replace(watched, prometheus_url=watched.local_url), 0)
    assert told(relay, MINUTE, webhook) == []
    assert told(relay, 6 * MINUTE, webhook) == [("info", ["Prometheus does not answer."])]


def test_the_notifier_passes_rules_on_even_without_its_database(watched, webhook):
    stop, nowhere = threading.Event(), f"postgresql://127.0.0.1:{watched.port}/none"
    (notifier := threading.Thread(target=Notifier(watched, stop).run, args=(nowhere,))).start()
    try:
        assert "It is down." in eventually(lambda: webhook.got("operator"))[0]["message"]
    finally:
        stop.set()
        notifier.join()
