"""What a user can say about a file that does not show it. Each field is an option of the commands."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

DateOrder = Literal["dmy", "mdy", "ymd"]
RowsAre = Literal["changes", "samples"]
DATE_ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)
ROWS_ARE: tuple[RowsAre, ...] = get_args(RowsAre)


@dataclass(frozen=True, slots=True)
class Hints:
    columns: Mapping[str, str] = field(default_factory=dict)  # the heading for a meaning, or "" for none
    date_order: DateOrder | None = None
    # Of files of stays only:
    kinds: Mapping[str, str] = field(default_factory=dict)  # a word's kind of room, or `away`, `no_data`…
    rows: RowsAre | None = None  # what rows without an end are
    entity: str | None = None  # whose rows to read, where a file has several people's or sensors'


NO_HINTS = Hints()
