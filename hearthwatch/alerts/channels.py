"""Sending one message through Apprise, as loud and as short as its channel needs.

Each function returns none once the channel has taken the message, or else why not, in words that are safe to
show: a URL holds secrets, so no failure or log repeats one.
"""

import logging
import re

import httpx
from apprise import Apprise, NotifyBase, NotifyFormat, NotifyType, OverflowMode
from apprise.apprise import set_pool_size
from apprise.plugins.pagerduty import PAGERDUTY_API_LOOKUP, NotifyPagerDuty
from apprise.plugins.plivo import NotifyPlivo

from hearthwatch.alerts.apprise_urls import (
    ASSET,
    EXAMPLES,
    SEND_SECONDS,
    SMS_SCHEMES,
    UrlParts,
    has_public_server,
    make_service,
    split_contact_url,
    split_url,
)
from hearthwatch.alerts.networks import public_only
from hearthwatch.alerts.providers import VOICE, through_provider
from hearthwatch.errors import InputError
from hearthwatch.settings import Settings
from hearthwatch.text.notifications import Message, shortened

MOST_SENDS = 256  # at once, by the courier and the outage monitor, and those that have been given up on
SMS_CHARACTERS = 3 * 153  # three texts, which the provider sends and the phone shows as one; each is paid for
MOST_PARTS = 10  # of a long message elsewhere; Apprise sends one a second, and has `SEND_SECONDS` for all

# The lowest that sounds in quiet hours. Pushover's next one would ring on after the alert was answered.
_URGENT_PRIORITY = {"ntfy": "max", "ntfys": "max", "pover": "high", "gotify": "high", "gotifys": "high"}
_UNREACHABLE = "the server could not be reached, or refused it"

set_pool_size(MOST_SENDS)  # with its own 32 threads, a few dead channels would hold up every alert
for _library in ("apprise", "urllib3"):  # their warnings quote URLs
    logging.getLogger(_library).propagate = False


def check_operator_urls(urls: str) -> None:
    if not all(Apprise.instantiate(url, asset=ASSET) is not None for url in urls.split()):
        raise InputError(f"HEARTHWATCH_OPERATOR_URL must hold Apprise URLs, such as {EXAMPLES['ntfy']}")


def send_to_contact(url: str, trusted: bool, message: Message, settings: Settings) -> str | None:
    """Only a `trusted` URL, or the operator's own provider, may lead into a private network."""
    try:
        if plain := through_provider(url):
            provider, address = plain
            return _send(_service_for(message, provider.parts_for(address, settings)), message)
        service = _service_for(message, split_contact_url(url))
    except InputError as error:
        return str(error)
    if trusted:
        return _send(service, message)
    if not has_public_server(service):
        return "the server's name does not lead to a public address"
    with public_only():  # the name may give another answer when Apprise looks it up
        return _send(service, message)


def call(number: str, message: Message, settings: Settings) -> str | None:
    """Have the operator's provider ring the number and read the message out."""
    # Apprise takes a body that starts with "<" for Twilio's own script, and a name may start so.
    spoken = Message("", f"Hearthwatch. {message.title}. {message.body}", message.urgent)
    try:
        return _send(make_service(VOICE.parts_for(number, settings)), spoken)
    except InputError as error:
        return str(error)


def send_to_operator(urls: str | None, message: Message) -> str | None:
    """It is sent if any of the URLs takes it."""
    every = filter(None, map(split_url, (urls or "").split()))
    failures = [_send(_service_for(message, parts), message) for parts in every]
    return None if None in failures else next(iter(failures), "HEARTHWATCH_OPERATOR_URL is not set")


def _service_for(message: Message, parts: UrlParts) -> NotifyBase:
    scheme = parts["schema"]
    if message.urgent and scheme in _URGENT_PRIORITY:
        parts = {"priority": _URGENT_PRIORITY[scheme], **parts}  # unless the URL gives its own
    if scheme == "pagerduty":  # repeats join one incident, which the news that it is over then closes
        action = "trigger" if message.urgent else "resolve"
        parts = {**parts, "action": action, "dedup": message.incident or message.title}
    if message.fields and scheme in ("json", "jsons", "form", "forms"):
        parts = {**parts, "payload": {**message.fields, **parts["payload"]}}  # the URL's own fields win
    whole = scheme in SMS_SCHEMES or scheme == "pagerduty"
    service = make_service({**parts, "overflow": OverflowMode.UPSTREAM if whole else OverflowMode.SPLIT})
    if isinstance(service, NotifyPlivo):  # Apprise 2.5 leaves the account out of the address
        service.notify_url = service.notify_url.format(auth_id=service.auth_id)
    return service


def _send(service: NotifyBase, message: Message) -> str | None:
    message = shortened(message, _longest(service))
    if isinstance(service, NotifyPagerDuty) and not (message.urgent or message.incident):
        return _note_in_pagerduty(service, message)
    result = Apprise(service, asset=ASSET).notify(
        message.body,
        message.title,
        NotifyType.FAILURE if message.urgent else NotifyType.INFO,
        body_format=NotifyFormat.TEXT,  # so that a channel of HTML or Markdown escapes it
    )
    if result:
        return None
    status = re.search(r"error=(\d+)", " ".join(entry.message for entry in result.logs()))
    return f"the server answered {status[1]}" if status else _UNREACHABLE


def _longest(service: NotifyBase) -> int:
    """In characters, with the title."""
    if service.overflow_mode == OverflowMode.SPLIT:
        return MOST_PARTS * int(service.body_maxlen)
    return max(int(service.body_maxlen), SMS_CHARACTERS)


def _note_in_pagerduty(service: NotifyPagerDuty, message: Message) -> str | None:
    """As a change event, which pages nobody. All that Apprise can send opens an incident."""
    address = PAGERDUTY_API_LOOKUP[service.region_name].replace("/enqueue", "/change/enqueue")
    summary = f"{message.title}\n{message.body}"
    event = {"routing_key": service.integration_key, "payload": {"summary": summary, "source": "Hearthwatch"}}
    try:
        answer = httpx.post(address, json=event, timeout=SEND_SECONDS)
    except httpx.HTTPError:
        return _UNREACHABLE
    return None if answer.is_success else f"the server answered {answer.status_code}"
