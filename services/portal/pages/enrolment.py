"""Adding residents, one at a time or from a spreadsheet, and the checklist of their set-up."""

import io

from hearthwatch.actions import enrolling, homes, residents
from hearthwatch.errors import InputError
from hearthwatch.store.alerts import contacts
from hearthwatch.store.people import care_watches, households, privacy, watches
from hearthwatch.store.people.responder_details import ResponderDetails, read_responder_details
from hearthwatch.store.reports import overview
from hearthwatch.store.scans import models

from ..formats import timezone_names
from ..forms import Form
from ..request_context import Reply, RequestContext, download
from ..routing import Access, Routes
from .homes import home_page

LARGEST_SHEET = 2 * 1024 * 1024  # bytes; 200 residents take about 30,000

routes = Routes(Access.ADMINISTRATOR)


@routes.get("/setup", record="viewed the list of residents")
def setup_page(context: RequestContext) -> Reply:
    listed = sorted(overview.triage(context.db, context.team_id), key=lambda r: (not r.unprotected, r.name))
    return context.show("setup.html", residents=listed, timezones=timezone_names())


@routes.post("/setup/residents", setup_page)
def add_resident_and_home(context: RequestContext) -> Reply:
    form = context.form
    home = form["home"], form["time_zone"], form["address"], form["rooms"]
    home_id = homes.add_home(context.db, context.actor, context.team_id, *home)
    return add_resident(context, home_id)


@routes.get("/setup/reach")
def reach_page(context: RequestContext) -> Reply:
    return context.show("reach.html")


@routes.get("/setup/enrol")
def enrol_page(context: RequestContext) -> Reply:
    return context.show("enrol.html", example=enrolling.EXAMPLE)


@routes.post("/setup/enrol", enrol_page, request_max_body_size=LARGEST_SHEET)
def enrol(context: RequestContext) -> Reply:
    if not context.form.files.get("sheet"):
        raise InputError("choose a CSV file that is not empty")
    notices: list[str] = []
    enrolled = enrolling.enrol(
        context.db, context.actor, context.team_id, context.form.files["sheet"], notices.append
    )
    tokens = io.StringIO()
    enrolling.write_tokens(tokens, enrolled)
    return context.show("enrolled.html", enrolled=enrolled, notices=notices, tokens=tokens.getvalue())


@routes.get("/setup/enrol/example")
def example_sheet(context: RequestContext) -> Reply:
    return download(io.BytesIO(enrolling.EXAMPLE.encode()), "residents.csv", "text/csv")


@routes.post("/homes/{home_id:int}/residents", home_page)
def add_resident(context: RequestContext, home_id: int) -> Reply:
    form = context.form
    resident_id = residents.add_resident(
        context.db, context.actor, home_id, form["name"], form["phone"], _responder(form)
    )
    return context.done(f"/residents/{resident_id}/setup")


@routes.get("/residents/{resident_id:int}/setup", record="viewed the set-up")
def checklist_page(context: RequestContext, resident_id: int) -> Reply:
    db = context.db
    resident = households.resident(db, resident_id)
    rooms = [room for room in households.rooms(db, resident.home_id) if not room.dropped]
    learned = models.learned_rooms(db, resident.home_id)
    return context.show(
        "checklist.html",
        resident=resident,
        state=overview.resident(db, resident_id),
        home=households.home(db, resident.home_id),
        responder=read_responder_details(db, resident_id),
        rooms=rooms,
        unlearned=[room.name for room in rooms if room.number not in learned],
        consents=privacy.consents(db, resident_id),
        paired=any(watch.revoked_at is None for watch in watches.watches(db, resident_id)),
        care=care_watches.care_watch_of(db, resident_id),
        contacts=contacts.contacts_in_circle(db, resident_id),
    )


@routes.post("/residents/{resident_id:int}/details", checklist_page)
def change_resident(context: RequestContext, resident_id: int) -> Reply:
    form = context.form
    residents.change_resident(context.db, context.actor, resident_id, form["name"], form["phone"])
    return context.done(f"/residents/{resident_id}/setup", "Saved.")


@routes.post("/residents/{resident_id:int}/charging", checklist_page)
def set_charging(context: RequestContext, resident_id: int) -> Reply:
    form = context.form
    residents.set_charging(
        context.db, context.actor, resident_id, form["room"], (form["from"], form["until"])
    )
    return context.done(f"/residents/{resident_id}/setup", "Saved.")


@routes.post("/residents/{resident_id:int}/responder", checklist_page)
def set_responder_details(context: RequestContext, resident_id: int) -> Reply:
    residents.set_responder_details(context.db, context.actor, resident_id, _responder(context.form))
    return context.done(f"/residents/{resident_id}/setup", "Saved.")


def _responder(form: Form) -> ResponderDetails:
    return ResponderDetails(*(form[name] for name in ResponderDetails._fields))
