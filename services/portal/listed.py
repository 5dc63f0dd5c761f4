"""Which residents a page or an answer of the API lists, so that no view has to tell the record itself."""

from collections.abc import Iterable, Iterator

from msgspec import Struct, structs

from hearthwatch.store.people import households
from hearthwatch.store.reports.overview import ResidentNow

from . import api_records


def residents_in(values: Iterable[object]) -> Iterator[int]:
    """The id in every resident, and the `resident_id` of every other record, among these and their lists."""
    for value in values:
        match value:
            case ResidentNow() | households.Resident() | api_records.Resident():
                yield value.id
            case _ if isinstance(resident_id := getattr(value, "resident_id", None), int):
                yield resident_id
            case list():
                yield from residents_in(value)
            case Struct():
                yield from residents_in(structs.astuple(value))
