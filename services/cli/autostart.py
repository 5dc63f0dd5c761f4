"""`hearthwatch autostart`."""

import os
from pathlib import Path
from typing import Annotated

import dotenv
import typer

from hearthwatch.settings import PREFIX, SETTINGS_FILE, Settings, read_settings

from ..runtime import systemd
from ..runtime.fetching import progress
from ..runtime.folders import private_folder
from .up import WithKafka


def autostart(
    kafka: WithKafka = False,
    remove: Annotated[
        bool, typer.Option("--remove", help="Stop it, and start it no more. Data stays.")
    ] = False,
    show: Annotated[bool, typer.Option("--show", help="Only print the systemd unit.")] = False,
) -> None:
    """Run `hearthwatch up` now and at every boot, with the HEARTHWATCH_… variables that are set now."""
    settings = read_settings()
    if show:
        print(systemd.unit_text(settings, kafka), end="")
    elif remove:
        systemd.uninstall()
        progress.print("Hearthwatch has stopped, and will not start at boot. Nobody is being monitored.")
    else:
        saved = _save_settings(settings)
        unit = systemd.install(systemd.unit_text(settings, kafka))
        progress.print(f"Hearthwatch is starting, and will at every boot ({unit}).")
        progress.print(f"Its settings are in {saved}.")
        progress.print(f"`{systemd.log_command()}` shows its messages, and `hearthwatch doctor` checks it.")


def _save_settings(settings: Settings) -> Path:
    """Add to what was saved before, so that a run from a bare shell forgets nothing."""
    file = private_folder(settings) / SETTINGS_FILE
    file.touch()
    file.chmod(0o600)  # it may have been made by hand
    for name, value in settings.environment().items():
        if os.environ.get(name) and name != f"{PREFIX}HOME":
            is_path = name.endswith(("_FILE", "_CACHE"))
            dotenv.set_key(file, name, str(Path(value).expanduser().absolute()) if is_path else value)
    return file
