"""`hearthwatch notifier`."""

from contextlib import nullcontext

from ..notifier.run import Notifier
from ..runtime.database import running_database
from ..starting import start_service
from ..stopping import stop_on_signals


def notifier() -> None:
    """Deliver and escalate alerts, and say when monitoring stops. Two may run at once."""
    settings = start_service("notifier")
    # It must start even if the database does not answer, in order to say so.
    with nullcontext(settings.database_url) if settings.database_url else running_database(settings) as url:
        Notifier(settings, stop_on_signals()).run(url)
