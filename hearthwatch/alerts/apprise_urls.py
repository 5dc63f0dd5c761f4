"""Which Apprise URLs a contact may have.

A contact's URL is typed into a web page and holds secrets. So it is checked against a list of what is known
to be safe, and no error or log repeats it.
"""

from typing import Any

from apprise import Apprise, AppriseAsset, NotifyBase
from apprise.plugins import url_to_dict

from hearthwatch.alerts.networks import is_public
from hearthwatch.errors import InputError

UrlParts = dict[str, Any]  # as Apprise splits a URL: the arguments of its service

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
SMS_SCHEMES = {
    *("twilio", "vonage", "plivo", "sinch", "clicksend", "bulksms", "msgbird", "46elks", "seven", "telnyx")
}
SCHEMES = _WITH_OWN_SERVER | {f"{scheme}s" for scheme in _WITH_OWN_SERVER} | _HOSTED | SMS_SCHEMES

# Other options read files, follow redirects, wait for long, or call a failure a success.
OPTIONS = {
    *("to", "cc", "bcc", "from", "name", "reply", "smtp", "port", "mode", "region", "topic"),
    *("user", "pass", "auth", "token", "key", "secret", "apikey", "priority", "sound", "method"),
}
_EXTRAS = ("+", "-", ":")  # a webhook's own headers, parameters and fields

MAX_URL_CHARACTERS = 2000
SEND_SECONDS = 30

ASSET = AppriseAsset(
    app_id="Hearthwatch",
    app_desc="Hearthwatch",
    image_url_mask="",
    image_url_logo="",
    allow_path="",
    allow_url="",
    http_redirects=False,
    service_timeout=SEND_SECONDS,
)


def split_url(url: str) -> UrlParts | None:
    return url_to_dict(url)  # type: ignore[no-untyped-call, no-any-return]


def make_service(parts: UrlParts) -> NotifyBase:
    service = Apprise.instantiate(parts, asset=ASSET)
    if service is None:
        raise InputError(f"the {parts['schema']}:// address lacks a part, or has a malformed one")
    return service


def split_contact_url(url: str) -> UrlParts:
    """Its parts, if its scheme and its options are among those that a contact may have."""
    if len(url) > MAX_URL_CHARACTERS or not url.isprintable():
        raise InputError(f"an address is one line of at most {MAX_URL_CHARACTERS} characters")
    parts = split_url(url)
    if parts is None or parts["schema"] not in SCHEMES:
        starts = ", ".join(f"{scheme}://" for scheme in sorted(SCHEMES))
        raise InputError(f"the address must be an Apprise URL that starts with one of {starts}")
    if any(option not in OPTIONS and not option.startswith(_EXTRAS) for option in parts.get("qsd", ())):
        raise InputError(f"the address may have only these options: {', '.join(sorted(OPTIONS))}")
    if parts["schema"] == "tgram" and not parts["targets"]:  # Apprise would pick whoever wrote to the bot
        raise InputError(f"a Telegram address needs its chat's number, as in {EXAMPLES['Telegram']}")
    return parts


def check_url(url: str, trusted: bool) -> str:
    """The name of the URL's channel, if a contact may have it."""
    service = make_service(split_contact_url(url))
    if not trusted and has_public_server(service) is False:
        raise InputError("the address leads into a private network; add it with `hearthwatch contact add`")
    return str(service.service_name)


def has_public_server(service: NotifyBase) -> bool | None:
    """None if its server's name cannot be looked up."""
    if service.schema.removesuffix("s") not in _WITH_OWN_SERVER or getattr(service, "mode", "") == "cloud":
        return True
    return is_public(getattr(service, "smtp_host", service.host).strip("[]"))
