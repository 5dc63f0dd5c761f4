"""The words of alerts and digests. All of it is plain text, which each channel escapes in its own way."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from zoneinfo import ZoneInfo

from hearthwatch.clock import MINUTE, to_datetime
from hearthwatch.domain.alerts import Alert

MAP_LEAD = "On the map: "  # before the link in a call for help
FRESH_FOR = 5 * MINUTE  # later, a message is an escalation, a repeat or a retry
MAX_DIGEST_ALERTS = 50  # more is not read, and would be dozens of text messages


@dataclass(frozen=True, slots=True, repr=False)
class Message:
    title: str
    body: str
    urgent: bool = False
    incident: str | None = None  # what an urgent message opens, and a calm one with the same name closes
    fields: Mapping[str, object] | None = None  # its alert, for a webhook


def shortened(message: Message, characters: int) -> Message:
    """Cut to that length, title included. Its last line stays whole, since that is where a link is."""
    room = characters - len(f"{message.title}\r\n")
    if len(message.body) <= room:
        return message
    text, _, last = message.body.rpartition("\n")
    if not text or len(last) > room - len("...\n"):
        text, last = message.body, ""
    ending = f"...\n{last}".rstrip()  # three dots, since an ellipsis would halve what a text message holds
    return replace(message, body=text[: max(room - len(ending), 0)] + ending)


def alert_message(alert: Alert, link: str, now: int) -> Message:
    """As things stand when it is sent, which may be long after it was raised."""
    if alert.kind == "test":
        ask = f"Confirm that it reached you, and whether it rang: {link}"
        return Message("Hearthwatch: test alert", f"{alert.message}\n{ask}", True)
    raised = f"{alert.message} (Raised {local_time(alert.raised_at, alert.timezone)}.)"
    if alert.ended_at is not None:
        ended = local_time(alert.ended_at, alert.timezone)
        return Message(f"Over: {alert.resident_name}", f"This ended {ended}: {raised}\nDetails: {link}")
    if alert.state != "open":
        title, news = (
            ("In hand", f"{alert.acknowledged_by} is on it")
            if alert.state == "acknowledged"
            else ("Resolved", f"{alert.resolved_by} resolved this")
        )
        return Message(f"{title}: {alert.resident_name}", f"{news}: {raised}\nDetails: {link}")
    title = "Urgent" if now - alert.raised_at < FRESH_FOR else "Still urgent"
    return Message(f"{title}: {alert.resident_name}", f"{raised}\nSay that you are on it: {link}", True)


def spoken_message(written: Message) -> Message:
    """An alert's message, to be read out twice: people miss the start of a call. A link is not read."""
    news = without_map_link(written.body.rpartition("\n")[0])
    ask = "Answer by the link in the message that you were sent."
    return replace(written, body=f"{news} {ask} Once more. {written.title}. {news} {ask}")


def without_map_link(text: str) -> str:
    """For a voice, or for a page where the link is a button."""
    return re.sub(rf" {MAP_LEAD}\S+", "", text)


def digest_message(alerts: Sequence[Alert], address: str) -> Message:
    shown = sorted(alerts, key=lambda alert: alert.ended_at is not None)[:MAX_DIGEST_ALERTS]
    lines = []
    for (_, name), group in groupby(filter(shown.__contains__, alerts), _resident):
        lines += [f"{name}:", *(f"- {_digest_line(alert)}" for alert in group), ""]
    if len(alerts) > len(shown):
        lines.append(f"And {len(alerts) - len(shown)} more.")
    return Message(f"Hearthwatch: {len(alerts)} to review", "\n".join([*lines, f"Details: {address}"]))


def erasure_notice(resident: str, who: str) -> tuple[str, str]:
    """Its title and body."""
    return (
        f"No longer monitored: {resident}",
        f"Their records were erased by {who}. Nobody is watching now, and no alerts will be raised.",
    )


def local_time(time: int, timezone: str) -> str:
    moment = to_datetime(time).astimezone(ZoneInfo(timezone))
    return f"{moment:%a} {moment.day} {moment:%b %H:%M}"


def _resident(alert: Alert) -> tuple[int | None, str | None]:
    return alert.resident_id, alert.resident_name


def _digest_line(alert: Alert) -> str:
    status = " Found late; over." if alert.found_late else " Over." if alert.ended_at is not None else ""
    return f"{local_time(alert.raised_at, alert.timezone)}: {alert.message}{status}"
