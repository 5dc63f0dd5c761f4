"""`hearthwatch portal`."""

from contextlib import nullcontext

from msgspec.structs import replace

from ..portal.app import create_app
from ..runtime.database import running_database
from ..serving import serve
from ..starting import start_service


def portal() -> None:
    """Serve the caregivers' pages and API.

    `hearthwatch user first` prints the link that creates the first administrator.
    """
    settings = start_service("portal")
    # It must start even if the database does not answer, in order to say so.
    with nullcontext(settings.database_url) if settings.database_url else running_database(settings) as url:
        serve(create_app(replace(settings, database_url=url)), settings)
