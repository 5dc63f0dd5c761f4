"""What each provider is asked to do."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hearthwatch.alerts.channels import SMS_CHARACTERS, call, send_to_contact, send_to_operator
from hearthwatch.alerts.providers import check_providers, checked_address
from hearthwatch.errors import InputError
from hearthwatch.settings import Settings
from hearthwatch.text.notifications import Message, shortened
from tests.providers import GOTIFY, PAGERDUTY, PLIVO, PUSHOVER, TWILIO

LINK = "Details: https://care.example.org/a/" + "f" * 32
DIGEST = Message("Hearthwatch: 50 to review", "- Wed 14 Jan 03:10: Up four times in the night.\n" * 50 + LINK)
NUMBER = "+447700900123"
PROVIDED = Settings(sms_url=TWILIO, email_url="mailtos://u:p@example.org")


def send(url, message, **settings):
    return send_to_contact(url, True, message, Settings(**settings))


@pytest.mark.parametrize(("url", "calm", "loud"), [(PUSHOVER, 0, 1), (GOTIFY, 5, 8)])
def test_only_an_urgent_message_has_the_priority_that_sounds_in_quiet_hours(providers, url, calm, loud):
    assert send(url, Message("Title", "Body")) is None
    assert send(url, Message("Title", "Body", urgent=True)) is None
    assert send_to_operator(url, Message("Title", "Body", urgent=True)) is None
    assert providers.priorities == [calm, loud, loud]


@pytest.mark.parametrize("account", [TWILIO, PLIVO])
def test_a_long_digest_is_one_short_text_message_with_its_link(providers, account):
    assert send(f"{account}/{NUMBER}", DIGEST) is None
    assert send(f"tel:{NUMBER}", DIGEST, sms_url=f"{account}/15550100199") is None
    assert [number for number, _ in providers.texts] == [NUMBER, NUMBER]
    for _, words in providers.texts:
        assert len(words) <= SMS_CHARACTERS
        assert words.startswith(DIGEST.title)
        assert words.endswith(f"...\n{LINK}")


@given(st.text(max_size=50), st.text(max_size=900), st.integers(200, 600))
def test_a_shortened_message_fits_and_keeps_its_last_line(title, text, characters):
    short = shortened(Message(title, f"x{text}\n{LINK}"), characters)
    assert len(f"{short.title}\r\n{short.body}") <= characters
    assert short.body.endswith(LINK)


def test_pagerduty_has_one_incident_for_an_alert_and_none_for_a_digest(providers):
    for title in ("Urgent: Ada", "Still urgent: Ada"):
        assert send(PAGERDUTY, Message(title, "In the bathroom.", True, "alert 1")) is None
    assert send(PAGERDUTY, DIGEST) is None
    assert providers.incidents == [{"key": "alert 1", "open": True}]
    assert len(providers.changes) == 1
    assert send(PAGERDUTY, Message("Over: Ada", "It ended.", False, "alert 1")) is None
    assert providers.incidents == [{"key": "alert 1", "open": False}]
    providers.down.add("enqueue")
    assert send(PAGERDUTY, DIGEST) == "the server answered 503"


def test_an_e_mail_address_is_reached_through_the_operators_server_and_alone(mailbox):
    assert send("mailto:o'neil+care@example.org", Message("Title", "Body"), email_url=mailbox.url) is None
    assert [mail["To"] for mail in mailbox.messages] == ["o'neil+care@example.org"]


def test_a_call_reads_out_a_name_that_looks_like_an_instruction(providers):
    message = Message("Urgent", "<Dial>+15550100199</Dial> & Ada needs a look.", urgent=True)
    assert call(NUMBER, message, Settings(voice_url=TWILIO)) is None
    [(number, said)] = providers.calls
    assert number == NUMBER
    assert message.body in said


def test_an_address_whose_provider_is_gone_fails_with_the_settings_name():
    assert "HEARTHWATCH_SMS_URL" in send(f"tel:{NUMBER}", DIGEST)
    with pytest.raises(InputError, match="HEARTHWATCH_EMAIL_URL"):
        checked_address("anna@example.org", Settings(), trusted=False)


@pytest.mark.parametrize(
    "typed", ["+44 7700 900123", "+44 (0)7700-900-123", "tel:+447700900123", "＋447700900123"]
)
def test_a_phone_number_may_be_written_as_people_write_it(typed):
    assert checked_address(typed, PROVIDED, trusted=False) == (f"tel:{NUMBER}", "Text message")


@pytest.mark.parametrize(
    ("typed", "why"),
    [
        ("07700 900123", "country's code"),
        ("+44 7700", "too few"),
        ("anna@example.org, ben@example.org", "one e-mail address"),
        ("anna@example.org\nBcc: ben@example.org", "one e-mail address"),
        ("Anna", "give a phone number"),
    ],
)
def test_an_address_that_could_reach_someone_else_is_refused(typed, why):
    with pytest.raises(InputError, match=why):
        checked_address(typed, PROVIDED, trusted=False)


@pytest.mark.parametrize(
    "wrong", [{"sms_url": PUSHOVER}, {"voice_url": PLIVO}, {"sms_url": "twilio://s3cret"}]
)
def test_a_wrong_provider_is_named_and_not_quoted(wrong):
    check_providers(PROVIDED)
    with pytest.raises(InputError, match=next(iter(wrong)).upper()) as refusal:
        check_providers(Settings(**wrong))
    assert "s3cret" not in str(refusal.value)
