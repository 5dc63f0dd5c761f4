"""A command reads what is typed as the portal does, and leaves the same record."""

from datetime import time

import pytest
from typer.testing import CliRunner

from hearthwatch.services.cli.main import load
from hearthwatch.store.people import audit, households


@pytest.fixture
def run(settings, family):
    def run(line):
        name, *words = line.split()
        result = CliRunner().invoke(load(name), words, env=settings.environment(), catch_exceptions=False)
        assert result.exit_code == 0, result.output

    return run


def test_charging_hours_may_be_written_with_points(run, db, family):
    run(f"resident charging {family.resident} bedroom 22.30-7.30")
    resident = households.resident(db, family.resident)
    assert (resident.charging_from, resident.charging_until) == (time(22, 30), time(7, 30))


def test_each_command_that_changes_something_is_in_the_record(run, db, family, webhook, noon):
    alert = family.alert(noon)
    commands = {
        f"contact add Anna --url {webhook.url('s3cret')}": "added contact 1 (Anna)",
        "contact change 1 --duty 8-20": "changed contact 1 (Anna)",
        "contact remove 1": "removed contact 1 (Anna)",
        f"alert tune {family.resident} bathroom_minutes=75": "set the alert rules to bathroom_minutes 75",
        f"alert resolve {alert}": f"resolved alert {alert}",
        f"watch add {family.resident}": "paired a watch",
        "home timezone 1 Europe/Paris": "set the time zone of home 1",
        "resident add Bea --home 1": "added the resident",
    }
    for command in (*commands, f"alert tune {family.resident}", "contact list"):
        run(command)
    entries = audit.entries(db, family.team, 100)[::-1]
    assert [(one.actor, one.action) for one in entries] == [
        ("command line", did) for did in commands.values()
    ]
