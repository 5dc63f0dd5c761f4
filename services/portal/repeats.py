"""A form that is sent twice, by a second tap, a reload or Back, is done once and gets its first answer.

Every page gives its forms a new random `once`. That value and what was typed make the secret under which the
answer is sealed. An answer that is a page of its own, such as one with a new token, is sealed apart and
reached by a redirect, so that a browser can reload it or go back to it without sending anything.
"""

import secrets
from contextlib import AbstractContextManager, nullcontext
from hashlib import sha256

import msgspec
from litestar import MediaType, Response
from litestar.datastructures import Cookie
from litestar.status_codes import HTTP_200_OK

from hearthwatch.actions import sealing
from hearthwatch.clock import SECOND
from hearthwatch.errors import DeadLinkError

from .request_context import SESSION_COOKIE, Reply, RequestContext, redirect

RESULTS = "/result/"
SECOND_TAP = 30 * SECOND  # later than this, the sender has probably seen the first answer, and it may be old


class _Answer(msgspec.Struct, frozen=True):
    at: int
    location: str
    cookies: list[Cookie]


def taking_turns(context: RequestContext) -> AbstractContextManager[None]:
    """Makes a repeat wait for the first to finish."""
    return sealing.one_at_a_time(context.db, _secret(context)) if _can_repeat(context) else nullcontext()


def first_answer(context: RequestContext) -> Reply | None:
    """What this very form was answered, if it has been done before."""
    sealed = sealing.unseal(context.db, _secret(context), context.now) if _can_repeat(context) else None
    if sealed is None:
        return None
    first = msgspec.json.decode(sealed, type=_Answer)
    late = context.now - first.at > SECOND_TAP and not first.location.startswith(RESULTS)
    notice = "That had been sent before, so it was not done again." if late else ""
    reply = context.done(first.location, notice)
    said = {cookie.key for cookie in reply.cookies}
    reply.cookies += [cookie for cookie in first.cookies if cookie.key not in said]
    return reply


def remembered(context: RequestContext, reply: Reply) -> Reply:
    """Keep the answer for `first_answer`. A download is not kept: making it again changes nothing."""
    if not _can_repeat(context):
        return reply
    if reply.media_type == MediaType.HTML and reply.status_code == HTTP_200_OK:
        reply = _by_redirect(context, reply)
    if location := reply.headers.get("Location"):
        answer = _Answer(context.now, location, reply.cookies)
        sealing.seal(context.db, _secret(context), msgspec.json.encode(answer), context.now)
    return reply


def result_page(context: RequestContext, token: str) -> Reply:
    """A page that answered a form. Only the session that it was made for can open it."""
    page = sealing.unseal(context.db, _page_secret(token, _session(context)), context.now)
    if page is None:
        raise DeadLinkError("That page was kept for an hour, and only where its form was sent.")
    return Response(page, media_type=MediaType.HTML)


def _by_redirect(context: RequestContext, page: Reply) -> Reply:
    token = secrets.token_hex(16)
    renewed = (cookie.value for cookie in page.cookies if cookie.key == SESSION_COOKIE)
    secret = _page_secret(token, next(renewed, None) or _session(context))
    sealing.seal(context.db, secret, page.content.encode(), context.now)
    reply = redirect(RESULTS + token)
    reply.cookies = page.cookies
    return reply


def _can_repeat(context: RequestContext) -> bool:
    return context.request.method == "POST" and bool(context.form["once"])


def _secret(context: RequestContext) -> bytes:
    """Without the session's cookie, which the first answer may have changed. `csrf` stands for it."""
    files = {name: sha256(content).hexdigest() for name, content in context.form.files.items()}
    return msgspec.json.encode([context.path, context.form.values, files], order="sorted")


def _session(context: RequestContext) -> str:
    return context.session_token if context.signed_in else ""


def _page_secret(token: str, session_token: str) -> bytes:
    return f"{token} {session_token}".encode()
