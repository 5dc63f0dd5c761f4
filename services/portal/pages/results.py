"""The pages that answer a form, such as one that shows a new token."""

from .. import repeats
from ..request_context import Reply, RequestContext
from ..routing import Access, Routes

routes = Routes(Access.ANYONE)  # the session is part of the page's key


@routes.get(repeats.RESULTS + "{token:str}")
def result_page(context: RequestContext, token: str) -> Reply:
    return repeats.result_page(context, token)
