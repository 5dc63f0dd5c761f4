"""The entry point. A command's module is imported only when it runs, so that small commands start fast."""

import errno
import gc
import io
import sys
from difflib import get_close_matches
from importlib import import_module
from importlib.metadata import version
from typing import NamedTuple

import typer
from rich.console import Console
from rich.table import Table

from hearthwatch.errors import InputError


class Command(NamedTuple):
    module: str  # in this package; it has a function, or a `typer.Typer` of subcommands, named as the command
    summary: str


SECTIONS = {
    "Run the platform": {
        "up": Command("up", "Run everything on this machine."),
        "demo": Command("demo", "Run it with simulated residents and weeks of history."),
        "replay": Command("replay", "Send a recording through it, and print the stored estimates."),
    },
    "Work on files": {
        "train": Command("train", "Train a home's model from a survey."),
        "locate": Command("locate", "Estimate the room of each scan."),
        "evaluate": Command("evaluate", "Compare every method with the usual classifiers."),
        "signal": Command("signal", "Check a survey's autocorrelation, and how well HMMs model its signal."),
        "rhythm": Command("rhythm", "Turn stays into days, and flag the unusual ones."),
        "backtest": Command("backtest", "List the alerts that files of stays would have raised."),
    },
    "Set up": {
        "team": Command("enrolment", "Add and list teams of caregivers."),
        "home": Command("enrolment", "Add and list homes, and train their models."),
        "resident": Command("enrolment", "Add and list residents."),
        "watch": Command("enrolment", "Pair, list and revoke watches."),
        "enrol": Command("enrol", "Add many residents from a spreadsheet's CSV."),
        "user": Command("users", "Manage the accounts of caregivers and administrators."),
        "contact": Command("contacts", "Manage who is told of alerts."),
        "circle": Command("circles", "Say who sees and hears of which resident, and in what order."),
        "alert": Command("alerts", "List, acknowledge, resolve, tune and test alerts."),
        "grafana": Command("grafana", "Give each team its Grafana organisation and dashboards."),
        "scan": Command("scan", "Act as a watch on a Linux device with NetworkManager."),
        "find3": Command("find3", "Import a FIND3 dump."),
    },
    "Operate": {
        "doctor": Command("doctor", "Say what is wrong with this installation, and how to mend it."),
        "backup": Command("backup", "Write the whole database to one file."),
        "restore": Command("backup", "Read a backup into an empty database."),
        "export": Command("privacy", "Write all that is stored about a resident to one file."),
        "erase": Command("privacy", "Remove a resident for good."),
        "autostart": Command("autostart", "Start Hearthwatch when this machine boots."),
    },
    "Run one service": {
        "migrate": Command("migrate", "Create or upgrade the database's tables, and the Kafka topic."),
        "gateway": Command("gateway", "Accept uploads from watches."),
        "processor": Command("processor", "Turn scans in Kafka into estimates."),
        "scheduler": Command("scheduler", "Derive stays and days, and check the alert rules."),
        "notifier": Command("notifier", "Deliver and escalate alerts."),
        "portal": Command("portal", "Serve the caregivers' pages and API."),
    },
}
COMMANDS = {name: command for section in SECTIONS.values() for name, command in section.items()}


def main() -> None:
    name, *arguments = sys.argv[1:] or ["--help"]
    gc.set_threshold(50_000)  # at the default of 700, every batch is walked many times before it is freed
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # our CSV is UTF-8 in any locale
    try:
        if name in ("--help", "-h", "help"):
            _print_commands()
        elif name == "--version":
            print("hearthwatch", version("hearthwatch"))
        else:
            load(name)(arguments, prog_name=f"hearthwatch {name}", help_option_names=["--help", "-h"])
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        sys.exit("error: the disk is full, so the output is incomplete")


def load(name: str) -> typer.Typer:
    if name not in COMMANDS:
        close = get_close_matches(name.lower(), COMMANDS, n=1, cutoff=0.75)
        advice = f"did you mean `{close[0]}`?" if close else "`hearthwatch --help` lists them"
        raise InputError(f"there is no command {name!r}; {advice}")
    command = getattr(import_module(f".{COMMANDS[name].module}", __package__), name)
    app = command if isinstance(command, typer.Typer) else typer.Typer(add_completion=False)
    if app is not command:
        app.command()(command)
    else:
        app.info.no_args_is_help = True
    app.pretty_exceptions_enable = False  # they print local variables, which may be health data
    return app


def _print_commands() -> None:
    console = Console(highlight=False)
    console.print("Usage: hearthwatch COMMAND [--help]", markup=False)
    for title, commands in SECTIONS.items():
        table = Table(box=None, show_header=False, padding=(0, 0, 0, 2))
        table.add_column(style="bold", min_width=max(map(len, COMMANDS)))
        for name, command in commands.items():
            table.add_row(name, command.summary)
        console.print(f"\n{title}", table)
