"""`hearthwatch contact`."""

import sys
from typing import Annotated

import typer

from hearthwatch.actions import contacts
from hearthwatch.domain import parse
from hearthwatch.files.writing import write_rows
from hearthwatch.store.alerts.contacts import contacts_of, team_hours

from .database import at_the_terminal, database, local_moment, team_id, team_to_add_to

contact = typer.Typer(help="Manage who is told of alerts.", add_completion=False)

Team = Annotated[str | None, typer.Option(help="Its name or number. Not needed if there is only one.")]
ContactId = Annotated[int, typer.Argument(metavar="CONTACT", help="From `hearthwatch contact list`.")]
Hours = Annotated[str | None, typer.Option(help="Hours on duty, such as 20:00-08:00, or `always`.")]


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
                *(local_moment(one.tested_at, zone), local_moment(one.failing_since, zone), one.failure),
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


def _duty(typed: str | None) -> tuple[str, str]:
    return contacts.ALWAYS if typed is None or typed == "always" else parse.ends_of_hours(typed, "duty")
