"""A team's accounts."""

from hearthwatch.actions import accounts, second_factor
from hearthwatch.store.people.accounts import list_accounts, requires_second_factor
from hearthwatch.store.people.persons import people_of

from ..request_context import Reply, RequestContext
from ..routing import Access, Routes
from .people import whose_circles

routes = Routes(Access.ADMINISTRATOR)


@routes.get("/team")
def team_page(context: RequestContext) -> Reply:
    return context.show(
        "team.html",
        members=list_accounts(context.db, context.team_id),
        kept_to_some={one.id for one in people_of(context.db, context.team_id) if not one.in_every_circle},
        requires_second_factor=requires_second_factor(context.db, context.team_id),
        **whose_circles(context),
    )


@routes.post("/team", team_page)
def invite(context: RequestContext) -> Reply:
    person = (
        context.form["email"],
        context.form["name"],
        context.form["role"],
        context.form["residents"].split(),
    )
    invited, link = accounts.invite(context.db, context.actor, context.settings, context.team_id, *person)
    return context.show("invited.html", invited=invited, link=link)


@routes.post("/team/{account_id:int}/invite", team_page)
def invite_again(context: RequestContext, account_id: int) -> Reply:
    invited, link = accounts.invite_again(context.db, context.actor, context.settings, account_id)
    return context.show("invited.html", invited=invited, link=link)


@routes.post("/team/{account_id:int}/reinstate", team_page)
def let_back_in(context: RequestContext, account_id: int) -> Reply:
    invited, link = accounts.let_back_in(context.db, context.actor, context.settings, account_id)
    return context.show("invited.html", invited=invited, link=link)


@routes.post("/team/{account_id:int}/lost-phone", team_page)
def remove_second_factor(context: RequestContext, account_id: int) -> Reply:
    accounts.remove_second_factor(context.db, context.actor, account_id)
    return context.done("/team", "Their second factor is removed, and they are signed out.")


@routes.post("/team/second-factor", team_page)
def require_second_factor(context: RequestContext) -> Reply:
    second_factor.require(context.db, context.actor, context.team_id, bool(context.form["required"]))
    return context.done("/team", "Saved.")


@routes.post("/team/{account_id:int}/role", team_page)
def change_role(context: RequestContext, account_id: int) -> Reply:
    accounts.change_role(context.db, context.actor, account_id, context.form["role"])
    return context.done("/team", "The role is changed.")


@routes.post("/team/{account_id:int}/revoke", team_page)
def revoke(context: RequestContext, account_id: int) -> Reply:
    if accounts.revoke(context.db, context.actor, account_id):
        return context.done(
            "/contacts", "Revoked. A contact of the same name is still told: is that them too?"
        )
    return context.done("/team", "Their access and their alerts have ended.")
