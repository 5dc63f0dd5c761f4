"""A person's own account: their password, their sessions and their API tokens."""

from hearthwatch.actions import own_account
from hearthwatch.actions.passwords import SHORTEST
from hearthwatch.store.people import credentials
from hearthwatch.store.people.credentials import Kind

from ..request_context import SESSION_COOKIE, Reply, RequestContext
from ..routing import Access, Routes

routes = Routes(Access.MEMBER)


@routes.get("/account")
def account_page(context: RequestContext, new_token: str | None = None) -> Reply:
    return context.show(
        "account.html",
        sessions=credentials.held_by(context.db, Kind.SESSION, context.account.id, context.now),
        tokens=credentials.held_by(context.db, Kind.API, context.account.id, context.now),
        new_token=new_token,
        shortest=SHORTEST,
    )


@routes.post("/sign-out", None)
def sign_out(context: RequestContext) -> Reply:
    own_account.sign_out(context.db, context.actor, context.session_token)
    response = context.done("/sign-in", "You are signed out.")
    response.delete_cookie(SESSION_COOKIE)
    return response


@routes.post("/account/sessions/revoke", None)
def sign_out_elsewhere(context: RequestContext) -> Reply:
    session = own_account.sign_out_elsewhere(context.db, context.actor)
    return context.begin_session(session, "/account", "You are signed out on every other device.")


@routes.post("/account/password", account_page, atomic=False)
def change_password(context: RequestContext) -> Reply:
    form = context.form
    session = own_account.change_password(
        context.db, context.actor, form["current"], form["password"], context.address
    )
    notice = "Password changed. Your other sessions and your API tokens have been revoked."
    return context.begin_session(session, "/account", notice)


@routes.post("/account/tokens", account_page)
def make_token(context: RequestContext) -> Reply:
    return account_page(
        context, own_account.make_api_token(context.db, context.actor, context.form["purpose"])
    )


@routes.post("/account/tokens/revoke", account_page)
def revoke_token(context: RequestContext) -> Reply:
    own_account.revoke_api_token(context.db, context.actor, context.form["token"])
    return context.done("/account", "The token is revoked.")
