"""`hearthwatch contact` and `hearthwatch alert`."""

import sys
from datetime import datetime
from time import sleep
from typing import Annotated
from zoneinfo import ZoneInfo

import msgspec
import typer

from hearthwatch.actions import contacts, tuning
from hearthwatch.alerts import lifecycle, pauses
from hearthwatch.alerts.apprise_urls import SEND_SECONDS
from hearthwatch.alerts.watchdog import warnings
from hearthwatch.clock import to_datetime, wall_clock
from hearthwatch.domain import parse
from hearthwatch.errors import InputError
from hearthwatch.files.writing import write_rows
from hearthwatch.store.alerts import alerts
from hearthwatch.store.alerts.contacts import contacts_of, team_hours
from hearthwatch.store.people import households
from hearthwatch.store.people.audit import COMMAND_LINE

from .database import at_the_terminal, database, team_id, team_to_add_to

contact = typer.Typer(help="Manage who is told of alerts.", add_completion=False)
alert = typer.Typer(help="List, answer, tune and test alerts.", add_completion=False)

Team = Annotated[str | None, typer.Option(help="Its name or number. Not needed if there is only one.")]
ContactId = Annotated[int, typer.Argument(metavar="CONTACT", help="From `hearthwatch contact list`.")]
AlertId = Annotated[int, typer.Argument(metavar="ALERT", help="From `hearthwatch alert list`.")]
ResidentId = Annotated[int, typer.Argument(metavar="RESIDENT", help="From `hearthwatch resident list`.")]
Hours = Annotated[str | None, typer.Option(help="Hours on duty, such as 20:00-08:00, or `always`.")]
By = Annotated[str, typer.Option(help="Your name, for the record.")]
Note = Annotated[str, typer.Option(help="What you found or did.")]


@contact.command("add")
def add_contact(
    name: str,
    url: Annotated[
        str, typer.Option(prompt=True, hide_input=True, help="An Apprise URL. Asked for if left out.")
    ],
    team: Team = None,
    duty: Hours = None,
) -> None:
    """Add a contact, last in the team's order, and print their number."""
    with database() as db:
        number = contacts.add_contact(db, at_the_terminal(), team_to_add_to(db, team), name, url, _duty(duty))
    print(number)
    print(f"Check that alerts reach them: hearthwatch alert test {number}", file=sys.stderr)


@contact.command("list")
def list_contacts(team: Team = None) -> None:
    """List a team's contacts, in the order in which they are told."""
    with database() as db:
        number = team_id(db, team)
        zone, _ = team_hours(db, number)
        rows = [
            (
                *(one.id, one.name, one.channel),
                "always" if one.duty_from is None else f"{one.duty_from:%H:%M}-{one.duty_until:%H:%M}",
                *(_local(one.tested_at, zone), _local(one.failing_since, zone), one.failure),
            )
            for one in contacts_of(db, number)
        ]
    write_rows(sys.stdout, ("contact", "name", "channel", "duty", "tested", "failing_since", "failure"), rows)


@contact.command("change")
def change_contact(
    number: ContactId,
    name: str | None = None,
    url: str = "",
    duty: Hours = None,
    place: Annotated[str | None, typer.Option(help="In the order: 1 is told first.")] = None,
) -> None:
    """Change a contact. A new URL must be tested again."""
    with database() as db, db.transaction():
        if name or url or duty or not place:
            contacts.change_contact(db, at_the_terminal(), number, name, url, _duty(duty) if duty else None)
        if place:
            contacts.move_contact(db, at_the_terminal(), number, place)


@contact.command("remove")
def remove_contact(number: ContactId) -> None:
    """Remove a contact."""
    with database() as db:
        contacts.remove_contact(db, at_the_terminal(), number)


@contact.command("hours")
def hours(team: Team = None, timezone: str | None = None, digest_at: str | None = None) -> None:
    """Show or set the time zone of a team's hours on duty, and the time of its morning digest."""
    with database() as db:
        number = team_id(db, team)
        if timezone or digest_at:
            contacts.set_team_hours(db, at_the_terminal(), number, timezone, digest_at)
        write_rows(sys.stdout, ("timezone", "digest_at"), [team_hours(db, number)])


@alert.command("list")
def list_alerts(
    team: Annotated[str | None, typer.Option(help="Only this team's.")] = None,
    resident: Annotated[int | None, typer.Option(help="Only this resident's.")] = None,
    resolved: Annotated[bool, typer.Option("--all", help="Resolved ones too.")] = False,
    limit: Annotated[int, typer.Option(min=1, max=1_000_000)] = 200,
) -> None:
    """List alerts, newest first."""
    with database() as db:
        resident_id = None if resident is None else households.resident(db, resident).id
        found = alerts.list_alerts(db, team_id(db, team) if team else None, resident_id, not resolved, limit)
        for warning in warnings(db, wall_clock()):
            print(f"warning: {warning}", file=sys.stderr)
    rows = (
        (
            *(one.id, _local(one.raised_at, one.timezone), one.resident_name, one.kind, one.urgency),
            "found late" if one.found_late else one.state,
            *(one.resolved_by or one.acknowledged_by, one.message, one.note),
        )
        for one in found
    )
    write_rows(
        sys.stdout, ("alert", "time", "resident", "kind", "urgency", "state", "by", "message", "note"), rows
    )


@alert.command()
def acknowledge(number: AlertId, by: By = COMMAND_LINE, note: Note = "") -> None:
    """Say that you are on it. If it still holds in 30 minutes, it is sent again."""
    with database() as db:
        if not lifecycle.acknowledge(db, number, households.one_line(by, "--by"), wall_clock(), note):
            raise InputError(f"alert {number} has already been acknowledged or resolved")


@alert.command()
def resolve(number: AlertId, by: By = COMMAND_LINE, note: Note = "") -> None:
    """Close an alert. Its episode raises no other."""
    with database() as db:
        if not lifecycle.resolve(db, number, households.one_line(by, "--by"), wall_clock(), note):
            raise InputError(f"alert {number} has already been resolved")


@alert.command()
def test(number: ContactId) -> None:
    """Send a test alert through the running notifier, and say whether it left."""
    with database() as db:
        alert_id = contacts.send_test(db, at_the_terminal(), number)
        for _ in range(10 * (SEND_SECONDS + 5)):
            for event in alerts.events_of(db, alert_id):
                if event.what == "failed":
                    raise InputError(f"the test could not be sent: {event.note}")
                if event.what == "sent":
                    print(
                        f"Sent. {event.who} counts as tested once they confirm it by its link.",
                        file=sys.stderr,
                    )
                    return
            sleep(0.1)
    raise InputError("the test is waiting for a notifier: is `hearthwatch up` running?")


@alert.command()
def tune(
    number: ResidentId,
    settings: Annotated[
        list[str] | None,
        typer.Argument(help="Such as bathroom_minutes=75. Without a value, it is learned again."),
    ] = None,
) -> None:
    """Show or set a resident's own limits."""
    pairs = [setting.partition("=") for setting in settings or ()]
    if not all(sign for _, sign, _ in pairs):
        raise InputError("a setting is written NAME=VALUE, such as bathroom_minutes=75")
    with database() as db:
        now_set = tuning.tune(db, number, {name.strip().lower(): value for name, _, value in pairs})
    values = msgspec.structs.asdict(now_set) | {"muted": " ".join(sorted(now_set.muted))}
    write_rows(sys.stdout, ("setting", "value"), values.items())


@alert.command()
def pause(
    number: ResidentId,
    until: Annotated[datetime, typer.Option(formats=["%Y-%m-%d"], help="It ends at noon on this date.")],
    reason: str = "",
    by: By = COMMAND_LINE,
) -> None:
    """Raise no alerts for a resident who is away, and tell the contacts so."""
    with database() as db:
        pauses.pause(db, number, until.date(), households.one_line(by, "--by"), wall_clock(), reason)


@alert.command()
def resume(number: ResidentId, by: By = COMMAND_LINE) -> None:
    """End a pause now."""
    with database() as db:
        if not pauses.resume(db, number, households.one_line(by, "--by"), wall_clock()):
            raise InputError(f"resident {number} is not paused")


def _duty(typed: str | None) -> tuple[str, str]:
    return contacts.ALWAYS if typed is None or typed == "always" else parse.ends_of_hours(typed, "duty")


def _local(millis: int | None, timezone: str) -> str | None:
    if millis is None:
        return None
    return to_datetime(millis).astimezone(ZoneInfo(timezone)).isoformat(timespec="seconds")
