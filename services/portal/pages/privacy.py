"""A resident's consent, export and erasure."""

from tempfile import TemporaryFile

from hearthwatch.alerting import pauses
from hearthwatch.errors import InputError
from hearthwatch.export import export_resident
from hearthwatch.store import people, privacy

from ..routing import Access, Routes
from ..visit import Reply, Visit, download

routes = Routes(Access.ADMINISTRATOR)


@routes.get("/residents/{resident_id:int}/privacy", record="viewed the consent")
def privacy_page(visit: Visit, resident_id: int) -> Reply:
    return visit.show(
        "privacy.html",
        resident=people.resident(visit.db, resident_id),
        consents=privacy.consents(visit.db, resident_id),
    )


@routes.post("/residents/{resident_id:int}/consent", privacy_page, record="recorded a decision on consent")
def record_consent(visit: Visit, resident_id: int) -> Reply:
    given = visit.form.choice("decision", ("given", "withdrawn")) == "given"
    pauses.record_consent(
        visit.db,
        resident_id,
        given=given,
        by=visit.form.text("decided_by"),
        recorded_by=visit.account.signature,
        note=visit.form.raw("note"),
        now=visit.now,
    )
    if given:
        return visit.done(f"/residents/{resident_id}/setup", "Consent is recorded.")
    return visit.done(f"/residents/{resident_id}/privacy", "The withdrawal is recorded.")


@routes.post("/residents/{resident_id:int}/export", privacy_page, record="exported everything", atomic=False)
def export(visit: Visit, resident_id: int) -> Reply:
    archive = TemporaryFile()  # noqa: SIM115  The response closes it. A slow download then holds no connection.
    archive.writelines(export_resident(visit.db, resident_id))
    return download(archive, f"resident-{resident_id}.zip", "application/zip")


@routes.post("/residents/{resident_id:int}/erase", privacy_page, record="erased resident {resident_id}")
def erase(visit: Visit, resident_id: int) -> Reply:
    if visit.form.optional("name").casefold() != people.resident(visit.db, resident_id).name.casefold():
        raise InputError("nothing was erased: type the resident's name as it is shown, to confirm")
    privacy.erase_resident(visit.db, resident_id)
    return visit.done("/", "The resident and all that was stored about them are erased.")
