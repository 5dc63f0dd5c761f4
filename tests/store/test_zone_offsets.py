"""Python and the database tell the same local time, whatever data the system or the server has."""

import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from zoneinfo import ZoneInfo

import pytest

from hearthwatch.clock import SECOND, to_datetime
from hearthwatch.domain.zone_data import offset_changes
from hearthwatch.store.migrations import migrate
from hearthwatch.store.people import households
from hearthwatch.store.zone_offsets import teach_zone

JULY = datetime(2027, 7, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize("name", ["America/Vancouver", "Africa/Casablanca", "Australia/Lord_Howe", "UTC"])
def test_the_database_agrees_with_python_on_each_side_of_every_change(db, name):
    teach_zone(db, name)
    moments = [to_datetime(at + step) for at, _ in offset_changes(name) for step in (-SECOND, 0)]
    query = "SELECT local_time(at, %s), moment_at(local_time(at, %s), %s) FROM unnest(%s) AS at"
    for moment, (local, back) in zip(moments, db.execute(query, (name, name, name, moments)), strict=True):
        expected = moment.astimezone(ZoneInfo(name))
        assert local == expected.replace(tzinfo=None)
        assert back.astimezone(UTC) == expected.replace(fold=1).astimezone(UTC)


def test_the_digest_follows_our_data_and_not_the_servers_and_an_upgrade_renews_it(db):
    team = households.ensure_team(db, "Family")
    households.add_home(db, team, "Flat", "Europe/London")

    def digest_hour_in_utc(offset, release):
        db.execute(
            "UPDATE zone_offsets SET utc_offset = %s, release = %s", (timedelta(hours=offset), release)
        )
        migrate(db)
        return db.execute("SELECT next_digest(%s, %s)", (team, JULY)).fetchone()[0].hour

    assert digest_hour_in_utc(offset=3, release="2099a") == 5
    assert digest_hour_in_utc(offset=3, release="2020a") == 7


@pytest.mark.parametrize(("release", "hours"), [("2025b", 1), ("", 1), ("2099a", 9)])
def test_the_systems_data_is_used_only_if_it_is_as_new_as_the_packages(tmp_path, release, hours):
    (tmp_path / "Europe").mkdir()
    shutil.copy(files("tzdata.zoneinfo") / "Asia/Tokyo", tmp_path / "Europe/London")
    if release:
        (tmp_path / "tzdata.zi").write_text(f"# version {release}\n")
    program = (
        "import datetime, zoneinfo, hearthwatch.domain.stays;"
        "print(zoneinfo.ZoneInfo('Europe/London').utcoffset(datetime.datetime(2027, 7, 1)).seconds // 3600)"
    )
    environment = os.environ | {"PYTHONTZPATH": str(tmp_path)}
    assert int(subprocess.check_output([sys.executable, "-c", program], env=environment)) == hours


def test_no_view_or_function_goes_by_the_servers_own_data(db):
    definitions = db.execute(
        """SELECT viewname, definition FROM pg_views WHERE schemaname = 'public'
           UNION ALL SELECT proname, pg_get_functiondef(oid) FROM pg_proc
           WHERE pronamespace IN ('public'::regnamespace, 'team'::regnamespace) AND prosqlbody IS NOT NULL"""
    )
    using_it = {name for name, text in definitions if "AT TIME ZONE" in text}
    assert using_it == {"local_time", "moment_at"}
