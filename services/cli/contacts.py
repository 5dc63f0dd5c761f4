"""`hearthwatch contact`."""

import re
import sys
from typing import Annotated

import typer

from hearthwatch.actions import contacts
from hearthwatch.actions.mornings import choose_mornings
from hearthwatch.domain import parse
from hearthwatch.files.writing import write_rows
from hearthwatch.settings import read_settings
from hearthwatch.store.alerts.contacts import contacts_of, team_hours

from .database import at_the_terminal, database, local_moment, team_id, team_to_add_to

contact = typer.Typer(help="Manage who is told of alerts.", add_completion=False)

Team = Annotated[str | None, typer.Option(help="Its name or number. Not needed if there is only one.")]
ContactId = Annotated[int, typer.Argument(metavar="CONTACT", help="From `hearthwatch contact list`.")]
Hours = Annotated[
    str | None, typer.Option(help="When they are on duty: 20:00-08:00, sat,sun, 'mon-fri 9-17' or always.")
]
CallNumber = Annotated[
    str | None, typer.Option(help="The number to ring if they leave an urgent alert unanswered.")
]
Residents = Annotated[
    list[str] | None,
    typer.Option(help="In whose circle they are: a resident's number, which may be repeated, or `everyone`."),
]
ADDRESS = "A phone number, an e-mail address or an Apprise URL."


@contact.command("add")
def add_contact(
    name: str,
    url: Annotated[str, typer.Option("--url", "--to", prompt="Address", hide_input=True, help=ADDRESS)],
    team: Team = None,
    duty: Hours = None,
    call: CallNumber = None,
    resident: Residents = None,
) -> None:
    """Add a contact, last in the team's order, and print their number.

    An account with this name and these residents is taken to be the same person's.
    """
    days, hours = _duty(duty or "always")
    with database() as db:
        number = contacts.add_contact(
            *(db, at_the_terminal(), team_to_add_to(db, team), name, url, hours),
            days=days,
            call=call or "",
            residents=resident or (),
            settings=read_settings(),
        )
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
                *(one.id, one.name, one.channel, one.duty),
                *(local_moment(one.tested_at, zone), local_moment(one.failing_since, zone), one.failure),
                *(one.address, one.call_number, one.rings_through),
            )
            for one in contacts_of(db, number)
        ]
    columns = ("contact", "name", "channel", "duty", "tested", "failing_since", "failure")
    write_rows(sys.stdout, (*columns, "address", "call", "rings_through"), rows)


@contact.command("change")
def change_contact(
    number: ContactId,
    name: str | None = None,
    url: Annotated[str, typer.Option("--url", "--to", help=ADDRESS)] = "",
    duty: Hours = None,
    call: CallNumber = None,
    place: Annotated[str | None, typer.Option(help="In the order: 1 is told first.")] = None,
) -> None:
    """Change a contact. A new address must be tested again."""
    days, hours = _duty(duty) if duty else (None, None)
    with database() as db, db.transaction():
        if name or url or duty or call is not None or not place:
            contacts.change_contact(
                db,
                at_the_terminal(),
                number,
                name,
                url,
                hours,
                days=days,
                call=call,
                settings=read_settings(),
            )
        if place:
            contacts.move_contact(db, at_the_terminal(), number, place)


@contact.command("remove")
def remove_contact(number: ContactId) -> None:
    """Tell them of nothing more. Their account, if they have one, stays."""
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


def _duty(typed: str) -> tuple[str, tuple[str, str]]:
    """Its weekdays and its hours, either of which may be left out."""
    days, *hours = re.split(r"(?=\d)", "" if typed == "always" else typed, maxsplit=1)
    return days, parse.ends_of_hours(hours[0], "duty") if hours else contacts.ALWAYS


@contact.command("mornings")
def choose_messages(
    number: ContactId,
    daily: Annotated[bool, typer.Option(help="How the night went, every morning.")] = True,
    weekly: Annotated[bool, typer.Option(help="The week against the month before, on Mondays.")] = True,
    at: Annotated[str, typer.Option(help="On the team's clock. At first it is 09:30.")] = "",
) -> None:
    """Have a contact told how their residents are, on good days too."""
    with database() as db:
        choose_mornings(db, at_the_terminal(), number, daily, weekly, at)
