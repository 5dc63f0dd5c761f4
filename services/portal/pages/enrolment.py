"""Adding residents, one at a time or from a spreadsheet, and the checklist of their set-up."""

import io

from hearthwatch import enrolling
from hearthwatch.errors import InputError
from hearthwatch.store import contacts, models, overview, people, privacy, watches

from ..formats import timezone_names
from ..routing import Access, Routes
from ..visit import Reply, Visit, download
from .homes import home_page

LARGEST_SHEET = 2 * 1024 * 1024  # bytes; 200 residents take about 30,000

routes = Routes(Access.ADMINISTRATOR)


@routes.get("/setup", record="viewed the list of residents")
def setup_page(visit: Visit) -> Reply:
    residents = sorted(overview.triage(visit.db, visit.team_id), key=lambda r: (not r.unprotected, r.name))
    return visit.show("setup.html", residents=residents, timezones=timezone_names())


@routes.post("/setup/residents", setup_page)
def add_resident_and_home(visit: Visit) -> Reply:
    form = visit.form
    home_id = people.add_home(
        visit.db, visit.team_id, form.text("home"), form.text("time_zone"), form.optional("address")
    )
    people.add_rooms(visit.db, home_id, people.room_names(form.raw("rooms")))
    return add_resident(visit, home_id)


@routes.get("/setup/reach")
def reach_page(visit: Visit) -> Reply:
    return visit.show("reach.html")


@routes.get("/setup/enrol")
def enrol_page(visit: Visit) -> Reply:
    return visit.show("enrol.html", example=enrolling.EXAMPLE)


@routes.post("/setup/enrol", enrol_page, largest_body=LARGEST_SHEET)
def enrol(visit: Visit) -> Reply:
    if not visit.form.files.get("sheet"):
        raise InputError("choose a CSV file that is not empty")
    notices: list[str] = []
    enrolled = enrolling.enrol(visit.db, visit.team_id, visit.form.files["sheet"], visit.now, notices.append)
    for resident in enrolled:
        visit.record("enrolled the resident from a spreadsheet", resident.resident_id)
    tokens = io.StringIO()
    enrolling.write_tokens(tokens, enrolled)
    return visit.show("enrolled.html", enrolled=enrolled, notices=notices, tokens=tokens.getvalue())


@routes.get("/setup/enrol/example")
def example_sheet(visit: Visit) -> Reply:
    return download(io.BytesIO(enrolling.EXAMPLE.encode()), "residents.csv", "text/csv")


@routes.post("/homes/{home_id:int}/residents", home_page)
def add_resident(visit: Visit, home_id: int) -> Reply:
    resident_id = people.add_resident(
        visit.db, home_id, visit.form.text("name"), visit.form.optional("phone")
    )
    visit.record("added the resident", resident_id)
    return visit.done(f"/residents/{resident_id}/setup")


@routes.get("/residents/{resident_id:int}/setup", record="viewed the set-up")
def checklist_page(visit: Visit, resident_id: int) -> Reply:
    db = visit.db
    resident = people.resident(db, resident_id)
    rooms = [room for room in people.rooms(db, resident.home_id) if not room.dropped]
    learned = models.learned_rooms(db, resident.home_id)
    return visit.show(
        "checklist.html",
        resident=resident,
        state=overview.resident(db, resident_id),
        home=people.home(db, resident.home_id),
        rooms=rooms,
        unlearned=[room.name for room in rooms if room.number not in learned],
        consents=privacy.consents(db, resident_id),
        paired=any(watch.revoked_at is None for watch in watches.watches(db, resident_id)),
        contacts=contacts.contacts_of(db, visit.team_id),
    )


@routes.post("/residents/{resident_id:int}/details", checklist_page, record="changed the name or phone")
def change_resident(visit: Visit, resident_id: int) -> Reply:
    people.change_resident(visit.db, resident_id, visit.form.text("name"), visit.form.optional("phone"))
    return visit.done(f"/residents/{resident_id}/setup", "Saved.")


@routes.post("/residents/{resident_id:int}/charging", checklist_page, record="changed the charging hours")
def set_charging(visit: Visit, resident_id: int) -> Reply:
    form, habit = visit.form, None
    if form.optional("room"):
        habit = form.integer("room"), form.time_of_day("from"), form.time_of_day("until")
    people.set_charging(visit.db, resident_id, habit)
    return visit.done(f"/residents/{resident_id}/setup", "Saved.")
