"""How a route says who may use it, and what the record should say of each use."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Literal, TypeVar

from litestar import Response

API_PREFIX = "/api/"
LARGEST_FORM = 64 * 1024  # bytes

View = Callable[..., Response[Any]]  # takes a `RequestContext`, then the path's parameters
V = TypeVar("V", bound=View)


class Access(Enum):
    ANYONE = auto()
    MEMBER = auto()
    ADMINISTRATOR = auto()


@dataclass(frozen=True, slots=True)
class Route:
    """Unless anyone may use it, each parameter of its path is `KIND_id`, of a kind in `store.ownership`."""

    method: Literal["GET", "POST"]
    path: str
    view: View
    access: Access
    record: str | None  # none: it shows nothing of a resident, or it writes the record itself
    form_page: View | None = None  # shown again, with what was typed, when the input is refused
    atomic: bool = False
    largest_body: int = LARGEST_FORM


class Routes(list[Route]):
    """A module's routes, and who may use them unless one says otherwise."""

    def __init__(self, access: Access) -> None:
        self.access = access

    def get(self, path: str, *, record: str | None = None, access: Access | None = None) -> Callable[[V], V]:
        def add(view: V) -> V:
            self.append(Route("GET", path, view, access or self.access, record))
            return view

        return add

    def post(
        self,
        path: str,
        form_page: View | None,
        *,
        access: Access | None = None,
        atomic: bool = True,
        largest_body: int = LARGEST_FORM,
    ) -> Callable[[V], V]:
        """An action. It is one transaction, unless it is not `atomic`."""

        def add(view: V) -> V:
            who = access or self.access
            self.append(Route("POST", path, view, who, None, form_page, atomic, largest_body))
            return view

        return add
