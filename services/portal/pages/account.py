"""A person's own account: their password, their sessions and their API tokens."""

from hearthwatch.actions import own_account, second_factor
from hearthwatch.actions.passwords import SHORTEST
from hearthwatch.store.people import credentials
from hearthwatch.store.people.credentials import Kind

from ..access_checks import SECOND_FACTOR_PAGE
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


@routes.get(SECOND_FACTOR_PAGE)
def second_factor_page(context: RequestContext) -> Reply:
    """After a wrong code it keeps its secret, which the app already has."""
    secret = second_factor.kept_or_new_secret(context.form["secret"] if context.refusal else "")
    link = second_factor.link_for_app(context.account, secret)
    return context.show("second_factor.html", secret=secret, link=link)


@routes.post(SECOND_FACTOR_PAGE, second_factor_page, atomic=False)
def turn_on_second_factor(context: RequestContext) -> Reply:
    typed = context.form["secret"], context.form["code"], context.form["password"]
    session = second_factor.turn_on(context.db, context.actor, context.account, *typed, context.address)
    return context.begin_session(session, "/", "Your second factor is on.")


@routes.post(f"{SECOND_FACTOR_PAGE}/off", second_factor_page, atomic=False)
def turn_off_second_factor(context: RequestContext) -> Reply:
    password = context.form["password"]
    second_factor.turn_off(context.db, context.actor, context.account, password, context.address)
    return context.done(SECOND_FACTOR_PAGE, "Your second factor is off.")


@routes.post("/account/tokens", account_page)
def make_token(context: RequestContext) -> Reply:
    return account_page(
        context, own_account.make_api_token(context.db, context.actor, context.form["purpose"])
    )


@routes.post("/account/tokens/revoke", account_page)
def revoke_token(context: RequestContext) -> Reply:
    own_account.revoke_api_token(context.db, context.actor, context.form["token"])
    return context.done("/account", "The token is revoked.")
