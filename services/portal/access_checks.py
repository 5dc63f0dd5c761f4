"""What every request passes through, so that no route can forget a check."""

import asyncio
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from enum import Enum, auto
from hmac import compare_digest
from inspect import signature
from typing import Any
from urllib.parse import urlsplit

from litestar import Request
from litestar.exceptions import NotFoundException, PermissionDeniedException
from litestar.params import QueryParameter
from litestar.status_codes import HTTP_400_BAD_REQUEST, HTTP_429_TOO_MANY_REQUESTS

from hearthwatch.actions.passwords import TooManyAttemptsError
from hearthwatch.domain.parse import QUOTED
from hearthwatch.errors import InputError
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import accounts, credentials
from hearthwatch.store.people.accounts import Account
from hearthwatch.store.people.credentials import Kind
from hearthwatch.store.people.ownership import owner_of
from hearthwatch.store.people.sight import within_sight_of

from . import repeats
from .forms import Form, read_form
from .listed import residents_in
from .request_context import SESSION_COOKIE, Reply, RequestContext, redirect

API_PREFIX = "/api/"
SECOND_FACTOR_PAGE = "/account/second-factor"

View = Callable[..., Any]  # takes a `RequestContext`, then the request's parameters


class Access(Enum):
    ANYONE = auto()
    MEMBER = auto()
    ADMINISTRATOR = auto()


@dataclass(frozen=True, slots=True)
class Checks:
    """What a route asks of `serve`."""

    access: Access
    record: str | None = None  # of a look; an action records itself
    form_page: View | None = None  # shown again, with what was typed, when the input is refused
    atomic: bool = False


async def serve(
    request: Request[Any, Any, Any], checks: Checks, view: Callable[[RequestContext], Any]
) -> Any:
    """Run the view in a thread, from start to end on one connection."""
    form = Form({}) if _is_api(request) else await read_form(request)
    request.state["shown_on"] = form.shown_on  # for a failure to lead back to
    threads = request.app.state.threads
    return await asyncio.get_running_loop().run_in_executor(threads, _serve, request, form, checks, view)


def _serve(
    request: Request[Any, Any, Any], form: Form, checks: Checks, view: Callable[[RequestContext], Any]
) -> Any:
    state = request.app.state
    with state.pool.connection() as db:
        now = state.clock()
        context = RequestContext(
            request, form, db, state.settings, state.clock, now, _identify(request, db, now)
        )
        if request.method == "POST":
            _refuse_other_sites(context)
        with repeats.taking_turns(context):
            # Before admission, since the first answer may have ended the session or erased what is named.
            return repeats.first_answer(context) or _run_in_sight(checks, context, view)


def _run_in_sight(checks: Checks, context: RequestContext, view: Callable[[RequestContext], Any]) -> Any:
    """For someone who is kept to some residents, no query of the checks or the view finds any other."""
    if checks.access is Access.ANYONE:
        return _run(checks, context, view)
    if _must_set_up_second_factor(context):
        return redirect(SECOND_FACTOR_PAGE)
    with within_sight_of(context.db, context.account.id):
        return _run(checks, context, view)


def _run(checks: Checks, context: RequestContext, view: Callable[[RequestContext], Any]) -> Any:
    resident_id = None if checks.access is Access.ANYONE else _admit(checks, context)
    if _is_api(context.request):
        _refuse_unknown_parameters(context.request)
    try:
        with context.db.transaction() if checks.atomic else nullcontext():
            reply = view(context)
            if context.request.method == "GET" and checks.access is not Access.ANYONE:
                _record_look(checks, context, resident_id, reply)
            return repeats.remembered(context, reply)
    except InputError as error:
        return _ask_again(checks, context, error)


def query_names(request: Request[Any, Any, Any]) -> dict[str, str]:
    """What the query calls each of its view's parameters that it fills."""
    return {
        name: declared.kwarg_definition.name or name
        for name, declared in request.route_handler.parsed_fn_signature.parameters.items()
        if isinstance(declared.kwarg_definition, QueryParameter)
    }


def _is_api(request: Request[Any, Any, Any]) -> bool:
    return request.scope["path"].startswith(API_PREFIX)


def _identify(request: Request[Any, Any, Any], db: Connection, now: int) -> Account | None:
    if _goes_by_token(request):
        kind, token = Kind.API, _bearer_token(request)
    else:
        kind, token = Kind.SESSION, request.cookies.get(SESSION_COOKIE, "")
    credential = credentials.find(db, kind, token, now)
    if credential is None or credential.account_id is None:
        return None
    account = accounts.get_account(db, credential.account_id)
    return None if account.standing == "revoked" else account  # it may have signed in while being revoked


def _goes_by_token(request: Request[Any, Any, Any]) -> bool:
    """An API token opens no page, so it cannot make more of itself. A session may read the API, no more."""
    return _is_api(request) and (request.method == "POST" or bool(_bearer_token(request)))


def _bearer_token(request: Request[Any, Any, Any]) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def _refuse_unknown_parameters(request: Request[Any, Any, Any]) -> None:
    """A program that misspells one would otherwise get another answer than it asked for."""
    if unknown := sorted(set(request.query_params) - set(query_names(request).values())):
        raise InputError(f"there is no parameter {unknown[0][:QUOTED]!r} here")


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


def _must_set_up_second_factor(context: RequestContext) -> bool:
    """A form or a program is refused instead, so that nothing seems to have been done."""
    if not context.account.needs_second_factor or context.path in (SECOND_FACTOR_PAGE, "/sign-out"):
        return False
    if context.request.method == "POST" or _is_api(context.request):
        raise PermissionDeniedException("Your team requires a second factor. Set it up in the portal first.")
    return True


def _admit(checks: Checks, context: RequestContext) -> int | None:
    """Raise unless this account may do this to all that the path names. Gives the resident concerned."""
    account = context.account
    if context.request.method == "POST" and not _is_api(context.request):
        sent = context.form["csrf"]
        if not compare_digest(sent.encode(), context.csrf_token.encode()):
            raise PermissionDeniedException("That form is out of date. Go back, reload it and try again.")
    resident_id = None
    for name, thing_id in context.request.path_params.items():
        owner = owner_of(context.db, name.removesuffix("_id"), thing_id)
        if owner is None or owner.team_id != account.team_id:
            raise NotFoundException  # the same for both, so that a team cannot tell what exists
        resident_id = resident_id or owner.resident_id
    if checks.access is Access.ADMINISTRATOR and not account.is_administrator:
        raise PermissionDeniedException("Only an administrator of your team can do that.")
    return resident_id


def _record_look(checks: Checks, context: RequestContext, resident_id: int | None, reply: object) -> None:
    listed = {one for one in residents_in([reply, *context.shown]) if one != resident_id}
    if checks.record or listed:
        did = (checks.record or "viewed a page that names residents").format_map(context.request.path_params)
        context.actor.record_view(context.db, context.team_id, did, resident_id, listed)


def _ask_again(checks: Checks, context: RequestContext, error: InputError) -> Reply:
    if checks.form_page is None:
        raise error
    wanted = signature(checks.form_page).parameters
    named = {name: value for name, value in context.request.path_params.items() if name in wanted}
    response: Reply = checks.form_page(replace(context, refusal=error), **named)
    throttled = isinstance(error, TooManyAttemptsError)
    response.status_code = HTTP_429_TOO_MANY_REQUESTS if throttled else HTTP_400_BAD_REQUEST
    return response
