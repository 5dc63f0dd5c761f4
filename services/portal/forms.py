"""What was typed into a form, a query string or a JSON body, read as the type that a route needs."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from datetime import date, time
from typing import Any, TypeVar

import msgspec
from litestar import Request
from litestar.datastructures import UploadFile

from hearthwatch.errors import InputError
from hearthwatch.store.people.households import one_line

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Form:
    values: Mapping[str, str]
    files: Mapping[str, bytes] = field(default_factory=dict)

    def __getitem__(self, name: str) -> str:
        """Exactly as typed, for an action to parse. A field that was not sent is empty."""
        return self.values.get(name, "")

    def text(self, name: str) -> str:
        return one_line(self.raw(name), _label(name))

    def optional(self, name: str) -> str:
        return one_line(self.raw(name), _label(name), required=False)

    def raw(self, name: str) -> str:
        """Exactly as typed: for a password, or for what the store checks itself."""
        return self.values.get(name, "")

    def refuse_others(self, *names: str) -> None:
        """A program that misspells a parameter would otherwise get another answer than it asked for."""
        if unknown := sorted(self.values.keys() - set(names)):
            raise InputError(f"there is no parameter {unknown[0][:40]!r} here")

    def choice(self, name: str, choices: Collection[str]) -> str:
        if self.text(name) not in choices:
            raise InputError(f"{_label(name)} must be one of: {', '.join(choices)}")
        return self.text(name)

    def integer(self, name: str) -> int:
        number = self._parsed(name, int, "a whole number")
        if not 0 <= number < 2**31:
            raise InputError(f"{_label(name)} is out of range")
        return number

    def day(self, name: str) -> date:
        day = self._parsed(name, date.fromisoformat, "a date such as 2027-01-31")
        if not 1970 < day.year < 3000:
            raise InputError(f"{_label(name)} is out of range")
        return day

    def time_of_day(self, name: str) -> time:
        return self._parsed(name, time.fromisoformat, "a time such as 21:30").replace(tzinfo=None)

    def hours(self) -> tuple[time, time] | None:
        """The fields `from` and `until`, unless both are empty."""
        if self.optional("from") or self.optional("until"):
            return self.time_of_day("from"), self.time_of_day("until")
        return None

    def _parsed(self, name: str, parse: Callable[[str], T], expected: str) -> T:
        typed = self.text(name)
        try:
            return parse(typed)
        except ValueError:
            raise InputError(f"{_label(name)} must be {expected}") from None


async def read_form(request: Request[Any, Any, Any]) -> Form:
    if request.method != "POST":
        return Form(dict(request.query_params))
    try:
        if request.content_type[0] == "application/json":
            return Form(msgspec.json.decode(await request.body() or b"{}", type=dict[str, str]))
        parts = (await request.form()).multi_items()
    except (ValueError, LookupError, msgspec.DecodeError) as error:  # LookupError: an unknown charset
        raise InputError(f"the request's body cannot be read: {error}") from None
    values, files = {}, {}
    for name, part in parts:
        if isinstance(part, UploadFile):
            files[name] = await part.read()
        else:
            values[name] = str(part)
    return Form(values, files)


def _label(name: str) -> str:
    return f"“{name.replace('_', ' ').capitalize()}”"
