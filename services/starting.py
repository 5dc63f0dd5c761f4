"""What every service does first."""

from hearthwatch.liveness import end_when_stuck
from hearthwatch.settings import Settings, read_settings

from .logs import start_logging
from .metrics import serve_metrics


def start_service(name: str) -> Settings:
    """Read the settings, start the log and the metrics, and have the process end itself if it gets stuck."""
    settings = read_settings()
    start_logging(name)
    serve_metrics(settings, name)
    end_when_stuck()
    return settings
