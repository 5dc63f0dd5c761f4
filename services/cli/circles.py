"""`hearthwatch circle`."""

import sys
from typing import Annotated

import typer

from hearthwatch.actions import circles
from hearthwatch.files.writing import write_rows
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import households, persons
from hearthwatch.store.people.circles import circle_of
from hearthwatch.text.circles import GRAFANA_SEES_ALL

from .database import at_the_terminal, database

circle = typer.Typer(help="Who sees and hears of which resident, and in what order.", add_completion=False)

ResidentId = Annotated[int, typer.Argument(metavar="RESIDENT", help="From `hearthwatch resident list`.")]
PersonId = Annotated[int, typer.Argument(metavar="PERSON", help="From `contact list` or `user list`.")]


@circle.command("list")
def list_circle(resident: ResidentId) -> None:
    """List a resident's circle, with its contacts in the order in which they are told."""
    with database() as db:
        people = [persons.person(db, one) for one in circle_of(db, households.resident(db, resident).id)]
    people.sort(key=lambda one: not one.is_contact)
    rows = [(one.id, one.name, one.is_contact, one.has_account, one.in_every_circle) for one in people]
    write_rows(sys.stdout, ("person", "name", "told", "signs_in", "in_every_circle"), rows)


@circle.command()
def add(
    resident: ResidentId,
    person: PersonId,
    place: Annotated[str | None, typer.Option(help="In this circle's order: 1 is told first.")] = None,
) -> None:
    """Put someone in a resident's circle, or move them within it."""
    with database() as db, db.transaction():
        circles.add_to_circle(db, at_the_terminal(), resident, person)
        if place:
            circles.move_in_circle(db, at_the_terminal(), resident, person, place)


@circle.command()
def remove(resident: ResidentId, person: PersonId) -> None:
    """Take someone out of a resident's circle."""
    with database() as db:
        circles.take_out_of_circle(db, at_the_terminal(), households.resident(db, resident).id, person)
        _warn_of_grafana(db, person)


@circle.command("set")
def set_circles(
    person: PersonId,
    residents: Annotated[list[str], typer.Argument(help="Their numbers, `everyone` or `nobody`.")],
) -> None:
    """Put someone in these residents' circles, and in no other."""
    with database() as db:
        circles.choose_circles(db, at_the_terminal(), person, residents)
        _warn_of_grafana(db, person)


def _warn_of_grafana(db: Connection, person_id: int) -> None:
    if not persons.person(db, person_id).in_every_circle:
        print(f"note: {GRAFANA_SEES_ALL}", file=sys.stderr)
