"""What was typed into a form or a query string."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from litestar import Request
from litestar.datastructures import UploadFile

from hearthwatch.domain import parse
from hearthwatch.errors import InputError


@dataclass(frozen=True, slots=True)
class Form:
    values: Mapping[str, str]
    files: Mapping[str, bytes] = field(default_factory=dict)

    def __getitem__(self, name: str) -> str:
        """Exactly as typed, for an action to parse. A field that was not sent is empty."""
        return self.values.get(name, "")

    @property
    def shown_on(self) -> str:
        """The path of the page that the form was on, or nothing."""
        return own_path(self["shown_on"])

    def optional(self, name: str) -> str:
        return parse.line(self[name], name, required=False)

    def integer(self, name: str) -> int:
        return parse.whole_number(self[name], name)

    def day(self, name: str) -> date:
        return parse.day(self[name], name)


def own_path(wanted: str) -> str:
    """That, if it is plainly a page of ours and so safe to send someone to, or else nothing."""
    return wanted if re.fullmatch(r"/|(/[A-Za-z0-9_-]+)+", wanted) else ""


async def read_form(request: Request[Any, Any, Any]) -> Form:
    if request.method != "POST":
        return Form(dict(request.query_params))
    try:
        parts = (await request.form()).multi_items()
    except (ValueError, LookupError) as error:  # LookupError: an unknown charset
        raise InputError(f"the request's body cannot be read: {error}") from None
    values, files = {}, {}
    for name, part in parts:
        if isinstance(part, UploadFile):
            files[name] = await part.read()
        else:
            values[name] = str(part)
    return Form(values, files)
