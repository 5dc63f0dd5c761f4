"""The words about circles and the contacts in them."""

from hearthwatch.domain.duty import EVERY_DAY, WEEKDAYS, Duty

GRAFANA_SEES_ALL = (
    "circles do not reach Grafana: a login there sees the whole team, so give one only to those who may"
)

_HOW_TO_RING = {
    "Text message": "Save the sender as a contact, and allow that contact in Do Not Disturb's settings.",
    "E-mail": "E-mail seldom wakes anyone: give a mobile number or an app instead.",
}


def how_to_ring(channel: str) -> str:
    """What to do about a phone that stayed silent in Do Not Disturb."""
    return _HOW_TO_RING.get(channel, "Allow the app, or the sender, in Do Not Disturb's settings.")


def on_duty(duty: Duty) -> str:
    days = "" if duty.days == EVERY_DAY else ", ".join(WEEKDAYS[day][:3].title() for day in sorted(duty.days))
    hours = " to ".join(f"{end:%H:%M}" for end in duty.hours or ())
    return " ".join(filter(None, ("on duty", days, hours))) if days or hours else "always on duty"
