"""A Litestar router whose every route says who may use it, and runs inside `access_checks.serve`."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated, Any, TypeVar

from litestar import Request, Router, get, post
from litestar.connection import ASGIConnection
from litestar.exceptions import ImproperlyConfiguredException
from litestar.handlers import BaseRouteHandler, HTTPRouteHandler
from litestar.params import PathParameter
from litestar.status_codes import HTTP_200_OK

from .access_checks import API_PREFIX, Access, Checks, View, serve

__all__ = ["Access", "Routes", "refuse_unchecked"]

V = TypeVar("V", bound=View)


class Routes(Router):
    """A module's routes, and who may use them unless one says otherwise. Other options are Litestar's.

    Unless anyone may use a route, each parameter of its path is `KIND_id`, of a kind in `store.ownership`.
    """

    def __init__(self, access: Access, **options: Any) -> None:
        super().__init__("/", route_handlers=[], **options)
        self.access = access

    def get(
        self, path: str, *, record: str | None = None, access: Access | None = None, **options: Any
    ) -> Callable[[V], V]:
        """A page. `record` is what the record says of a look at it."""
        return self._checked(get(path, **options), Checks(access or self.access, record=record))

    def post(
        self,
        path: str,
        form_page: View | None,
        *,
        access: Access | None = None,
        atomic: bool = True,
        **options: Any,
    ) -> Callable[[V], V]:
        """A form's target. It is one transaction, unless it is not `atomic`."""
        checks = Checks(access or self.access, form_page=form_page, atomic=atomic)
        return self._checked(post(path, status_code=HTTP_200_OK, **options), checks)

    def _checked(self, handler: HTTPRouteHandler, checks: Checks) -> Callable[[V], V]:
        def register(view: V) -> V:
            @wraps(view)
            async def handle(request: Request[Any, Any, Any], **parameters: object) -> object:
                return await serve(request, checks, lambda context: view(context, **parameters))

            _ask_for_parameters(handle, view, *handler.paths)
            handler.opt["checks"] = checks
            self.register(handler(handle))
            return view  # as it was, so that one view can call another

        return register


def refuse_unchecked(connection: ASGIConnection[Any, Any, Any, Any], handler: BaseRouteHandler) -> None:
    """The whole application's guard: a route that was added in any other way answers nobody."""
    if "checks" not in handler.opt:
        raise ImproperlyConfiguredException("a route must be added through `Routes`")


def _ask_for_parameters(handle: Any, view: View, path: str) -> None:
    """Have Litestar fill those in the path, and for the API the rest too. A page reads its `Form` instead."""
    declared = signature(view)
    _context, *others = declared.parameters.values()
    request = Parameter("request", Parameter.POSITIONAL_OR_KEYWORD, annotation=Request[Any, Any, Any])
    in_path = [
        one.replace(annotation=Annotated[one.annotation, PathParameter()])
        for one in others
        if f"{{{one.name}:" in path
    ]
    wanted = [request, *in_path, *(others[len(in_path) :] if path.startswith(API_PREFIX) else ())]
    del handle.__wrapped__
    handle.__signature__ = declared.replace(parameters=wanted)
    handle.__annotations__ = {one.name: one.annotation for one in wanted} | {
        "return": declared.return_annotation
    }
