"""What someone sees who does not know the commands yet."""

import subprocess
import sys
from pathlib import Path

import pytest

from hearthwatch.actions.enrolling import EXAMPLE
from hearthwatch.actions.teams import FIRST_TEAM, REPLAY_TEAM, caring_teams
from hearthwatch.services.cli.main import COMMANDS, main
from hearthwatch.settings import Settings
from hearthwatch.store.people import households


@pytest.fixture
def typed(monkeypatch, capsys):
    def typed(*words):
        monkeypatch.setattr("sys.argv", ["hearthwatch", *words])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, "".join(capsys.readouterr())

    return typed


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(typed, name):
    status, said = typed(name, "-h")
    assert status == 0
    assert f"hearthwatch {name}" in said


def test_a_group_alone_lists_its_commands(typed):
    assert "charging" in typed("resident")[1]


@pytest.mark.parametrize(
    ("word", "advice"), [("enroll", "`enrol`?"), ("Users", "`user`?"), ("xyz", "--help")]
)
def test_a_wrong_command_leads_to_the_right_one(typed, word, advice):
    status, said = typed(word)
    assert status == 2
    assert advice in said


@pytest.mark.parametrize("name", ["HEARTHWATCH_PUBLIC_URL", "HEARTHWATCH_HEARTBEAT_URL"])
def test_an_address_without_its_scheme_is_refused_in_plain_words(typed, monkeypatch, name):
    monkeypatch.setenv(name, "care.example.org")
    status, said = typed("doctor")
    assert status == 2
    assert f"{name} must be a web address that starts with https://" in said


def test_output_to_a_full_disk_gets_an_error_and_no_traceback(tmp_path):
    stays = tmp_path / "stays.csv"
    stays.write_text("start,end,room\n2027-01-02T07:10,2027-01-02T07:25,bathroom\n")
    with Path("/dev/full").open("w") as full:
        ended = subprocess.run(
            [sys.executable, "-u", "-m", "hearthwatch.services", "rhythm", stays],
            stdout=full,
            stderr=subprocess.PIPE,
            text=True,
        )
    assert ended.returncode != 0
    assert "the disk is full" in ended.stderr
    assert "Traceback" not in ended.stderr


@pytest.mark.parametrize("replayed", [False, True])
@pytest.mark.parametrize(
    "words",
    [
        ("home", "add", "Flat", "--timezone", "UTC"),
        ("enrol", "residents.csv"),
        ("contact", "add", "Sam", "--url", "json://127.0.0.1:9/"),
        ("user", "add", "kim@example.org", "Kim"),
    ],
)
def test_the_first_thing_added_makes_a_team_and_a_replay_does_not_count_as_one(
    typed, monkeypatch, tmp_path, db, database_url, words, replayed
):
    monkeypatch.setenv("HEARTHWATCH_DATABASE_URL", database_url)
    monkeypatch.setenv("HEARTHWATCH_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "residents.csv").write_text(EXAMPLE)
    if replayed:
        households.ensure_team(db, REPLAY_TEAM)
    assert typed(*words)[0] == 0
    assert typed("contact", "list")[0] == 0
    assert [team.name for team in caring_teams(db)] == [FIRST_TEAM]


@pytest.mark.parametrize(
    ("host", "reached"), [("0.0.0.0", "127.0.0.1"), ("127.0.0.2", "127.0.0.2"), ("::", "[::1]")]
)
def test_links_lead_to_the_address_that_is_listened_on(host, reached):
    assert Settings(host=host).base_url == f"http://{reached}:8080"
