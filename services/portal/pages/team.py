"""A team's accounts."""

from hearthwatch.actions import accounts
from hearthwatch.store.people.accounts import list_accounts

from ..request_context import Reply, RequestContext
from ..routing import Access, Routes

routes = Routes(Access.ADMINISTRATOR)


@routes.get("/team")
def team_page(context: RequestContext) -> Reply:
    return context.show("team.html", members=list_accounts(context.db, context.team_id))


@routes.post("/team", team_page)
def invite(context: RequestContext) -> Reply:
    person = context.form["email"], context.form["name"], context.form["role"]
    invited, link = accounts.invite(context.db, context.actor, context.settings, context.team_id, *person)
    return context.show("invited.html", invited=invited, link=link)


@routes.post("/team/{account_id:int}/invite", team_page)
def invite_again(context: RequestContext, account_id: int) -> Reply:
    invited, link = accounts.invite_again(context.db, context.actor, context.settings, account_id)
    return context.show("invited.html", invited=invited, link=link)


@routes.post("/team/{account_id:int}/role", team_page)
def change_role(context: RequestContext, account_id: int) -> Reply:
    accounts.change_role(context.db, context.actor, account_id, context.form["role"])
    return context.done("/team", "The role is changed.")


@routes.post("/team/{account_id:int}/revoke", team_page)
def revoke(context: RequestContext, account_id: int) -> Reply:
    accounts.revoke(context.db, context.actor, account_id)
    return context.done(
        "/team", "Their access has ended. If they receive alerts, remove them from Contacts too."
    )
