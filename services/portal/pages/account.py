"""A person's own account: their password, their sessions and their API tokens."""

from hearthwatch.errors import InputError
from hearthwatch.store.people import accounts, credentials
from hearthwatch.store.people.credentials import Kind

from ..passwords import SHORTEST, check_password, hash_password
from ..request_context import SESSION_COOKIE, Reply, RequestContext
from ..routing import Access, Routes

MOST_TOKENS = 20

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


@routes.post("/sign-out", None, record="signed out")
def sign_out(context: RequestContext) -> Reply:
    if session := credentials.find(context.db, Kind.SESSION, context.session_token, context.now):
        credentials.revoke(context.db, session.id, context.account.id)
    response = context.done("/sign-in", "You are signed out.")
    response.delete_cookie(SESSION_COOKIE)
    return response


@routes.post("/account/sessions/revoke", None, record="signed out on other devices")
def sign_out_elsewhere(context: RequestContext) -> Reply:
    credentials.revoke_all(context.db, Kind.SESSION, context.account.id)
    return context.begin_session(context.account.id, "/account", "You are signed out on every other device.")


@routes.post("/account/password", account_page, atomic=False)
def change_password(context: RequestContext) -> Reply:
    db, account = context.db, context.account
    check_password(db, account.email, context.form.raw("current"), context.address, context.now)
    password_hash = hash_password(context.form.raw("password"))
    with db.transaction():
        accounts.set_password_hash(db, account.id, password_hash)
        context.record("changed their password")
    notice = "Password changed. Your other sessions and your API tokens have been revoked."
    return context.begin_session(account.id, "/account", notice)


@routes.post("/account/tokens", account_page, record="made an API token")
def make_token(context: RequestContext) -> Reply:
    if len(credentials.held_by(context.db, Kind.API, context.account.id, context.now)) >= MOST_TOKENS:
        raise InputError(f"an account can have {MOST_TOKENS} tokens; revoke one first")
    token = credentials.issue(
        context.db, Kind.API, context.account.id, context.now, context.form.text("purpose")
    )
    return account_page(context, token)


@routes.post("/account/tokens/revoke", account_page, record="revoked an API token")
def revoke_token(context: RequestContext) -> Reply:
    if not credentials.revoke(context.db, context.form.integer("token"), context.account.id):
        raise InputError("you have no such token")
    return context.done("/account", "The token is revoked.")
