"""`hearthwatch rhythm` and `hearthwatch backtest`."""

import csv
import io
from datetime import date

import pytest
from typer.testing import CliRunner

from hearthwatch.errors import InputError
from hearthwatch.files.writing import write_stays
from hearthwatch.services.cli.main import load
from tests.rhythm.diary import ROOMS, Diary


def saved(diary, path, rooms=tuple(ROOMS)):
    with path.open("w") as file:
        write_stays(file, diary.stays, rooms)
    return str(path)


def run(command, *arguments):
    result = CliRunner().invoke(load(command), arguments, catch_exceptions=False)
    return list(csv.DictReader(io.StringIO(result.stdout))), result


def test_rhythm_prints_a_row_for_each_local_day(tmp_path):
    diary = Diary(33, date(2027, 10, 1), "Europe/London").put(None, 5, "00:00", "24:00")
    diary.visit("bathroom", 32, "00:30", "01:15", "02:00", "04:00", "05:00")
    rows, result = run("rhythm", saved(diary, tmp_path / "a.csv"), "--timezone", "Europe/London")
    columns = list(rows[0])
    assert columns[:3] + columns[-2:] == ["date", "hours", "coverage", "flagged", "reason"]
    assert [row["date"] for row in rows if row["hours"] == "25"] == ["2027-10-31"]
    assert [row["flagged"] for row in rows] == ["false"] * 32 + ["true"]
    assert rows[1]["rise_time"] == "2027-10-02T07:00:00+01:00"
    assert (rows[5]["coverage"], rows[5]["room_changes"], rows[5]["minutes_in_kitchen"]) == ("0.0", "", "")
    assert "living room is read as living" in result.stderr


def test_backtest_keeps_files_apart(tmp_path):
    calm = saved(Diary(2), tmp_path / "calm.csv")
    stuck = saved(Diary(2).put("bathroom", 1, "14:30", "24:00"), tmp_path / "stuck.csv")
    (row,), _ = run("backtest", stuck, calm)
    assert list(row.values())[:4] == [stuck, "2027-01-05T15:25:00+00:00", "long_stay", "urgent"]
    assert run("backtest", calm)[1].stdout == "file,time,kind,urgency,message\n"


def test_a_home_without_a_bathroom_is_told_how_to_name_one(tmp_path):
    diary = Diary(1).put("bathroom", 0, "14:30", "16:00")
    path = saved(diary, tmp_path / "a.csv", ("salle d'eau", *list(ROOMS)[1:]))
    assert "--kind ROOM=bathroom" in run("backtest", path)[1].stderr
    (row,), _ = run("backtest", path, "--kind", "Salle d'eau=bathroom")
    assert row["message"].startswith("In the salle d'eau for 55 min")


def test_a_wrong_year_is_refused_at_once(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text(
        "start,end,room\n1971-01-01T10:00,1971-01-01T11:00,wc\n2027-01-01T10:00,2027-01-01T11:00,wc"
    )
    with pytest.raises(InputError, match=r"a\.csv: .* is a date wrong"):
        run("backtest", str(path))
