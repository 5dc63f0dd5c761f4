"""A resident's consent, export and erasure."""

from tempfile import TemporaryFile

from hearthwatch.actions.export import export_resident
from hearthwatch.actions.privacy import erase_resident, record_consent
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


@routes.post("/residents/{resident_id:int}/consent", privacy_page)
def decide_consent(context: RequestContext, resident_id: int) -> Reply:
    form = context.form
    if record_consent(
        context.db, context.actor, resident_id, form["decision"], form["decided_by"], form["note"]
    ):
        return context.done(f"/residents/{resident_id}/setup", "Consent is recorded.")
    return context.done(f"/residents/{resident_id}/privacy", "The withdrawal is recorded.")


@routes.post("/residents/{resident_id:int}/export", privacy_page, atomic=False)
def export(context: RequestContext, resident_id: int) -> Reply:
    archive = TemporaryFile()  # noqa: SIM115  The response closes it. A slow download then holds no connection.
    archive.writelines(export_resident(context.db, context.actor, resident_id))
    return download(archive, f"resident-{resident_id}.zip", "application/zip")


@routes.post("/residents/{resident_id:int}/erase", privacy_page)
def erase(context: RequestContext, resident_id: int) -> Reply:
    erase_resident(context.db, context.actor, resident_id, context.form["name"])
    return context.done("/", "The resident and all that was stored about them are erased.")
