"""Phone numbers and e-mail addresses, and the operator's accounts through which they are reached.

A contact's address is stored as a URL: `tel:+447700900123`, `mailto:anna@example.org`, or one of Apprise's.
"""

from dataclasses import dataclass

import phonenumbers
from apprise.utils.parse import is_email

from hearthwatch.alerts.apprise_urls import SMS_SCHEMES, UrlParts, check_url, make_service, split_url
from hearthwatch.errors import InputError
from hearthwatch.settings import PREFIX, Settings


@dataclass(frozen=True, slots=True)
class Provider:
    setting: str  # the field of `Settings` that holds the account's Apprise URL
    channel: str
    schemes: frozenset[str]
    example: str
    specimen: str  # an address with which to check the setting; nothing is sent to it

    @property
    def variable(self) -> str:
        return PREFIX + self.setting.upper()

    def is_set(self, settings: Settings) -> bool:
        return getattr(settings, self.setting) is not None

    def parts_for(self, address: str, settings: Settings) -> UrlParts:
        """What Apprise needs to reach that address, and no other, through the operator's account."""
        if not self.is_set(settings):
            raise InputError(f"this server has no account for {self.channel.lower()}s: set {self.variable}")
        parts = split_url(getattr(settings, self.setting))
        if parts is None or parts["schema"] not in self.schemes:
            raise InputError(f"{self.variable} must be an Apprise URL such as {self.example}")
        return {**parts, "targets": [address], **({"method": "call"} if self is VOICE else {})}


_TWILIO = "twilio://AC0123456789abcdef:token@15550100100"
EMAIL = Provider(
    "email_url",
    "E-mail",
    frozenset({"mailto", "mailtos"}),
    "mailtos://user:password@example.org?smtp=mail.example.org&from=care@example.org",
    "anna@example.org",
)
SMS = Provider("sms_url", "Text message", frozenset(SMS_SCHEMES), _TWILIO, "+15550100199")
VOICE = Provider("voice_url", "Voice call", frozenset({"twilio"}), _TWILIO, "+15550100199")

_BY_SCHEME = {"mailto": EMAIL, "tel": SMS}


def check_providers(settings: Settings) -> None:
    """Raise `InputError` if one is set to a URL through which nothing could be sent."""
    for provider in (EMAIL, SMS, VOICE):
        if provider.is_set(settings):
            parts = provider.parts_for(provider.specimen, settings)
            try:
                make_service(parts)
            except InputError as error:
                raise InputError(f"in {provider.variable}, {error}") from None


def through_provider(url: str) -> tuple[Provider, str] | None:
    """The provider and the plain address of a stored URL, or none if it is one of Apprise's."""
    scheme, _, address = url.partition(":")
    return None if "://" in url else (_BY_SCHEME[scheme], address)


def checked_address(typed: str, settings: Settings, trusted: bool) -> tuple[str, str]:
    """The URL to store and its channel's name, for a phone number, an e-mail address or an Apprise URL."""
    typed = typed.strip()
    if "://" in typed:
        return typed, check_url(typed, trusted)
    if "@" in typed:
        scheme, address = "mailto", email_address(typed.removeprefix("mailto:"))
    elif any(map(str.isdigit, typed)):
        scheme, address = "tel", phone_number(typed)
    else:
        raise InputError("give a phone number, an e-mail address or an Apprise URL")
    _BY_SCHEME[scheme].parts_for(address, settings)
    return f"{scheme}:{address}", _BY_SCHEME[scheme].channel


def checked_call_number(typed: str, settings: Settings) -> str:
    number = phone_number(typed)
    VOICE.parts_for(number, settings)
    return number


def phone_number(typed: str) -> str:
    """In the international form, +447700900123. Without its country's code, it could be a stranger's."""
    try:
        number = phonenumbers.parse(typed)
    except phonenumbers.NumberParseException:
        raise InputError("write a phone number with its country's code, as in +44 7700 900123") from None
    possible = phonenumbers.is_possible_number_with_reason(number)
    if possible != phonenumbers.ValidationResult.IS_POSSIBLE or number.extension:
        raise InputError("that phone number has too few or too many digits")
    return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)


def email_address(typed: str) -> str:
    found = is_email(typed)  # type: ignore[no-untyped-call]
    if not found or found["full_email"] != typed:
        raise InputError("give one e-mail address and nothing else, as in anna@example.org")
    return typed
