"""Tells the operator which of Prometheus's alert rules are firing, which saves running an Alertmanager.

Prometheus watches the services, this watches Prometheus, and the heartbeat URL watches the notifier.
"""

import logging

import httpx
import msgspec

from hearthwatch.alerts.channels import send_to_operator
from hearthwatch.alerts.watchdog import STOPPED_AFTER
from hearthwatch.clock import DAY, HOUR
from hearthwatch.settings import Settings
from hearthwatch.text.notifications import Message

ASK_SECONDS = 10
PAGE_EVERY = HOUR  # at most, for one rule, whether it keeps firing or comes and goes
WARN_EVERY = DAY

log = logging.getLogger(__name__)


class _Alert(msgspec.Struct):
    state: str
    labels: dict[str, str]
    annotations: dict[str, str]


class _Data(msgspec.Struct):
    alerts: list[_Alert]


class _Answer(msgspec.Struct):
    data: _Data


class Relay:
    def __init__(self, settings: Settings, now: int) -> None:
        self._settings = settings
        self._answered_at = now
        self._quiet_until: dict[str, int] = {}

    def pass_on(self, now: int) -> None:
        """What could not be sent is tried again in the next round."""
        self._quiet_until = {text: until for text, until in self._quiet_until.items() if until > now}
        news = {text: pages for text, pages in self._firing(now).items() if text not in self._quiet_until}
        if not news:
            return
        message = Message("Hearthwatch needs its operator", "\n".join(sorted(news)), any(news.values()))
        if failure := send_to_operator(self._settings.operator_url, message):
            log.warning("the operator could not be told what Prometheus reports: %s", failure)
        else:
            for text, pages in news.items():
                self._quiet_until[text] = now + (PAGE_EVERY if pages else WARN_EVERY)

    def _firing(self, now: int) -> dict[str, bool]:
        """Each firing rule's summary, and whether its severity is `page`."""
        try:
            url = f"{self._settings.prometheus_url}".rstrip("/") + "/api/v1/alerts"
            content = httpx.get(url, timeout=ASK_SECONDS, trust_env=False).content
            alerts = msgspec.json.decode(content, type=_Answer).data.alerts
        except (httpx.HTTPError, httpx.InvalidURL, msgspec.DecodeError):
            return {"Prometheus does not answer.": False} if now - self._answered_at > STOPPED_AFTER else {}
        self._answered_at = now
        return {
            alert.annotations.get("summary", alert.labels["alertname"]): alert.labels.get("severity")
            == "page"
            for alert in alerts
            if alert.state == "firing"
        }
