"""`hearthwatch alert`."""

import sys
from time import sleep
from typing import Annotated

import msgspec
import typer

from hearthwatch.actions import contacts, pausing, tuning
from hearthwatch.actions.actor import COMMAND_LINE
from hearthwatch.actions.answering import answer_alert
from hearthwatch.alerts.apprise_urls import SEND_SECONDS
from hearthwatch.alerts.watchdog import warnings
from hearthwatch.clock import wall_clock
from hearthwatch.errors import InputError
from hearthwatch.files.writing import write_rows
from hearthwatch.store.alerts import alerts
from hearthwatch.store.alerts.tunings import read_tuning
from hearthwatch.store.people import households

from .database import at_the_terminal, database, local_moment, team_id
from .pairs import typed_limits

alert = typer.Typer(help="List, answer, tune and test alerts.", add_completion=False)

ContactId = Annotated[int, typer.Argument(metavar="CONTACT", help="From `hearthwatch contact list`.")]
AlertId = Annotated[int, typer.Argument(metavar="ALERT", help="From `hearthwatch alert list`.")]
ResidentId = Annotated[int, typer.Argument(metavar="RESIDENT", help="From `hearthwatch resident list`.")]
By = Annotated[str, typer.Option(help="Your name, for the record.")]
Note = Annotated[str, typer.Option(help="What you found or did.")]
Outcome = Annotated[str, typer.Option(help="needed_help, all_right or false_alarm.")]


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
            *(one.id, local_moment(one.raised_at, one.timezone), one.resident_name, one.kind, one.urgency),
            "found late" if one.found_late else one.state,
            *(one.resolved_by or one.acknowledged_by, one.message, one.note, one.outcome),
        )
        for one in found
    )
    write_rows(
        sys.stdout,
        ("alert", "time", "resident", "kind", "urgency", "state", "by", "message", "note", "outcome"),
        rows,
    )


@alert.command()
def acknowledge(number: AlertId, by: By = COMMAND_LINE, note: Note = "") -> None:
    """Say that you are on it. If it still holds in 30 minutes, it is sent again."""
    with database() as db:
        if not answer_alert(db, at_the_terminal(by), number, "acknowledge", note):
            raise InputError(f"alert {number} has already been acknowledged or resolved")


@alert.command()
def resolve(number: AlertId, by: By = COMMAND_LINE, note: Note = "", outcome: Outcome = "") -> None:
    """Close an alert. An urgent one comes back if its condition goes on."""
    with database() as db:
        if not answer_alert(db, at_the_terminal(by), number, "resolve", note, outcome):
            raise InputError(f"alert {number} has already been resolved")


@alert.command("note")
def add_note(number: AlertId, note: str, by: By = COMMAND_LINE, outcome: Outcome = "") -> None:
    """Add a note to an alert, open or not."""
    with database() as db:
        answer_alert(db, at_the_terminal(by), number, "note", note, outcome)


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
    changes = typed_limits(settings)
    with database() as db:
        now_set = tuning.tune(db, at_the_terminal(), number, changes) if changes else read_tuning(db, number)
    as_typed = {"muted": " ".join(sorted(now_set.muted)), "ask_first": "yes" if now_set.ask_first else "no"}
    values = msgspec.structs.asdict(now_set) | as_typed
    write_rows(sys.stdout, ("setting", "value"), values.items())


@alert.command()
def pause(
    number: ResidentId,
    until: Annotated[str, typer.Option(help="It ends at noon on this date, such as 2027-01-31.")],
    reason: str = "",
    by: By = COMMAND_LINE,
) -> None:
    """Raise no alerts for a resident who is away, and tell the contacts so."""
    with database() as db:
        pausing.pause(db, at_the_terminal(by), number, until, reason)


@alert.command()
def resume(number: ResidentId, by: By = COMMAND_LINE) -> None:
    """End a pause now."""
    with database() as db:
        if not pausing.resume(db, at_the_terminal(by), number):
            raise InputError(f"resident {number} is not paused")
