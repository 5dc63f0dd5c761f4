"""A team's accounts, and the record of what they did."""

from hearthwatch.errors import InputError
from hearthwatch.store.people import accounts, audit
from hearthwatch.store.people.accounts import Role

from ..links import invitation_link
from ..request_context import Reply, RequestContext
from ..routing import Access, Routes

ENTRIES_A_PAGE = 100

routes = Routes(Access.ADMINISTRATOR)


@routes.get("/team")
def team_page(context: RequestContext) -> Reply:
    return context.show("team.html", members=accounts.list_accounts(context.db, context.team_id))


@routes.post("/team", team_page)
def invite(context: RequestContext) -> Reply:
    form = context.form
    role = Role(form.choice("role", list(Role)))
    account_id = accounts.add_account(
        context.db, context.team_id, form.text("email"), form.text("name"), role
    )
    return invite_again(context, account_id)


@routes.post("/team/{account_id:int}/invite", team_page)
def invite_again(context: RequestContext, account_id: int) -> Reply:
    invited = _colleague(context, account_id)
    link = invitation_link(context.db, context.settings, account_id, context.now)
    context.record(f"made a password link for {invited.email} ({invited.role})")
    return context.show("invited.html", invited=invited, link=link)


@routes.post("/team/{account_id:int}/role", team_page)
def change_role(context: RequestContext, account_id: int) -> Reply:
    role = Role(context.form.choice("role", list(Role)))
    context.record(f"changed the role of {_colleague(context, account_id).email} to {role}")
    accounts.set_role(context.db, account_id, role)
    return context.done("/team", "The role is changed.")


@routes.post("/team/{account_id:int}/revoke", team_page)
def revoke(context: RequestContext, account_id: int) -> Reply:
    context.record(f"revoked the account of {_colleague(context, account_id).email}")
    accounts.revoke_account(context.db, account_id, context.now)
    return context.done(
        "/team", "Their access has ended. If they receive alerts, remove them from Contacts too."
    )


@routes.get("/record", record="viewed the record")
def record_page(context: RequestContext) -> Reply:
    filters = {
        name: context.form.integer(name) for name in ("resident", "before") if context.form.optional(name)
    }
    entries = audit.entries(
        context.db, context.team_id, ENTRIES_A_PAGE, filters.get("resident"), filters.get("before")
    )
    older = filters | {"before": entries[-1].id} if len(entries) == ENTRIES_A_PAGE else None
    return context.show("record.html", entries=entries, older=older)


def _colleague(context: RequestContext, account_id: int) -> accounts.Account:
    """Nobody changes their own access, so a team always keeps an administrator."""
    if account_id == context.account.id:
        raise InputError("you cannot change your own access; ask another administrator")
    return accounts.get_account(context.db, account_id)
