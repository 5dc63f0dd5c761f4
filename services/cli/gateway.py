"""`hearthwatch gateway`."""

from typing import Annotated

import typer
from msgspec.structs import replace

from ..gateway.app import create_app
from ..gateway.lag import report_lag
from ..portal.app import create_app as create_portal
from ..runtime.database import running_database
from ..serving import combined, serve
from ..starting import start_service


def gateway(
    with_portal: Annotated[
        bool, typer.Option("--with-portal", help="Serve the portal on the same port.")
    ] = False,
) -> None:
    """Accept uploads from watches. Without HEARTHWATCH_KAFKA it also stores them, with their estimates."""
    settings = start_service("gateway")
    with running_database(settings) as url:
        settings = replace(settings, database_url=url)
        if settings.kafka:
            report_lag(settings)
        app = create_app(settings)
        serve(combined(app, create_portal(settings)) if with_portal else app, settings)
