"""A resident's consent, export and erasure."""

from tempfile import TemporaryFile

from hearthwatch.actions.export import export_resident
from hearthwatch.alerts import pauses
from hearthwatch.errors import InputError
from hearthwatch.store.people import households, privacy

from ..request_context import Reply, RequestContext, download
from ..routing import Access, Routes

routes = Routes(Access.ADMINISTRATOR)


@routes.get("/residents/{resident_id:int}/privacy", record="viewed the consent")
def privacy_page(context: RequestContext, resident_id: int) -> Reply:
    return context.show(
        "privacy.html",
        resident=households.resident(context.db, resident_id),
        consents=privacy.consents(context.db, resident_id),
    )


@routes.post("/residents/{resident_id:int}/consent", privacy_page, record="recorded a decision on consent")
def record_consent(context: RequestContext, resident_id: int) -> Reply:
    given = context.form.choice("decision", ("given", "withdrawn")) == "given"
    pauses.record_consent(
        context.db,
        resident_id,
        given=given,
        by=context.form.text("decided_by"),
        recorded_by=context.account.signature,
        note=context.form.raw("note"),
        now=context.now,
    )
    if given:
        return context.done(f"/residents/{resident_id}/setup", "Consent is recorded.")
    return context.done(f"/residents/{resident_id}/privacy", "The withdrawal is recorded.")


@routes.post("/residents/{resident_id:int}/export", privacy_page, record="exported everything", atomic=False)
def export(context: RequestContext, resident_id: int) -> Reply:
    archive = TemporaryFile()  # noqa: SIM115  The response closes it. A slow download then holds no connection.
    archive.writelines(export_resident(context.db, resident_id))
    return download(archive, f"resident-{resident_id}.zip", "application/zip")


@routes.post("/residents/{resident_id:int}/erase", privacy_page, record="erased resident {resident_id}")
def erase(context: RequestContext, resident_id: int) -> Reply:
    if (
        context.form.optional("name").casefold()
        != households.resident(context.db, resident_id).name.casefold()
    ):
        raise InputError("nothing was erased: type the resident's name as it is shown, to confirm")
    privacy.erase_resident(context.db, resident_id)
    return context.done("/", "The resident and all that was stored about them are erased.")
