"""`hearthwatch rhythm` and `hearthwatch backtest`."""

import csv
import io
from datetime import date

import numpy as np
import pytest
from typer.testing import CliRunner

from hearthwatch import research
from hearthwatch.errors import InputError
from hearthwatch.evaluation.rhythm_report import shown_by_minute
from hearthwatch.files.writing import write_scans, write_stays
from hearthwatch.services.cli.main import load
from tests.rhythm.diary import ROOMS, Diary


def saved(diary, path, rooms=tuple(ROOMS)):
    with path.open("w") as file:
        write_stays(file, diary.stays, rooms)
    return str(path)


def run(command, *arguments, piped=None):
    result = CliRunner().invoke(load(command), arguments, input=piped, catch_exceptions=False)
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


def test_rhythm_takes_several_homes_and_draws_each(tmp_path):
    first = saved(Diary(2), tmp_path / "a.csv")
    second = saved(Diary(1), tmp_path / "<b>.csv", ("wc", *list(ROOMS)[1:]))
    rows, _ = run("rhythm", first, second, "--output", str(tmp_path / "report.html"))
    assert [row["file"] for row in rows] == [first, first, second]
    assert [row["minutes_in_wc"] for row in rows] == ["", "", rows[0]["minutes_in_bathroom"]]
    page = (tmp_path / "report.html").read_text()
    assert (page.count("<img"), page.count("<b>"), page.count("<td>07:00</td>")) == (2, 0, 3)


def test_an_actogram_follows_the_clock_when_it_changes():
    diary = Diary(2, date(2027, 10, 30), "Europe/London")
    before, after = (shown_by_minute(diary.stays, ROOMS, diary.zone, date(2027, 10, day)) for day in (30, 31))
    assert np.array_equal(before, after)
    assert after[7 * 60 - 1] != after[7 * 60]


def test_what_locate_prints_goes_straight_in_and_the_python_api_agrees(tmp_path):
    home = research.simulate_home(seed=1)
    model = research.train(research.simulate_survey(home))
    scans = research.simulate_scans(home, research.simulate_routine(home, date(2027, 1, 4), 1))
    scans = scans[np.r_[: len(scans) // 2, len(scans) * 3 // 4 : len(scans)]]
    (tmp_path / "model").write_bytes(research.dump_model(model))
    with (tmp_path / "scans.csv").open("w") as file:
        write_scans(file, scans)
    located = run("locate", str(tmp_path / "model"), str(tmp_path / "scans.csv"), "--settled")[1].stdout
    stays = research.stays_of(scans, research.locate(model, scans, settled=True))

    ((row,), _), (day,) = run("rhythm", "-", piped=located), research.days(stays, model.rooms)
    assert float(row["coverage"]) == round(day["coverage"], 3) == pytest.approx(0.75, abs=0.01)
    assert int(row["room_changes"]) == day["room_changes"] > 0
    messages = {row["kind"]: row["message"] for row in run("backtest", "-", piped=located)[0]}
    assert "silence" in messages
    assert messages == {alert["kind"]: alert["message"] for alert in research.backtest(stays, model.rooms)}


def test_the_options_settle_what_a_file_does_not_show(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("Wann;Ort\n01/02/27 08:00;Bad\n01/02/27 08:10;weg\n01/02/27 18:10;Bad")
    (row,), _ = run("rhythm", str(path), "--column=room=Ort", "--date-order=DMY", "--kind=weg=away")
    assert (row["date"], row["away_minutes"], row["minutes_in_bad"]) == ("2027-02-01", "600", "10")


def test_backtest_takes_the_limits_that_a_caregiver_can_set(tmp_path):
    diary = Diary(2).put("bathroom", 1, "14:30", "15:10")
    path = saved(diary, tmp_path / "a.csv")
    assert run("backtest", path)[0] == []
    (row,), _ = run("backtest", path, "--limit", "Bathroom_minutes=30")
    (alert,) = research.backtest(diary.stays, list(ROOMS), limits={"bathroom_minutes": 30})
    assert row["time"] == alert["time"].isoformat() == "2027-01-05T15:00:00+00:00"
    assert run("backtest", path, "--limit=bathroom_minutes=30", "--limit=muted=long_stay")[0] == []
    with pytest.raises(InputError, match="from 10 to 240"):
        run("backtest", path, "--limit", "bathroom_minutes=5")
