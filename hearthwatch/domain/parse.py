"""One parser for each kind of value that people type, on a form, on the command line or in a spreadsheet.

Each takes the text and the name of its field, and gives the value or raises a `FieldError` for that field.
"""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date, time
from typing import TypeVar

from hearthwatch.domain.duty import EVERY_DAY, WEEKDAYS
from hearthwatch.domain.presence import NOT_ROOMS, room_name
from hearthwatch.domain.timezones import timezone_name
from hearthwatch.errors import FieldError, InputError

LONGEST_LINE = 200  # characters of a name, an address or a phone number
LONGEST_NOTE = 2000  # characters
LARGEST_NUMBER = 2**31 - 1  # that the database's integers hold
QUOTED = 40  # characters of a wrong value that its error repeats

Option = TypeVar("Option", bound=str)

_TIME_OF_DAY = re.compile(r"([01]?[0-9]|2[0-3]|24(?![:.](?!00)))(?:[:.]([0-5][0-9])(?::[0-5][0-9])?)?")
_PLAIN_MARKS = str.maketrans(
    dict.fromkeys("\u2018\u2019\u02bc`\u00b4", "'")
    | dict.fromkeys("\u201c\u201d", '"')
    | dict.fromkeys("\u2010\u2011\u2013\u2014", "-")
)


def line(typed: str, field: str, *, required: bool = True) -> str:
    """Short text, with its spaces tidied."""
    tidy = " ".join(typed.split())
    if required and not tidy:
        raise FieldError(field, "is empty")
    if len(tidy) > LONGEST_LINE:
        raise FieldError(field, f"is longer than {LONGEST_LINE} characters")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in tidy):
        raise FieldError(field, "holds a character that cannot be shown")
    return tidy


def note(typed: str, field: str, *, required: bool = True) -> str:
    """Longer text, which keeps its lines."""
    tidy = typed.replace("\0", "").strip()
    if required and not tidy:
        raise FieldError(field, "is empty")
    if len(tidy) > LONGEST_NOTE:
        raise FieldError(field, f"is longer than {LONGEST_NOTE} characters")
    return tidy


def comparable(name: str) -> str:
    """What two names share if they read alike: a phone curls an apostrophe that a keyboard does not."""
    return " ".join(unicodedata.normalize("NFKC", name.translate(_PLAIN_MARKS)).casefold().split())


def choice(typed: str, field: str, options: Iterable[Option]) -> Option:
    """One of some lower-case words, or a member of a `StrEnum`."""
    known = {str(option): option for option in options}
    if (word := typed.strip().lower()) not in known:
        raise _not(typed, field, f"one of {', '.join(known)}")
    return known[word]


def whole_number(typed: str, field: str, least: int = 0, most: int = LARGEST_NUMBER) -> int:
    if not (re.fullmatch("[0-9]{1,18}", typed.strip()) and least <= int(typed) <= most):
        raise _not(typed, field, f"a whole number from {least} to {most}")
    return int(typed)


def day(typed: str, field: str) -> date:
    try:
        if 1970 < (read := date.fromisoformat(typed.strip())).year < 3000:
            return read
    except ValueError:
        pass
    raise _not(typed, field, "a date such as 2027-01-31")


def time_of_day(typed: str, field: str) -> time:
    """On the 24-hour clock, to the minute: 7, 7:30, 07.30 or 24:00."""
    if (parts := _TIME_OF_DAY.fullmatch(typed.strip())) is None:
        raise _not(typed, field, "a time of day such as 08:00")
    return time(int(parts[1]) % 24, int(parts[2] or 0))


def hours(start: str, end: str) -> tuple[time, time] | None:
    """The fields `from` and `until`, or none if both are empty."""
    if start.strip() or end.strip():
        return time_of_day(start, "from"), time_of_day(end, "until")
    return None


def ends_of_hours(typed: str, field: str) -> tuple[str, str]:
    """Hours that were typed as one value, such as 22:00-07:00, split for `hours`."""
    match comparable(typed).replace(" to ", "-").split("-"):
        case [start, end] if _TIME_OF_DAY.fullmatch(start.strip()) and _TIME_OF_DAY.fullmatch(end.strip()):
            return start, end
    raise _not(typed, field, "hours such as 22:00-07:00")


def weekdays(typed: str, field: str) -> frozenset[int]:
    """Such as `mon-fri`, `Sat, Sun` or `fri-mon`, with Monday as 0. None at all is every day."""

    def number(word: str) -> int:
        for day, name in enumerate(WEEKDAYS):
            if len(word) >= 2 and name.startswith(word):
                return day
        raise _not(typed, field, "weekdays such as mon-fri or sat,sun")

    days: set[int] = set()
    for span in re.findall(r"[^\s,;]+", re.sub(r" ?- ?| to ", "-", comparable(typed))):
        start, dash, end = span.partition("-")
        first, last = number(start), number(end if dash else start)
        days.update((first + ahead) % 7 for ahead in range((last - first) % 7 + 1))
    return frozenset(days) or EVERY_DAY


def time_zone(typed: str, field: str) -> str:
    """The IANA name to store."""
    name = line(typed, field)
    try:
        return timezone_name(name)
    except InputError as error:
        raise FieldError(field, f"cannot be used: {error}") from None


def email(typed: str, field: str) -> str:
    """In lower case."""
    if not re.fullmatch(r"[^@\s]+@[^@\s]+", address := line(typed, field).lower()):
        raise _not(address, field, "an e-mail address")
    return address


def phone(typed: str, field: str) -> str:
    """A number for a person to read and dial, kept as it was typed. It may be empty."""
    return _unrounded(line(typed, field, required=False), field)


def device_id(typed: str, field: str, *, required: bool = True) -> str:
    """A care watch's id, in lower case. Labels print it in groups, and a watch's SMS as `ID:…;`."""
    compact = _unrounded(line(typed, field, required=required), field).replace(" ", "").lower()
    if not (found := re.fullmatch("(?:id:)?([0-9a-z_.:-]{0,32});?", compact)) or (compact and not found[1]):
        raise _not(typed, field, "a watch's id: up to 32 digits and letters")
    return found[1]


def _unrounded(number: str, field: str) -> str:
    if re.fullmatch(r"\d[.,]\d+E\+\d+", number, re.IGNORECASE):
        raise FieldError(field, f"was rounded to {number} by a spreadsheet; format the column as text")
    return number


def room(typed: str, field: str) -> str:
    if (name := line(room_name(typed), field)) in NOT_ROOMS.values():
        raise FieldError(field, f"cannot be {name!r}, which is reserved")
    return name


def rooms(typed: str, field: str) -> list[str]:
    """A list of them, parted by commas, semicolons or lines."""
    return [room(part, field) for part in re.split(r"[,;\n]", typed) if part.strip()]


def _not(typed: str, field: str, expected: str) -> FieldError:
    given = f", not {typed.strip()[:QUOTED]!r}" if typed.strip() else ""
    return FieldError(field, f"must be {expected}{given}")
