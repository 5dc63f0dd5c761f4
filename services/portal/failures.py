"""The answer to a request that failed: a page for a person, JSON for a program."""

import logging
from traceback import format_tb
from typing import Any
from urllib.parse import urlencode

from litestar import MediaType, Request, Response
from litestar.exceptions import HTTPException, ValidationException
from psycopg import OperationalError

from hearthwatch.errors import DeadLinkError, InputError

from .access_checks import API_PREFIX, query_names
from .api_records import Error
from .formats import sentence
from .rendering import render
from .request_context import Reply, json_reply, redirect

log = logging.getLogger(__name__)

_TITLES = {
    400: "That could not be done",
    403: "Not allowed",
    404: "Nothing here",
    410: "This link no longer works",
    503: "Hearthwatch is not working",
}
_MESSAGES = {
    401: "Send an API token as `Authorization: Bearer TOKEN`. A watch's token reads nothing.",
    404: "There is no such thing, or it is not your team's.",
    413: "That is too large to send.",
    500: "Hearthwatch could not finish that. Do not take this to mean that all is well.",
    503: "It cannot reach its database, so it cannot tell how anyone is, and it raises no alerts. "
    "Check on residents another way, and tell whoever runs this server.",
}


def explain(request: Request[Any, Any, Any], error: Exception) -> Reply:
    status = _status_of(error)
    if status >= 500:
        # The path may hold a secret, and the error's text a name.
        trace = "" if status == 503 else "\n" + "".join(format_tb(error.__traceback__))
        log.error("%s failed with %s%s", request.scope.get("path_template"), type(error).__name__, trace)
    message = _MESSAGES.get(status) or sentence(_cause_of(request, error))
    path = request.scope["path"]
    if path.startswith(API_PREFIX):
        reply = json_reply(Error(message), status)
        if status == 401:
            reply.set_header("WWW-Authenticate", "Bearer")
        return reply
    # Where a form was sent from. Any other request is at the address that it should come back to.
    back = (request.state.get("shown_on") or "/") if request.method == "POST" else ""
    if status == 401:
        wanted = {"next": back, "unsaved": "yes"} if back else {"next": path} if path != "/" else {}
        return redirect(f"/sign-in?{urlencode(wanted)}".rstrip("?"))
    title = _TITLES.get(status, "Something went wrong")
    back = "" if status in (404, 410) else back
    page = render(
        "failure.html", title=title, message=message, status=status, back=back, context=None, account=None
    )
    return Response(page, media_type=MediaType.HTML, status_code=status)


def _cause_of(request: Request[Any, Any, Any], error: Exception) -> str:
    match error:
        case ValidationException(extra=[{"key": name, "message": problem}, *_]):
            return f"“{query_names(request).get(name, name)}” is wrong: {problem}"
        case HTTPException():
            return error.detail
        case _:
            return str(error)


def _status_of(error: Exception) -> int:
    match error:
        case HTTPException():
            return error.status_code
        case DeadLinkError():
            return 410
        case InputError():
            return 400
        case OperationalError():  # a pool's time-out is one too
            return 503
        case _:
            return 500
