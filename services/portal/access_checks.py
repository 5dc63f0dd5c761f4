"""What every request passes through, so that no route can forget a check."""

from contextlib import nullcontext
from dataclasses import replace
from hmac import compare_digest
from inspect import signature
from typing import Any
from urllib.parse import urlsplit

from litestar import Request
from litestar.exceptions import NotFoundException, PermissionDeniedException
from litestar.status_codes import HTTP_400_BAD_REQUEST, HTTP_429_TOO_MANY_REQUESTS

from hearthwatch.actions.passwords import TooManyAttemptsError
from hearthwatch.clock import Clock
from hearthwatch.errors import InputError
from hearthwatch.settings import Settings
from hearthwatch.store.connection import Connection, Pool
from hearthwatch.store.people import accounts, credentials
from hearthwatch.store.people.accounts import Account
from hearthwatch.store.people.credentials import Kind
from hearthwatch.store.people.ownership import owner_of

from .forms import Form
from .request_context import SESSION_COOKIE, Reply, RequestContext
from .routing import API_PREFIX, Access, Route


def serve(
    route: Route, request: Request[Any, Any, Any], form: Form, pool: Pool, settings: Settings, clock: Clock
) -> Reply:
    """Runs in a thread, from start to end on one connection."""
    with pool.connection() as db:
        now = clock()
        context = RequestContext(request, form, db, settings, clock, now, _identify(route, request, db, now))
        if route.method == "POST":
            _refuse_other_sites(context)
        resident_id = None if route.access is Access.ANYONE else _admit(route, context)
        try:
            with db.transaction() if route.atomic else nullcontext():
                _record(route, context, resident_id)
                return route.view(context, **request.path_params)
        except InputError as error:
            return _ask_again(route, context, error)


def _identify(route: Route, request: Request[Any, Any, Any], db: Connection, now: int) -> Account | None:
    if _bears_token(route, request):
        kind, token = Kind.API, request.headers["authorization"].partition(" ")[2].strip()
    else:
        kind, token = Kind.SESSION, request.cookies.get(SESSION_COOKIE, "")
    credential = credentials.find(db, kind, token, now)
    if credential is None or credential.account_id is None:
        return None
    account = accounts.get_account(db, credential.account_id)
    return None if account.standing == "revoked" else account  # it may have signed in while being revoked


def _bears_token(route: Route, request: Request[Any, Any, Any]) -> bool:
    """An API token opens the API and no page, so it cannot be used to make more of itself."""
    scheme = request.headers.get("authorization", "").partition(" ")[0]
    return route.path.startswith(API_PREFIX) and scheme.lower() == "bearer"


def _refuse_other_sites(context: RequestContext) -> None:
    """This covers the forms that come before a session too. Browsers set both headers; pages cannot."""
    headers = context.request.headers
    if site := headers.get("sec-fetch-site"):  # sent only over HTTPS and to this machine
        ours = site in ("same-origin", "none")
    elif origin := headers.get("origin"):
        ours = origin.partition("://")[2] in (headers.get("host"), urlsplit(context.settings.base_url).netloc)
    else:
        ours = True
    if not ours:
        raise PermissionDeniedException("That form was sent from another site, so nothing was changed.")


def _admit(route: Route, context: RequestContext) -> int | None:
    """Raise unless this account may do this to all that the path names. Gives the resident concerned."""
    account = context.account
    if route.method == "POST" and not _bears_token(route, context.request):
        sent = context.form["csrf"]
        if not compare_digest(sent.encode(), context.csrf_token.encode()):
            raise PermissionDeniedException("That form is out of date. Go back, reload it and try again.")
    resident_id = None
    for name, thing_id in context.request.path_params.items():
        owner = owner_of(context.db, name.removesuffix("_id"), thing_id)
        if owner is None or owner.team_id != account.team_id:
            raise NotFoundException  # the same for both, so that a team cannot tell what exists
        resident_id = resident_id or owner.resident_id
    if route.access is Access.ADMINISTRATOR and not account.is_administrator:
        raise PermissionDeniedException("Only an administrator of your team can do that.")
    return resident_id


def _record(route: Route, context: RequestContext, resident_id: int | None) -> None:
    if route.record:
        action = route.record.format_map(context.request.path_params)
        context.actor.record_view(context.db, context.team_id, action, resident_id)


def _ask_again(route: Route, context: RequestContext, error: InputError) -> Reply:
    if route.form_page is None:
        raise error
    wanted = signature(route.form_page).parameters
    named = {name: value for name, value in context.request.path_params.items() if name in wanted}
    response = route.form_page(replace(context, refusal=error), **named)
    throttled = isinstance(error, TooManyAttemptsError)
    response.status_code = HTTP_429_TOO_MANY_REQUESTS if throttled else HTTP_400_BAD_REQUEST
    return response
