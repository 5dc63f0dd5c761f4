"""One request as a view sees it, and the answers that a view can give."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from typing import IO, Any, TypeVar
from urllib.parse import quote, unquote

from litestar import MediaType, Request, Response
from litestar.exceptions import NotAuthorizedException, NotFoundException
from litestar.response import Stream
from litestar.status_codes import HTTP_200_OK, HTTP_303_SEE_OTHER

from hearthwatch.actions.actor import Actor, account_holder
from hearthwatch.clock import SECOND, Clock
from hearthwatch.errors import InputError
from hearthwatch.settings import Settings
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import credentials
from hearthwatch.store.people.accounts import Account
from hearthwatch.store.people.credentials import Kind

from .forms import Form
from .rendering import render

SESSION_COOKIE = "hearthwatch_session"
NOTICE_COOKIE = "hearthwatch_notice"

Reply = Response[Any]
T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class RequestContext:
    request: Request[Any, Any, Any]
    form: Form
    db: Connection
    settings: Settings
    clock: Clock
    now: int
    signed_in: Account | None
    refusal: InputError | None = None  # why the form that was just sent is being shown again
    once: str = field(default_factory=secrets.token_hex)  # for the forms of its page: see `repeats`
    shown: list[object] = field(default_factory=list)  # all that its page was made from, for the record

    @property
    def account(self) -> Account:
        if self.signed_in is None:
            raise NotAuthorizedException
        return self.signed_in

    @property
    def actor(self) -> Actor:
        return account_holder(self.account, self.now)

    @property
    def team_id(self) -> int:
        return self.account.team_id

    @property
    def path(self) -> str:
        return self.request.scope["path"]

    @property
    def address(self) -> str:
        return self.request.client.host if self.request.client else ""

    @property
    def session_token(self) -> str:
        return self.request.cookies.get(SESSION_COOKIE, "")

    @property
    def csrf_token(self) -> str:
        """Only a page of this session can know it, and it does not give the session away."""
        return sha256(f"csrf {self.session_token}".encode()).hexdigest()

    def show(self, template: str, **values: object) -> Reply:
        self.shown.extend(values.values())
        notice = unquote(self.request.cookies.get(NOTICE_COOKIE, ""))
        page = render(template, context=self, account=self.signed_in, now=self.now, notice=notice, **values)
        response = Response(page, media_type=MediaType.HTML, status_code=HTTP_200_OK)
        if notice:
            response.delete_cookie(NOTICE_COOKIE)
        return response

    def done(self, location: str, notice: str = "") -> Reply:
        """Go on to a page that says `notice` once. It travels in a cookie, so it names no resident."""
        response = redirect(location)
        if notice:
            self._set_cookie(response, NOTICE_COOKIE, quote(notice), seconds=60)
        return response

    def begin_session(self, token: str, location: str, notice: str = "") -> Reply:
        response = self.done(location, notice)
        self._set_cookie(response, SESSION_COOKIE, token, credentials.LIFETIMES[Kind.SESSION] // SECOND)
        return response

    def _set_cookie(self, response: Reply, name: str, value: str, seconds: int) -> None:
        # Behind a proxy the connection itself is plain, but the browser names the page that sent the form.
        origin = self.request.headers.get("origin", "")
        secure = self.request.scope["scheme"] == "https" or origin.startswith("https:")
        response.set_cookie(name, value, max_age=seconds, secure=secure, httponly=True, samesite="lax")


def redirect(location: str) -> Reply:
    headers = {"Location": location}
    return Response("", media_type=MediaType.TEXT, status_code=HTTP_303_SEE_OTHER, headers=headers)


def json_reply(content: object, status: int = HTTP_200_OK) -> Reply:
    return Response(content, media_type=MediaType.JSON, status_code=status)


def download(file: IO[bytes], name: str, media_type: str) -> Reply:
    """Send the whole file, and close it."""

    def blocks() -> Iterator[bytes]:
        with file:
            file.seek(0)
            while block := file.read(1024 * 1024):
                yield block

    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Stream(blocks(), media_type=media_type, headers=headers, status_code=HTTP_200_OK)


def found(thing: T | None) -> T:
    """The access checks saw it a moment ago, but it may have been erased since."""
    if thing is None:
        raise NotFoundException
    return thing
