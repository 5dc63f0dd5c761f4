"""Sending one message through Apprise, and which Apprise URLs a contact may have.

A contact's URL is typed into a web page and holds secrets. So it is checked against a list of what is known
to be safe, and no error or log repeats it.
"""

import logging
import re
from typing import Any

from apprise import Apprise, AppriseAsset, NotifyBase, NotifyFormat, NotifyType, OverflowMode
from apprise.apprise import set_pool_size
from apprise.plugins import url_to_dict

from hearthwatch.alerts.networks import is_public, public_only
from hearthwatch.errors import InputError
from hearthwatch.text.notifications import Message

EXAMPLES = {
    "E-mail": "mailtos://user:password@example.org?smtp=mail.example.org&to=anna@example.org",
    "ntfy": "ntfys://ntfy.sh/a-long-secret-topic",
    "Telegram": "tgram://123456789:bot-token/987654321",
    "SMS by Twilio": "twilio://AC0123456789abcdef:token@15550100100/15550100199",
    "Webhook": "jsons://example.org/hook",
}

# Apprise also has schemes that run programs or write to this machine's logs and desktop, and chat services in
# which a name could become a mention or a link.
_WITH_OWN_SERVER = {"mailto", "ntfy", "json", "form", "gotify", "signal"}
_HOSTED = {"tgram", "pover", "pbul", "pagerduty", "threema"}
_SMS = {"twilio", "vonage", "plivo", "sinch", "clicksend", "bulksms", "msgbird", "46elks", "seven", "telnyx"}
SCHEMES = _WITH_OWN_SERVER | {f"{scheme}s" for scheme in _WITH_OWN_SERVER} | _HOSTED | _SMS

# Other options read files, follow redirects, wait for long, or call a failure a success.
OPTIONS = {
    *("to", "cc", "bcc", "from", "name", "reply", "smtp", "port", "mode", "region", "topic"),
    *("user", "pass", "auth", "token", "key", "secret", "apikey", "priority", "sound", "method"),
}
_EXTRAS = ("+", "-", ":")  # a webhook's own headers, parameters and fields

MAX_URL_CHARACTERS = 2000
SEND_SECONDS = 30
MOST_SENDS = 256  # at once, by the courier and the outage monitor, and those that have been given up on

_ASSET = AppriseAsset(
    app_id="Hearthwatch",
    app_desc="Hearthwatch",
    image_url_mask="",
    image_url_logo="",
    allow_path="",
    allow_url="",
    http_redirects=False,
    service_timeout=SEND_SECONDS,
)
set_pool_size(MOST_SENDS)  # with its own 32 threads, a few dead channels would hold up every alert
for _library in ("apprise", "urllib3"):  # their warnings quote URLs
    logging.getLogger(_library).propagate = False


def check_url(url: str, trusted: bool) -> str:
    """The name of the URL's channel, if a contact may have it."""
    service = _contact_service(url)
    if not trusted and _is_public(service) is False:
        raise InputError("the address leads into a private network; add it with `hearthwatch contact add`")
    return str(service.service_name)


def check_operator_urls(urls: str) -> None:
    if not all(_service(_parse(url)) is not None for url in urls.split()):
        raise InputError(f"HEARTHWATCH_OPERATOR_URL must hold Apprise URLs, such as {EXAMPLES['ntfy']}")


def send_to_contact(url: str, trusted: bool, message: Message) -> str | None:
    """Send it, or return why it could not be sent, in words that are safe to show."""
    try:
        service = _contact_service(url, message.urgent)
    except InputError as error:
        return str(error)
    if trusted:
        return _send(service, message)
    if not _is_public(service):
        return "the server's name does not lead to a public address"
    with public_only():  # the name may give another answer when Apprise looks it up
        return _send(service, message)


def send_to_operator(urls: str | None, message: Message) -> str | None:
    """It is sent if any of the URLs takes it."""
    services = [_service(_parse(url), message.urgent) for url in (urls or "").split()]
    failures = [_send(service, message) for service in services if service is not None]
    return None if None in failures else next(iter(failures), "HEARTHWATCH_OPERATOR_URL is not set")


def _parse(url: str) -> dict[str, Any] | None:
    return url_to_dict(url)  # type: ignore[no-untyped-call, no-any-return]


def _contact_service(url: str, urgent: bool = False) -> NotifyBase:
    if len(url) > MAX_URL_CHARACTERS or not url.isprintable():
        raise InputError(f"an address is one line of at most {MAX_URL_CHARACTERS} characters")
    if "://" not in url and ("@" in url or any(map(str.isdigit, url))):
        example = EXAMPLES["E-mail" if "@" in url else "SMS by Twilio"]
        raise InputError(
            f"Hearthwatch needs an account to send from, so give an Apprise URL such as {example}"
        )
    parts = _parse(url)
    if parts is None or parts["schema"] not in SCHEMES:
        starts = ", ".join(f"{scheme}://" for scheme in sorted(SCHEMES))
        raise InputError(f"the address must be an Apprise URL that starts with one of {starts}")
    if any(option not in OPTIONS and not option.startswith(_EXTRAS) for option in parts.get("qsd", ())):
        raise InputError(f"the address may have only these options: {', '.join(sorted(OPTIONS))}")
    if parts["schema"] == "tgram" and not parts["targets"]:  # Apprise would pick whoever wrote to the bot
        raise InputError(f"a Telegram address needs its chat's number, as in {EXAMPLES['Telegram']}")
    service = _service(parts, urgent)
    if service is None:
        raise InputError(f"the {parts['schema']}:// address lacks a part, or has a malformed one")
    return service


def _service(parts: dict[str, Any] | None, urgent: bool = False) -> NotifyBase | None:
    if parts is None:
        return None
    if urgent and parts["schema"] in ("ntfy", "ntfys"):
        parts = {"priority": "max", **parts}  # loud enough to wake
    # Apprise's default would cut a text message short, and with it the link.
    return Apprise.instantiate({**parts, "overflow": OverflowMode.SPLIT}, asset=_ASSET)


def _is_public(service: NotifyBase) -> bool | None:
    """None if its server's name cannot be looked up."""
    if service.schema.removesuffix("s") not in _WITH_OWN_SERVER or getattr(service, "mode", "") == "cloud":
        return True
    return is_public(getattr(service, "smtp_host", service.host).strip("[]"))


def _send(service: NotifyBase, message: Message) -> str | None:
    result = Apprise(service, asset=_ASSET).notify(
        message.body,
        message.title,
        NotifyType.FAILURE if message.urgent else NotifyType.INFO,
        body_format=NotifyFormat.TEXT,  # so that a channel of HTML or Markdown escapes it
    )
    if result:
        return None
    status = re.search(r"error=(\d{3})", " ".join(entry.message for entry in result.logs()))
    return f"the server answered {status[1]}" if status else "the server could not be reached, or refused it"
